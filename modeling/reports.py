"""Says what went wrong in translations, and where."""

from collections.abc import Iterator, Mapping, Sequence

from .translation import Translation

_SHOWN = 5


def reports(results: Mapping[int, Sequence[Translation]], unit: str) -> Iterator[str]:
    """`results` go by their number, and `unit` says what is numbered: "line" or "text"."""
    numbers = sorted(results)
    cut = [n for n in numbers if not all(each.finished for each in results[n])]
    gapped = [n for n in numbers if any(each.has_gaps for each in results[n])]
    reordered = [n for n in numbers if any(each.reordered for each in results[n])]
    unknown = [n for n in numbers if any(each.has_unknown for each in results[n])]
    for found, problem in (
        (cut, "reached the length cap before they ended"),
        (gapped, "came out empty, as a whole or for a sentence"),
        (reordered, "need their placeholders in another order, so number them, as in %1$s"),
        (unknown, "lack a character for which the model's tokenizer has no token"),
    ):
        if found:
            shown = ", ".join(map(str, found[:_SHOWN])) + ", ..." * (len(found) > _SHOWN)
            units = unit + "s" * (len(found) > 1)
            yield f"{len(found)} of the translations {problem} ({units} {shown})."
    for number in numbers:
        if lost := dict.fromkeys(fault for each in results[number] for fault in each.faults):
            yield (
                f"The model lost or misplaced {', '.join(map(repr, lost))} in {unit} {number}. "
                "Check where it stands."
            )
