"""Compares the numbers of a source and its translation by value, and corrects changed ones."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from difflib import SequenceMatcher

from ..spans import MASK
from ..unicode_scripts import UNSPACED

Numbers = list[re.Match[str]]

# Groups of three may be separated by a space or an apostrophe. Any digits may be by "." or ",".
NUMBER = re.compile(
    rf"(?:(?<![^\W{UNSPACED}]|[-.,)%{MASK}])(?:[-−]\.?|\.))?"
    r"(?<!\d)(?:\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,٫٬]\d+)*)"
)
_SEPARATOR = re.compile(r"\D")
# Chinese, Japanese and Korean count in ten thousands, and India in lakhs.
_OTHER_UNITS = re.compile(r"\d ?(?:[千百万萬亿億천만억]|lakh|crore|लाख|करोड़)")
_HALF_DAY = re.compile(r"(?::\d\d)? ?[ap]\.?m\b", re.IGNORECASE)
_LARGEST_SPELLED_OUT = 12


def number_value(number: str) -> tuple[str, ...]:
    """The same for 1,250.50 and 1.250,5. A date or a version has more than two groups."""
    if number[0] in "-−":
        first, *others = number_value(number[1:])
        return f"-{first}", *others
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


def compare_numbers(source: str, translation: str) -> tuple[Numbers, Numbers]:
    """The numbers that only the source has, and those that only the translation has."""
    missing, added = list(NUMBER.finditer(source)), list(NUMBER.finditer(translation))
    if not missing:
        return missing, added
    missing, added = _without(missing, added, number_value), _without(added, missing, number_value)
    if _OTHER_UNITS.search(source) or _OTHER_UNITS.search(translation):
        digits = _significant_digits
        missing, added = _without(missing, added, digits), _without(added, missing, digits)
    if missing and added and _regrouped(missing, added):
        return [], []
    return missing, added


def _without(numbers: Numbers, others: Numbers, key: Callable[[str], object]) -> Numbers:
    """What is left when each of `others` has taken away the first that equals it."""
    counts, left = Counter(key(each[0]) for each in others), []
    for number in numbers:
        counts[key(number[0])] -= 1
        if counts[key(number[0])] < 0:
            left.append(number)
    return left


def _significant_digits(number: str) -> str:
    return "".join(number_value(number)).strip("0")


def _regrouped(missing: Numbers, added: Numbers) -> bool:
    """Whether only a date's or time's notation differs: 12.03.2020 and 3/12/2020, 3 pm and 15."""

    def groups(numbers: Numbers) -> list[str]:
        found = [number_value(group)[0] for each in numbers for group in _SEPARATOR.split(each[0])]
        hours = [str(int(g) % 12) if is_time and len(g) < 3 and int(g) <= 24 else g for g in found]
        return sorted(group for group in hours if group != "0")

    is_time = any(_HALF_DAY.match(each.string, each.end()) for each in (*missing, *added))
    is_date = any(len(number_value(each[0])) > 2 for each in missing)
    # 3.14 is not 14.3, nor a 3 with a 14 some words later.
    pieces = missing if len(missing) > len(added) else added
    is_split = len(missing) != len(added) and all(map(_has_neighbour, pieces))
    return (is_date or is_time or is_split) and groups(missing) == groups(added)


def _has_neighbour(number: re.Match[str]) -> bool:
    """As in 15:30 and 15 h 30."""
    (start, end), text = number.span(), number.string
    return any(map(str.isdecimal, text[max(0, start - 4) : start] + text[end : end + 4]))


def changed_numbers(
    source: str, translation: str, has_word_for: Callable[[str], bool] = bool
) -> Numbers:
    """The source's numbers that the translation lacks. It may have a small one as a word."""
    missing, added = compare_numbers(source, translation)
    return [number for number in missing if added or not _may_be_spelled_out(number, has_word_for)]


def _may_be_spelled_out(number: re.Match[str], has_word_for: Callable[[str], bool] = bool) -> bool:
    value, text = number_value(number[0]), number.string
    is_part = text[number.start() - 1 : number.start()] in (":", "/", "#", "$", "€", "£", "-")
    if is_part:
        return value == ("0",)  # as in 12:00
    is_small = len(value) == 1 and len(value[0]) < 3 and 0 <= int(value[0]) <= _LARGEST_SPELLED_OUT
    return is_small and has_word_for(number[0])


def correct_numbers(source: str, translation: str, masked: str, exact: Collection[str]) -> str:
    """Put the source's number where the model miscopied it, if the two pair off in order.

    In `source` and `masked`, the spans are blanked out. `exact` are written as in the source.
    """
    missing, added = compare_numbers(source, masked)
    if len(missing) != len(added):
        missing = [number for number in missing if not _may_be_spelled_out(number)]
    edits = {}
    if len(missing) == len(added) and not _OTHER_UNITS.search(source + masked):
        pairs = zip(added, missing, strict=True)
        edits = {
            wrong.span(): right[0] for wrong, right in pairs if _is_miscopy(wrong[0], right[0])
        }
    spellings = {number_value(number): number for number in exact}
    for number in NUMBER.finditer(masked) if spellings else ():
        if number_value(number[0]) in spellings:
            edits[number.span()] = spellings[number_value(number[0])]
    for (start, end), number_text in sorted(edits.items(), reverse=True):
        translation = translation[:start] + number_text + translation[end:]
    return translation


def _is_miscopy(written: str, number: str) -> bool:
    """A short or round number may have been converted: 7 to 19 hours, 2 billion to 2000 million."""
    there, here = _significant_digits(written), _significant_digits(number)
    is_alike = SequenceMatcher(None, there[:20], here[:20]).ratio() >= 0.5
    return len(here) >= 3 and here != there and is_alike
