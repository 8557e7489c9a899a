import json

import pyarrow as pa
import pytest

from tests.support.pair_files import PAIRS, RECORDS, as_lines, counts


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
