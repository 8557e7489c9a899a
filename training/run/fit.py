"""Runs the training loop, and explains a stop or a failure to the user."""

import logging
from collections.abc import Sequence

from accelerate.utils.memory import should_reduce_batch_size
from datasets import Dataset
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from seqloom.common.errors import InputError, Message, Option, Stopped

from ..recipe import Recipe
from ..schedule import Budget, Plateau
from .busy_cores import BusyCores
from .checkpoints import Checkpoints, Diverged
from .progress_bar import ProgressBar
from .recipe_trainer import RecipeTrainer
from .signals import StopOnSignal

logger = logging.getLogger(__name__)

# A run that makes new pairs improves slowly and for long, however short its corpus's epoch is.
_AUGMENTED_EPOCH_STEPS = 250


def fit(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    examples: Dataset,
    validation: Dataset,
    recipe: Recipe,
    checkpoints: Checkpoints,
    report_to: Sequence[str],
    monolingual: Dataset | None = None,
) -> None:
    """Train from the latest checkpoint, if there is one. The checkpoints hold the result."""
    budget = _budget(recipe, checkpoints.interval, monolingual is not None)
    if start := checkpoints.latest():
        for step, loss in start.progress.validation_losses().items():
            budget.record_validation(step, loss)
        budget.advance_to(start.progress.steps, start.progress.seconds)
    if budget.progress >= 1:
        return
    trainer = RecipeTrainer(
        model, tokenizer, examples, validation, recipe, budget, checkpoints, report_to, monolingual
    )
    strategy = "FSDP2" if trainer.is_fsdp_enabled else "DDP"
    processes = (
        "1 process" if recipe.processes == 1 else f"{recipe.processes} processes ({strategy})"
    )
    logger.info(f"Running as {processes} on {recipe.device} in {recipe.precision}.")

    stop, progress = StopOnSignal(), ProgressBar(budget)
    trainer.add_callback(stop)
    trainer.add_callback(progress)
    cores = BusyCores(may_adapt=recipe.minutes is not None)
    if recipe.device == "cpu" and recipe.processes == 1:  # the run's other processes are no rivals
        trainer.add_callback(cores)
    try:
        with progress.bar, stop.listening(), cores.restoring_threads():
            trainer.train(resume_from_checkpoint=str(start.folder) if start else None)
    except Diverged:
        problem = f"The loss became NaN or infinite at step {trainer.state.global_step}"
        raise _failure(problem, Option("learning_rate"), checkpoints) from None
    except (MemoryError, RuntimeError) as error:
        if not (isinstance(error, MemoryError) or should_reduce_batch_size(error)):
            raise
        problem = f"Out of memory, with batches of {recipe.batch_tokens:,} tokens"
        raise _failure(problem, Option("batch_tokens"), checkpoints) from error
    if signal := stop.received_by_any():
        message = "saved at step %s. To continue, run the same command with %s."
        raise Stopped(Message(message, trainer.state.global_step, Option("resume", True)), signal)


def _budget(recipe: Recipe, save_interval: float, back_translates: bool) -> Budget:
    if not recipe.is_open_ended:
        seconds = recipe.minutes and 60 * recipe.minutes
        return Budget(recipe.steps, seconds, save_interval, recipe.warmup_factor)
    has_new_pairs = back_translates or recipe.little_data.substitution
    epoch_steps = max(recipe.epoch_steps, _AUGMENTED_EPOCH_STEPS if has_new_pairs else 0)
    return Plateau(epoch_steps, save_interval, recipe.warmup_factor)


def _failure(problem: str, option: Option, checkpoints: Checkpoints) -> InputError:
    """Return an error that says to lower `option`, and names the last good checkpoint."""
    if last := checkpoints.latest():
        return InputError(
            "%s. Train again with a lower %s and another %s; %s keeps what was learnt.",
            *(problem, option, Option("output"), Option("from_", str(last.folder))),
        )
    return InputError("%s. Train again with a lower %s.", problem, option)
