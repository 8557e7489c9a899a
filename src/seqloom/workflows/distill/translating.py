"""Lets the teacher translate the texts, and chooses the translations that the student learns."""

import logging
import time
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import fuzz

from seqloom.common.errors import InputError, Option
from seqloom.corpus.arrow_ops import as_table
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.segments import Segment, Segmenter
from seqloom.modeling.text.settings import TextSettings
from seqloom.modeling.text.spans import source_of
from seqloom.training.progress import progress_bar
from seqloom.translator import TextError, Translator

from .inputs import Inputs
from .journal import Batch, Journal
from .teacher import Teacher

logger = logging.getLogger(__name__)

_FIRST_BATCH, _LARGEST_BATCH = 16, 4096
_BLOCK = 128
_BATCH_SECONDS = 15  # about the most that a stopped run loses
_TEXTS_JUDGED = 1024  # after which a run warns if most translations are doubtful
_SCHEMA = pa.schema({"line": pa.int64(), "source": pa.large_string(), "target": pa.large_string()})
_OUTCOMES = {
    "kept": "kept",
    "replaced": "doubtful, and replaced by the given target",
    "doubtful": "doubtful, and dropped",
    "refused": "too long or not valid text, and dropped",
    "held_out": "not made, as validation has the sentence",
}
_QUESTION = "Are the sources in the teacher's language, and like the text that it knows?"


class Sentence(NamedTuple):
    line: int
    source: str
    reference: str  # empty if the user gave none


def translate_texts(
    teacher: Teacher,
    translator: Translator,
    inputs: Inputs,
    journal: Journal,
    seconds: float | None,
    seed: int,
) -> None:
    """Go on where the journal ends, until the texts or the `seconds` are used up."""
    # `take` would otherwise join all the chunks for every batch.
    texts, size = as_table(inputs.texts).cast(_SCHEMA).combine_chunks(), _FIRST_BATCH
    order, search = _order(texts["source"], seed), teacher.search(translator)
    settings, has_warned = TextSettings.of(teacher.config, None, None), False
    validation = inputs.validation["source"][:] if inputs.validation else ()
    held_out = {each.strip() for text in validation for each in split_text(text, settings)}
    with progress_bar("Translating", len(texts), journal.texts) as bar:
        while journal.texts < len(texts) and journal.seconds < (seconds or np.inf):
            if not has_warned and journal.texts >= _TEXTS_JUDGED and _are_most_doubtful(journal):
                logger.warning("So far, most translations are doubtful. %s", _QUESTION)
                has_warned = True
            started, rows = time.monotonic(), order[journal.texts : journal.texts + size]
            found = [s for row in texts.take(rows).to_pylist() for s in _sentences(row, settings)]
            sentences = [each for each in found if each.source.strip() not in held_out]
            batch = _translated(translator, sentences, search, Batch(len(rows)))
            if len(sentences) < len(found):
                batch.outcomes["held_out"] = len(found) - len(sentences)
            batch.seconds = time.monotonic() - started
            journal.append(batch)
            bar.update(len(rows))
            aim = min(_BATCH_SECONDS, (seconds or np.inf) - journal.seconds)
            fitting = round(len(rows) * aim / max(batch.seconds, 1e-3))
            size = max(_FIRST_BATCH, min(fitting, 4 * size, _LARGEST_BATCH))


def report_outcomes(journal: Journal, texts: int) -> None:
    """A run with nothing to train on is refused, and leaves its folder free for another."""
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
    if counts["kept"] + counts["replaced"] < 2:
        journal.discard()
        raise InputError(
            "Too few of the teacher's translations are left to train on. %s",
            _QUESTION if _are_most_doubtful(journal) else "Give more text.",
        )
    if _are_most_doubtful(journal):
        logger.warning("Most of the teacher's translations are doubtful. %s", _QUESTION)


def _are_most_doubtful(journal: Journal) -> bool:
    return journal.outcomes["doubtful"] + journal.outcomes["replaced"] > journal.outcomes["kept"]


def _order(sources: pa.ChunkedArray, seed: int) -> NDArray[np.intp]:
    """Blocks of like length, which are searched faster, in a random order.

    So the part that fits in the time is like the whole. A resumed run needs the same order.
    """
    random = np.random.RandomState(seed)  # unlike `default_rng`, numpy keeps its draws fixed
    by_length = np.lexsort([random.permutation(len(sources)), pc.utf8_length(sources).to_numpy()])
    blocks = np.array_split(by_length, range(_BLOCK, len(sources), _BLOCK))
    return np.concatenate([blocks[n] for n in random.permutation(len(blocks))])


def _sentences(row: dict[str, Any], settings: TextSettings) -> list[Sentence]:
    """A text with a target stays whole, since it isn't known which parts belong together."""
    sources = [row["source"]] if row["target"] else split_text(row["source"], settings)
    return [Sentence(row["line"], source, row["target"]) for source in sources]


def split_text(text: str, settings: TextSettings) -> list[str]:
    """Split a text as the teacher would: without its bullets, and never within a placeholder."""
    if not settings.split_sentences:
        return [text]
    layout = Segmenter(True, settings.placeholders != "off", settings.translatable).layout(text)
    return [source_of(item.parts) for item in layout if isinstance(item, Segment)] or [text]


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
