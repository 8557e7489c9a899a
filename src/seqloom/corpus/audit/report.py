"""Audits a corpus: its size, its text lengths, and its faults."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..arrow_ops import Pairs, lines_of, texts_of
from ..digests import digests, first_rows, iter_texts
from ..folder import FileReport
from ..formats.registry import Corpus
from ..skipped import SHOWN, LeftOut, Line, LineSample, describe_left_out
from .misalignment import Alignment, Misalignment, align, describe_misalignments
from .unicode_forms import in_unusual_form, with_invisible_characters

logger = logging.getLogger(__name__)

Mask = NDArray[np.bool_]

_MANY_COPIES = 0.1  # of the pairs; any corpus has a few
_MANY_ODD_SPELLINGS = 0.01


@dataclass(frozen=True)
class Lengths:
    """The lengths of one side's texts, in characters."""

    median: int
    longest: int
    longest_line: Line

    def __str__(self) -> str:
        longest = f"{self.longest:,} (line {self.longest_line})"
        return f"median {self.median:,} characters, longest {longest}"


@dataclass(frozen=True)
class Audit:
    """What `seqloom.check` found. The fields are the keys of its JSON output."""

    name: str
    pairs: int
    source_lengths: Lengths
    target_lengths: Lengths
    left_out: LeftOut
    duplicates: LineSample  # equal to an earlier pair
    repeated_sources: LineSample  # an earlier pair's source, with another target
    copies: LineSample  # the target is the source
    odd_ratios: LineSample
    slips: list[Misalignment]
    unlinked: list[tuple[Line, Line]]
    overlap: LineSample | None = None  # validation pairs whose source is a training source
    validation: "Audit | None" = None
    mixed_forms: LineSample = field(default_factory=lambda: LineSample(0, []))  # of Unicode
    invisible_characters: LineSample = field(default_factory=lambda: LineSample(0, []))
    files: FileReport = field(default_factory=FileReport)  # empty for a corpus of one file
    other_directions: list["Audit"] = field(default_factory=list)

    def summary(self) -> list[str]:
        rows = {
            "source length": self.source_lengths,
            "target length": self.target_lengths,
            "left out": f"{sum(lines.count for lines in self.left_out.values()) or 'none'}",
            "duplicates": _counted(self.duplicates),
            "repeated sources": _counted(self.repeated_sources),
            "untranslated copies": _counted(self.copies),
            "odd length ratios": _counted(self.odd_ratios),
            "mixed Unicode forms": _counted(self.mixed_forms),
            "invisible characters": _counted(self.invisible_characters),
            "alignment": self._alignment(),
        }
        if self.overlap is not None:
            rows["overlap with training"] = _counted(self.overlap)
        return [
            f"{self.name}: {self.pairs:,} pair{'s' * (self.pairs > 1)}",
            *(f"  {label:<23}{value}" for label, value in rows.items()),
            *self.files.describe_pairs(),
            *(self.validation.summary() if self.validation else []),
            *(line for other in self.other_directions for line in other.summary()),
        ]

    def problems(self) -> list[str]:
        """Describe each fault that deserves a warning, in a sentence or two."""
        found = [f"left out {lines}." for lines in describe_left_out(self.left_out)]
        found += [f"skipped {files}." for files in self.files.describe_skipped()]
        if self.slips:
            found.append(
                f"{describe_misalignments(self.slips)} Look for a lost or added line there."
            )
        if self.copies.count > _MANY_COPIES * self.pairs:
            found.append(
                f"{self.copies.count / self.pairs:.0%} of the targets are copies of their sources, "
                "so a model will learn to copy. Check the columns, or remove those pairs."
            )
        if self.mixed_forms.count > _MANY_ODD_SPELLINGS * self.pairs:
            found.append(
                f"{self.mixed_forms.count:,} pairs write their accents in another Unicode form "
                f"than the rest ({self.mixed_forms}), so a model sees two spellings of one word. "
                "Normalise the corpus to NFC."
            )
        if self.invisible_characters.count > _MANY_ODD_SPELLINGS * self.pairs:
            found.append(
                f"{self.invisible_characters.count:,} pairs have invisible characters, such as "
                f"soft hyphens or direction marks ({self.invisible_characters}), and a model will "
                "learn to write them. Remove those that your language doesn't need."
            )
        if self.overlap and self.overlap.count:
            found.append(
                f"the training pairs also have {self.overlap.count:,} of these sources "
                f"({self.overlap}), which inflates the score. Remove them from either corpus."
            )
        audits = filter(None, [self.validation, *self.other_directions])
        others = [problem for other in audits for problem in other.problems()]
        return [*(f"{self.name}: {problem}" for problem in found), *others]

    def __str__(self) -> str:
        return "\n".join([*self.summary(), *self.problems()])

    def _alignment(self) -> str:
        if self.slips:
            return f"misaligned near line {self.slips[0].line}"
        if self.unlinked:
            lines = f"lines {self.unlinked[0][0]} to {self.unlinked[-1][1]}"
            return f"unknown in {lines}: lengths and words show no link between the sides"
        return "no fault found"


