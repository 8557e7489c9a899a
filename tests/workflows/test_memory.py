"""`translate` and `evaluate` with a memory. The model is untrained, so it is never right."""

import json
import re
from unittest.mock import Mock

import pytest
import sacrebleu
from babel.messages.pofile import read_po
from datasets import Dataset

import seqloom
from seqloom.cli.arguments import build_parser
from seqloom.engines.choice import load_model
from tests.support.helpers import small_config, write_pairs


@pytest.fixture(scope="module")
def model(tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("untrained")
    config = small_config(vocab_size=len(tokenizer))
    seqloom.SeqloomForConditionalGeneration(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_the_report_gives_the_origin_and_the_match(model, cli, tmp_path):
    memory, report = write_pairs(tmp_path / "m.tsv", [("big dog", "Dogge")]), tmp_path / "r.jsonl"
    options = ["--memory", memory, "--report", report, "--beams=1"]
    status, output, _ = cli("translate", model, *options, stdin="big dog\nbig cat\nred")
    assert (status, output.split("\n")[0]) == (0, "Dogge")
    rows, pair = (
        map(json.loads, report.read_text().splitlines()),
        {"source": "big dog", "target": "Dogge"},
    )
    assert [(row["origin"], row["match"]) for row in rows] == [
        ("memory", pair | {"similarity": 1}),
        ("model", pair | {"similarity": 0.5}),
        ("model", None),
    ]


@pytest.mark.parametrize("flag", ["--output", "--report"])
def test_the_memory_is_not_overwritten(model, cli, tmp_path, flag):
    memory = write_pairs(tmp_path / "m.tsv", [("big dog", "Dogge")])
    status, _, errors = cli("translate", model, "--memory", memory, flag, memory, stdin="cat")
    assert (status, memory.read_text()) == (1, "big dog\tDogge\n")
    assert f"is the memory too. Choose another {flag}" in errors


def test_an_approved_message_is_not_fuzzy_even_with_mark_all(model, tmp_path):
    file, output = tmp_path / "a.po", tmp_path / "de.po"
    file.write_text('msgid "big %s"\nmsgstr ""\n\nmsgid "cat"\nmsgstr ""\n')
    memory = Dataset.from_dict({"source": ["big {name}"], "target": ["{name} groß"]})
    seqloom.translate(model, input=file, output=output, memory=memory, mark_all=True, beams=1)
    with output.open("rb") as written:
        catalogue = read_po(written)
    assert catalogue["big %s"].string == "%s groß"
    assert (catalogue["big %s"].fuzzy, catalogue["cat"].fuzzy) == (False, True)


def test_a_catalogue_gives_contexts_and_marks_only_plurals_that_are_in_doubt(model, tmp_path):
    memory, file, output = (tmp_path / name for name in ("old.po", "new.po", "out.po"))
    template = (
        'msgctxt "month"\nmsgid "May"\nmsgstr "{}"\n\nmsgid "May"\nmsgstr "{}"\n\n'
        'msgid "OK"\nmsgstr "{}"\n\n{}msgid "file"\nmsgid_plural "files"\n'
        'msgstr[0] "{}"\nmsgstr[1] "{}"\nmsgstr[2] "{}"\n'
    )
    memory.write_text(template.format("maj", "wolno", "OK", "", "plik", "pliki", "plikow"))
    file.write_text(template.format(*[""] * 7))
    seqloom.translate(model, input=file, output=output, memory=memory, mark_all=True)
    assert output.read_text() == memory.read_text()
    seqloom.remember(flat := tmp_path / "m.tsv", memory)  # it loses the contexts
    seqloom.translate(model, input=file, output=output, memory=flat, mark_all=True)
    expected = template.format("wolno", "wolno", "OK", "#, fuzzy\n", "plik", "plikow", "plikow")
    assert output.read_text() == expected


def test_an_approved_translation_does_not_end_its_cue(model, tmp_path):
    file, output, times = (
        tmp_path / "a.srt",
        tmp_path / "b.srt",
        "1\n00:00:01,000 --> 00:00:02,000\n",
    )
    file.write_text(f"{times}big dog\n")
    memory = Dataset.from_dict({"source": ["big dog"], "target": ["Hund\n\ngroß"]})
    seqloom.translate(model, input=file, output=output, memory=memory)
    assert output.read_text("utf-8") == f"{times}Hund groß\n"


@pytest.mark.parametrize("suffix", ["po", "jsonl", "csv"])
def test_evaluate_uses_the_contexts_and_loads_the_model_once(model, tmp_path, monkeypatch, suffix):
    rows = [("month", "May", "Mai"), ("verb", "May", "Darf")]
    lines = {
        "po": ['msgctxt "{}"\nmsgid "{}"\nmsgstr "{}"\n'.format(*row) for row in rows],
        "csv": ["context,source,target", *map(",".join, rows)],
        "jsonl": [json.dumps({"source": s, "target": t, "context": c}) for c, s, t in rows],
    }
    (file := tmp_path / f"pairs.{suffix}").write_text("\n".join(lines[suffix]))
    load = Mock(wraps=load_model)
    monkeypatch.setattr("seqloom.translator.translator.load_model", load)
    scores = seqloom.evaluate(model, file, memory=file, beams=1)
    assert (scores["exact_match"], scores["bare_match"]["exact_match"]) == (100, 100)
    assert (scores["without_memory"]["exact_match"], load.call_count) == (0, 1)


def test_evaluate_scores_each_band(model, cli, tmp_path):
    match = "eins zwei drei vier fünf"
    memory = write_pairs(tmp_path / "m.tsv", [("big dog sees red cat", match)])
    test = [
        ("green fish", "ganz andere Wörter stehen hier"),
        ("big dog sees red fish", "eins zwei drei vier sechs"),
        ("big dog sees red cat", match),
    ]
    command = ["evaluate", model, write_pairs(tmp_path / "test.tsv", test), "--beams=1"]
    scores = json.loads(cli(*command, "--memory", memory, "--json")[1])
    plain = json.loads(cli(*command, "--json")[1])
    _, empty, near, exact = scores["bands"]
    assert [band["pairs"] for band in scores["bands"]] == [1, 0, 1, 1]
    assert empty["with_memory"] is None
    assert near["bare_match"] == pytest.approx(sacrebleu.corpus_bleu([match], [[test[1][1]]]).score)
    assert exact["with_memory"] == pytest.approx(100)
    assert exact["without_memory"] < 10
    expected = sacrebleu.corpus_bleu([match] * 3, [[reference for _, reference in test]]).score
    assert scores["bare_match"]["bleu"] == pytest.approx(expected)
    assert scores["without_memory"] == {name: plain[name] for name in scores["copying"]}
    lines = [" ".join(line.split()) for line in cli(*command, "--memory", memory)[1].splitlines()]
    assert "0.5 to 0.7 - - - 0" in lines
    assert any(line.startswith(f"the bare match {expected:.2f}") for line in lines)


def catalogue(language, rule, *forms):
    header = (
        f'msgid ""\nmsgstr "Language: {language}\\nPlural-Forms: nplurals=3; plural={rule};\\n"'
    )
    texts = "".join(f'msgstr[{number}] "{text}"\n' for number, text in enumerate(forms))
    return f'{header}\n\nmsgid "cat"\nmsgid_plural "cats"\n{texts}'


def test_a_remembered_plural_form_is_found_by_its_count(model, tmp_path):
    old, new, memory, output = (tmp_path / n for n in ("old.po", "new.po", "m.jsonl", "out.po"))
    old.write_text(catalogue("cs", "n==1 ? 0 : n<5 ? 1 : 2", "one", "few", "many"))
    reordered = "n==1 ? 0 : n<5 ? 2 : 1"
    new.write_text(catalogue("cs", reordered, "", "", ""))
    seqloom.remember(memory, old)
    seqloom.translate(model, input=new, output=output, memory=memory, mark_all=True)
    assert output.read_text() == catalogue("cs", reordered, "one", "many", "few")


def test_evaluate_scores_plural_forms_that_are_alike_once(model, tmp_path):
    (file := tmp_path / "a.po").write_text(catalogue("cs", "n==1 ? 0 : n<5 ? 1 : 2", *"abb"))
    scores = seqloom.evaluate(model, file, memory=file, beams=1)
    assert (scores["pairs"], scores["exact_match"]) == (2, 100)


def test_an_english_template_gets_the_language_of_the_memory(model, cli, tmp_path):
    (file := tmp_path / "a.po").write_text(
        'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "cat"\nmsgstr ""\n'
    )
    memory = write_pairs(tmp_path / "m.tsv", [("en", "pt_BR"), ("cat", "gato")])
    command = ["translate", model, "--input", file, "--beams=1"]
    assert "Language: pt_BR" in cli(*command, "--memory", memory)[1]
    assert "header says en, and stays so. Give --target-language" in cli(*command)[2]
    status, _, errors = cli(*command, "--memory", memory, "--target-language=de")
    assert status == 1
    assert "is German, but the memory holds Portuguese" in errors


def test_a_folder_keeps_its_catalogues_and_learns_nothing_from_a_report(model, cli, tmp_path):
    (kept := tmp_path / "de.po").write_text(content := 'msgid "cat"\nmsgstr "Katze"\n')
    command = ["translate", model, "--memory", tmp_path, "--beams=1"]
    assert "is a part of the memory" in cli(*command, "--output", kept, stdin="dog")[2]
    assert kept.read_text() == content
    for _ in range(2):
        errors = cli(*command, "--report", report := tmp_path / "r.jsonl", stdin="dog")[2]
        assert json.loads(report.read_text())["origin"] == "model"
    assert "skipped 1 file with a report" in errors


def test_a_glob_is_no_memory(model, cli, tmp_path, capsys):
    assert "patterns aren't expanded" in cli("translate", model, "--memory", tmp_path / "*.po")[2]
    files = [str(write_pairs(tmp_path / name, [("a", "b")])) for name in ("a.tsv", "b.tsv")]
    with pytest.raises(SystemExit):
        build_parser().parse_args(["translate", "model", "--memory", *files])
    assert "for several, name their folder" in capsys.readouterr().err


def test_a_reviewed_xliff_file_comes_back_whole(model, tmp_path):
    group = '<context-group><context context-type="x-gettext-msgctxt">{}</context></context-group>'
    units = [
        ('<g id="1">big dog</g>', '<g id="1">Dogge</g>', ""),
        (
            '<bpt id="1">&lt;b></bpt>cat<ept id="1">&lt;/b></ept>',
            '<bpt id="1">&lt;b></bpt>Katze<ept id="1">&lt;/b></ept>',
            "",
        ),
        ('red\n  <x id="1"/>', '<x id="1"/> rot', ""),
        ('a<x id="1" ctype="lb"/>b', 'A<x id="1" ctype="lb"/>B', ""),
        ('see <mrk mtype="protected">Acme</mrk>', '<mrk mtype="protected">Acme</mrk> sehen', ""),
        ("May", "Mai", group.format("month")),
        ("May", "darf", group.format("verb")),
    ]
    old, new, output = (tmp_path / name for name in ("old.xlf", "new.xlf", "out.xlf"))
    for file, target in ((old, "<target>{}</target>"), (new, "")):
        body = "".join(
            f"<trans-unit><source>{s}</source>{target.format(t)}{more}</trans-unit>"
            for s, t, more in units
        )
        file.write_text(f'<xliff version="1.2"><file><body>{body}</body></file></xliff>')
    seqloom.translate(model, input=new, output=output, memory=old, beams=1)
    written = re.findall('<target state="translated"[^>]*>(.*?)</target>', output.read_text())
    assert written == [target for _, target, _ in units]
