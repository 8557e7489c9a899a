"""The steps of a training run, in order: read, prepare the model, fit, save."""

import logging
from dataclasses import replace

import torch
from datasets import Dataset
from transformers import PreTrainedTokenizerBase, set_seed

from seqloom.common.languages import language_code
from seqloom.hub.card.metadata import CardMetadata
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.allocator import keep_freed_memory, limit_kernel_caches
from seqloom.training.distributed import explaining_lost_processes, join_processes, on_main_process
from seqloom.training.recipe import choose_recipe
from seqloom.training.run.checkpoints import Checkpoint, Checkpoints, latest_checkpoint
from seqloom.training.run.fingerprint import Identity, check_same_run, run_identity
from seqloom.training.run.fit import fit
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions

from .base_model import score_base
from .corrections import as_segments, count_corrections, split_corrections, with_default_budget
from .data import Splits, encode_data, read_data, split_data
from .finish import TrainResult, finish
from .matches import suggest_matches, with_matches
from .model import Pretrained, load_pretrained, prepare_model
from .resume import finished_result

logger = logging.getLogger(__name__)


def run_training(options: TrainOptions) -> TrainResult:
    """Start or resume the run that `options` describe, and take it to its end."""
    metadata = _card_metadata(options)
    device = join_processes(options.device)
    limit_kernel_caches(device)  # must come before any model runs
    folder = RunFolder(options.output)
    with explaining_lost_processes(), folder.claimed(options.resume):
        pairs, validation = read_data(options, folder)
        pretrained = load_pretrained(options, metadata, folder)
        identity = _identity(options, pairs, validation, pretrained)
        if options.resume and folder.is_finished():
            return finished_result(folder.path, identity)

        start = _starting_checkpoint(options, folder, identity)
        # A run of an earlier release has no such count, and continues without corrections.
        count = start.identity.get("corrections", 0) if start else count_corrections(options, pairs)
        identity["corrections"] = count
        corrections = pairs.select(range(count)) if count else None
        if count:
            data = split_corrections(options, pairs, validation, count)
            options = with_default_budget(options, count, is_mixed=count < len(pairs))
        else:
            data = split_data(pairs, validation, options.seed)
        set_seed(options.seed)
        model, tokenizer = prepare_model(
            options, pretrained, data.train, start, device, bool(count)
        )
        base_folder = pretrained.folder
        del pretrained, pairs, validation  # a resumed run would otherwise hold two models

        if count:
            data = replace(data, train=as_segments(data.train, count, model.config))
        data = encode_data(data, options, model.config, tokenizer)
        if options.from_ is None and not (options.with_memory or start):
            on_main_process(lambda: suggest_matches(data.train, data.validation))
        data = with_matches(data, model.config, tokenizer)
        checkpoints = _fit(options, model, tokenizer, data, folder, identity, start, device)
        del model  # `finish` loads the final model from its checkpoint
        result = (checkpoints, tokenizer, data.train, data.validation, corrections)
        return on_main_process(lambda: finish(options, metadata, base_folder, *result, device))


def _card_metadata(options: TrainOptions) -> CardMetadata:
    """Check the options for the card. A column that is named after a language gives the default."""
    source = options.source_language or language_code(str(options.source or ""))
    target = options.target_language or language_code(str(options.target or ""))
    return CardMetadata.checked(options.task, source, target, options.license)


def _identity(
    options: TrainOptions, pairs: Dataset, validation: Dataset | None, pretrained: Pretrained
) -> Identity:
    given = None if pretrained.unavailable else (pretrained.model, pretrained.tokenizer)
    settings = options.fixed_on_resume()
    return on_main_process(lambda: run_identity(settings, pairs, validation, given))


def _starting_checkpoint(
    options: TrainOptions, folder: RunFolder, identity: Identity
) -> Checkpoint | None:
    """Return the checkpoint to resume from, if any. It must belong to the same run."""
    if start := latest_checkpoint(folder):
        check_same_run(folder.path, start.identity, identity)
        logger.info(f"Resuming from step {start.progress.steps:,}.")
    elif options.resume:
        logger.info(f"{folder.path} has no checkpoint, so the run starts from the beginning.")
    return start


def _fit(
    options: TrainOptions,
    model: SeqloomForConditionalGeneration,
    tokenizer: PreTrainedTokenizerBase,
    data: Splits,
    folder: RunFolder,
    identity: Identity,
    start: Checkpoint | None,
    device: torch.device,
) -> Checkpoints:
    """Train the model, and return the checkpoints that hold the result."""
    logger.info(f"Pairs: {len(data.train):,} to train on, {len(data.validation):,} to validate on.")
    logger.info(f"Model: {model.num_parameters():,} parameters, {len(tokenizer):,} tokens.")
    if start:
        recipe = start.recipe.on_this_hardware(model, device)
        identity, scores_before = start.identity, start.scores_before
    else:
        recipe, scores_before = choose_recipe(data.train, model, options, device), None
        if options.from_ is not None:
            scores_before = on_main_process(
                lambda: score_base(model, tokenizer, data.validation, device)
            )
    checkpoints = Checkpoints(folder, identity, options.checkpoint_seconds, scores_before)
    keep_freed_memory(device)  # not earlier, or it would keep the tokenizer's training data
    fit(model, tokenizer, data.train, data.validation, recipe, checkpoints, options.report_to)
    return checkpoints
