"""What the commands and the pipeline say about how far to trust a translation."""

import json
import unicodedata

import pytest
from babel.messages.pofile import read_po
from transformers import pipeline

import seqloom
from tests.support.helpers import write_pairs

TEXTS = ["big dog", "", "le chien sees ici", "Привет"]


def rows_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def test_the_report_has_a_row_for_each_line_as_the_pipeline_has(trained, cli, tmp_path):
    report = tmp_path / "report.jsonl"
    status, output, errors = cli(
        "translate", trained.output, "--precision=fp32", "--report", report, stdin="\n".join(TEXTS)
    )
    rows = rows_of(report)
    assert (status, [row["translation"] for row in rows]) == (0, output.splitlines())
    assert [(row["line"], row["source"]) for row in rows] == list(enumerate(TEXTS, 1))
    assert [row["doubtful"] for row in rows] == [False, False, True, True]
    assert rows[0]["confidence"] > 0.8 > rows[2]["confidence"] > rows[3]["confidence"] == 0
    unfamiliar = {each["kind"]: each for each in rows[2]["warnings"]}["unfamiliar_input"]
    assert unfamiliar["items"] == ["le", "chien", "ici"]
    assert "unlike what the model was trained on (line 3): 'le', 'chien'" in errors

    translate = pipeline("translation", str(trained.output), trust_remote_code=True)
    with pytest.warns(UserWarning, match="of the translations"):
        results = translate(TEXTS, return_confidence=True)
    for row, result in zip(rows, results, strict=True):
        assert result.pop("translation_text") == row["translation"]
        assert result.pop("confidence") == pytest.approx(row["confidence"], abs=1e-4)
        assert result.items() <= row.items()


@pytest.mark.parametrize(("mark_all", "fuzzy"), [(False, [False, True]), (True, [True, True])])
def test_a_catalogue_marks_what_is_doubtful_or_all(trained, tmp_path, mark_all, fuzzy):
    file, output, report = (tmp_path / name for name in ("a.po", "de.po", "report.jsonl"))
    messages = {"big dog": "", "le chien dort": "", "cat": "Katze"}
    file.write_text("".join(f'msgid "{id}"\nmsgstr "{text}"\n\n' for id, text in messages.items()))
    seqloom.translate(trained.output, input=file, output=output, report=report, mark_all=mark_all)
    with output.open("rb") as written:
        assert [message.fuzzy for message in read_po(written) if message.id] == [*fuzzy, False]
    assert [(row["line"], row["doubtful"]) for row in rows_of(report)] == [(1, False), (4, True)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "in.txt"], "is the input file too. Choose another --report"),
        (["--report", "out", "--output", "./out"], "--report and --output are both out"),
        (["--report", "-"], "--report and --output are both -"),
        (["--report", "no/folder"], "Choose another --report"),
        (["--mark-all"], "--mark-all is for gettext catalogues"),
        (["--keep", "(a"], "'(a' is not a regular expression"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(
    trained, cli, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("big dog\n")
    status, output, errors = cli("translate", trained.output, "--input", "in.txt", *options)
    assert (status, output, message in errors) == (1, "", True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"in.txt": "big dog\n"}


def test_keep_and_normalize_reach_the_model(trained, cli):
    def translated(*options, text="CAT SEES DOG"):
        return cli("translate", trained.output, *options, stdin=text)[1]

    assert translated() == "HUND SIEHT KATZE\n" != translated("--no-normalize")
    kept = translated("--keep", "D.G", "--keep", "none", text="DOG SEES CAT")
    assert kept == "KATZE SIEHT DOG\n"
    translate = pipeline("translation", str(trained.output), trust_remote_code=True, keep="d.g")
    assert translate("cat sees dog") == [{"translation_text": "dog sieht Katze"}]


def test_evaluate_measures_robustness(trained, unseen, cli, tmp_path):
    file = write_pairs(tmp_path / "test.tsv", unseen[:8])
    rows = seqloom.evaluate(trained.output, file, robustness=True, beams=1)["robustness"]
    met = {row["input"]: row.get("met") for row in rows}
    assert [met[name] for name in ("capitals", "soft hyphen", "number", "question")] == [100] * 4
    output = cli("evaluate", trained.output, file, "--robustness", "--no-normalize", "--beams=1")[1]
    (line,) = [line for line in output.splitlines() if line.startswith("foreign sentence")]
    assert line.split()[2:6] == ["1", "kept", "0.0%", "100.0%"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_evaluate_warns_of_references_in_another_unicode_form(trained, tmp_path, caplog, form):
    pairs = [("big dog", "Hund groß"), ("green dog", unicodedata.normalize(form, "Hund grün"))]
    seqloom.evaluate(trained.output, write_pairs(tmp_path / "test.tsv", pairs))
    assert ("different Unicode forms (line 2)" in caplog.text) == (form == "NFD")
