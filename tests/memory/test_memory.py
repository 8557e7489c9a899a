from concurrent.futures import ThreadPoolExecutor

import pytest

from seqloom.memory.memory import Entry, Memory
from seqloom.modeling.text.memory_lookup import Match


def approved(memory, text, **options):
    found = memory.approved(text, **options)
    return found and found[0]


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("Cancel", "Abbrechen", " Cancel\n", " Abbrechen\n"),
        ("Name: ", "Nom : ", "Name: ", "Nom : "),
        ("Café", "Kaffeehaus", "Cafe\u0301", "Kaffeehaus"),
        ("Cancel", "Abbrechen", "cancel", None),
        ("Page 2 of 7", "Von 7 Seite 2", "Page 7 of 12", "Von 12 Seite 7"),
        ("Wait 5 days", "等5天", "Wait 30 days", "等30天"),
        ("Hi %(name)s", "Hallo %(name)s", "Hi { $user }", "Hallo { $user }"),
        ("{a} of {b}", "{b}: {a}", "%2$s of %1$s", "%1$s: %2$s"),
        ("{a} of {b}", "{a} von {b}", "%s of %s", "%s von %s"),
        ("Version 2.5", "Fassung 2.5", "Version 3.10", "Fassung 3.10"),
        ("Add 2 to <h2>x</h2>", "2 zu <h2>x</h2>", "Add 3 to <h2>x</h2>", "3 zu <h2>x</h2>"),
        # Each of these could come out wrong.
        ("{a} of {b}", "{b}: {a}", "%s of %s", None),
        ("Page 2 of 2", "Von 2 Seite 2", "Page 3 of 4", None),
        ("Wait 2 days", "Zwei Tage warten", "Wait 3 days", None),
        ("At 5 pm", "Um 17 Uhr", "At 6 pm", None),
        ("For 2 weeks", "2 Wochen (2 mal 7 Tage)", "For 3 weeks", None),
        ("Add 3 kg", "3 kg dazu", "Add 2.5 kg", None),
        ("Add 2.5 kg", "2,5 kg dazu", "Add 3.5 kg", None),
        ("3 new", "3 neue", "1 new", None),
        ("3 new", "3 neue", "%d new", None),
        ("Play mp3", "mp3 abspielen", "Play mp4", None),
        ("Got {n, plural, one {a}}", "Hat {n, plural, one {a}}", "Got {n, plural, one {b}}", None),
        ("%d/%m", "%m.%d", "%H/%M", None),
    ],
)
def test_what_counts_as_approved(source, target, text, expected):
    assert approved(Memory([Entry(source, target)]), text) == expected


def test_a_number_needs_an_entry_with_its_plural_form():
    memory = Memory([Entry("2 files", "2 pliki"), Entry("5 files", "5 plików")], "pl")
    assert [approved(memory, f"{n} files") for n in (23, 12, 1)] == ["23 pliki", "12 plików", None]


def test_context_decides_and_then_the_latest():
    rows = [("old", ""), ("new", ""), ("Mai", "month"), ("darf", "verb")]
    memory = Memory(Entry("May", target, context) for target, context in rows)
    for context, expected in {"": "new", "month": "Mai", "name": "darf"}.items():
        assert approved(memory, "May", context=context) == expected
        assert memory.nearest("May!", 0.5, context) == Match("May", expected, 0.5)


def test_an_added_entry_is_found_at_once_from_any_thread():
    memory = Memory([Entry("open the old file", "alt")])

    def add_and_find(number):
        memory.add(Entry(f"open the w{number} file", str(number)))
        return memory.nearest(f"open the w{number} file now", 0.5).target

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add_and_find, range(100))) == list(map(str, range(100)))
    assert memory.nearest("open the old files", 0.5) == Match("open the old file", "alt", 0.75)
