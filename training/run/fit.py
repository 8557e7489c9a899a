"""Runs a recipe to its end, or says why it stopped and what is left."""

import logging
from collections.abc import Sequence

from accelerate.utils.memory import should_reduce_batch_size
from datasets import Dataset
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from seqloom.common.errors import InputError, Stopped

from ..recipe import Recipe
from ..schedule import Budget, Plateau
from .callbacks import ProgressBar, StopOnSignal
from .checkpoints import Checkpoints, Diverged
from .recipe_trainer import RecipeTrainer

logger = logging.getLogger(__name__)


def fit(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    examples: Dataset,
    validation: Dataset,
    recipe: Recipe,
    checkpoints: Checkpoints,
    report_to: Sequence[str],
) -> None:
    """Train from the latest checkpoint, if there is one. The checkpoints hold the result."""
    budget = _budget(recipe, checkpoints.interval)
    if start := checkpoints.latest():
        for step, loss in start.run.validation_losses().items():
            budget.validated(step, loss)
        budget.advance_to(start.run.steps, start.run.seconds)
    if budget.progress >= 1:
        return
    trainer = RecipeTrainer(
        model, tokenizer, examples, validation, recipe, budget, checkpoints, report_to
    )
    sharing = "FSDP2" if trainer.is_fsdp_enabled else "DDP"
    processes = (
        "1 process" if recipe.processes == 1 else f"{recipe.processes} processes ({sharing})"
    )
    logger.info(f"Running as {processes} on {recipe.device} in {recipe.precision}.")

    stop, progress = StopOnSignal(), ProgressBar(budget)
    trainer.add_callback(stop)
    trainer.add_callback(progress)
    try:
        with progress.bar, stop.listening():
            trainer.train(resume_from_checkpoint=str(start.folder) if start else None)
    except Diverged:
        problem = f"The loss is no longer a number at step {trainer.state.global_step}"
        raise _failure(problem, "--learning-rate", checkpoints) from None
    except (MemoryError, RuntimeError) as error:
        if not (isinstance(error, MemoryError) or should_reduce_batch_size(error)):
            raise
        problem = f"Out of memory, with batches of {recipe.batch_tokens:,} tokens"
        raise _failure(problem, "--batch-tokens", checkpoints) from error
    if signal := stop.agreed():
        step = trainer.state.global_step
        raise Stopped(
            f"saved at step {step}. To go on, run the same command with --resume.", signal
        )


def _budget(recipe: Recipe, save_interval: float) -> Budget:
    if recipe.is_open_ended:
        return Plateau(recipe.epoch_steps, save_interval)
    return Budget(recipe.steps, recipe.minutes and 60 * recipe.minutes, save_interval)


def _failure(problem: str, flag: str, checkpoints: Checkpoints) -> InputError:
    remedy = f"Train again with a lower {flag}"
    if last := checkpoints.latest():
        remedy += f" and another --output; --from {last.folder} keeps what was learnt"
    return InputError(f"{problem}. {remedy}.")
