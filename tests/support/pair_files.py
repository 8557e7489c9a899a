"""A few pairs, and writers of every corpus format that don't use seqloom."""

import csv
import io
import json
import zipfile
from xml.sax.saxutils import escape

import pyarrow as pa
from openpyxl import Workbook
from pyarrow import parquet

from seqloom.corpus.read import read_pairs

PAIRS = [("Good day", "Guten Tag"), ("Yes, please", "Ja, bitte"), ("size", "Größe")]
RECORDS = [{"en": source, "de": target} for source, target in PAIRS]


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


def texts(*corpus, **options):
    return [(pair["source"], pair["target"]) for pair in read_pairs(*corpus, **options)]


def counts(left_out):
    return {reason: found.first for reason, found in left_out.items()}
