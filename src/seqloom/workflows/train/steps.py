"""The steps of a training run, in order: read, prepare the model, fit, save."""

import logging
from dataclasses import replace

import torch
from transformers import PreTrainedTokenizerBase, set_seed

from seqloom.common.errors import InputError
from seqloom.common.languages import is_tag, language_code
from seqloom.hub.card.metadata import CardMetadata
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.allocator import keep_freed_memory, limit_kernel_caches
from seqloom.training.distributed import explaining_lost_processes, join_processes, on_main_process
from seqloom.training.embedding_fit import fit_embeddings
from seqloom.training.recipe import choose_recipe
from seqloom.training.run.checkpoints import Checkpoint, Checkpoints, latest_checkpoint
from seqloom.training.run.fingerprint import Identity, check_same_run, inputs_identity, run_identity
from seqloom.training.run.fit import fit
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions

from .base_model import score_base
from .corrections import count_corrections, split_corrections, with_default_budget
from .data import Inputs, RunData, read_inputs, split_inputs
from .examples import encode_data, mixed_examples
from .finish import publish, validated_model
from .matches import suggest_matches
from .model import Pretrained, add_characters, load_pretrained, prepare_model
from .result import TrainResult
from .resume import finished_result

logger = logging.getLogger(__name__)


def run_training(options: TrainOptions) -> TrainResult:
    """Start or resume the run that `options` describe, and take it to its end."""
    options = options.with_fields_as_options()
    metadata = _card_metadata(options)
    device = join_processes(options.device)
    limit_kernel_caches(device)  # must come before any model runs
    folder = RunFolder(options.output)
    with explaining_lost_processes(), folder.claimed(options.resume):
        if folder.translations.exists():
            raise InputError(
                "%s holds a distillation. Resume it with seqloom distill.", folder.path
            )
        inputs = read_inputs(options, folder)
        metadata = _with_languages(metadata, options, inputs)
        pretrained = load_pretrained(options, metadata, folder)
        identity = _identity(options, inputs, pretrained)
        if options.resume and folder.is_finished():
            return finished_result(folder.path, identity)

        start = starting_checkpoint(options, folder, identity)
        data, options = _split(options, inputs, start)
        identity["corrections"] = len(data.corrections or ())
        set_seed(options.seed)
        characters = [] if start else add_characters(pretrained, data)
        model, tokenizer = prepare_model(options, metadata, pretrained, data, start, device)
        base_folder = pretrained.folder
        del pretrained, inputs  # a resumed run would otherwise hold two models

        data = encode_data(data, options, model, tokenizer)
        if characters:
            fit_embeddings(model, data.training_pairs, characters, device)
        if not (options.from_ or options.with_memory or start or len(data.splits) > 1):
            on_main_process(lambda: suggest_matches(data.main.train, data.main.validation))
        checkpoints = fit_model(options, model, tokenizer, data, folder, identity, start, device)
        del model  # the final model is loaded from its checkpoint
        run = options, metadata, base_folder, checkpoints, tokenizer, data, device
        return on_main_process(lambda: publish(validated_model(*run), folder, base_folder))


def _card_metadata(options: TrainOptions) -> CardMetadata:
    """Check the options for the card. A column that is named after a language gives the default."""
    source, target = (language_code(str(column or "")) for column in options.columns()[0])
    languages = options.source_language or source, options.target_language or target
    return CardMetadata.checked(options.task, *languages, options.license)


def _with_languages(metadata: CardMetadata, options: TrainOptions, inputs: Inputs) -> CardMetadata:
    """A run of several directions has the languages of its first, as far as they have codes."""
    if len(inputs.pairs) == 1 and not options.both_directions:
        return metadata
    source, target = (language if is_tag(language) else None for language in inputs.first)
    return replace(metadata, source_language=source, target_language=target)


def _identity(options: TrainOptions, inputs: Inputs, pretrained: Pretrained) -> Identity:
    given = None if pretrained.unavailable else (pretrained.model, pretrained.tokenizer)
    first = inputs.pairs[inputs.first], inputs.validation.get(inputs.first)
    return on_main_process(
        lambda: (
            run_identity(options.fixed_on_resume(), *first, given)
            | inputs_identity(inputs.pairs, inputs.validation, inputs.words, inputs.monolingual)
        )
    )


def starting_checkpoint(
    options: TrainOptions, folder: RunFolder, identity: Identity
) -> Checkpoint | None:
    """Return the checkpoint to resume from, if any. It must belong to the same run."""
    if start := latest_checkpoint(folder):
        check_same_run(folder.path, start.identity, identity)
        logger.info(f"Resuming from step {start.progress.steps:,}.")
    elif options.resume and not folder.translations.exists():
        logger.info(f"{folder.path} has no checkpoint, so the run starts from the beginning.")
    return start


def _split(
    options: TrainOptions, inputs: Inputs, start: Checkpoint | None
) -> tuple[RunData, TrainOptions]:
    """Split the data. A few pairs to fine-tune on are corrections, which have their own budget."""
    pairs, validation = inputs.pairs[inputs.first], inputs.validation.get(inputs.first)
    if start:  # a run of an earlier release has no such count, and continues without corrections
        count = start.identity.get("corrections", 0)
    else:
        has_more = len(inputs.pairs) > 1 or options.both_directions or inputs.words
        count = 0 if has_more else count_corrections(options, pairs)
    if not count:
        return split_inputs(options, inputs), options
    splits = {inputs.first: split_corrections(options, pairs, validation, count)}
    data = RunData(splits, corrections=pairs.select(range(count)))
    return data, with_default_budget(options, count, is_mixed=count < len(pairs))


def fit_model(
    options: TrainOptions,
    model: SeqloomForConditionalGeneration,
    tokenizer: PreTrainedTokenizerBase,
    data: RunData,
    folder: RunFolder,
    identity: Identity,
    start: Checkpoint | None,
    device: torch.device,
) -> Checkpoints:
    """Train the model, and return the checkpoints that hold the result."""
    examples, count = mixed_examples(data), sum(len(each.train) for each in data.splits.values())
    logger.info(f"Pairs: {count:,} to train on, {len(examples.validation):,} to validate on.")
    logger.info(f"Model: {model.num_parameters():,} parameters, {len(tokenizer):,} tokens.")
    if start:
        recipe = start.recipe.on_this_hardware(model, device)
        identity, scores_before = start.identity, start.scores_before
    else:
        recipe, scores_before = choose_recipe(examples.train, model, options, device), None
        if options.from_ is not None:
            scores_before = on_main_process(lambda: score_base(model, tokenizer, data, device))
    checkpoints = Checkpoints(folder, identity, options.checkpoint_seconds, scores_before)
    keep_freed_memory(device)  # not earlier, or it would keep the tokenizer's training data
    fit(
        model,
        tokenizer,
        examples.train,
        examples.validation,
        recipe,
        checkpoints,
        options.report_to,
        monolingual=data.monolingual,
    )
    return checkpoints
