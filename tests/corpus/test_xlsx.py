from datetime import date, datetime, time

import pytest

from seqloom import InputError
from tests.support.pair_files import PAIRS, as_workbook, counts, with_sheet_changed


def test_a_sheet_as_people_keep_it(read):
    rows = [("My pairs",), (), (None, "English", "German", "Comment")]
    rows += [(None, *PAIRS[0], "checked", date(2024, 1, 2)), (), *((None, *p) for p in PAIRS[1:])]
    assert read("a.XLSX", as_workbook(rows, Notes=[("Read me",)])) == PAIRS
    assert read("a.xlsx", as_workbook([*PAIRS[:2], (*PAIRS[2], "a note")])) == PAIRS
    assert read("a.xlsx", with_sheet_changed(as_workbook(PAIRS), b"A1:B3", b"A1:A1")) == PAIRS
    assert read("a.xlsx", as_workbook([("a_x000D_\nb", "#N/A")])) == [("a\r\nb", "#N/A")]


def test_one_of_several_sheets_is_chosen(read):
    workbook = as_workbook(PAIRS[:1], More=PAIRS[1:])
    with pytest.raises(InputError, match="`subset` among 'Sheet', 'More'"):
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
