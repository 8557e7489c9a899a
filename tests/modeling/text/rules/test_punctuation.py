import pytest

from seqloom.modeling.text.rules.punctuation import enclosing_marks, follow_end_mark


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Why?", "Warum.", "Warum?"),
        ("Why?", "为什么。", "为什么？"),
        ("为什么？", "Why.", "Why?"),
        ("Why?", "لماذا.", "لماذا؟"),
        ("Why?", "Γιατί;", "Γιατί;"),
        ("Why?", "Ինչո՞ւ։", "Ինչո՞ւ։"),
        ("Why?", "Pourquoi ?", "Pourquoi ?"),
        ("Yes.", "हाँ", "हाँ।"),
        ("Yes.", "ใช่", "ใช่"),
        ("Wait...", "Warte.", "Warte..."),
        ("Wait…", "Warte...", "Warte…"),
        ("News", "nachrichten .", "nachrichten"),
        ("a &quot; stop &quot;", "ein schild", "ein schild"),
        ("And so on", "Und so usw.", "Und so usw."),
        ("For example", "Wie z. B.", "Wie z. B."),
        ("On the 3rd", "Am 3.", "Am 3."),
        ("Room 3", "Raum 3.", "Raum 3"),
        ("どこですか。", "Where is it?", "Where is it?"),
        ("He is here.", "¿Está aquí?", "¿Está aquí?"),
        ("ใช่", "Yes.", "Yes."),
        ("how are you", "Wie geht es?", "Wie geht es?"),
        ('He asked "why?"', "„Warum?“, fragte er.", "„Warum?“, fragte er."),
        ('"Go!" he said.', "Er sagte: „Geh!“", "Er sagte: „Geh!“"),
    ],
)
def test_the_end_mark_follows_the_source_in_the_targets_script(source, translation, expected):
    assert follow_end_mark(source, translation, translation) == expected


@pytest.mark.parametrize(
    ("text", "inner"),
    [
        ('"Go."', "Go."),
        ("« Va ».", "Va"),
        ("(**Go**)", "Go"),
        ('"Go on.', "Go on."),
        ("'Go.'", "Go."),
        ('"A" and "B"', None),
        ("(a) or (b)", None),
        ("'Tis the dogs' day", None),
        ('It is 5"', None),
        ('""', None),
    ],
)
def test_only_marks_around_the_whole_text_are_taken_off(text, inner):
    assert text[slice(*enclosing_marks(text))] == (inner or text)
