"""What happens within a message, in any format: ICU, wrapped lines, columns and the memory."""

import json
import re

import pytest

from seqloom.documents.json_messages import JsonMessages
from seqloom.modeling.text.results import Translation, TranslationWarning
from tests.support.fake_translations import asked, copied, random_syntax, results, shouted

FILES = "{count, plural, one {# file was deleted} other {# files were deleted}}"
HELP = """Usage: tool [-n | --dry-run] FILE
Copy each FILE to the folder that the
configuration names.  It must exist.

  -f, --force=WHEN  overwrite files that are
                      already there
  -q,  --quiet      say nothing
  push              send the files
Size:      %d
"""


def file_of(message):
    return JsonMessages(json.dumps({"key": message}), "a.json")


def translation_of(message, write, approved=None):
    return results(file_of(message), write, approved)[0].text


@pytest.mark.parametrize(
    ("message", "parts", "expected"),
    [
        (
            FILES,
            ["{count} file was deleted", "{count} files were deleted"],
            "{count, plural, one {# FILE WAS DELETED} other {# FILES WERE DELETED}}",
        ),
        (
            "{who, select, female {She} other {They}} liked {item}.",
            ["She liked {item}.", "They liked {item}."],
            "{who, select, female {SHE LIKED {item}.} other {THEY LIKED {item}.}}",
        ),
        (
            "{a, plural, other {# cats}} and {b, selectordinal, other {# dog}}",
            ["{a} cats", "{b} dog", "{a} and {b}"],
            "{a, plural, other {# CATS}} AND {b, selectordinal, other {# DOG}}",
        ),
        (
            "{n,plural,offset:1\n  =0{}\n  other{# of {n} at {t, time, short}}\n}",
            ["{n} of {n_2} at {t, time, short}"],
            "{n,plural,offset:1\n  =0{}\n  other{# OF {n} AT {t, time, short}}\n}",
        ),
        (
            "{s, select, a {{n, plural, other {it''s '{'#}}} other {no #}}",
            ["it's {quoted}{n}", "no #"],
            "{s, select, a {{n, plural, other {IT'S '{'#}}} other {NO #}}",
        ),
        (
            "Rank #1: {n, plural, other {# points}}",
            ["{n} points", "Rank #1: {n}"],
            "RANK #1: {n, plural, other {# POINTS}}",
        ),
        ("no cats | {n} cats", ["no cats", "{n} cats"], "NO CATS | {n} CATS"),
        (
            "See $t(menu.open), @:menu.quit, $User$ or :name",
            ["See {$t(menu.open)}, {@:menu.quit}, {$User$} or {:name}"],
            "SEE $t(menu.open), @:menu.quit, $User$ OR :name",
        ),
        ("Not found.\nTry again.", ["Not found.\nTry again."], "NOT FOUND.\nTRY AGAIN."),
    ],
)
def test_the_model_gets_whole_sentences_and_no_syntax(message, parts, expected):
    assert asked(file_of(message)) == parts
    assert translation_of(message, shouted) == expected
    assert translation_of(message, copied) == message


def test_a_help_text_keeps_its_options_and_columns():
    assert asked(file_of(HELP)) == [
        "Usage: tool [-n | --dry-run] FILE",
        "Copy each FILE to the folder that the configuration names.  It must exist.",
        *("overwrite files that are already there", "say nothing", "send the files", "Size:", "%d"),
    ]
    german = {
        "overwrite files that are already there": "schon vorhandene Dateien ohne Frage ersetzen",
        "Size:": "Größe:",
    }
    expected = HELP.replace("overwrite files that are", "schon vorhandene Dateien")
    expected = expected.replace("already there", "ohne Frage ersetzen").replace("Size: ", "Größe:")
    assert translation_of(HELP, lambda text: german.get(text, text)) == expected


@pytest.mark.parametrize(
    "message",
    [
        "Could not open the file named %s\nPlease try again.",
        "y - apply this hunk to the tree\nn - do not apply this hunk",
        "name of the user: %s\nsize: %d",
        "Steps that you can take now:\n- open the file in an editor\n- save it",
    ],
)
def test_lines_that_stand_alone_are_not_joined(message):
    assert translation_of(message, shouted) == shouted(message)


def test_a_translation_adds_no_syntax_to_a_plural():
    def structure(message):
        return re.findall("[{}#]", re.sub(r"''|'[{}#](?:[^']|'')*+'", "", message))

    for seed in range(300):
        text = translation_of(FILES, lambda _, s=seed: f"{random_syntax(s)}{{count}}'")
        assert structure(text) == structure(FILES), text


@pytest.mark.parametrize(
    ("written", "expected"), [("l'{item}", "l’{item}"), ("{a} {item} }", "(a) {item} )")]
)
def test_a_translation_adds_no_syntax_to_a_plain_message(written, expected):
    assert translation_of("the {item}", lambda _: written) == expected


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        (FILES[:-1], "has a plural whose braces don't match"),
        (FILES + "}", "has a } too many"),
        (FILES + "{", "has a { that isn't closed"),
        ("{a, select, b {" * 5000, "nests plurals and selects more than 10 deep"),
    ],
    ids=range(4),
)
def test_a_message_that_icu_would_refuse_stays_with_a_warning(message, problem, caplog):
    assert translation_of(message, shouted) == message
    assert f"a.json, line 1 (key key): the message {problem}" in caplog.text


@pytest.mark.parametrize("message", [FILES, HELP, "See $t(menu.open)"], ids=range(3))
def test_the_memory_is_asked_for_the_whole_message_first(message):
    (result,) = results(file_of(message), shouted, {message: "genau  {so}"})
    assert (result.text, result.origin) == ("genau  {so}", "memory")


def test_a_message_is_as_doubtful_as_its_worst_part():
    warnings = (TranslationWarning.of("omission", ["file"]),)
    parts = [
        Translation("{count} x", origin="memory", confidence=1.0),
        Translation("{count} y", warnings, confidence=0.2, doubtful=True),
    ]
    (result,) = file_of(FILES).translated(lambda texts: parts)
    assert result == Translation(
        "{count, plural, one {# x} other {# y}}", warnings, "model", 0.2, True
    )


def test_a_pattern_for_dates_stays():
    for pattern in ("MMM d, yyyy", "dd.MM.yy HH:mm", "h:mm a", "MMMM Do YYYY"):
        assert asked(file_of(pattern)) == []
    for words in ("Add a day", "Do a", "Hmm, yes", "mm"):
        assert asked(file_of(words)) == [words]
