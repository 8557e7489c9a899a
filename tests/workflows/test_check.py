import json
import logging
import re

import pytest

import seqloom
from seqloom.corpus.audit.report import report_audit
from seqloom.corpus.skipped import LineSample
from tests.support.corpora import invented_sides, write_lines
from tests.support.helpers import write_pairs


@pytest.fixture
def pairs():
    return list(zip(*invented_sides(300, words=(6, 14), chinese=True), strict=True))


def test_each_fault_is_counted_with_the_files_line_numbers(pairs, tmp_path):
    validation = write_pairs(tmp_path / "valid.tsv", [("new", "新"), (pairs[5][0], "别的")])
    by_line = dict(enumerate([("en", "zh"), *pairs], 1))
    by_line[10] = (by_line[10][0], "")
    by_line[20] = by_line[21] = by_line[3]
    by_line[30] = (by_line[4][0] + " ", by_line[30][1])
    by_line[40] = ("Wikipedia", "Wikipedia")
    by_line[50] = ("word " * 99 + "end", "短")
    audit = seqloom.check(write_pairs(tmp_path / "pairs.tsv", by_line.values()), valid=validation)
    assert (audit.pairs, audit.validation.pairs) == (299, 2)
    assert audit.left_out == {"with an empty side": LineSample(1, [10])}
    assert audit.duplicates == LineSample(2, [20, 21])
    assert audit.repeated_sources == LineSample(1, [30])
    assert audit.copies == LineSample(1, [40])
    assert 50 in audit.odd_ratios.first
    assert set(audit.odd_ratios.first) <= {30, 40, 50}
    assert (audit.source_lengths.longest, audit.source_lengths.longest_line) == (498, 50)
    assert audit.validation.overlap == LineSample(1, [2])
    assert not audit.slips
    assert [problem.split(": ")[0] for problem in audit.problems()] == [audit.name, str(validation)]


def test_a_pair_and_its_reverse_are_no_duplicates(tmp_path):
    file = write_pairs(tmp_path / "pairs.tsv", [("dog", "Hund"), ("Hund", "dog")])
    assert seqloom.check(file).duplicates.count == 0


def test_only_real_problems_are_warnings(pairs, tmp_path, caplog):
    caplog.set_level(logging.INFO, "seqloom")
    report_audit(seqloom.check(write_pairs(tmp_path / "clean.tsv", pairs + pairs[:9])))
    assert {record.levelname for record in caplog.records} == {"INFO"}
    copies = [(source, source) for source, _ in pairs[:100]]
    report_audit(seqloom.check(write_pairs(tmp_path / "copies.tsv", pairs + copies)))
    assert caplog.records[-1].levelname == "WARNING"
    assert "25% of the targets are copies" in caplog.messages[-1]


def test_a_misalignment_in_a_table_is_named_by_its_line(cli, tmp_path):
    sources, targets = invented_sides(500)
    del targets[300], sources[100]
    rows = [("en", "ru"), *[("", "один")] * 20, *zip(sources, targets, strict=True)]
    file = write_pairs(tmp_path / "pairs.tsv", rows)
    status, out, _ = cli("check", file)
    found = re.search(
        r"line (\d+), with the source 1 line ahead; near line (\d+) they are aligned", out
    )
    assert status == 0
    assert list(map(int, found.groups())) == pytest.approx([122, 321], abs=2)
    misalignments = json.loads(cli("check", file, "--json")[1])["slips"]
    assert [each["offset"] for each in misalignments] == [1, 0]


@pytest.mark.parametrize(
    "command", [["check"], ["check", "--dump"], ["train", "--output", "m"], ["evaluate", "m"]]
)
def test_unequal_files_are_refused_with_the_line_of_the_misalignment(
    cli, tmp_path, monkeypatch, command
):
    monkeypatch.chdir(tmp_path)
    sources, targets = invented_sides(400)
    write_lines(tmp_path / "a", sources)
    write_lines(tmp_path / "b", targets[:250] + targets[251:])
    status, out, err = cli(*command, "a", "b")
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert "a has 400 lines, but b has 399" in err
    line = re.search(r"near line (\d+), with the target 1 line ahead", err)[1]
    assert int(line) == pytest.approx(251, abs=2)


def test_a_file_that_was_cut_short_has_no_misalignment(tmp_path):
    sources, targets = invented_sides(400)
    files = write_lines(tmp_path / "a", sources), write_lines(tmp_path / "b", targets[:300])
    with pytest.raises(seqloom.InputError, match="aligned up to line 300"):
        seqloom.check(*files)


def test_the_dump_has_one_line_for_each_pair(cli, tmp_path):
    texts = ["null", "a\u2028b\x85c\x0bd", '\x1b[2J"\\u0041', "tab\there 狗", "alone"]
    files = write_lines(tmp_path / "a", texts), write_lines(tmp_path / "b", [*texts[:4], ""])
    status, out, err = cli("check", *files, "--dump")
    assert status == 0
    assert list(map(json.loads, out.splitlines())) == [
        {"source": t, "target": t} for t in texts[:4]
    ]
    assert "狗" in out
    assert "left out 1 line with an empty side (line 5)" in err


def test_validation_pairs_follow_the_direction_of_training(pairs, tmp_path):
    training = write_pairs(tmp_path / "a.tsv", [("en", "zh"), *pairs])
    valid = write_pairs(tmp_path / "b.tsv", [("Chinese", "English"), *(p[::-1] for p in pairs[:9])])
    assert seqloom.check(training, valid=valid).validation.overlap.count == 9
    assert seqloom.check(training, valid=valid, source=1).validation.overlap.count == 0


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "choose two with --source and --target."),
        (["--encoding", "ansii"], "--encoding ansii is unknown"),
        (["--source", "en", "--target", "de", "--split", "dev"], "nothing for --split to choose"),
        (["--dump", "--valid", "a"], "--dump prints one corpus. Leave out --valid"),
    ],
)
def test_the_command_names_its_flags(cli, tmp_path, flags, expected):
    file = write_lines(tmp_path / "100%s.tsv", ["en\tde\tfr", "one\teins\tun"])
    assert expected in cli("check", file, *flags)[2]


def test_mixed_unicode_forms_and_invisible_characters_are_reported(tmp_path):
    pairs = [("café", "Café"), ("tea", "Te\xade"), ("cafe\u0301s", "Cafés"), ("né", "می\u200cشود")]
    audit = seqloom.check(write_pairs(tmp_path / "pairs.tsv", pairs))
    assert (audit.mixed_forms, audit.invisible_characters) == (
        LineSample(1, [3]),
        LineSample(1, [2]),
    )
    assert [
        "Normalise" in problem or "soft hyphens" in problem for problem in audit.problems()
    ] == [True] * 2
    decomposed = [("cafe\u0301", "x"), ("tea", "y"), ("ne\u0301", "z")]
    assert seqloom.check(write_pairs(tmp_path / "pairs.tsv", decomposed)).mixed_forms.count == 0
