"""Ways to rewrite a clean source as people type, each with a check of the translation.

They use none of the text layer's code, so that they can find its faults.
"""

import random
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

_END_MARK = regex.compile(r"\s*[\p{Sentence_Terminal}…]*\Z")
_WORD = regex.compile(r"[\p{L}\p{M}]{4,}")
_CODE = regex.compile(r"<[^<>]*>|\{[^{}]*\}|[%$&][\w$]+|(?<!\S)\S*?\w[/_@=:]\S+")
_WIDE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_NAMES = (
    "Heidelberg Kowalczyk Okonkwo Reykjavik Thandiwe Valparaiso Nakamura Ljubljana Fitzgerald "
    "Antananarivo Gudrun Oaxaca Priyanka Trondheim Mbeki Szczecin"
).split()
_IDENTIFIERS = (
    "--no-owner search_path /etc/app.conf CloudSync Ctrl+S v3.14.2 %@ %{name} :name config.yaml "
    "-v getUser() C:\\Temp\\log.txt MAX_SIZE"
).split()
# For each script: a word, and a sentence. The first script that the sources lack is used.
_FOREIGN = {
    "Georgian": ("თბილისი", "დღეს კარგი ამინდია."),
    "Greek": ("Αθήνα", "Ο καιρός είναι καλός σήμερα."),
}
_CLAUSES, _KEPT_LENGTH = 8, 0.85


@dataclass(frozen=True)
class Trial:
    text: str
    # Takes the translation and those of the unchanged sources. `None` if only BLEU judges it.
    check: Callable[[str, Sequence[str]], bool] | None = None


@dataclass(frozen=True)
class Perturbation:
    name: str
    make: Callable[[Sequence[str], int, random.Random], Trial]  # of the sources and one's row
    goal: str = ""  # what the check asks for
    keeps_meaning: bool = False  # so the references still apply


def _in_prose(change: Callable[[str], str], text: str) -> str:
    """Apply `change`, but not to tags, variables and addresses."""
    code = iter(_CODE.findall(text))
    return regex.sub("\0", lambda _: next(code, ""), change(_CODE.sub("\0", text)))


def _rewriting(name: str, change: Callable[[str], str]) -> Perturbation:
    return Perturbation(
        name, lambda sources, row, _: Trial(_in_prose(change, sources[row])), "", True
    )


