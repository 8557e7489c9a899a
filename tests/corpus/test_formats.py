"""JSON, xlsx, TMX, Parquet, gzip and datasets. TSV, CSV and aligned files are in test_readers."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import date, datetime, time
from itertools import pairwise
from xml.sax.saxutils import escape

import pyarrow as pa
import pytest
from datasets import Dataset, DatasetDict, Features, Translation
from openpyxl import Workbook
from pyarrow import parquet

from seqloom import InputError
from seqloom.common import files, text_files
from seqloom.corpus.formats import json_stream
from seqloom.corpus.read import read_pairs

PAIRS = [("Good day", "Guten Tag"), ("Yes, please", "Ja, bitte"), ("size", "Größe")]
RECORDS = [{"en": source, "de": target} for source, target in PAIRS]
PARTS = ["null", "NA", "007", "1e3", "2024-01-02", "</s>", "&amp;", *"\"', ;\t\n\\\u2028\x85书😀"]


def as_table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def as_workbook(rows, formats=(), **other_sheets):
    book, contents = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for row, number_format in enumerate(formats, 1):
        book.active.cell(row, 1).number_format = number_format
    for title, other_rows in other_sheets.items():
        sheet = book.create_sheet(title)
        for row in other_rows:
            sheet.append(row)
    book.save(contents)
    return contents.getvalue()


def with_sheet_changed(workbook, old, new):
    contents = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as before,
        zipfile.ZipFile(contents, "w", 8) as after,
    ):
        assert old in before.read("xl/worksheets/sheet1.xml")
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(old, new))
    return contents.getvalue()


def as_parquet(records):
    contents = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(records), contents)
    return contents.getvalue()


def as_tmx(units, source="en", prologue=""):
    """The units' texts are XML already."""
    variant = '<tuv xml:lang="{}"><note>no text</note><seg>{}</seg></tuv>'.format
    body = "".join(f"<tu>{''.join(variant(*v) for v in unit.items())}</tu>\n" for unit in units)
    return f'{prologue}<tmx version="1.4"><header srclang="{source}"/><body>\n{body}</body></tmx>'


WRITERS = {
    "a.csv": lambda records: as_table([("en", "de"), *(r.values() for r in records)]),
    "a.jsonl": as_lines,
    "a.json": lambda records: json.dumps([{"translation": record} for record in records], indent=1),
    "a.xlsx": lambda records: as_workbook([("en", "de"), *(list(r.values()) for r in records)]),
    "a.tmx": lambda records: as_tmx({k: escape(v) for k, v in r.items()} for r in records),
    "a.parquet": as_parquet,
}


@pytest.fixture
def save(tmp_path):
    def save(name, contents):
        contents = contents if isinstance(contents, bytes) else contents.encode()
        (tmp_path / name).write_bytes(gzip.compress(contents) if name.endswith("gz") else contents)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda name, contents, **options: texts(save(name, contents), **options)


def texts(*corpus, **options):
    return [(pair["source"], pair["target"]) for pair in read_pairs(*corpus, **options)]


def counts(left_out):
    return {reason: found.first for reason, found in left_out.items()}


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
    with pytest.raises(InputError, match=r"line [34]\b.*--encoding"):
        read(name, text.encode("cp1252"))
    for encoding in ("cp1252", "utf-16", "utf-16-be", "gb18030"):
        assert read(name, text.encode(encoding), encoding=encoding) == PAIRS


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + as_lines(RECORDS).replace("\n", "\r\n\r\n"),
        as_lines(RECORDS).replace("\n", "\r"),
        as_lines(PAIRS),
        as_lines({"Target": t, "tags": [[]], "Source": s, "meta": {"n": 1}} for s, t in PAIRS),
        as_lines({"id": n, "text": s, "summary": t} for n, (s, t) in enumerate(PAIRS)),
        as_lines({"id": 7, "translation": {"en": s, "id": t}} for s, t in PAIRS),
        as_lines({"target": {"text": t}, "source": {"text": s}} for s, t in PAIRS),
        as_lines([{"de": "allein"}, *RECORDS]),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        json.dumps(PAIRS),
        json.dumps([("Target", "Source"), *(pair[::-1] for pair in PAIRS)]),
        json.dumps({"source": "en", "target": "de", "data": RECORDS}),
        json.dumps({"test": RECORDS[:1], "train": RECORDS}),
        json.dumps(pa.Table.from_pylist(RECORDS).to_pydict()),
        pa.Table.from_pylist(RECORDS).to_pandas().to_json(),
        json.dumps({"columns": ["target", "source"], "data": [pair[::-1] for pair in PAIRS]}),
    ],
)
def test_json_in_any_usual_layout(read, text):
    assert read("a.json", text) == PAIRS


