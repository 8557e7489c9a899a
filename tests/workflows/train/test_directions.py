"""Runs of several directions, with word lists or monolingual text, and the models they make."""

import json
import signal
from collections import Counter

import ctranslate2
import pytest
from transformers import AutoConfig, AutoTokenizer, pipeline

import seqloom
from seqloom.cli.messages import with_flags
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.directions import repeats, tag_ids
from tests.support.helpers import word_pairs, write_pairs
from tests.support.runs import weights

SMALL = {"d_model": 16, "ffn_dim": 16, "encoder_layers": 1, "decoder_layers": 1}
QUICK = {"steps": 2, "config": SMALL | {"max_position_embeddings": 40}}
COLUMNS = {"source": "English", "target": ["de", "Toy Cyrillic"]}
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")
ROWS = [(source, target, source.translate(CYRILLIC)) for source, target in word_pairs(60)]
DIRECTIONS = [("en", "de"), ("en", "toy_cyrillic"), ("de", "en"), ("toy_cyrillic", "en")]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    file = tmp_path_factory.mktemp("table") / "table.csv"
    rows = [("English", "de", "Toy Cyrillic"), *ROWS]
    file.write_text("".join(",".join(row) + "\n" for row in rows), "utf-8")
    return file


@pytest.fixture(scope="module")
def many(table):
    job = COLUMNS | QUICK | {"both_directions": True, "normalize": True}
    return seqloom.train(table, output=table.parent / "many", **job)


def test_each_example_is_what_a_stock_tokenizer_makes_of_its_tag_and_text(table, fitted):
    model, tokenizer, *parts, _ = fitted(table, both_directions=True, **COLUMNS, **QUICK)
    assert len(tag_ids(model.config, tokenizer)) == 3
    for examples in parts:
        assert set(examples["direction"]) == {0, 1, 2, 3}
        for row in examples:
            tag = f">>{DIRECTIONS[row['direction']][1]}<<"
            plain = tokenizer(row["source"]).input_ids
            assert row["input_ids"] == [tokenizer.convert_tokens_to_ids(tag), *plain]
            assert row["input_ids"] == tokenizer(f"{tag} {row['source']}").input_ids


def test_auxiliary_directions_leave_an_ordinary_model(table, fitted, tmp_path):
    words = write_pairs(tmp_path / "words.tsv", [("horse", "Pferd, Gaul")])
    (text := tmp_path / "text.txt").write_text("\n".join([*(r[1] for r in ROWS), "1" * 99]))
    job = {"both_directions": True, "auxiliary": True, "word_list": words, "monolingual": text}
    model, tokenizer, examples, validation, monolingual = fitted(table, **job, **COLUMNS, **QUICK)
    assert (model.config.directions, set(validation["direction"])) == (None, {0})
    tags = tag_ids(model.config, tokenizer)
    assert all((row["input_ids"][0] in tags) == bool(row["direction"]) for row in examples)
    assert Counter(examples["direction"])[0] / len(examples) == pytest.approx(1 / 3, abs=0.01)
    assert {(r["source"], r["target"], r["direction"]) for r in examples if r["is_word"]} == {
        *(("horse", each, 0) for each in ("Pferd", "Gaul")),
        *((each, "horse", 2) for each in ("Pferd", "Gaul")),
    }
    assert set(monolingual["target"]) == {row[1] for row in ROWS} - set(validation["target"])
    assert monolingual["labels"] == tokenizer(monolingual["target"][:]).input_ids


def test_a_word_list_changes_neither_the_split_nor_the_statistics(file, fitted, tokenizer):
    _, plain, _, held_out, _ = fitted(file, tokenizer=tokenizer, **QUICK)
    words = write_pairs(
        file.with_name("words.tsv"), [("horse", "Pferd"), (held_out[0]["source"], "x")]
    )
    _, other, examples, validation, _ = fitted(file, tokenizer=tokenizer, word_list=words, **QUICK)
    assert validation["source"] == held_out["source"][:]
    assert other.init_kwargs["corpus_statistics"] == plain.init_kwargs["corpus_statistics"]
    assert [row["source"] for row in examples if row["is_word"]] == ["horse"]


def test_a_small_direction_is_repeated_by_the_root_of_the_ratio_up_to_ten_times():
    assert repeats([1_000_000, 250_000, 100], auxiliary=False) == [1, 2, 10]
    assert repeats([100, 1_000_000], auxiliary=True) == pytest.approx([5000, 1])


