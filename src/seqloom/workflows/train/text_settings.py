"""Records with a new run's model how text is given to it, and what its corpus looked like."""

import logging
from typing import Any

import pyarrow as pa

from seqloom.common.errors import InputError, Option
from seqloom.corpus.arrow_ops import as_dataset, as_table
from seqloom.corpus.direction import UNKNOWN, closest_language
from seqloom.modeling.text.statistics import STATISTICS_KEY
from seqloom.training.augment.corpus_statistics import (
    record_new_words,
    record_statistics,
    statistics_key,
)
from seqloom.training.augment.text_settings import (
    infer_text_settings,
    override_text_settings,
    report_text_settings,
)
from seqloom.training.run.config_fields import TEXT_FIELDS
from seqloom.training.run.options import TrainOptions
from seqloom.training.tokenizer import has_reserved_tokens

from .data import RunData
from .directions import language_pairs

logger = logging.getLogger(__name__)


def record_text_settings(options: TrainOptions, model: Any, tokenizer: Any, data: RunData) -> None:
    """Only the served directions' sentence pairs count: no word list and no auxiliary corpus."""
    config, from_scratch = model.config, options.from_ is None
    languages = language_pairs(model, tokenizer, data.served)
    targets = {direction: pair.statistics or "" for direction, pair in languages.items()}
    settings = options.split_sentences, options.normalize
    if data.corrections:  # too few pairs to judge by, so the base model's settings stay
        override_text_settings(config, *settings)
        record_new_words(tokenizer, data.main.train, targets[data.served[0]])
        _set_text_fields(options, config, tokenizer)
        return
    logger.info("Measuring the corpus.")
    first, *others = (data.splits[direction].train for direction in data.served)
    infer_text_settings(config, tokenizer, first, from_scratch, *settings, others)
    _set_text_fields(options, config, tokenizer)
    report_text_settings(config)
    stored = tokenizer.init_kwargs
    if STATISTICS_KEY in stored:  # those of a base model's only direction: by default the first
        own = closest_language(config.target_language or UNKNOWN.target, list(targets.values()))
        key = statistics_key(own or targets[data.served[0]])
        stored.setdefault(key, stored.pop(STATISTICS_KEY))
    for target in dict.fromkeys(targets.values()):
        corpora = [data.splits[each].train for each in targets if targets[each] == target]
        texts = pa.concat_tables(as_table(each).select(["source", "target"]) for each in corpora)
        is_new = from_scratch or (bool(target) and statistics_key(target) not in stored)
        is_fresh = is_new and not config.converted_from
        record_statistics(tokenizer, as_dataset(texts), config, is_fresh, target)


def _set_text_fields(options: TrainOptions, config: Any, tokenizer: Any) -> None:
    fields = {name: value for name, value in (options.config or {}).items() if name in TEXT_FIELDS}
    if fields.get("placeholders") == "taught" and not has_reserved_tokens(tokenizer):
        raise InputError(
            "%s: placeholders=taught needs a tokenizer that seqloom trained. Choose checked.",
            Option("config"),
        )
    config.update(fields)