def test_json_values_keep_their_spelling_or_are_counted(read):
    values = ["1.50", "1e3", "-0", "true", "null", "NaN", '["a"]', '"\\ud83d"']
    text, left_out = "\n\n".join(f'{{"en": "a", "de": {value}}}' for value in values), {}
    assert read("a.jsonl", text, left_out=left_out) == [("a", value) for value in values[:4]]
    assert list(counts(left_out).values()) == [[9, 11], [13], [15]]


@pytest.mark.parametrize("extra", [{"by": "Ada", "on": "Monday"}, ["news", "short"]])
def test_json_columns_are_not_hidden_by_a_column_of_records(read, extra):
    columns = {key: [record[key] for record in RECORDS] for key in ("en", "de")}
    assert read("a.json", json.dumps(columns | {"meta": [extra] * 3})) == PAIRS
    assert read("b.json", json.dumps({"tags": ["a"], "by": ["b"], "data": RECORDS})) == PAIRS


def test_a_json_array_may_be_one_line_of_any_length(read):
    pairs = [("a" * 300_000, str(number)) for number in range(5)]
    assert read("a.json", json.dumps(pairs)) == pairs


def test_a_sheet_as_people_keep_it(read):
    rows = [("My pairs",), (), (None, "English", "German", "Comment")]
    rows += [(None, *PAIRS[0], "checked", date(2024, 1, 2)), (), *((None, *p) for p in PAIRS[1:])]
    assert read("a.XLSX", as_workbook(rows, Notes=[("Read me",)])) == PAIRS
    assert read("a.xlsx", as_workbook([*PAIRS[:2], (*PAIRS[2], "a note")])) == PAIRS
    assert read("a.xlsx", with_sheet_changed(as_workbook(PAIRS), b"A1:B3", b"A1:A1")) == PAIRS
    assert read("a.xlsx", as_workbook([("a_x000D_\nb", "#N/A")])) == [("a\r\nb", "#N/A")]


def test_one_of_several_sheets_is_chosen(read):
    workbook = as_workbook(PAIRS[:1], More=PAIRS[1:])
    with pytest.raises(InputError, match="--subset among 'Sheet', 'More'"):
        read("a.xlsx", workbook)
    assert read("a.xlsx", workbook, subset="more") == PAIRS[1:]


