"""The table with which `seqloom distill` ends."""

from collections.abc import Iterator
from typing import Any

_ROWS = {
    "parameters": ("parameters", ","),
    "megabytes": ("weights, in MB", ".1f"),
    "beams": ("beams", "d"),
    "sentences_a_second": ("sentences a second", ",.0f"),
    "bleu": ("BLEU", ".1f"),
    "chrf": ("chrF", ".1f"),
}


def distill_report(result: Any) -> Iterator[str]:
    yield ""
    yield f"{'':<18}{'teacher':>15}{'student':>15}"
    for name, (label, form) in _ROWS.items():
        cells = (format(getattr(model, name), form) for model in (result.teacher, result.student))
        yield f"{label:<18}" + "".join(f"{cell:>15}" for cell in cells)
    yield ""
    speed = result.student.sentences_a_second / result.teacher.sentences_a_second
    texts = "text" if result.pairs == 1 else "texts"
    yield f"On {result.pairs:,} validation {texts}, the student is {speed:.1f} times as fast."
    if not result.has_references:
        yield "The teacher's translations are the references. For real scores, give --valid."
