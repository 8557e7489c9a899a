import pytest
import yaml

from seqloom import InputError
from seqloom.documents.base import Options
from seqloom.documents.yaml_messages import YamlMessages
from tests.support.fake_translations import (
    SAMPLES,
    SAVED,
    copied,
    needs_samples,
    places,
    random_syntax,
    rewritten,
    shouted,
    sources,
    translated_by,
)

# What stands in «» is a message.
MARKED = """# a comment
en:
  plain: «open it»  # another
  single: '«it''s here»'
  double: &both "«say \\"hi\\"»"
  again: *both
  tagged: !!str «a word»
  list: [«sun», 2, null, {a key: «mon»}]
  ? [a, key]
  : - «tue»
  literal: |  # kept
    «one line.

      another line.»

  folded: >-
    «one paragraph.

    another.»
  others: [true, 2024-01-01, :symbol, !ruby/regexp x]
  date:
    order: [year, month]
"""
MESSAGES = MARKED.replace("«", "").replace("»", "")


@pytest.mark.parametrize("saved", SAVED)
def test_only_the_string_values_change(saved):
    parts = MARKED.replace("»", "«").split("«")
    expected = "".join(part.upper() if index % 2 else part for index, part in enumerate(parts))
    messages = YamlMessages(saved(MESSAGES).decode(), "en.yml")
    assert translated_by(messages, shouted).encode() == saved(expected)
    assert translated_by(messages, copied).encode() == saved(MESSAGES)
    assert places(messages)[::5] == ["3 (key en.plain)", "8 (key en.list.3.a key)"]


def test_any_translation_stays_a_string():
    def events(content):
        found = yaml.parse(content.replace(":symbol", "symbol"))
        return [(type(event), getattr(event, "anchor", None)) for event in found]

    messages = YamlMessages(MESSAGES, "en.yml")
    words = [
        "yes",
        "null",
        "12",
        "a: b",
        "a #b",
        "a, b",
        "--- a",
        "a\n...\nb",
        " a\nb\n",
        "ä " * 90,
    ]
    for text in [*words, *map(random_syntax, range(25))]:
        content = rewritten(messages, *[text] * len(messages.texts))
        assert events(content) == events(MESSAGES), text
        assert sources(YamlMessages(content, "de.yml")) == [text] * len(messages.texts)


def test_what_a_user_must_do_is_said(caplog):
    YamlMessages("en:\n  agree: Yes\n  flag: true\n", "en.yml", Options("de"))
    assert caplog.messages == [
        "en.yml, line 2: YAML reads Yes as true or false. Quote it to have it translated.",
        "en.yml: the top key 'en' stays, like every key. Rails needs it changed to 'de'.",
    ]


@needs_samples
def test_the_messages_of_rails():
    content = (SAMPLES / "yaml" / "en.yml").read_bytes().decode()
    messages = YamlMessages(content, "en.yml")
    assert translated_by(messages, copied) == content
    found = yaml.safe_load(translated_by(messages, shouted))["en"]
    assert found["errors"]["messages"]["equal_to"] == "MUST BE EQUAL TO %{count}"
    assert found["date"]["order"] == ["year", "month", "day"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: b\nc: d: e\n", "en.yml, line 2 is not YAML: mapping values are not allowed"),
        ("a: b\nc: \x07\n", "line 2 is not YAML: it has a control character"),
        ("- " * 100_000, "line 1 is nested more than 200 deep"),
    ],
    ids=range(3),
)
def test_a_malformed_file_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        YamlMessages(content, "en.yml")


def test_the_rounding_mode_of_rails_stays():
    assert sources(YamlMessages("format:\n  round_mode: default\n  unit: bit", "a")) == ["bit"]
