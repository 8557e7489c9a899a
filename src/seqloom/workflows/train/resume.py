"""Reads what a resumed run needs from its output folder."""

import logging
from pathlib import Path

from seqloom.common.errors import InputError, Option
from seqloom.hub.loading import Loaded, load_checkpoint
from seqloom.hub.run_record import read_record
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.run.checkpoints import latest_checkpoint
from seqloom.training.run.fingerprint import Identity, check_same_run
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import FORMAT

from .finish import TrainResult, result_from_record

logger = logging.getLogger(__name__)


def stored_identity(folder: RunFolder) -> tuple[int, Identity]:
    """Return the format number and the identity of the run in `folder`. It may be empty."""
    if folder.is_finished():  # the training record has no format number
        return FORMAT, read_record(folder.path).get("identity", {})
    last = latest_checkpoint(folder)
    return (last.format, last.identity) if last else (FORMAT, {})


def load_resumed_model(
    checkpoint: Path, lora_base: SeqloomForConditionalGeneration | None
) -> Loaded:
    """Load a checkpoint's model and tokenizer.

    A LoRA checkpoint holds merged weights, but training continues from those of `lora_base`.
    """
    model, tokenizer = load_checkpoint(checkpoint)
    if lora_base is not None:
        model.load_state_dict(lora_base.state_dict())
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
