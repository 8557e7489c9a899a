"""A stand-in for a small model: it translates the words that it knows, and spoils all else."""

import re
from functools import cache

from datasets import Dataset

from seqloom.modeling.text.engine import Hypothesis, SearchOptions
from seqloom.modeling.text.tokens import Tokens
from seqloom.modeling.text.translator import TextTranslator
from seqloom.training.augment.corpus_statistics import record_statistics
from seqloom.training.augment.text_settings import infer_text_settings
from seqloom.training.tokenizer import train_tokenizer
from tests.support.helpers import WORDS, small_config, word_pairs

DICTIONARY = WORDS | {"café": "Café", "dog's": "Hundes", "and": "und", "fish": "Fisch", "3": "drei"}
_UNIT = re.compile(r"<placeholder_\d+>|\d+|[^\s<.,\d]+|[.,]")


def sentence(text):
    return f"{text[0].upper()}{text[1:]}."


def sentence_pairs(count=600):
    """Word for word, with a capital and a full stop."""
    extra = ["", "", "", " café", " dog's", " fish", " and cat", " 3"]
    sources = [source + extra[n % 8] for n, (source, _) in enumerate(word_pairs(count))]
    return [(sentence(s), sentence(" ".join(map(DICTIONARY.get, s.split())))) for s in sources]


def as_dataset(pairs):
    sources, targets = zip(*pairs, strict=True)
    return Dataset.from_dict({"source": sources, "target": targets})


@cache
def sentence_corpus():
    """The config and the tokenizer that `train` would make from `sentence_pairs`."""
    pairs, config = as_dataset(sentence_pairs()), small_config(max_position_embeddings=512)
    tokenizer = train_tokenizer(pairs, 500, 512)
    infer_text_settings(config, tokenizer, pairs, True, None)
    record_statistics(tokenizer, pairs, config, True)
    return config, tokenizer


def word_for_word(source):
    """It copies placeholders, changes numbers, stops after eight words, and ends in a full stop."""
    written = ""
    for number, unit in enumerate(_UNIT.findall(source.rstrip(".?!:"))[:8]):
        if re.fullmatch(r"<placeholder_(8|9|1\d)>|,", unit):
            written += unit
        elif unit.startswith("<") or unit.isdigit():
            written += " " + ("17" if unit.isdigit() else unit)
        else:
            word = DICTIONARY.get(unit if number else unit[0].lower() + unit[1:], "Ding")
            written += " " + (word if number or unit.islower() else word[0].upper() + word[1:])
    return written + "."


class ToyEngine:
    """`write` takes a source to one text, or to a list of them for a wider search."""

    def __init__(self, translator, write):
        self.encoder, self.tokenizer = translator.search.encoder, sentence_corpus()[1]
        self.write, self.asked = write, []

    def search(self, sources, options):
        for row, ids in enumerate(sources):
            self.asked.append(self.tokenizer.decode(ids[:-1]))
            texts = self.write(self.asked[-1])
            texts = (([texts] if isinstance(texts, str) else texts) * options.count)[
                : options.count
            ]
            yield row, [Hypothesis([0, *self._encode(text)], score=-0.3) for text in texts]

    def _encode(self, text):
        marked = re.sub(r"<placeholder_(\d+)>", lambda found: chr(0xFDD0 + int(found[1])), text)
        return self.encoder.encode([marked if marked[:1] in " \ufdd8" else f" {marked}"])[0]


@cache
def _tokens():
    return Tokens(sentence_corpus()[1])


def translate(text, write=word_for_word, **settings):
    """The result, and the sources that the model was given."""
    translator = TextTranslator(sentence_corpus()[0], _tokens(), **settings)
    engine = ToyEngine(translator, write)
    ((_, (result,)),) = translator.translate(
        engine, [translator.plan(text)], SearchOptions(scored=True)
    )
    return result, engine.asked


def kinds(result):
    return [warning.kind for warning in result.warnings]
