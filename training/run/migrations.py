"""Lets a run that an earlier release started continue as it would have in that release.

To change what a checkpoint stores, raise `FORMAT`, add a step to `_UPGRADES`, and add a specimen
to `tests/checkpoints/`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from datasets import Dataset

from seqloom.common.errors import InputError
from seqloom.corpus.columns import Column, plausible_choices
from seqloom.corpus.formats.delimited import read_delimited
from seqloom.corpus.formats.registry import Corpus, is_delimited
from seqloom.corpus.read import plausible_readings
from seqloom.corpus.table import Table

from .fingerprint import Identity, pairs_digest

FORMAT = 7

Stored = dict[str, Any]  # the contents of a checkpoint's seqloom_run.json
Columns = tuple[Column | None, Column | None]  # the user's choice of source and target


def _upgrade_1_to_2(stored: Stored) -> Stored:
    added = {"momentum": 0.95, "rising_dropout": False, "epoch_steps": 0}
    # The first checkpoints of format 1 don't list their files' sizes.
    return {"sizes": {}} | stored | {"recipe": added | stored["recipe"]}


def _upgrade_2_to_3(stored: Stored) -> Stored:
    added = {"optimizer": "muon", "lora_rank": 0}
    return {"scores_before": None} | stored | {"recipe": added | stored["recipe"]}


def _upgrade_3_to_4(stored: Stored) -> Stored:
    """Change nothing. Format 4 added placeholder augmentation, which the model config enables."""
    return stored


def _upgrade_4_to_5(stored: Stored) -> Stored:
    """Change nothing. Format 5 added the text rules' augmentation, which the config enables."""
    return stored


def _upgrade_5_to_6(stored: Stored) -> Stored:
    return stored | {"recipe": {"warmup_factor": 1, "little_data": {}} | stored["recipe"]}


def _upgrade_6_to_7(stored: Stored) -> Stored:
    return stored | {"recipe": {"skips_padding": False} | stored["recipe"]}


_UPGRADES: dict[int, Callable[[Stored], Stored]] = {
    1: _upgrade_1_to_2,
    2: _upgrade_2_to_3,
    3: _upgrade_3_to_4,
    4: _upgrade_4_to_5,
    5: _upgrade_5_to_6,
    6: _upgrade_6_to_7,
}


def upgrade(stored: Stored) -> Stored:
    """Add the fields that the formats after `stored["format"]` introduced."""
    for format in range(stored["format"], FORMAT):
        stored = _UPGRADES[format](stored)
    return stored


def began_with_old_reader(format: int, identity: Identity) -> bool:
    """Whether the run's delimited files were first read by the old reader.

    That reader took a repeated header for a pair, and also titles such as eng or text_en. It had
    other rules to tell a spreadsheet's quotation marks from those in the texts.
    """
    if format <= 3:
        return True
    # From format 4 on, the number is not enough: the reader changed during that format, and an
    # older run that is resumed saves in the current one. Its identity stays as it was, and this
    # key was added with the new reader.
    return "split_sentences" not in identity


def with_earlier_columns(digest: str, files: Sequence[Corpus], **reading: Any) -> Dataset | None:
    """Return the pairs that have `digest`, if some choice of a table's columns gives them.

    Earlier releases took the first two columns where this one reads the titles, or asks.
    """
    if len(files) != 1 or (isinstance(files[0], str | Path) and Path(files[0]).is_fifo()):
        return None
    with suppress(InputError):
        readings = plausible_readings(files[0], **reading)
        return next((found for found in readings if pairs_digest(found) == digest), None)
    return None


def reread_to_match(
    digest: str | None, pairs: Dataset | None, files: Sequence[Corpus], columns: Columns
) -> Dataset | None:
    """Return the pairs as the old reader read them, if that gives `digest`. Otherwise `pairs`."""
    if not digest or len(files) != 1 or not is_delimited(files[0]):
        return pairs
    if pairs is not None and pairs_digest(pairs) == digest:
        return pairs
    readings = _old_readings(Path(files[0]), columns)
    return next((found for found in readings if pairs_digest(found) == digest), pairs)


def _old_readings(file: Path, columns: Columns) -> Iterator[Dataset]:
    """Yield each way in which the old reader may have read the file."""
    for quoted in (False, True):
        with suppress(InputError):
            yield from _table_readings(str(file), read_delimited(file, None, quoted), columns)


def _table_readings(name: str, table: Table, columns: Columns) -> Iterator[Dataset]:
    for header, source, target in plausible_choices(name, table, *columns):
        header_line = header.line if header else 0
        max_width = max(table.width, header.width if header else 0)
        rows = [
            {"line": row.line, "source": row.cell(source), "target": row.cell(target)}
            for row in table.rows
            if row.line > header_line and row.width <= max_width
            if row.cell(source).strip() and row.cell(target).strip()
        ]
        yield Dataset.from_list(rows)
