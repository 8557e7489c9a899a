"""The demo's synthetic task: Chinese numbers, dates and times, into English."""

import datetime
import random

_DIGITS = "零一二三四五六七八九"
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_MONTHS = (
    "January February March April May June July August September October November December"
).split()


def chinese_number(number: int) -> str:
    """Spell out a number below 10,000. For example, 1005 is 一千零五."""
    text, gap = "", False
    for value, unit in ((1000, "千"), (100, "百"), (10, "十"), (1, "")):
        digit = number // value % 10
        if digit:
            text += "零" * gap + _DIGITS[digit] + unit
        gap = bool(text) and not digit
    return text.removeprefix("一") if 10 <= number < 20 else text or "零"


def english_number(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        tens, ones = divmod(number, 10)
        return _TENS[tens - 2] + (f"-{_SMALL[ones]}" if ones else "")
    value, unit = (100, "hundred") if number < 1000 else (1000, "thousand")
    head, rest = divmod(number, value)
    tail = (" and " if rest < 100 else " ") + english_number(rest) if rest else ""
    return f"{english_number(head)} {unit}{tail}"


def number_pair(number: int) -> tuple[str, str]:
    return chinese_number(number), english_number(number)


def date_pair(date: datetime.date) -> tuple[str, str]:
    year = "".join(_DIGITS[int(digit)] for digit in str(date.year))
    chinese = f"{year}年{chinese_number(date.month)}月{chinese_number(date.day)}日"
    return chinese, f"{_MONTHS[date.month - 1]} {date.day}, {date.year}"


def time_pair(hour: int, minute: int) -> tuple[str, str]:
    part = ("凌晨", "上午", "中午" if hour == 12 else "下午", "晚上")[hour // 6]
    clock = hour % 12 or 12
    hours = "两" if clock == 2 else chinese_number(clock)
    minutes = "零" * (minute < 10) + chinese_number(minute) + "分"
    minutes = {0: "整", 30: "半"}.get(minute, minutes)
    return f"{part}{hours}点{minutes}", f"{clock}:{minute:02} {'a.m.' if hour < 12 else 'p.m.'}"


def synthetic_pairs(count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Return up to 10,000 pairs in random order. No two have the same source."""
    rng = random.Random(seed)
    first_day = datetime.date(1900, 1, 1)
    pairs = [
        *(number_pair(number) for number in rng.sample(range(10_000), 4500)),
        *(
            date_pair(first_day + datetime.timedelta(day))
            for day in rng.sample(range(73_000), 4060)
        ),
        *(time_pair(hour, minute) for hour in range(24) for minute in range(60)),
    ]
    return rng.sample(pairs, count)
