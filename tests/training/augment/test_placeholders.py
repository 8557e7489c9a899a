import random
import re

import pytest
from datasets import Dataset

import seqloom
from seqloom.modeling.text.placeholder_tokens import ReservedPlaceholders
from seqloom.modeling.text.placeholders import PLACEHOLDER
from seqloom.modeling.text.spans import PLACEHOLDERS
from seqloom.modeling.text.tokens import Tokens
from seqloom.training.augment.placeholders import PlaceholderCollator
from seqloom.training.augment.text_settings import infer_text_settings
from seqloom.training.augment.word_alignment import Lexicon
from tests.support.helpers import WORDS, small_config, word_pairs, write_pairs

PAIRS = word_pairs(300)
CHINESE = dict(zip(WORDS, "红 绿色 蓝 猫咪 狗 鸟儿 大 小 看见 喜欢 一 两个".split(), strict=True))


def linked(lexicon, source, target):
    return [
        (source[a.start : a.stop], target[b.start : b.stop])
        for a, b, _ in lexicon.links(source, target)
    ]


def test_words_are_linked_with_their_translations_and_names_with_themselves():
    assert linked(Lexicon(PAIRS), "Cat sees Ada, yes", "ja, Ada sieht Katze") == [
        *[("Cat", "Katze"), ("sees", "sieht"), ("Ada", "Ada")]
    ]
    unspaced = [(s, "".join(CHINESE[word] for word in s.split())) for s, _ in PAIRS]
    assert linked(Lexicon(unspaced), "dog likes cat", "狗喜欢猫咪") == [
        *[("dog", "狗"), ("likes", "喜欢"), ("cat", "猫咪")]
    ]


def augmented(tokenizer, pairs, limit=32):
    collator, tokens = (
        PlaceholderCollator(Lexicon(PAIRS), tokenizer, limit, list),
        ReservedPlaceholders(Tokens(tokenizer)),
    )
    examples = [dict(tokenizer(source, text_target=target)) for source, target in pairs]
    for seed in range(40):
        batch = random.Random(seed).sample(examples, 10)
        assert collator(batch) == collator(batch)
        yield from (
            [tokens.decode(e[side]) for side in ("input_ids", "labels")] for e in collator(batch)
        )


def test_an_augmented_pair_is_still_a_true_translation(tokenizer):
    found = list(augmented(tokenizer, PAIRS))
    changed = [pair for pair in found if PLACEHOLDER.search(pair[0])]
    assert 0.05 < len(changed) / len(found) < 0.25
    for source, target in changed:
        assert sorted(PLACEHOLDER.findall(source)) == sorted(PLACEHOLDER.findall(target))
        here, there = (re.findall(rf"\w+|[{PLACEHOLDERS[:8]}]", text) for text in (source, target))
        assert [WORDS.get(word, word) for word in reversed(here)] == there


def test_a_pair_with_placeholders_of_its_own_uses_those(tokenizer):
    pairs = [(f"{{a}} {s} %s", f"%s {t} {{a}}") for s, t in PAIRS[:20]]
    changed = [pair for pair in augmented(tokenizer, pairs) if PLACEHOLDER.search(pair[0])]
    assert changed
    for source, target in changed:
        assert PLACEHOLDER.findall(source) == [source[0], source[-1]] == [target[-1], target[0]]


def test_no_augmented_pair_is_over_the_length_limit(tokenizer):
    pairs = [pair for pair in PAIRS if pair[0].count(" ") == 3]
    assert not any(PLACEHOLDER.search(source) for source, _ in augmented(tokenizer, pairs, limit=3))


def test_fine_tuning_learns_where_tags_belong(trained, unseen, tmp_path, monkeypatch):
    """Tags need thousands of examples, so here every row is augmented."""
    for share in ("BATCH_SHARE", "ROW_SHARE"):
        monkeypatch.setattr(f"seqloom.training.augment.placeholders.{share}", 1)
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(1000))
    job = {"steps": 100, "batch_tokens": 300, "learning_rate": 0.004}
    model = seqloom.train(file, output=tmp_path / "m", from_=trained.output, **job).output
    words = [source.split()[1] for source, _ in unseen]
    sources = [s.replace(w, f"<b>{w}</b>") for (s, _), w in zip(unseen, words, strict=True)]
    found = zip(seqloom.translate(model, sources), words, strict=True)
    assert sum(f"<b>{WORDS[word]}</b>" in text for text, word in found) >= 54  # of 60


def paragraphs(count):
    return " ".join(f"{source.capitalize()}." for source, _ in PAIRS[count : count + 5])


@pytest.mark.parametrize(
    ("pairs", "options", "settings"),
    [
        (PAIRS, {}, (True, "taught", "letters")),
        (PAIRS, {"split_sentences": False}, (False, "taught", "letters")),
        (PAIRS, {"fresh": False}, (True, "checked", "letters")),
        (
            [(paragraphs(n), paragraphs(n).upper()) for n in range(50)],
            {},
            (False, "taught", "letters"),
        ),
        ([(paragraphs(n), PAIRS[n][1]) for n in range(50)], {}, (False, "off", "letters")),
        ([(f"<b>{s}</b>", f"**{t}**") for s, t in PAIRS], {}, (True, "off", "letters")),
        ([(str(n), f"number{n}") for n in range(50)], {}, (True, "checked", "digits")),
        ([("." * n, str(n)) for n in range(1, 50)], {}, (True, "checked", "symbols")),
    ],
)
def test_the_corpus_decides_how_its_model_gets_text(tokenizer, pairs, options, settings):
    config, (sources, targets) = small_config(), zip(*pairs, strict=True)
    corpus = Dataset.from_dict({"source": sources, "target": targets})
    infer_text_settings(
        config, tokenizer, corpus, **{"fresh": True, "split_sentences": None} | options
    )
    assert (config.split_sentences, config.placeholders, config.translatable) == settings
