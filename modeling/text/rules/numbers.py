"""Compares the numbers of a source and its translation by value, and corrects changed ones."""

import re
import unicodedata
from collections.abc import Collection

# Groups of three may be separated by a space or an apostrophe. Any digits may be by "." or ",".
NUMBER = re.compile(
    r"(?<!\d)(?:\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*)"
)
_SEPARATOR = re.compile(r"\D")
# Chinese, Japanese and Korean count in ten thousands, and India in lakhs.
_OTHER_UNITS = re.compile(r"\d ?(?:[千百万萬亿億천만억]|lakh|crore|लाख|करोड़)")
_HALF_DAY = re.compile(r"(?::\d\d)? ?[ap]\.?m\b", re.IGNORECASE)
_LARGEST_SPELLED_OUT = 12


def number_value(number: str) -> tuple[str, ...]:
    """The same for 1,250.50 and 1.250,5. A date or a version has more than two groups."""
    digits = "".join(str(unicodedata.decimal(each, each)) for each in number)
    groups, separators = _SEPARATOR.split(digits), _SEPARATOR.findall(digits)
    whole = 1
    if 0 < len(groups[0].lstrip("0")) <= 3:
        while whole < len(groups) and separators[whole - 1] == separators[0]:
            is_lakh = len(groups[whole]) == 2 and separators[whole - 1 : whole + 1] == [",", ","]
            if len(groups[whole]) != 3 and not is_lakh:
                break
            whole += 1
    if 1 < whole < len(groups) and separators[whole - 1] == separators[0]:  # as in 1,250,50
        whole = 1
    integer, rest = "".join(groups[:whole]).lstrip("0") or "0", groups[whole:]
    if len(rest) == 1:
        return (integer, *filter(None, [rest[0].rstrip("0")]))
    return (integer, *(group.lstrip("0") or "0" for group in rest))


def compare_numbers(source: str, translation: str) -> tuple[list[re.Match[str]], ...]:
    """The numbers that only the source has, and those that only the translation has."""
    missing, added = list(NUMBER.finditer(source)), list(NUMBER.finditer(translation))
    if not missing:
        return missing, added
    other_units = bool(_OTHER_UNITS.search(source) or _OTHER_UNITS.search(translation))
    for key in (number_value, _significant_digits)[: 1 + other_units]:
        unmatched: dict[object, list[re.Match[str]]] = {}
        for number in added:
            unmatched.setdefault(key(number[0]), []).append(number)
        missing = [
            n for n in missing if not (unmatched.get(key(n[0])) and unmatched[key(n[0])].pop(0))
        ]
        added = sorted((n for same in unmatched.values() for n in same), key=re.Match.start)
    if missing and added and _regrouped(missing, added):
        return [], []
    return missing, added


def _significant_digits(number: str) -> str:
    return "".join(number_value(number)).strip("0")


def _regrouped(missing: list[re.Match[str]], added: list[re.Match[str]]) -> bool:
    """Whether only a date's or time's notation differs: 12.03.2020 and 3/12/2020, 3 pm and 15."""

    def groups(numbers: list[re.Match[str]]) -> list[str]:
        found = [number_value(group)[0] for each in numbers for group in _SEPARATOR.split(each[0])]
        hours = [str(int(g) % 12) if is_time and len(g) < 3 and int(g) <= 24 else g for g in found]
        return sorted(group for group in hours if group != "0")

    is_time = any(_HALF_DAY.match(each.string, each.end()) for each in (*missing, *added))
    is_date = any(len(number_value(each[0])) > 2 for each in (*missing, *added))
    # 3.14 is not 14.3, nor a 3 with a 14 some words later.
    is_split = len(missing) != len(added) and all(map(_has_neighbour, max(missing, added, key=len)))
    return (is_date or is_time or is_split) and groups(missing) == groups(added)


def _has_neighbour(number: re.Match[str]) -> bool:
    """As in 15:30 and 15 h 30."""
    (start, end), text = number.span(), number.string
    return any(map(str.isdecimal, text[max(0, start - 4) : start] + text[end : end + 4]))


def changed_numbers(source: str, translation: str) -> list[re.Match[str]]:
    """The source's numbers that the translation lacks. It may have a small one as a word."""
    missing, added = compare_numbers(source, translation)
    return [number for number in missing if added or not _may_be_spelled_out(number)]


def _may_be_spelled_out(number: re.Match[str]) -> bool:
    value, text = number_value(number[0]), number.string
    is_part = text[number.start() - 1 : number.start()] in (":", "/", "#", "$", "€", "£", "-")
    is_small = len(value) == 1 and len(value[0]) < 3 and int(value[0]) <= _LARGEST_SPELLED_OUT
    return is_small and (not is_part or value == ("0",))


def correct_numbers(source: str, translation: str, masked: str, exact: Collection[str]) -> str:
    """Put the source's number where the model wrote another, if the two pair off in order.

    In `source` and `masked`, the spans are blanked out. `exact` are written as in the source.
    """
    missing, added = compare_numbers(source, masked)
    if len(missing) != len(added):
        missing = [number for number in missing if not _may_be_spelled_out(number)]
    edits = {}
    if len(missing) == len(added) and not _OTHER_UNITS.search(source + masked):
        edits = {wrong.span(): right[0] for wrong, right in zip(added, missing, strict=True)}
    spellings = {number_value(number): number for number in exact}
    for number in NUMBER.finditer(masked) if spellings else ():
        if number_value(number[0]) in spellings:
            edits[number.span()] = spellings[number_value(number[0])]
    for (start, end), number_text in sorted(edits.items(), reverse=True):
        translation = translation[:start] + number_text + translation[end:]
    return translation