def audit(
    pairs: Pairs, name: str, validation: Pairs | None = None, left_out: LeftOut | None = None
) -> Audit:
    # Separate passes, so that each one frees its arrays before the next one starts.
    found = Audit(
        name,
        len(pairs),
        left_out=left_out or {},
        **vars(alignment_by_line(pairs)),
        **_lengths(pairs),
        **_repeats(pairs),
        mixed_forms=_on_either_side(pairs, in_unusual_form),
        invisible_characters=_on_either_side(pairs, with_invisible_characters),
    )
    if validation is None:
        return found
    known = digests(iter_texts(texts_of(pairs, "source")))
    known.sort()
    sources = digests(iter_texts(texts_of(validation, "source")))
    overlap = _lines(validation, known.take(known.searchsorted(sources), mode="clip") == sources)
    return replace(found, validation=replace(audit(validation, "Validation"), overlap=overlap))


def report_audit(audit: Audit) -> None:
    """Of the other directions, only the sizes and the faults are logged."""
    sizes = [other.summary()[0] for other in audit.other_directions]
    logger.info("%s", "\n".join([*replace(audit, other_directions=[]).summary(), *sizes]))
    for problem in audit.problems():
        logger.warning("%s", problem)


def corpus_name(files: Sequence[Corpus], add: Sequence[Sequence[Corpus]] = ()) -> str:
    name = " and ".join(
        str(file) if isinstance(file, str | os.PathLike) else "The dataset" for file in files
    )
    return f"{name} with {len(add)} added {'corpora' if add[1:] else 'corpus'}" if add else name


def alignment_by_line(pairs: Pairs) -> Alignment:
    """Call `align`, and give its result in the file's line numbers, which count skipped rows."""

    def line(number: Line) -> Line:
        return lines_of(pairs, [cast(int, number) - 1])[0]

    found = align(texts_of(pairs, "source"), texts_of(pairs, "target"))
    return Alignment(
        [replace(each, line=line(each.line)) for each in found.slips],
        [(line(first), line(last)) for first, last in found.unlinked],
    )


def _lengths(pairs: Pairs) -> dict[str, Any]:
    found: dict[str, Any] = {}
    logs = []
    for side in ("source", "target"):
        lengths = np.fromiter(map(len, iter_texts(texts_of(pairs, side))), np.float32, len(pairs))
        median, row = float(np.median(lengths)), int(lengths.argmax())
        [line] = lines_of(pairs, [row])
        found[f"{side}_lengths"] = Lengths(round(median), int(lengths[row]), line)
        # Relative to the side's median. The constant damps the ratios of short texts.
        logs.append(np.log(lengths / max(median, 1) + 0.2))
    ratios = logs[1] - logs[0]
    distances = np.abs(ratios - np.median(ratios))
    # A factor of two, and five standard deviations (estimated by the median absolute deviation).
    limit = max(np.log(2), 5 * 1.48 * np.median(distances))
    return found | {"odd_ratios": _lines(pairs, distances > limit)}


def _repeats(pairs: Pairs) -> dict[str, Any]:
    sources, targets = (digests(iter_texts(texts_of(pairs, side))) for side in ("source", "target"))
    rows, copies = np.arange(len(pairs), dtype=np.int32), sources == targets
    targets *= np.uint64(0x9E3779B97F4A7C15)  # so that (a, b) and (b, a) get different hashes
    targets += sources
    same_source, same_pair = first_rows(sources) != rows, first_rows(targets) != rows
    return {
        "duplicates": _lines(pairs, same_pair),
        "repeated_sources": _lines(pairs, same_source & ~same_pair),
        "copies": _lines(pairs, copies),
    }


def _on_either_side(pairs: Pairs, find: Callable[[Iterable[str]], Mask]) -> LineSample:
    return _lines(
        pairs,
        find(iter_texts(texts_of(pairs, "source"))) | find(iter_texts(texts_of(pairs, "target"))),
    )


def _lines(pairs: Pairs, marked: Mask) -> LineSample:
    rows = np.flatnonzero(marked)
    return LineSample(len(rows), lines_of(pairs, rows[:SHOWN].tolist()))


def _counted(lines: LineSample) -> str:
    return f"{lines.count:,} ({lines})" if lines.count else "none"