def test_numbers_and_dates_are_as_their_cells_show_them(read):
    cells = [
        (42, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (7, "000", "007"),
        (1234.125, "#,##0.00", "1,234.13"),
        (0.5, "0%", "50%"),
        (True, "General", "TRUE"),
        (date(2024, 1, 2), "yyyy\\-mm\\-dd;@", "2024-01-02"),
        (datetime(2024, 1, 2, 15, 4), "D.M.YY hh:mm", "2.1.24 15:04"),
        (time(9, 30, 5), "h:mm:ss", "9:30:05"),
        (date(2024, 1, 2), "mm-dd-yy", None),
        (5, '0 "kg"', None),
    ]
    values, formats, shown = zip(*cells, strict=True)
    workbook, left_out = as_workbook([(value, "x") for value in values], formats), {}
    assert read("a.xlsx", workbook, left_out=left_out) == [(text, "x") for text in shown[:-2]]
    assert counts(left_out) == {"with a date or number that should be formatted as text": [11, 12]}


def test_a_formula_gives_its_result(read):
    workbook, left_out = as_workbook([("a", "b"), ("two", "=1+1"), ("three", "=1+2")]), {}
    workbook = with_sheet_changed(workbook, b"1+1</f><v></v>", b"1+1</f><v>2</v>")
    assert read("a.xlsx", workbook, left_out=left_out) == [("a", "b"), ("two", "2")]
    assert counts(left_out) == {"with a formula that failed or was never calculated": [3]}


@pytest.mark.parametrize(
    "contents",
    [
        as_tmx({"DE-de": t, "EN_us": s} for s, t in PAIRS),
        as_tmx(RECORDS, source="*all*").replace("xml:lang", "lang"),
        as_tmx([{"en-US": "Good day", "de": "Guten Tag"}, *RECORDS[1:]], source="en-US"),
        as_tmx(RECORDS, prologue='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'),
        as_tmx(RECORDS).replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"'),
        as_tmx(RECORDS).replace("Good day", "<![CDATA[Good]]><!-- note -->&#32;day"),
        as_tmx(RECORDS, prologue='<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        as_tmx(RECORDS, prologue='<?xml version="1.0" encoding="windows-1252"?>').encode("cp1252"),
    ],
)
def test_tmx_as_programs_write_it(read, contents):
    assert read("a.tmx", contents) == PAIRS


def test_tmx_keeps_inline_markup(read):
    marked = '<bpt i="1">&lt;b></bpt>Hi<ept i="1">&lt;/b></ept> <ph>{0}</ph><it>&lt;i></it>'
    bare = 'a <hi type="b">big <ph x="1"/></hi> dog'
    assert read("a.tmx", as_tmx([{"en": marked, "de": bare}])) == [("<b>Hi</b> {0}<i>", bare)]


def test_tmx_of_many_languages(read):
    units = [{"fr": "un", "en": "one", "de": "eins"}, {"en": "two", "fr": "deux"}, {"fr": "trois"}]
    with pytest.raises(InputError, match=r"not clear.* 1 'fr', 2 'en', 3 'de'"):
        read("a.tmx", as_tmx(units))
    with pytest.raises(InputError, match="not clear"):
        read("a.tmx", as_tmx([{"en": "one", "de": "eins", "fil": "isa"}]))
    left_out = {}
    assert read("a.tmx", as_tmx(units), target="de", left_out=left_out) == [("one", "eins")]
    assert counts(left_out) == {
        "with an empty side": [2],
        "with neither a source nor a target": [3],
    }
    assert read("a.tmx", as_tmx(RECORDS), target="en") == [pair[::-1] for pair in PAIRS]


def test_tmx_variants_are_kept_apart_where_that_is_meant(read, caplog):
    mixed = as_tmx([{"en": "bus", "pt-BR": "ônibus"}, {"en": "train", "pt-PT": "comboio"}])
    assert read("a.tmx", mixed) == [("bus", "ônibus"), ("train", "comboio")]
    assert "pt-br and pt-pt count as one language" in caplog.text
    assert read("a.tmx", mixed, target="pt_PT") == [("train", "comboio")]
    spellings = as_tmx([{"en-GB": "colour", "en-US": "color"}], source="en-US")
    assert read("a.tmx", spellings) == [("color", "colour")]


def test_parquet_with_nested_and_other_columns(read):
    records = [{"id": 1, "translation": r, "audio": b"\xff", "tags": ["a"]} for r in RECORDS]
    assert read("a.parquet", as_parquet(records)) == PAIRS
    assert read("a.parquet", as_parquet(records), source="translation.de")[0] == PAIRS[0][::-1]
    with pytest.raises(InputError, match=r"no pairs.*3 lines with a list"):
        read("a.parquet", as_parquet(records), source="en", target="tags")


def test_a_dataset_as_an_object_or_saved(tmp_path):
    features = Features({"translation": Translation(["en", "de"])})
    dataset = Dataset.from_dict({"translation": RECORDS}, features)
    assert texts(dataset.select([2, 0]), source="en") == [PAIRS[2], PAIRS[0]]
    dataset.save_to_disk(tmp_path / "saved")
    before = sorted(tmp_path.rglob("*"))
    assert texts(tmp_path / "saved", source="en") == PAIRS
    assert sorted(tmp_path.rglob("*")) == before
    with pytest.raises(InputError, match="no saved dataset"):
        texts(tmp_path)


@pytest.mark.parametrize(
    ("names", "options", "chosen"),
    [
        ("test train dev", {}, "train"),
        ("test train dev", {"role": "validation"}, "dev"),
        ("test train dev", {"role": "test"}, "test"),
        ("test train dev", {"role": "test", "split": "train"}, "train"),
        ("news", {"role": "test"}, "news"),
        ("train", {"role": "test"}, None),
        ("train test", {"role": "validation"}, None),
        ("news talks", {}, None),
        ("train", {"split": "dev"}, None),
    ],
)
def test_the_role_picks_the_split(tmp_path, names, options, chosen):
    splits = {name: Dataset.from_list([{"en": name, "de": "x"}]) for name in names.split()}
    DatasetDict(splits).save_to_disk(tmp_path)
    if chosen:
        assert texts(tmp_path, **options) == [(chosen, "x")]
    else:
        with pytest.raises(InputError, match=f"--split among '{names.split()[0]}'"):
            texts(tmp_path, **options)


def test_a_choice_that_the_file_does_not_offer_is_reported(read, caplog):
    assert read("a.jsonl", as_lines(RECORDS), split="test") == PAIRS
    assert "nothing for --split to choose" in caplog.text


def test_a_hub_dataset_is_read_exactly_and_never_stale(hub):
    card = {"README.md": b"No header", "all.csv": b"en,de\nNA,007\n"}
    hub.add_dataset("user/words", card)
    assert texts("user/words") == [("NA", "007")]
    with pytest.raises(InputError, match="no obvious test split"):
        texts("user/words", role="test")
    hub.add_dataset(
        "user/words", {"train.tsv": b"a\tb\n", "data/dev.tsv": b"c\td\n", "stats.json": b"{}"}
    )
    assert texts("hf://datasets/user/words@main", role="validation") == [("c", "d")]
    hub.add_dataset("user/words", {"1.csv": b"en,de\na,b\n", "2.csv": b"de,en\nd,c\n"})
    assert texts("user/words") == [("a", "b"), ("c", "d")]
    with pytest.raises(InputError, match=r"user/wrods is no file.*404"):
        texts("user/wrods")


def test_a_hub_datasets_files_are_neither_merged_nor_dropped_in_silence(hub, caplog):
    names = ["test.tsv", "devtest.tsv", "dev.tsv", "train.csv", "train-more.tsv"]
    hub.add_dataset("user/words", {name: f"{name}\tx\n".encode() for name in names})
    for options, chosen in [
        ({"role": "test"}, "test.tsv"),
        ({"split": "devtest"}, "devtest.tsv"),
        ({"split": "dev"}, "dev.tsv"),
        ({"split": "validation"}, "dev.tsv"),
        ({}, "train.csv"),
    ]:
        assert texts("user/words", **options) == [(chosen, "x")]
    assert "only its .csv files are read, and not train-more.tsv" in caplog.text


def test_a_hub_dataset_with_subsets_and_shards(hub):
    configs = [
        {"config_name": name, "data_files": [{"split": s, "path": f"{name}/{s}-*"} for s in splits]}
        for name, splits in (("de-en", ["train", "test"]), ("en-fr", ["train"]))
    ]
    swapped = [{"de": record["de"], "en": record["en"]} for record in RECORDS]
    shards = {"de-en/train-0.parquet": RECORDS[:1], "de-en/train-1.parquet": swapped[1:]}
    others = dict.fromkeys(["de-en/test-0.parquet", "en-fr/train-0.parquet"], RECORDS)
    contents = {name: as_parquet(records) for name, records in (shards | others).items()}
    card = f"---\n{json.dumps({'configs': configs})}\n---".encode()
    hub.add_dataset("user/books", contents | {"README.md": card})
    with pytest.raises(InputError, match="--subset among 'de-en', 'en-fr'"):
        texts("user/books")
    assert texts("user/books", subset="de-en") == PAIRS
    assert list(read_pairs("user/books", subset="de-en")["line"]) == [1, 2, 3]
    assert set(hub.downloads) == set(shards)


@pytest.mark.parametrize("name", ["pairs", "dta/pairs.tsv", "dta/train.en", "data/pairs", "./a/b"])
def test_a_mistyped_path_is_not_taken_for_a_hub_id(hub, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match=f"^Can't read {name}: No such file"):
        read_pairs(name)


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
