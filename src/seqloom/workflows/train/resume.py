"""What `train --resume` takes from a run that is there already."""

import logging
from pathlib import Path

from seqloom.common.errors import InputError
from seqloom.hub.loading import Loaded, load_checkpoint
from seqloom.hub.run_record import read_record
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.run.checkpoints import Checkpoints
from seqloom.training.run.fingerprint import Identity, check_same_run
from seqloom.training.run.folder import RunFolder

from .finish import TrainResult, result_of

logger = logging.getLogger(__name__)


def stored_identity(folder: RunFolder) -> Identity:
    if folder.is_finished():
        identity: Identity = read_record(folder.path).get("identity", {})
        return identity
    last = Checkpoints(folder, {}, 0).latest()
    return last.identity if last else {}


def resumed_model(checkpoint: Path, frozen: SeqloomForConditionalGeneration | None) -> Loaded:
    """A LoRA checkpoint holds merged weights, and the run goes on from the `frozen` ones."""
    model, tokenizer = load_checkpoint(checkpoint)
    if frozen is not None:
        model.load_state_dict(frozen.state_dict())
    return model, tokenizer


def finished_run(folder: Path, identity: Identity) -> TrainResult:
    record = read_record(folder)
    if "identity" not in record:
        raise InputError(f"{folder} holds a model of no known run. Choose another --output.")
    check_same_run(folder, record["identity"], identity)
    logger.info(f"The run in {folder} is finished, so there is nothing to do.")
    return result_of(folder, record, samples=[])