def test_the_scores_and_the_card_have_each_direction(many, table, cli, searched):
    def directions(scores):
        return [(s["source_language"], s["target_language"]) for s in scores["directions"]]

    assert directions(many.scores) == DIRECTIONS
    card = (many.output / "README.md").read_text("utf-8")
    assert "- German to English, 3 pairs" in card
    assert 'src_lang="de", tgt_lang="en"' in card
    assert directions(seqloom.evaluate(many.output, table, **COLUMNS)) == DIRECTIONS[:2]
    two = write_pairs(table.with_name("two.tsv"), [("de", "en"), ("Katze", "cat")])
    assert directions(seqloom.evaluate(many.output, two)) == [("de", "en"), ("en", "de")]
    chosen = seqloom.evaluate(many.output, two, source_language="Toy Cyrillic")
    assert directions(chosen) == [("toy_cyrillic", "en")]
    with pytest.raises(seqloom.InputError, match="would test German to French"):
        seqloom.evaluate(many.output, two, target_language="fr")
    status, out, _ = cli("evaluate", many.output, two, "--target-language", "German")
    assert (status, out.count("Exact match"), out.splitlines()[0]) == (0, 1, "en to de")
    tokenizer = AutoTokenizer.from_pretrained(many.output)
    assert searched[-1][0] == tokenizer(">>de<< cat").input_ids


def test_the_users_language_names_only_the_column_that_the_model_lacks(
    many, tmp_path, searched, caplog
):
    file = tmp_path / "test.csv"
    file.write_text("English,Toy,de,Other\ncat,цат,cat,x\n", "utf-8")
    job = {"source": "English", "target_language": "toy_cyrillic"}
    scores = seqloom.evaluate(many.output, file, target=["Toy", "de"], **job)["directions"]
    copied = {each["target_language"]: each["copying"]["exact_match"] for each in scores}
    assert copied == {"toy_cyrillic": 0, "de": 100}
    with pytest.raises(seqloom.InputError, match="would both test English to German"):
        seqloom.evaluate(many.output, file, source="en", target=["Toy", "de"], target_language="de")
    file.write_text("English,French,de\ncat,chat,Katze\n", "utf-8")
    seqloom.evaluate(many.output, file)
    assert "no columns for English to toy_cyrillic or toy_cyrillic to English" in caplog.text


def test_the_choice_reaches_every_sentence(many, searched):
    translator, tokenizer = (
        seqloom.Translator(many.output),
        AutoTokenizer.from_pretrained(many.output),
    )
    model, text = (
        SeqloomForConditionalGeneration.from_pretrained(many.output),
        "Red cat. Big {dog}.",
    )
    translate = pipeline("seqloom-translation", model, tokenizer=tokenizer)
    calls = [
        (">>en<<", lambda: translate(text, tgt_lang="en")),
        (">>toy_cyrillic<<", lambda: translator.translate(text, target_language="Toy Cyrillic")),
        (">>toy_cyrillic<<", lambda: translator.translate(f">>toy_cyrillic<< {text}")),
        (">>en<<", lambda: translator.translate(text, source_language="deu")),
        (">>de<<", lambda: translator.translate(text)),
    ]
    for tag, call in calls:
        searched.clear()
        call()
        tags = [
            [t for t in tokenizer.convert_ids_to_tokens(ids) if "<<" in t] for ids, _ in searched
        ]
        assert len({tuple(ids) for ids, _ in searched}) >= 2
        assert tags == [[tag]] * len(searched)
    with pytest.raises(
        seqloom.InputError, match=r"no direction for `target_language='fr'`.*en to de"
    ):
        translator.translate(text, target_language="fr")


def test_each_direction_has_the_statistics_of_its_own_sources(many, searched):
    translator = seqloom.Translator(many.output)
    for target, is_foreign in (("de", True), ("en", False)):
        (result,) = translator.translate(ROWS[0][2], target_language=target)
        assert result.has_warning("unknown_script") == is_foreign


def test_a_memory_serves_only_one_language(many):
    translator = seqloom.Translator(many.output)
    translator.remember("cat", "Mieze")
    assert translator.translate("cat")[0].text == "Mieze"
    with pytest.raises(seqloom.InputError, match="the memory holds German"):
        translator.translate("cat", target_language="toy_cyrillic")


