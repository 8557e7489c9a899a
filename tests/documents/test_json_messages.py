import json
import random

import pytest

from seqloom import InputError
from seqloom.documents.json_messages import JsonMessages
from tests.support.fake_translations import (
    SAVED,
    copied,
    places,
    random_syntax,
    random_words,
    rewritten,
    shouted,
    sources,
    translated_by,
)

MESSAGES = r"""{
  // a "comment"
  "menu": {"open" : "open \"it\"", "days": ["sun", 2.50, null, ["mon"]]},
  /* "another": "one" */ "a\/b": "up\/down // now",
  "empty": ""
}
"""


@pytest.mark.parametrize("saved", SAVED)
def test_only_the_string_values_change(saved):
    expected = MESSAGES.replace(r"open \"it", r"OPEN \"IT").replace("sun", "SUN")
    expected = expected.replace("mon", "MON").replace(r"up\/down // now", r"UP\/DOWN \/\/ NOW")
    messages = JsonMessages(saved(MESSAGES).decode(), "a.json")
    assert translated_by(messages, shouted).encode() == saved(expected)
    assert places(messages) == [
        *("3 (key menu.open)", "3 (key menu.days.0)", "3 (key menu.days.3.0)"),
        *("4 (key a/b)", "5 (key empty)"),
    ]
    assert messages.texts[0].context == "menu.open"


def test_a_file_that_escapes_all_but_ascii_stays_so():
    messages = JsonMessages(json.dumps(["café", "dog"]), "a.json")
    assert rewritten(messages, "Café", "Köter 😀") == json.dumps(["Café", "Köter 😀"])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"@@locale": "en", "a": "x", "@a": {"b": "y"}, "$schema": "z", "@me": "w"}, ["x", "w"]),
        ({"a": {"message": "x", "description": "y", "placeholders": {"p": {"c": "$1"}}}}, ["x"]),
        ([{"id": "a", "defaultMessage": "x"}], ["x"]),
        ({"a": {"message": "x", "description": "y"}, "b": "z"}, ["x", "y", "z"]),
    ],
)
def test_notes_for_translators_are_no_messages(data, expected):
    assert sources(JsonMessages(json.dumps(data), "a.json")) == expected


def test_a_copy_gives_the_same_bytes_and_any_translation_stays_a_string():
    draw = random.Random(0)
    for seed in range(100):
        key = f"a{random_syntax(seed)}"
        data = {key: [random_words(draw), 1], "b": {"c": random_syntax(-seed)}}
        content = json.dumps(data, indent=seed % 3 or None, ensure_ascii=seed % 2)
        messages = JsonMessages(content, "a.json")
        assert translated_by(messages, copied) == content
        new = random_syntax(seed + 100)
        expected = {key: [new, 1], "b": {"c": new}}
        assert json.loads(rewritten(messages, new, new)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"a": "b"\n"c": "d"}', "a.json, line 3, column 1 is not JSON: Expecting ','"),
        ('/* a\nb */ {"a": "b', "line 2, column 12 is not JSON: Unterminated string"),
        ("", "line 1, column 1 is not JSON"),
        ("\n" + "[" * 100_000, "line 2 is nested more than 200 deep"),
    ],
    ids=range(4),
)
def test_a_malformed_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        JsonMessages(content, "a.json")
