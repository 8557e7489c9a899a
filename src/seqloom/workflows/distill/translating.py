"""Lets the teacher translate the texts, and chooses the translations that the student learns."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset
from numpy.typing import NDArray
from rapidfuzz import fuzz

from seqloom.common.errors import InputError, Option
from seqloom.corpus.arrow_ops import as_table
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.sentences import sentence_gaps
from seqloom.modeling.text.settings import TextSettings
from seqloom.training.progress import progress_bar
from seqloom.translator import TextError, Translator

from .journal import Batch, Journal
from .teacher import Teacher

logger = logging.getLogger(__name__)

_FIRST_BATCH, _LARGEST_BATCH = 16, 4096
_BLOCK = 128
_BATCH_SECONDS = 15  # about the most that a stopped run loses
_OUTCOMES = {
    "kept": "kept",
    "replaced": "doubtful, and replaced by the given target",
    "doubtful": "doubtful, and dropped",
    "refused": "too long or not valid text, and dropped",
}


class Sentence(NamedTuple):
    line: int
    source: str
    reference: str  # empty if the user gave none


def translate_texts(
    teacher: Teacher,
    translator: Translator,
    texts: Dataset,
    journal: Journal,
    seconds: float | None,
    seed: int,
) -> None:
    """Go on where the journal ends, until the texts or the `seconds` are used up."""
    table, size = as_table(texts), _FIRST_BATCH
    order = _order(table["source"], seed)
    splits = TextSettings.of(teacher.config, None, None).split_sentences
    with progress_bar("Translating", len(texts), journal.texts) as bar:
        while journal.texts < len(texts) and journal.seconds < (seconds or np.inf):
            started, rows = time.monotonic(), order[journal.texts : journal.texts + size]
            sentences = [s for row in table.take(rows).to_pylist() for s in _sentences(row, splits)]
            batch = _translated(translator, sentences, teacher.search, Batch(len(rows)))
            batch.seconds = time.monotonic() - started
            journal.append(batch)
            bar.update(len(rows))
            aim = min(_BATCH_SECONDS, (seconds or np.inf) - journal.seconds)
            fitting = round(len(rows) * aim / max(batch.seconds, 1e-3))
            size = max(_FIRST_BATCH, min(fitting, 4 * size, _LARGEST_BATCH))


def report_outcomes(journal: Journal, texts: int) -> None:
    if journal.texts < texts:
        logger.warning(
            "In its half of the time, the teacher translated %s of the %s texts. For all, give "
            "about %d %s.",
            *(f"{journal.texts:,}", f"{texts:,}"),
            *(np.ceil(2 * journal.seconds / 60 * texts / journal.texts), Option("minutes")),
        )
    counts = journal.outcomes
    listed = "; ".join(f"{counts[key]:,} {text}" for key, text in _OUTCOMES.items() if counts[key])
    logger.info(f"The teacher's translations: {listed}.")
    question = "Are the sources in the teacher's language, and like the text that it knows?"
    if counts["kept"] + counts["replaced"] < 2:
        raise InputError(f"Too few of the teacher's translations are left to train on. {question}")
    if 2 * counts["kept"] < counts.total():
        logger.warning("Most of the teacher's translations are doubtful. %s", question)


def _order(sources: pa.ChunkedArray, seed: int) -> NDArray[np.intp]:
    """Blocks of like length, which are searched faster, in a random order.

    So the part that fits in the time is like the whole. A resumed run needs the same order.
    """
    random = np.random.RandomState(seed)  # unlike `default_rng`, numpy keeps its draws fixed
    by_length = np.lexsort([random.permutation(len(sources)), pc.utf8_length(sources).to_numpy()])
    blocks = np.array_split(by_length, range(_BLOCK, len(sources), _BLOCK))
    return np.concatenate([blocks[n] for n in random.permutation(len(blocks))])


def _sentences(row: dict[str, Any], splits: bool) -> Iterator[Sentence]:
    """Split a text as the teacher would, unless it has a target, whose parts are not known."""
    source, reference = row["source"], row["target"]
    gaps = sentence_gaps(source) if splits and not reference else ()
    for (_, start), (end, _) in pairwise([(0, 0), *gaps, (len(source), 0)]):
        yield Sentence(row["line"], source[start:end], reference)


def _translated(
    translator: Translator, sentences: list[Sentence], search: dict[str, Any], batch: Batch
) -> Batch:
    outcomes = Counter[str]()
    for has_reference in (True, False):
        group = [each for each in sentences if bool(each.reference) == has_reference]
        options = search | {"n_best": search["beams"] if has_reference else None}
        results = translate_or_none(translator, [each.source for each in group], options)
        for sentence, result in zip(group, results, strict=True):
            outcome, target = choose_target(result, sentence.reference)
            outcomes[outcome] += 1
            if target:
                batch.pairs.append((sentence.line, sentence.source, target))
    batch.outcomes = dict(outcomes)
    return batch


def translate_or_none(
    translator: Translator, texts: list[str], options: dict[str, Any]
) -> list[Translation | None]:
    """`None` for a text that the model refuses."""
    try:
        return [*translator.translate(texts, **options)]
    except TextError as error:
        before, after = texts[: error.index], texts[error.index + 1 :]
    # The second part is halved, so that many refusals can't make the recursion deep.
    parts = before, after[: len(after) // 2], after[len(after) // 2 :]
    first, second, third = (translate_or_none(translator, part, options) for part in parts)
    return [*first, None, *second, *third]


def choose_target(result: Translation | None, reference: str) -> tuple[str, str | None]:
    """Return the outcome, and the target to learn if there is one.

    Of the teacher's best translations, the closest to the reference is taken (Kim and Rush 2016).
    """
    if result is None:
        return "refused", None
    if trusted := [each.text for each in (result, *result.alternatives) if not each.doubtful]:
        return "kept", max(trusted, key=lambda text: fuzz.ratio(text, reference))
    return ("replaced", reference) if reference else ("doubtful", None)
