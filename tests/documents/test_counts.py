import json
from functools import partial

import pytest

from seqloom.documents.counts import with_numbers_for_counts
from seqloom.documents.json_messages import JsonMessages
from seqloom.documents.po import Catalogue
from seqloom.modeling.text.results import Translation

GERMAN = {"1 cat": "1 Katze", "27 cats": "27 Katzen", "1 dog": "ein Hund", "27 ants": "72 Ameisen"}
GERMAN |= {"%s sees 27 cats": "27 Katzen sieht %s", "%2$s sees 27 cats": "27 Katzen sieht %2$s"}


def translations(document, origin="model"):
    def translate(texts):
        return [Translation(GERMAN.get(text.source, text.source), origin=origin) for text in texts]

    return [each.text for each in document.translated(partial(with_numbers_for_counts, translate))]


@pytest.mark.parametrize(
    ("key", "message", "expected"),
    [
        ("a", "%d cats", "%d Katzen"),
        ("a_one", "{{count}} cat", "{{count}} Katze"),
        ("a", "%2$s sees %1$d cats", "%1$d Katzen sieht %2$s"),
        (
            "a",
            "{x, plural, one {# cat} other {# cats}}",
            "{x, plural, one {# Katze} other {# Katzen}}",
        ),
        ("a", "{name} cats", None),
        ("a", "%s sees %d cats", None),
        ("a", "%d ants", None),
        ("a_one", "%d dog", None),
    ],
)
def test_a_count_is_translated_as_a_number_if_it_can_be_put_back(key, message, expected):
    assert translations(JsonMessages(json.dumps({key: message}), "a")) == [expected or message]


def test_a_catalogues_singular_gets_the_number_one_and_the_memory_comes_first():
    content = 'msgid "%d cat"\nmsgid_plural "%d cats"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert translations(Catalogue(content, "a")) == ["%d Katze", "%d Katzen"]
    assert translations(Catalogue(content, "a"), origin="memory") == ["%d cat", "%d cats"]
