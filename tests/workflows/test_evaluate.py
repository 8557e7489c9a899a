import json

import pytest
import sacrebleu

import seqloom
from seqloom.evaluation.references import read_references
from tests.support.corpora import write_lines
from tests.support.helpers import small_model_folder, write_pairs


def write_table(path, rows):
    return write_lines(path, map("\t".join, rows))


@pytest.fixture
def pairs(unseen):
    """A third of the references have a word that the model can't know."""
    return [(s, t + " heute." * (n % 3 == 0)) for n, (s, t) in enumerate(unseen)]


def test_exact_match_copying_and_the_worst_lines(trained, pairs, tmp_path):
    sources, references = zip(*pairs, strict=True)
    file = write_pairs(tmp_path / "test.tsv", [("en", "de"), *pairs])
    scores, outputs = (
        seqloom.evaluate(trained.output, file, worst=4),
        seqloom.translate(trained.output, sources),
    )
    right = sum(a == b for a, b in zip(outputs, references, strict=True))
    assert scores["exact_match"] == pytest.approx(100 * right / 60)
    assert scores["copying"]["chrf"] == sacrebleu.corpus_chrf(sources, [references]).score
    chrf = [sacrebleu.sentence_chrf(a, [b]).score for a, b in zip(outputs, references, strict=True)]
    assert [each["chrf"] for each in scores["worst"]] == sorted(chrf)[:4]
    for each in scores["worst"]:
        row = each["line"] - 2
        assert (each["source"], *each["references"]) == pairs[row]
        assert each["translation"] == outputs[row]


def test_a_row_without_its_second_reference_shifts_no_other(trained, unseen, tmp_path, cli):
    rows = [(source, "etwas anderes", target) for source, target in unseen[:20]]
    rows[2] = unseen[2]
    file = write_table(tmp_path / "test.tsv", [("en", "first", "second"), *rows])
    columns = ["--source", "en", "--target", "first", "--target", "second"]
    _, out, err = cli("evaluate", trained.output, file, *columns, "--worst", 99, "--json")
    found = {
        each["line"]: (each["source"], *each["references"]) for each in json.loads(out)["worst"]
    }
    assert found == {line: (*row, "")[:3] for line, row in enumerate(rows, 2)}
    assert "column second: 1 of the references are missing, and count as empty (line 4)" in err


def test_a_missing_reference_is_named_or_left_out(tmp_path, caplog):
    table = write_table(tmp_path / "a.tsv", [("dog", "Hund"), ("cat", ""), ("", "groß")])
    assert read_references([table], None, []).lines == [1, 2, 3]
    assert "1 of the references are missing, and count as empty (line 2)" in caplog.text
    assert "1 of the sources are missing, and count as empty (line 3)" in caplog.text
    records = ['{"en": "dog", "de": "Hund"}', '{"en": "cat", "fr": "chat"}']
    assert read_references([write_lines(tmp_path / "a.jsonl", records)], "en", ["de"]).lines == [1]


def test_the_report_compares_two_models(trained, tokenizer, unseen, tmp_path, cli):
    file = write_pairs(tmp_path / "test.tsv", [*unseen[:20], ("big dog", "\x1b[2Jweg")])
    untrained = small_model_folder(tmp_path / "untrained", tokenizer)
    flags = ["--beams", 1, "--worst", 1, "--against"]
    _, out, _ = cli("evaluate", trained.output, file, *flags, untrained)
    assert [line[:5] for line in out.splitlines()[:2]] == ["BLEU ", "chrF "]
    assert out.count("better") == 3
    assert "Line 21" in out
    assert "reference  \\u001b[2Jweg" in out
    assert cli("evaluate", trained.output, file, *flags, trained.output)[1].count("1.000") == 3


def test_chinese_references_get_their_tokeniser(trained, tmp_path):
    file = write_pairs(tmp_path / "test.tsv", [("big dog", "一只大狗"), ("red cat", "红色的猫")])
    assert "tok:zh|" in seqloom.evaluate(trained.output, file)["bleu_signature"]


def test_the_glossary_reaches_the_translations(trained, tmp_path):
    file = write_pairs(tmp_path / "test.tsv", [("big dog", "Dackel groß")])
    scores = seqloom.evaluate(trained.output, file, glossary={"dog": "Dackel"}, worst=1)
    [expected] = seqloom.translate(trained.output, "big dog", glossary={"dog": "Dackel"})
    assert scores["worst"][0]["translation"] == expected != "Hund groß"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "a", "short"], "a has 3 lines, but short has 2"),
        (["a", "a", "--target", "2"], "choose the columns of one file"),
        (["a", "a", "--worst", "-1"], "--worst must be 0 or more"),
    ],
)
def test_a_mistake_is_found_before_the_model_loads(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "a", "xyz")
    write_lines(tmp_path / "short", "xy")
    status, _, err = cli("evaluate", "no-model", *arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert message in err
