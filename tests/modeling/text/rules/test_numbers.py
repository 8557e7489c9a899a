import random

import pytest
from babel.numbers import format_decimal

from seqloom.modeling.text.rules.numbers import changed_numbers, correct_numbers


def changed(source, translation):
    return [number[0] for number in changed_numbers(source, translation)]


@pytest.mark.parametrize("locale", ["de", "fr", "de_CH", "hi", "ar_EG", "fa"])
def test_a_number_has_its_value_in_any_locale(locale):
    rng = random.Random(locale)
    for _ in range(100):
        value = rng.randrange(13, 10 ** rng.randint(2, 9)) + rng.choice([0, 0.5, 0.25])
        source = format_decimal(value, locale="en")
        for other, expected in ((value, []), (value + 1, [source]), (value * 10, [source])):
            assert (
                changed(source, format_decimal(other, locale=locale, numbering_system="default"))
                == expected
            )


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("2 dogs", "zwei Hunde", []),
        ("2 dogs", "5 Hunde", ["2"]),
        ("13 dogs", "Hunde", ["13"]),
        ("40 and 40", "40", ["40"]),
        ("3.14", "14,3", ["3.14"]),
        ("walk 41.92 on", "gehen 41 entlang.92", ["41.92"]),
        ("at -15 degrees", "bei 15 Grad", ["-15"]),
        ("at -15 degrees", "是−15度", []),
        ("pages 13-15", "Seiten 13 bis 15", []),
        ("to .75", "auf 75", [".75"]),
        ("to .75", "auf 0,75", []),
        ("1,250.50", "1,250,50", ["1,250.50"]),
        ("at 3 pm", "um 15:00 Uhr", []),
        ("at 10:30", "um 10.30 Uhr", []),
        ("12.03.2020", "3/12/2020", []),
        ("30,000 people", "3万人", []),
        ("30,000 people", "4万人", ["30,000"]),
        ("4817", "٤٨١٧", []),
        ("9" * 5000, "9" * 4999, ["9" * 5000]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_counts_as_a_changed_number(source, translation, expected):
    assert changed(source, translation) == expected


@pytest.mark.parametrize(
    ("source", "translation", "exact", "expected"),
    [
        ("bus 4817 at 25", "Bus 2812 um 25", [], "Bus 4817 um 25"),
        ("2 dogs, 357 cats", "zwei Hunde, 57 Katzen", [], "zwei Hunde, 357 Katzen"),
        ("at 7 in the evening", "à 19 heures", [], "à 19 heures"),
        ("1.25 billion", "1250 millones", [], "1250 millones"),
        ("50 miles", "80 km", [], "80 km"),
        ("400 and 500", "17", [], "17"),
        ("Python 3.14 is 2.5 MB", "Python 3,14 hat 2,5 MB", ["3.14"], "Python 3.14 hat 2,5 MB"),
    ],
)
def test_a_wrong_number_is_corrected_where_its_place_is_clear(source, translation, exact, expected):
    assert correct_numbers(source, translation, translation, exact) == expected
