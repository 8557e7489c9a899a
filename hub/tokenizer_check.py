"""Checks that a folder's tokenizer is the one that its model was made with."""

import logging
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError

from .run_record import has_same_weights, unchecked_record, vocabulary_digest, vocabulary_file

logger = logging.getLogger(__name__)

_MAX_SPARE_ROWS = 127  # a table is often padded to a multiple of 64 or 128: T5's has 28 spare rows
_REMEDY = "Restore the tokenizer that was saved with the model"


def check_tokenizer(tokenizer: Any, config: Any, folder: Path, name: object) -> None:
    """Refuse a tokenizer that is certainly another model's, and warn of one that may be."""
    ids, rows = set(tokenizer.get_vocab().values()), config.vocab_size
    size = max(ids) + 1
    subject, sizes = _subject(folder, name), _sizes(size, rows)

    # An added token may have no row: bart-large-cnn has none for <mask>.
    if max(ids - tokenizer.added_tokens_decoder.keys(), default=0) >= rows:
        raise InputError(f"{subject} is another model's: {sizes}. {_REMEDY}.")
    if _contradicts_record(folder, is_smaller=size < rows):
        cause = sizes if size != rows else "its tokens differ from those that the model learnt"
        raise InputError(f"{subject} is another model's: {cause}. {_REMEDY}.")
    warn_of_spare_rows(size, config, folder, name)


def warn_of_spare_rows(size: int, config: Any, folder: Path, name: object) -> None:
    """`size` is the tokenizer's."""
    rows = config.vocab_size
    may_be_padded = config.converted_from or rows % 8 == 0
    if rows - size > (_MAX_SPARE_ROWS if may_be_padded else 0):
        subject, sizes = _subject(folder, name), _sizes(size, rows)
        logger.warning("%s may be another model's: %s. %s.", subject, sizes, _REMEDY)


def _subject(folder: Path, name: object) -> str:
    file = vocabulary_file(folder)
    return f"{file.name if file else 'The tokenizer'} in {name}"


def _sizes(size: int, rows: int) -> str:
    return f"it has {size:,} tokens, and the model has {rows:,}"


def _contradicts_record(folder: Path, is_smaller: bool) -> bool:
    record = unchecked_record(folder)
    if digest := record.get("vocabulary_sha256"):
        differs = digest != vocabulary_digest(folder)
    else:  # older records have no digest, but a model trained from scratch has no spare rows
        differs = is_smaller and "recipe" in record and not record.get("fine_tuned_from")
    # A user may have saved another model and its tokenizer over the folder.
    return differs and has_same_weights(folder, record)
