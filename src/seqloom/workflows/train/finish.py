"""From a run's checkpoints to the finished folder: model, scores, record and card."""

import logging
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.hub.card.write import write_card
from seqloom.hub.loading import load_checkpoint
from seqloom.hub.model_files import legal_files
from seqloom.hub.run_record import RunRecord, write_record
from seqloom.modeling import SeqloomForConditionalGeneration
from seqloom.modeling.text.engine import DEFAULT_BEAMS
from seqloom.training.batching import column_lengths
from seqloom.training.run.checkpoints import Checkpoints
from seqloom.training.schedule import dropout_after

from ..samples import Sample, score_samples, translate_pairs

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainResult:
    output: Path
    parameters: int
    steps: int
    scores: dict[str, Any]  # on the validation pairs, as `evaluate` gives them
    samples: list[Sample]  # a few of those pairs, translated
    scores_before: dict[str, Any] | None = None  # the same, of the model that was fine-tuned


def finish(
    checkpoints: Checkpoints,
    tokenizer: PreTrainedTokenizerBase,
    pairs: Dataset,
    validation: Dataset,
    origin: RunRecord,
    base_folder: Path | None,
    card_examples: int,
) -> TrainResult:
    """`origin` is the part of the record that says where the data and the model came from."""
    last, output = checkpoints.latest(), checkpoints.folder.path
    assert last is not None
    kept = checkpoints.result(last)
    if last.recipe.is_open_ended:
        logger.info(f"Validation was best at step {kept.run.steps:,}, so that model is kept.")
    model, _ = load_checkpoint(kept.folder)
    dropout = model.config.dropout
    if last.recipe.rising_dropout:
        dropout = dropout_after((kept.run.steps - 1) / last.recipe.epoch_steps)
    _cap_output_length(model, pairs, fine_tuned=bool(origin["fine_tuned_from"]))
    samples = translate_pairs(model, tokenizer, validation, "Validation")
    scores, before = score_samples(samples), last.scores_before
    if before and scores["chrf"] < before["chrf"]:
        logger.warning("Fine-tuning lowered chrF. Try more pairs, or a lower --learning-rate.")
    record = origin | {
        "pairs": len(pairs),
        "parameters": model.num_parameters(),
        "dropout": dropout,
        "identity": last.identity,
        "recipe": asdict(last.recipe),
        "run": asdict(last.run),
        "kept_step": kept.run.steps,
        "scores": scores,
        "scores_before": before,
        "beams": DEFAULT_BEAMS,
        "examples": [asdict(sample) for sample in _spread(samples, card_examples)],
    }
    with checkpoints.folder.publishing() as place:
        model.save_pretrained(place)
        tokenizer.save_pretrained(place)
        for file in legal_files(base_folder) if base_folder else ():
            shutil.copyfile(file, place / file.name)
        write_record(place, record)
        write_card(place, record, output.resolve().name)
    return result_of(output, record, _spread(samples, 4))


def result_of(output: Path, record: RunRecord, samples: list[Sample]) -> TrainResult:
    steps, before = record["run"]["steps"], record.get("scores_before")
    return TrainResult(output, record["parameters"], steps, record["scores"], samples, before)


def _spread(samples: list[Sample], count: int) -> list[Sample]:
    """Up to `count` at even distances, for a corpus is often sorted by length or topic."""
    count = min(count, len(samples))
    return [samples[(2 * n + 1) * len(samples) // (2 * count)] for n in range(count)]


def _cap_output_length(
    model: SeqloomForConditionalGeneration, examples: Dataset, fine_tuned: bool
) -> None:
    """Leave room for twice the longest target, so that a model caught in a loop stops soon."""
    lengths, generation = column_lengths(examples, "labels"), model.generation_config
    cap, shortest = max(64, 2 * int(lengths.max())), int(lengths.min())
    if fine_tuned:
        cap = max(cap, generation.max_length or 0)
    generation.max_length = min(cap, model.config.max_position_embeddings)
    if (generation.min_length or 0) > shortest:  # a summariser's
        logger.info(f"The model's min_length is now {shortest}, that of the shortest target.")
        generation.min_length = shortest
