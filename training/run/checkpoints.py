"""A run's checkpoints: `Trainer`'s own, whole or not at all, with what a resumed run needs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from transformers import TrainerState

from seqloom.common.errors import InputError

from ..recipe import Recipe
from .fingerprint import Identity
from .folder import RunFolder

FORMAT = 4
KEPT = 2
_RUN_FILE = "seqloom_run.json"


@dataclass(frozen=True)
class Run:
    steps: int
    epochs: float
    seconds: float
    history: list[dict[str, float]]  # Trainer's log: "step" with "loss" or "eval_loss"

    def validation_losses(self) -> dict[int, float]:
        return {int(e["step"]): e["eval_loss"] for e in self.history if "eval_loss" in e}


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    identity: Identity
    recipe: Recipe
    run: Run
    scores_before: dict[str, Any] | None  # of the model that is being fine-tuned


class Diverged(ArithmeticError):
    """The loss or the weights are no longer numbers."""


class Checkpoints:
    def __init__(self, folder: RunFolder, identity: Identity, interval: float) -> None:
        self.folder = folder
        self.identity = identity
        self.interval = interval  # in seconds
        self.scores_before: dict[str, Any] | None = None

    def latest(self) -> Checkpoint | None:
        found = self.folder.checkpoints()
        return _read(found[-1]) if found else None

    def result(self, last: Checkpoint) -> Checkpoint:
        """The one that becomes the model: the last, or the best of a run without a budget."""
        return _read(self._best_first(last.run)[0]) if last.recipe.is_open_ended else last

    def keep(self, state: TrainerState, recipe: Recipe, seconds: float) -> None:
        """Complete the checkpoint that `Trainer` wrote, and let it push out the oldest."""
        written = self.folder.scratch / f"checkpoint-{state.global_step}"
        _check_finite(written)
        history: list[dict[str, float]] = [
            {key: entry[key] for key in ("step", "loss", "eval_loss") if key in entry}
            for entry in state.log_history
            if "loss" in entry or "eval_loss" in entry
        ]
        run = Run(state.global_step, state.epoch or 0.0, seconds, history)
        stored = {
            "format": FORMAT,
            "sizes": _sizes(written),
            "identity": self.identity,
            "recipe": asdict(recipe),
            "run": asdict(run),
            "scores_before": self.scores_before,
        }
        with self.folder.saving():
            (written / _RUN_FILE).write_text(json.dumps(stored), "utf-8")
            self.folder.keep(written)
        best = self._best_first(run)[:KEPT] if recipe.is_open_ended else []
        for old in self.folder.checkpoints()[:-KEPT]:
            if old not in best:
                self.folder.discard(old)

    def _best_first(self, run: Run) -> list[Path]:
        """The checkpoints that were validated."""
        losses = {f"checkpoint-{step}": loss for step, loss in run.validation_losses().items()}
        validated = (found for found in self.folder.checkpoints() if found.name in losses)
        return sorted(validated, key=lambda found: losses[found.name])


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
        later, sizes = stored["format"] > FORMAT, stored.get("sizes", {})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if later:
        raise InputError(f"{folder} is from a later seqloom. Upgrade, and resume again.")
    # Trainer would go on without a word where a copy lacks, say, the optimiser's state.
    if not sizes.items() <= _sizes(folder).items():
        raise damaged
    recipe, run = Recipe(**stored["recipe"]), Run(**stored["run"])
    return Checkpoint(folder, stored["identity"], recipe, run, stored.get("scores_before"))


def _sizes(folder: Path) -> dict[str, int]:
    """Of the files that resuming reads."""
    read = (f for f in folder.iterdir() if f.suffix != ".py" and f.name != "training_args.bin")
    return {file.name: file.stat().st_size for file in sorted(read)}
