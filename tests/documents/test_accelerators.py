import pytest

from seqloom.documents.accelerators import marks_in_use, without_accelerator
from seqloom.documents.po import Catalogue
from tests.support.fake_translations import asked, results, shouted


@pytest.mark.parametrize(
    ("label", "plain", "translation", "expected"),
    [
        ("Re_name", "Rename", "Umbenennen", "Umbe_nennen"),
        ("Pre&ferences", "Preferences", "Einstellungen", "&Einstellungen"),
        ("Save _As…", "Save As…", "Datei ablegen …", "Datei _ablegen …"),
        ("_Save %s", "Save %s", "%s laden", "%s _laden"),
        ("&Save && quit", "Save & quit", "Sichern & Ende", "&Sichern && Ende"),
        ("_Open...", "Open...", "打开...", "打开(_O)..."),
        ("_Open", "Open", "Открыть", "_Открыть"),
    ],
)
def test_the_mark_is_taken_out_and_one_is_put_back(label, plain, translation, expected):
    assert without_accelerator(label, {plain: translation}.get) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("Set max_wal_size", "Unset LC_ALL", "R&D", "Salt & pepper", "One&nbsp;two", "user_id"),
        *("Hello %(user_name)s", "Edit my_file.txt", "The _id is missing.", "Call __init__"),
    ],
)
def test_other_underscores_and_ampersands_stay(text):
    assert without_accelerator(text, {text: "x"}.get, "_&") == "x"


def test_the_catalogue_decides_on_a_mark_within_a_word_in_lower_case():
    assert marks_in_use(["Invalid user_id", "Show hi_dden", "_id"]) == ""
    labels = ["_Open", "E_xit", "Show hi_dden"]
    catalogue = Catalogue("".join(f'msgid "{label}"\nmsgstr ""\n' for label in labels), "a.po")
    assert asked(catalogue) == ["Open", "Exit", "Show hidden"]
    found = results(catalogue, shouted, {"_Open": "Ö_ffnen", "Exit": "Ende"})
    assert [each.text for each in found] == ["Ö_ffnen", "_Ende", "SHOW HI_DDEN"]
