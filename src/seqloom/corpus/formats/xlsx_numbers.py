"""Formats a spreadsheet's number or date as its cell shows it."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from babel.dates import format_datetime
from babel.numbers import format_decimal

from ..table import NotText

# Of Excel's formats, these mean the same as the Unicode patterns that Babel follows.
_NUMBER = re.compile(r"(#,##)?0+(\.0+#*)?%?")
_DATE = re.compile(r"(?:(?:yyyy|yy|mm?|dd?|hh?|ss?)(?:[-/.: ]+|$))+")
_REGIONAL = {"mm-dd-yy", "m/d/yy h:mm"}  # built in: each computer shows them in its own way


def format_value(value: Any, number_format: str) -> str:
    """Apply an Excel number format. An unsupported format gives a `NotText`."""
    pattern = number_format.lower().replace("\\", "").removesuffix(";@")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        number = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel's digits
        if pattern in ("general", "@"):
            return f"{number:f}"
        if _NUMBER.fullmatch(pattern):
            with localcontext(rounding=ROUND_HALF_UP, prec=400):
                return format_decimal(number, pattern, locale="en")
    elif (
        isinstance(value, datetime | time) and _DATE.fullmatch(pattern) and pattern not in _REGIONAL
    ):
        moment = datetime.combine(date.min, value) if isinstance(value, time) else value
        return format_datetime(moment, _unicode_pattern(pattern), locale="en")
    return NotText.because("with a date or number that should be formatted as text", value)


def _unicode_pattern(pattern: str) -> str:
    """Convert an Excel date pattern. Its "m" means minutes after hours or before seconds."""
    minutes_or_month = re.compile(r"h+\W+m+|m+\W+s+|(m+)")
    pattern = minutes_or_month.sub(lambda part: part[0].upper() if part[1] else part[0], pattern)
    return pattern.replace("h", "H")
