import ast
import inspect
import json
import re

import pytest

import seqloom
from seqloom.cli.arguments import build_parser
from tests.support.helpers import ROOT, word_pairs, write_pairs


def test_each_flag_is_a_keyword_of_the_commands_function():
    for name, parser in build_parser()._subparsers._group_actions[0].choices.items():
        parameters = inspect.signature(getattr(seqloom, name)).parameters.values()
        flags = {action.dest for action in parser._actions if action.option_strings}
        flags -= {"help", "json", "dump"}  # these only choose what is printed
        assert flags == {p.name for p in parameters if p.kind == p.KEYWORD_ONLY}


def test_train_shows_progress_on_stderr_and_the_result_on_stdout(cli, tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    status, out, err = cli("train", file, "--output", tmp_path / "m", "--minutes", "0.005")
    assert status == 0
    assert all(word in out for word in ("parameters", "BLEU", "chrF", "reference"))
    assert all(word in err for word in ("38 to train on", "parameters", "100%", "left"))
    assert "%|" not in out


def test_translate_is_a_filter(cli, trained):
    result = cli("translate", trained.output, stdin="big dog\n\ncat dog")
    assert result[:2] == (0, "Hund groß\n\nHund Katze\n")


def test_evaluate_prints_json(cli, trained, unseen, tmp_path):
    file = write_pairs(tmp_path / "test.tsv", [pair[::-1] for pair in unseen])
    _, out, _ = cli("evaluate", trained.output, file, "--source", 2, "--target", 1, "--json")
    assert json.loads(out)["bleu"] > 90
    assert json.loads(out)["pairs"] == 60


def test_a_mistake_is_one_line(cli, tmp_path):
    (tmp_path / "a").write_text("1\n2\n3\n")
    (tmp_path / "b").write_text("1\n2\n")
    status, out, err = cli("train", tmp_path / "a", tmp_path / "b", "--output", tmp_path / "m")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert f"{tmp_path / 'a'} has 3 lines, but {tmp_path / 'b'} has 2" in err


@pytest.mark.parametrize("command", [["check"], ["train", "--output=m"], ["remember", "m.jsonl"]])
def test_the_files_of_a_shell_glob_get_a_remedy(cli, command):
    status, out, err = cli(*command, "a.po", "b.po", "c.po")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert re.search(r"3 files .* Name their folder", err)


def test_each_add_is_a_corpus_of_one_file_or_two():
    arguments = "train a.tsv --add b.po --add c.en c.de --with-memory --output m".split()
    options = build_parser().parse_args(arguments)
    assert (options.add, options.with_memory) == ([["b.po"], ["c.en", "c.de"]], True)


def test_an_error_names_a_flag_here_and_a_keyword_in_python(cli, trained):
    assert (
        "--top-p and --seed are for sampling. Add --sample."
        in cli("translate", trained.output, "--seed", 1)[2]
    )
    with pytest.raises(seqloom.InputError, match=r"`top_p` and `seed` .* Add `sample=True`"):
        seqloom.translate(trained.output, "big dog", seed=1)


def test_no_message_below_the_command_line_spells_a_flag():
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    flags = {flag for parser in commands for flag in parser._option_string_actions} - {"-h"}
    spelled = re.compile(rf"(?<![\w-])({'|'.join(flags)})(?![\w-])")
    folders = ("src/seqloom", "configuration", "modeling", "training", "hub")
    found = []
    for file in {file for folder in folders for file in (ROOT / folder).rglob("*.py")}:
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]
        # An exported folder has a command line of its own.
        if file.parent.name != "cli" and not file.match("portable/translate.py"):
            found += [(file.name, text) for text in texts if spelled.search(str(text))]
    assert found == []


def test_the_question_about_a_glossarys_columns_is_answered_with_flags(cli, trained, tmp_path):
    (terms := tmp_path / "terms.csv").write_text("dog,An animal,Dackel\ncat,A pet,Mieze\n")
    test = write_pairs(tmp_path / "test.tsv", [("big dog", "Dackel groß")])
    answer = ("--glossary-source", 1, "--glossary-target", 3)
    for command, expected in (
        (("translate", trained.output), "Dackel groß\n"),
        (("evaluate", trained.output, test), "Exact match 100.00%"),
    ):
        status, _, err = cli(*command, "--glossary", terms, stdin="big dog")
        assert status == 1
        assert "choose two with --glossary-source and --glossary-target" in err
        assert expected in cli(*command, "--glossary", terms, *answer, stdin="big dog")[1]
    columns = {"glossary_source": 1, "glossary_target": 3}
    assert seqloom.translate(trained.output, "dog", glossary=terms, **columns) == ["Dackel"]


def test_no_flag_drops_a_value_when_it_is_repeated(capsys):
    required = {"train": "a", "evaluate": "a b", "attention": "a b", "convert": "a b", "demo": ""}
    gathered = set()
    for name, parser in build_parser()._subparsers._group_actions[0].choices.items():
        start = (
            (required | {"push": "a b", "remember": "a b", "distill": "a b"}).get(name, "a").split()
        )
        start += ["--output", "1"] * (name in ("train", "attention", "distill"))
        for action in (a for a in parser._actions if a.option_strings and a.nargs != 0):
            flag = action.option_strings[0]
            parser.parse_args([*start, flag, "1", flag, "1"])
            try:
                found = parser.parse_args([*start, flag, "1", flag, "2"])
            except SystemExit:
                assert f"{flag} is given twice" in capsys.readouterr().err
            else:
                expected = [["1"], ["2"]] if action.dest == "add" else ["1", "2"]
                assert getattr(found, action.dest) == expected
                gathered.add(flag if flag != "--target" else f"{name} {flag}")
    assert gathered == {
        *("--allow-origin", "--allow-host"),
        *("check --target", "train --target", "evaluate --target", "--source"),
        *("--add", "--keep", "--report-to", "--word-list", "--config"),
    }
    with pytest.raises(SystemExit):
        build_parser().parse_args(["translate", "a", "--normalize", "--no-normalize"])
    assert "--normalize and --no-normalize don't go together" in capsys.readouterr().err


def test_n_best_rows_have_three_columns_though_the_text_has_a_tab(cli, trained):
    text = "cat dog\nbig dog\t{name}\t\n"
    assert "\t" in cli("translate", trained.output, stdin=text)[1]
    _, out, err = cli("translate", trained.output, "--n-best", 2, stdin=text)
    assert [row.count("\t") for row in out.splitlines()] == [2] * 4
    assert "written as spaces (line 2)" in err
