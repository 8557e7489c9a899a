"""The last step of a run: turns its checkpoints into the finished model folder."""

import logging
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from seqloom.corpus.formats.registry import corpus_files, public_name
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.card.write import write_card
from seqloom.hub.convert.language_pair import record_languages
from seqloom.hub.model_files import legal_files
from seqloom.hub.run_record import RunRecord, write_record
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.training.augment.back_translation import EPOCH_SHARE
from seqloom.training.augment.corrections import IS_CORRECTION
from seqloom.training.batching import column_lengths
from seqloom.training.dropout_schedule import dropout_after
from seqloom.training.references_first import has_references
from seqloom.training.run.checkpoints import Checkpoint, Checkpoints
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions

from ..samples import Sample
from .base_model import describe_base
from .data import RunData
from .result import TrainResult, result_from_record
from .validation import held_out, validate, validation_scores
from .verdicts import (
    report_below_base,
    report_below_copying,
    report_corrections,
    without_counts,
)
from .weights import load_unmapped

logger = logging.getLogger(__name__)


@dataclass
class FinalModel:
    model: SeqloomForConditionalGeneration
    tokenizer: PreTrainedTokenizerBase
    record: RunRecord
    samples: list[Sample]  # all validation pairs of the first direction

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def validated_model(
    options: TrainOptions,
    metadata: CardMetadata,
    base_folder: Path | None,
    checkpoints: Checkpoints,
    tokenizer: PreTrainedTokenizerBase,
    data: RunData,
    device: torch.device,
) -> FinalModel:
    """Load the checkpoint that becomes the model, score it, and describe the run."""
    last = checkpoints.latest()
    assert last is not None
    kept = last
    # A student's loss on the references rises as it turns to the teacher's translations.
    if last.recipe.is_open_ended and not has_references(data.main.train):
        kept = checkpoints.best(last)
        logger.info(f"Validation was best at step {kept.progress.steps:,}, so that model is kept.")
    model, _ = load_unmapped(kept.folder)
    cast(torch.nn.Module, model).to(device)
    if data.corrections:  # they are in the languages of the model that they correct
        metadata = replace(
            metadata,
            source_language=metadata.source_language or model.config.source_language,
            target_language=metadata.target_language or model.config.target_language,
        )
    origin = describe_base(options.from_, base_folder, metadata)
    record_languages(model.config, metadata)
    _cap_output_length(model, data, fine_tuned=bool(origin["fine_tuned_from"]))
    by_direction = validate(model, tokenizer, data)
    samples, scores = by_direction[data.served[0]], validation_scores(by_direction)
    for direction, each in zip(by_direction, scores.get("directions", [scores]), strict=True):
        subject = "The model" + f", from {direction}," * (len(by_direction) > 1)
        report_below_copying(each, bool(options.from_ or base_folder), subject)
    if last.scores_before:
        report_below_base(samples, last.scores_before)
    if data.corrections:
        part = held_out(model.config, data, data.served[0], "Corrections")
        report_corrections(model, tokenizer, replace(part, pairs=data.corrections))
    record = origin | _describe_data(options, data)
    record |= {
        "validated_with_memory": model.config.match_threshold is not None and not data.corrections,
        "parameters": model.num_parameters(),
        "dropout": _last_dropout(model, kept, data),
        "identity": last.identity,
        "recipe": asdict(last.recipe),
        "run": asdict(last.progress),
        "kept_step": kept.progress.steps,
        "scores": scores,
        "scores_before": without_counts(last.scores_before),
        "beams": model.config.search_beams,
        "examples": [asdict(sample) for sample in _evenly_spaced(samples, options.card_examples)],
    }
    return FinalModel(model, tokenizer, record, samples)


def publish(final: FinalModel, folder: RunFolder, base_folder: Path | None) -> TrainResult:
    """Save the model in the output folder, with its record and its card."""
    with folder.publishing() as draft:
        final.save(draft)
        for file in legal_files(base_folder) if base_folder else ():
            shutil.copyfile(file, draft / file.name)
        write_record(draft, final.record)
        write_card(draft, final.record, folder.path.resolve().name)
    return result_from_record(folder.path, final.record, _evenly_spaced(final.samples, 4))


def _describe_data(options: TrainOptions, data: RunData) -> RunRecord:
    sizes = {direction: len(splits.train) for direction, splits in data.splits.items()}
    auxiliary = [direction for direction in sizes if direction not in data.served]
    record: RunRecord = {
        "files": [public_name(file) for files in (options.files, *options.add) for file in files],
        "validation_files": list(map(public_name, options.valid)),
        "pairs": sum(sizes[direction] for direction in data.served),
        "validated_on_training": IS_CORRECTION in data.main.validation.column_names,
    }
    if auxiliary:
        record["auxiliary"] = [d.as_languages() | {"pairs": sizes[d]} for d in auxiliary]
    if data.words:
        files = list(map(public_name, corpus_files(options.word_list)))
        record["word_list"] = {"files": files, "entries": sum(map(len, data.words.values()))}
    if options.monolingual and data.monolingual:
        files = [public_name(options.monolingual)]
        record["monolingual"] = {"files": files, "lines": len(data.monolingual)}
    return record


def _last_dropout(
    model: SeqloomForConditionalGeneration, checkpoint: Checkpoint, data: RunData
) -> float:
    """Return the dropout rate on the pairs, at the last step before the checkpoint."""
    if not checkpoint.recipe.rising_dropout:
        return model.config.dropout
    epochs = (checkpoint.progress.steps - 1) / checkpoint.recipe.epoch_steps
    epochs *= EPOCH_SHARE if data.monolingual else 1
    return dropout_after(epochs, checkpoint.recipe.little_data.max_dropout)


def _evenly_spaced(samples: list[Sample], count: int) -> list[Sample]:
    """Pick up to `count` samples from the whole list, which may be sorted by length or topic."""
    count = min(count, len(samples))
    return [samples[(2 * n + 1) * len(samples) // (2 * count)] for n in range(count)]


def _cap_output_length(
    model: SeqloomForConditionalGeneration, data: RunData, fine_tuned: bool
) -> None:
    """Limit the output to twice the longest target, so that a model that repeats itself stops."""
    lengths = np.concatenate([column_lengths(data.splits[d].train, "labels") for d in data.served])
    generation = model.generation_config
    cap, shortest = max(64, 2 * int(lengths.max())), int(lengths.min())
    if fine_tuned:
        cap = max(cap, generation.max_length or 0)
    generation.max_length = min(cap, model.config.max_position_embeddings)
    if (generation.min_length or 0) > shortest:  # summarisation models set this
        logger.info(f"The model's min_length is now {shortest}, the length of the shortest target.")
        generation.min_length = shortest