def test_the_tags_survive_both_exports(many, tmp_path):
    listed = AutoConfig.from_pretrained(many.output).directions
    ids = AutoTokenizer.from_pretrained(many.output)(">>en<< Katze").input_ids
    for to in ("transformers", "ctranslate2"):
        folder = seqloom.convert(many.output, tmp_path / to, to=to).output
        assert json.loads((folder / "config.json").read_bytes())["directions"] == listed
        assert AutoTokenizer.from_pretrained(folder)(">>en<< Katze").input_ids == ids
    english = seqloom.convert(many.output, tmp_path / "en", source_language="de").output
    assert seqloom.Translator(english).directions[0] == ("de", "en")
    engine = ctranslate2.Translator(str(folder))
    scores = engine.score_batch([[">>en<<", "</s>"], [">>de<<", "</s>"]], [["a"], ["a"]])
    assert scores[0].log_probs != scores[1].log_probs


def test_fine_tuning_in_one_direction_uses_its_tag_and_keeps_the_others(many, fitted, tmp_path):
    pairs = [("German", "English"), *((target, source) for source, target in word_pairs(120))]
    model, tokenizer, examples, *_ = fitted(
        write_pairs(tmp_path / "p.tsv", pairs), from_=many.output
    )
    assert {ids[0] for ids in examples["input_ids"]} == {tokenizer.convert_tokens_to_ids(">>en<<")}
    listed = [(each["source"], each["target"]) for each in model.config.directions]
    assert (listed[0], sorted(listed)) == (("de", "en"), sorted(DIRECTIONS))


def test_a_match_is_in_the_language_of_its_own_direction(table, fitted):
    _, tokenizer, examples, *_ = fitted(table, with_memory=True, auxiliary=True, **COLUMNS, **QUICK)
    matches = {
        (row["direction"], texts[2].strip())
        for row in examples
        if len(texts := tokenizer.decode(row["input_ids"][:-1]).split("</s>")) == 3
    }
    assert {direction for direction, _ in matches} == {0, 1}
    assert matches <= {(direction, row[1 + direction]) for direction in (0, 1) for row in ROWS}


def test_corpora_that_an_earlier_release_joined_stay_joined(tmp_path, fitted, monkeypatch):
    files = [
        write_pairs(tmp_path / f"{language}.tsv", [("en", language), *word_pairs(20, seed)])
        for seed, language in enumerate(("de", "fr"))
    ]
    job = {"add": files[1], "resume": True, **QUICK}
    assert "direction" in fitted(files[0], **job)[2].column_names
    stored = "seqloom.workflows.train.resume.stored_identity"
    monkeypatch.setattr(stored, lambda _: (5, {"pairs": "of both files"}))
    assert "direction" not in fitted(files[0], **job)[2].column_names


def test_a_run_resumes_only_with_the_same_inputs(table, tmp_path, after_step):
    words = write_pairs(tmp_path / "words.tsv", [("horse", "Pferd")])
    job = COLUMNS | QUICK | {"auxiliary": True, "word_list": words}
    whole = seqloom.train(table, output=tmp_path / "whole", **job).output
    after_step(1, lambda _: signal.raise_signal(signal.SIGINT))
    job |= {"output": tmp_path / "m", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        seqloom.train(table, **job)
    for change, message in (
        ({"target": "de", "both_directions": True}, "no `both_directions`.*other directions"),
        ({"word_list": None}, "another `word_list`"),
        ({"config": SMALL}, "`config` d_model=16 .* max_position_embeddings=40"),
    ):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.train(table, **job | change)
    assert weights(seqloom.train(table, **job).output) == weights(whole)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"auxiliary": True}, "--auxiliary needs a further direction"),
        ({"monolingual": "m.txt", "both_directions": True}, "Add --auxiliary"),
        ({"monolingual": "m.txt", "from_": "model"}, "doesn't go with --from"),
        ({"monolingual": "m.txt", "with_memory": True}, "doesn't go with --with-memory"),
        ({"monolingual": "m.txt", "config": {"match_threshold": 0.5}}, "with --with-memory"),
        ({"monolingual": "m.txt"}, "Can't read m.txt"),
        ({"both_directions": True, "from_": "model"}, "languages must be known"),
        ({"word_list": "w.tsv"}, "Can't read w.tsv"),
    ],
)
def test_what_cannot_work_is_refused(file, tmp_path, job, message):
    with pytest.raises(seqloom.InputError) as refused:
        seqloom.train(file, output=tmp_path / "m", **job)
    assert message in with_flags(refused.value)


def test_added_pairs_that_name_no_languages_cannot_be_auxiliary(file, tmp_path):
    with pytest.raises(seqloom.InputError, match="nothing shows that the added pairs have other"):
        seqloom.train(file, output=tmp_path / "m", add=[file], auxiliary=True)
