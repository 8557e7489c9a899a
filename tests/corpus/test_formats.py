"""What holds for every format. Each format's own rules are tested in a file of its own."""

import json
import random
from itertools import pairwise

import pytest

from seqloom import InputError
from seqloom.common import files, text_files
from seqloom.corpus.formats import json_stream
from seqloom.corpus.read import read_pairs
from tests.support.pair_files import (
    PAIRS,
    RECORDS,
    WRITERS,
    as_lines,
    as_parquet,
    as_tmx,
    as_workbook,
    counts,
    texts,
    with_sheet_changed,
)

PARTS = ["null", "NA", "007", "1e3", "2024-01-02", "</s>", "&amp;", *"\"', ;\t\n\\\u2028\x85书😀"]


@pytest.mark.parametrize("name", [*WRITERS, "a.csv.gz", "a.jsonl.gz", "a.json.gz", "a.tmx.gz"])
@pytest.mark.parametrize("seed", range(3))
def test_any_text_comes_through_exactly(read, monkeypatch, name, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(text_files, "_WINDOW_BYTES", rng.randint(1, 50))
    monkeypatch.setattr(json_stream, "_FIRST_CHARACTERS", 20)
    sides = [*PARTS[:7], *("".join(rng.choices(PARTS, k=4)) for _ in range(60))]
    pairs = [pair for pair in pairwise(sides) if all(map(str.strip, pair))]
    contents = WRITERS[name.removesuffix(".gz")]([{"en": s, "de": t} for s, t in pairs])
    assert read(name, contents) == pairs
    assert read(name, contents, source="German") == [pair[::-1] for pair in pairs]


@pytest.mark.parametrize("name", WRITERS)
def test_an_empty_side_is_counted_at_its_place_and_shifts_nothing(save, name):
    file = save(name, WRITERS[name]([RECORDS[0], {"en": "alone", "de": ""}, RECORDS[1]]))
    first, left_out = 2 if name in ("a.csv", "a.xlsx") else 1, {}
    pairs = read_pairs(file, left_out=left_out)
    assert list(pairs["line"]) == [first, first + 2]
    assert list(pairs["target"]) == ["Guten Tag", "Ja, bitte"]
    assert counts(left_out) == {"with an empty side": [first + 1]}
    assert texts(file, keep_one_sided=True)[1] == ("alone", "")


@pytest.mark.parametrize("name", [*WRITERS, "a.csv.gz"])
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_is_read_or_refused_in_one_line(save, name, seed):
    rng, file = random.Random(seed), save(name, WRITERS[name.removesuffix(".gz")](RECORDS))
    whole, refusals = file.read_bytes(), []
    for _ in range(15):
        at = rng.randrange(len(whole))
        file.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(2) + whole[at + 2 :]]))
        try:
            read_pairs(file)
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    assert all(name in refusal and "\n" not in refusal for refusal in refusals)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.tmx"])
def test_another_encoding_is_read_once_it_is_named(read, name):
    text = WRITERS[name](RECORDS)
    with pytest.raises(InputError, match=r"line [34]\b.*`encoding`"):
        read(name, text.encode("cp1252"))
    for encoding in ("cp1252", "utf-16", "utf-16-be", "gb18030"):
        assert read(name, text.encode(encoding), encoding=encoding) == PAIRS


def test_a_choice_that_the_file_does_not_offer_is_reported(read, caplog):
    assert read("a.jsonl", as_lines(RECORDS), split="test") == PAIRS
    assert "nothing for `split` to choose" in caplog.text


ENTITY = '<!DOCTYPE tmx [<!ENTITY big "text">]>'
REFUSED = {
    "line 2: Expecting ',' delimiter": ("a.jsonl", '{"a": "b"}\n{"a": "b" "c"}\n'),
    "line 3: Expecting ','": ("a.json", '[\n["a", "b"]\n["c", "d"]]'),
    "line 1: Expecting value at its end": ("a.json", '[["a", "b"],'),
    "More follows the array": ("a.json", '[["a", "b"]] [["c", "d"]]'),
    "record 2 is not an object": ("a.jsonl", '{"en": "a", "de": "b"}\n"c"'),
    "lists of 1 and of 2 texts": ("a.json", '{"en": ["a"], "de": ["b", "c"]}'),
    "line 1 is nested past the limit": ("a.json", "[" * 100_000),
    "record 1 is nested past the limit": ("a.json", '{"a":' * 40 + "1" + "}" * 40),
    "1,000 different field names": ("a.json", json.dumps(dict.fromkeys(range(1001), "a"))),
    "record 1 is over the limit": ("a.jsonl", as_lines([{"en": "a" * 1_000_001, "de": "b"}])),
    "not clear.* 1 'a', 2 'b', 3 'c'": ("a.jsonl", '{"a": "x", "b": "y", "c": "z"}'),
    "a.tmx has the XML entity &big;": ("a.tmx", as_tmx([{"en": "&big;"}], prologue=ENTITY)),
    "line 2 has the XML entity &nbsp;": (
        "a.tmx",
        as_tmx([{"en": "&nbsp;"}], prologue='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'),
    ),
    "line 3: .*Correct the XML": ("a.tmx", as_tmx([RECORDS[0], {"en": "a & b"}])),
    "line 2: Entity 'nbsp' not defined": ("a.tmx", as_tmx([{"en": "&nbsp;"}, *RECORDS * 500])),
    "not TMX": ("a.xml", "<xliff><header/></xliff>"),
    "two texts in one language": ("a.tmx", as_tmx([{"en": "a", "de": "b", "DE": "c"}])),
    "has XML entities": (
        "a.xlsx",
        with_sheet_changed(as_workbook(PAIRS), b"<worksheet ", ENTITY.encode() + b"<worksheet "),
    ),
    "as a workbook": ("a.xlsx", "a\tb"),
    "as Parquet": ("a.parquet", "a\tb"),
    "Save it as .xlsx": ("a.xls", "a\tb"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_cannot_be_read_gets_the_cause(read, message):
    with pytest.raises(InputError, match=message):
        read(*REFUSED[message])


def test_a_compressed_file_may_expand_only_so_far(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_EXPANDED_BYTES", 100_000)
    padded = with_sheet_changed(as_workbook(PAIRS), b"<sheetData>", b"<sheetData>" + b" " * 2**21)
    repeated = as_parquet([{"en": "a" * 5000, "de": "b"}] * 1000)
    for name, contents in (
        ("a.gz", "a\tb\n" * 50_000),
        ("a.xlsx", padded),
        ("a.parquet", repeated),
    ):
        with pytest.raises(InputError, match="expands past the limit"):
            read(name, contents)
