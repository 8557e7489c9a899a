"""Reads what a resumed run needs from its output folder."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.corpus.audit.report import corpus_name
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.read import read_pairs
from seqloom.hub.loading import Loaded
from seqloom.hub.run_record import read_record
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.run.checkpoints import latest_checkpoint
from seqloom.training.run.fingerprint import Identity, check_same_run, pairs_digest
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import (
    FORMAT,
    began_with_old_reader,
    reread_to_match,
    with_earlier_columns,
)
from seqloom.training.run.options import TrainOptions

from .result import TrainResult, result_from_record
from .weights import load_unmapped

logger = logging.getLogger(__name__)


def stored_identity(folder: RunFolder) -> tuple[int, Identity]:
    """Return the format number and the identity of the run in `folder`. It may be empty."""
    if folder.is_finished():  # the training record has no format number
        return FORMAT, read_record(folder.path).get("identity", {})
    last = latest_checkpoint(folder)
    return (last.format, last.identity) if last else (FORMAT, {})


def pairs_of_stored_run(
    options: TrainOptions, folder: RunFolder, pairs: Dataset | None, validation: Dataset | None
) -> tuple[Dataset, Dataset | None] | None:
    """Return the pairs that a resumed run began with, if the user's files can be read so.

    `pairs` and `validation` are this release's reading, or `None` if it asks about the columns.
    """
    if options.add:  # the releases that chose other columns had no such option
        return None
    format, identity = stored_identity(folder) if options.resume else (FORMAT, {})
    # The old reader knew only UTF-8.
    old_reader = began_with_old_reader(format, identity) and options.encoding is None

    def matching(
        part: str, read: Dataset | None, files: Sequence[Corpus], **how: Any
    ) -> Dataset | None:
        if not (digest := identity.get(part)):
            return None
        reading = options.reading() | how
        if read is None and len(files) == 2:
            read = read_pairs(*files, **reading, left_out={})
        if read is not None and pairs_digest(read) == digest:
            return read
        found = with_earlier_columns(digest, files, **reading)
        if found is None and old_reader:
            found = reread_to_match(digest, None, files, options.columns()[0])
        if found is not None:
            logger.warning(
                "%s: the run continues with the columns and rows that it began with. "
                "Its first pair is %.60r and %.60r.",
                *(corpus_name(files), found[0]["source"], found[0]["target"]),
            )
        return found

    if (pairs := matching("pairs", pairs, options.files)) is None:
        return None
    if not options.valid:
        return pairs, None
    found = matching("validation", validation, options.valid, split=None, role="validation")
    validation = validation if found is None else found
    return None if validation is None else (pairs, validation)


def pairs_in_one_direction(options: TrainOptions, folder: RunFolder) -> Dataset | None:
    """Return the pairs of a resumed run whose release took all its corpora for one direction."""
    identity = stored_identity(folder)[1] if options.resume else {}
    if not identity or "directions" in identity or len(options.columns()) > 1:
        return None
    return read_pairs(*options.files, add=options.add, **options.reading(), left_out={})


def load_resumed_model(
    checkpoint: Path, lora_base: SeqloomForConditionalGeneration | None
) -> Loaded:
    """Load a checkpoint's model and tokenizer.

    A LoRA checkpoint holds merged weights, but training continues from those of `lora_base`.
    """
    model, tokenizer = load_unmapped(checkpoint)
    if lora_base is not None:
        adapted = {name: w for name, w in lora_base.state_dict().items() if "_proj." in name}
        model.load_state_dict(adapted, strict=False)  # the embeddings may have new rows
    return model, tokenizer


def finished_result(folder: Path, identity: Identity) -> TrainResult:
    """Return the result of the finished run in `folder`, which must have this identity."""
    record = read_record(folder)
    if "identity" not in record:
        raise InputError(
            "%s holds a model of no known run. Choose another %s.", folder, Option("output")
        )
    check_same_run(folder, record["identity"], identity)
    logger.info(f"The run in {folder} is finished, so there is nothing to do.")
    return result_from_record(folder, record, samples=[])
