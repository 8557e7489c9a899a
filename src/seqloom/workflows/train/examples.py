"""Turns a run's data into token ids, and mixes its directions and word lists into one epoch."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from datasets import Dataset

from seqloom.corpus.arrow_ops import as_dataset, as_table
from seqloom.corpus.audit.report import corpus_name
from seqloom.corpus.direction import Direction
from seqloom.corpus.formats.registry import corpus_files
from seqloom.training.directions import DIRECTION, IS_WORD, repeated_rows, repeats
from seqloom.training.examples import AllPairsTooLong, encode_pairs, encode_targets
from seqloom.training.run.options import TrainOptions

from .corrections import as_segments
from .data import RunData, Splits, split_pairs
from .directions import language_pairs
from .matches import with_matches

logger = logging.getLogger(__name__)

_COLUMNS = ["line", "source", "target", "input_ids", "labels"]


def encode_data(data: RunData, options: TrainOptions, model: Any, tokenizer: Any) -> RunData:
    """Add the token ids, and leave out what is too long for the model."""
    config, pairs = model.config, language_pairs(model, tokenizer, list(data.splits))
    limit, has_several = config.max_position_embeddings, len(data.splits) > 1

    def encoded(texts: Dataset, name: str, direction: Direction) -> Dataset:
        languages = pairs[direction]
        prefix = config.source_prefix if languages.prefix is None else languages.prefix
        name += f", {direction}" * has_several
        return encode_pairs(texts, tokenizer, limit, name, prefix, languages)

    def encoded_splits(direction: Direction, splits: Splits) -> Splits:
        name = corpus_name(options.files[:1], options.add)
        count = len(data.corrections or ())
        train = as_segments(splits.train, count, config) if count else splits.train
        train = encoded(train, name, direction)
        if not splits.validation:
            return Splits(train, train.select([]))
        name = corpus_name(options.valid[:1]) or f"{name}, held out to validate on"
        try:
            return Splits(train, encoded(splits.validation, name, direction))
        except AllPairsTooLong:
            if options.valid or has_several:
                raise
            return split_pairs(train, None, options)  # hold out other pairs, which fit

    lists, text = corpus_name(corpus_files(options.word_list)), data.monolingual
    return replace(
        data,
        splits={
            direction: with_matches(encoded_splits(direction, splits), config, tokenizer)
            for direction, splits in data.splits.items()
        },
        words={
            direction: encoded(each, lists, direction) for direction, each in data.words.items()
        },
        monolingual=text and encode_targets(text, tokenizer, limit, str(options.monolingual)),
    )


def mixed_examples(data: RunData) -> Splits:
    """An epoch's examples, in which a small direction's are repeated, and those to validate on."""
    if len(data.splits) == 1 and not data.words:
        return data.main
    sizes = [len(each.train) for each in data.splits.values()]
    times = repeats(sizes, auxiliary=len(data.served) == 1)
    train, validation = [], []
    for number, (direction, splits) in enumerate(data.splits.items()):
        own = [_marked(splits.train, number, False, data)]
        if direction in data.words:
            own.append(_marked(data.words[direction], number, True, data))
        train.append(repeated_rows(pa.concat_tables(own), times[number]))
        validation.append(_marked(splits.validation, number, False, data))
        if times[number] >= 1.05:
            logger.info(f"{direction}: an epoch holds each pair {times[number]:.1f} times.")
    return Splits(*(as_dataset(pa.concat_tables(tables)) for tables in (train, validation)))


def _marked(examples: Dataset, direction: int, is_word: bool, data: RunData) -> pa.Table:
    table = as_table(examples).select(_COLUMNS)
    if len(data.splits) > 1:
        table = table.append_column(DIRECTION, [np.full(len(table), direction, np.int16)])
    return table.append_column(IS_WORD, [np.full(len(table), is_word)]) if data.words else table
