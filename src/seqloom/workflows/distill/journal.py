"""Keeps the teacher's translations on the disk, so that a stopped run makes none of them again.

The file is JSON Lines: a header with the run's identity, and then a line for each batch.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa
from datasets import Dataset

from seqloom.common.errors import InputError
from seqloom.corpus.arrow_ops import as_dataset, record_batch
from seqloom.training.run.fingerprint import Identity, check_same_run
from seqloom.training.run.folder import RunFolder

FORMAT = 1
_SCHEMA = pa.schema({"line": pa.int64(), "source": pa.string(), "target": pa.string()})


@dataclass
class Batch:
    texts: int  # how many of the run's texts it has used up
    seconds: float = 0.0
    pairs: list[tuple[int, str, str]] = field(default_factory=list)  # line, source, target
    outcomes: dict[str, int] = field(default_factory=dict)  # what became of its sentences


class Journal:
    """`texts`, `seconds` and `outcomes` are the sums over all batches."""

    def __init__(self, folder: RunFolder, identity: Identity) -> None:
        self._folder, self._file = folder, folder.translations
        self._header: dict[str, Any] = {"format": FORMAT, "identity": identity}
        self._pairs: list[pa.RecordBatch] = []
        self._length = 0  # in bytes, without a last line that a kill has cut short
        self.texts, self.seconds, self.outcomes = 0, 0.0, Counter[str]()
        if self._file.exists():
            self._read(identity)

    def append(self, batch: Batch) -> None:
        records = [asdict(batch)] if self._length else [self._header, asdict(batch)]
        with self._folder.saving(), self._file.open("ab") as file:
            file.truncate(self._length)
            self._length += file.write("".join(json.dumps(r) + "\n" for r in records).encode())
            file.flush()
            os.fsync(file.fileno())
        self._count(batch)

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def pairs(self) -> Dataset:
        return as_dataset(pa.Table.from_batches(self._pairs, _SCHEMA))

    def _count(self, batch: Batch) -> None:
        self.texts += batch.texts
        self.seconds += batch.seconds
        self.outcomes.update(batch.outcomes)
        if batch.pairs:
            self._pairs.append(record_batch(zip(*batch.pairs, strict=True), _SCHEMA))

    def _read(self, identity: Identity) -> None:
        try:
            records = self._records()
            header = next(records, self._header)
            if header["format"] > FORMAT:
                raise InputError(
                    f"{self._file} is from a later seqloom. Upgrade, and resume again."
                )
            check_same_run(self._folder.path, header["identity"], identity)
            for record in records:
                self._count(Batch(**record))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._file} is damaged. Remove it, and resume again.") from error

    def _records(self) -> Iterator[Any]:
        with self._file.open("rb") as file:
            for line in file:
                if line.endswith(b"\n"):
                    self._length += len(line)
                    yield json.loads(line)