def _invisible(name: str, change: Callable[[str], str]) -> Perturbation:
    def make(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
        return Trial(_in_prose(change, sources[row]), lambda found, plain: found == plain[row])

    return Perturbation(name, make, "as for plain text", True)


def _capitals(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    if regex.search(r"\p{Lo}", sources[row]):  # a script without case
        return Trial(sources[row])
    return Trial(
        _in_prose(str.upper, sources[row]), lambda found, _: _in_prose(str.upper, found) == found
    )


def _typo(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    text, words = sources[row], list(_WORD.finditer(sources[row]))
    at = rng.choice(words).start() + 1 if words else len(text)
    return Trial(text[:at] + text[at : at + 2][::-1] + text[at + 2 :])


def _inserting(name: str, draw: Callable[[Sequence[str], random.Random], str]) -> Perturbation:
    """Puts something after a word. A number may come back with other separators."""

    def make(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
        text, inserted = sources[row], draw(sources, rng)
        places = [word.end() for word in regex.finditer(r"\p{L}{3}(?=[\s,.]|\Z)", text)]
        at = rng.choice(places) if places else len(_without_end_mark(text))
        pattern = regex.escape(inserted)
        if inserted[0].isdigit():
            whole, _, fraction = inserted.partition(".")
            digits = f"{whole[:-3]}[.,\\s]?{whole[-3:]}" if len(whole) > 3 else whole
            pattern = rf"(?<!\d[.,]?){digits}{fraction and '[.,]' + fraction}(?![.,]?\d)"
        return Trial(
            f"{text[:at]} {inserted}{text[at:]}",
            lambda found, _: bool(regex.search(pattern, found)),
        )

    return Perturbation(name, make, "kept")


def _foreign(sources: Sequence[str]) -> tuple[str, str]:
    used = [
        script for script in _FOREIGN if regex.search(rf"\p{{{script}}}", "".join(sources[:20]))
    ]
    return _FOREIGN[min(_FOREIGN, key=used.count)]


def _foreign_sentence(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    sentence = _foreign(sources)[1]
    return Trial(sentence, lambda found, _: found == sentence)


def _clauses(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    rows = [(row + step) % len(sources) for step in range(_CLAUSES)]
    first, *rest = (_without_end_mark(sources[each]) for each in rows)
    comma, stop = ("，", "。") if _WIDE.search(first) else (", ", ".")
    text = comma.join([first, *(each[:1].lower() + each[1:] for each in rest)]) + stop
    return Trial(
        text, lambda found, plain: len(found) >= _KEPT_LENGTH * sum(len(plain[r]) for r in rows)
    )


def _question(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    text = _without_end_mark(sources[row])
    text += "？" if _WIDE.match(text[-1:]) else "?"
    return Trial(text, lambda found, _: found.endswith(("?", "？", "؟", ";")))


def _quotation(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    quoted = regex.compile(r"\p{Quotation_Mark}.*\p{Quotation_Mark}\p{P}?", regex.DOTALL)
    return Trial(f'"{sources[row]}"', lambda found, _: bool(quoted.fullmatch(found)))


def _heading(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    return Trial(
        _without_end_mark(sources[row]), lambda found, _: found == _without_end_mark(found)
    )


def _one_word(sources: Sequence[str], row: int, rng: random.Random) -> Trial:
    words = _WORD.findall(sources[row])
    word = rng.choice(words) if words else sources[row]
    return Trial(
        word[:2] if _WIDE.match(word) else word,
        lambda found, _: 0 < len(found.split()) <= 2 and found == _without_end_mark(found),
    )


def _without_end_mark(text: str) -> str:
    return _END_MARK.sub("", text)


PERTURBATIONS = [
    Perturbation("capitals", _capitals, "in capitals", True),
    _rewriting(
        "title case", lambda text: regex.sub(r"(?<!\S)\p{Ll}", lambda m: m[0].upper(), text)
    ),
    _rewriting("lower case", str.lower),
    Perturbation("a typo", _typo, "", True),
    _invisible(
        "soft hyphen", lambda text: _WORD.sub(lambda m: f"{m[0][:2]}\xad{m[0][2:]}", text, 2)
    ),
    _invisible("no-break space", lambda text: text.replace(" ", "\xa0", 2)),
    _invisible("doubled space", lambda text: text.replace(" ", "  ", 2)),
    _invisible("direction mark", lambda text: text.replace(" ", " \u200e", 1)),
    _invisible("ligature", lambda text: text.replace("fi", "ﬁ").replace("fl", "ﬂ")),
    _invisible("decomposed accents", lambda text: unicodedata.normalize("NFD", text)),
    _invisible("curly apostrophe", lambda text: regex.sub(r"(?<=\w)'(?=\w)", "’", text)),
    _inserting("number", lambda _, rng: str(rng.randrange(100, 10 ** rng.randint(3, 5)))),
    _inserting(
        "decimal", lambda _, rng: f"{rng.randrange(100)}.{rng.randrange(10)}{rng.randrange(1, 10)}"
    ),
    _inserting("name", lambda _, rng: rng.choice(_NAMES)),
    _inserting("identifier", lambda _, rng: rng.choice(_IDENTIFIERS)),
    _inserting("foreign word", lambda sources, _: _foreign(sources)[0]),
    Perturbation("foreign sentence", _foreign_sentence, "kept"),
    Perturbation("eight clauses", _clauses, "85% of the length"),
    Perturbation("question", _question, "ends in its mark"),
    Perturbation("quotation", _quotation, "in quotes"),
    Perturbation("heading", _heading, "no end mark"),
    Perturbation("one word", _one_word, "one or two words"),
]
