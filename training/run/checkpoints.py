"""Saves and reads a run's checkpoints: those of `Trainer`, plus one file for resuming."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from transformers import TrainerState

from seqloom.common.errors import InputError

from ..little_data import LittleData
from ..recipe import Recipe
from .fingerprint import Identity
from .folder import RunFolder
from .migrations import FORMAT, upgrade

KEPT = 2  # the latest checkpoints, and as many of the best in a run without a budget
_RUN_FILE = "seqloom_run.json"


@dataclass(frozen=True)
class Progress:
    """How far a run has come."""

    steps: int
    epochs: float
    seconds: float
    history: list[dict[str, float]]  # Trainer's log: "step" with "loss" or "eval_loss"

    def validation_losses(self) -> dict[int, float]:
        return {int(e["step"]): e["eval_loss"] for e in self.history if "eval_loss" in e}


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    format: int  # as it was saved; the other fields are upgraded to the current format
    identity: Identity
    recipe: Recipe
    progress: Progress
    scores_before: dict[str, Any] | None  # the base model's, in a fine-tuning run


class Diverged(ArithmeticError):
    """The loss or a weight is NaN or infinite."""


@dataclass(frozen=True)
class Checkpoints:
    """The checkpoints of one run. Each stores `identity` and `scores_before`."""

    folder: RunFolder
    identity: Identity
    interval: float  # the longest time between two checkpoints, in seconds
    scores_before: dict[str, Any] | None

    def latest(self) -> Checkpoint | None:
        return latest_checkpoint(self.folder)

    def best(self, last: Checkpoint) -> Checkpoint:
        """Return the one with the lowest validation loss. Only a run without a budget keeps it."""
        return _read(self._best_first(last.progress)[0])

    def commit(self, state: TrainerState, recipe: Recipe, seconds: float) -> None:
        """Complete the checkpoint that `Trainer` has just written, and delete old ones."""
        draft = self.folder.scratch / f"checkpoint-{state.global_step}"
        _check_finite(draft)
        history: list[dict[str, float]] = [
            {key: entry[key] for key in ("step", "loss", "eval_loss") if key in entry}
            for entry in state.log_history
            if "loss" in entry or "eval_loss" in entry
        ]
        progress = Progress(state.global_step, state.epoch or 0.0, seconds, history)
        stored = {
            "format": FORMAT,
            "sizes": _file_sizes(draft),
            "identity": self.identity,
            "recipe": asdict(recipe),
            "run": asdict(progress),
            "scores_before": self.scores_before,
        }
        with self.folder.saving():
            (draft / _RUN_FILE).write_text(json.dumps(stored), "utf-8")
            self.folder.keep(draft)
        best = self._best_first(progress)[:KEPT] if recipe.is_open_ended else []
        for old in self.folder.checkpoints()[:-KEPT]:
            if old not in best:
                self.folder.discard(old)

    def _best_first(self, progress: Progress) -> list[Path]:
        """Return the checkpoints that have a validation loss, the lowest first."""
        losses = {f"checkpoint-{n}": loss for n, loss in progress.validation_losses().items()}
        validated = (found for found in self.folder.checkpoints() if found.name in losses)
        return sorted(validated, key=lambda found: losses[found.name])


def latest_checkpoint(folder: RunFolder) -> Checkpoint | None:
    found = folder.checkpoints()
    return _read(found[-1]) if found else None


def _check_finite(folder: Path) -> None:
    for file in folder.glob("*.safetensors"):
        with safe_open(file, "pt") as weights:
            names = weights.keys()
            if not all(weights.get_tensor(name).isfinite().all() for name in names):
                raise Diverged


def _read(folder: Path) -> Checkpoint:
    damaged = InputError(f"{folder} is damaged or incomplete. Remove it, and resume again.")
    try:
        stored = json.loads((folder / _RUN_FILE).read_bytes())
        if stored["format"] > FORMAT:
            raise InputError(f"{folder} is from a later seqloom. Upgrade, and resume again.")
        stored = upgrade(stored)
        # Trainer would resume without a warning if a file such as the optimiser state were missing.
        if not stored["sizes"].items() <= _file_sizes(folder).items():
            raise damaged
        little_data = LittleData(**stored["recipe"]["little_data"])
        recipe = Recipe(**stored["recipe"] | {"little_data": little_data})
        progress = Progress(**stored["run"])
        return Checkpoint(
            folder, stored["format"], stored["identity"], recipe, progress, stored["scores_before"]
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged from error


def _file_sizes(folder: Path) -> dict[str, int]:
    """Return the size of each file that resuming reads."""
    read = (f for f in folder.iterdir() if f.suffix != ".py" and f.name != "training_args.bin")
    return {file.name: file.stat().st_size for file in sorted(read)}
