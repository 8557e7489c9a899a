import hashlib
import json
import random
from collections import defaultdict

import pyarrow as pa
import pytest
from datasets import Dataset

from seqloom.corpus import arrow_ops
from seqloom.training.examples import encode_pairs
from seqloom.training.run.fingerprint import run_identity
from tests.support.helpers import word_pairs


def dataset_of(pairs):
    return Dataset.from_list(
        [{"line": n, "source": s, "target": t} for n, (s, t) in enumerate(pairs)]
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_selection_has_the_rows_that_datasets_gives(monkeypatch, seed):
    monkeypatch.setattr(arrow_ops, "_MOST_SLICES", 20)
    rng = random.Random(seed)
    rows = rng.sample(range(50), rng.randint(1, 50))
    chosen = dataset_of(word_pairs(50)).select(sorted(rows) if seed % 2 else rows)
    assert arrow_ops.as_table(chosen).to_pylist() == chosen.to_list()


def test_encoding_a_selection_copies_no_text(tokenizer):
    pairs = dataset_of(word_pairs(20))
    chosen = pairs.select([0, 1, 5, 6, 7, 19])
    encoded = encode_pairs(chosen, tokenizer, 32, "pairs")
    assert list(encoded["input_ids"]) == tokenizer(list(chosen["source"]))["input_ids"]
    assert list(encoded["line"]) == [0, 1, 5, 6, 7, 19]
    homes = [{c.buffers()[2].address for c in d.data["source"].chunks} for d in (pairs, encoded)]
    assert homes[0] == homes[1]


def test_the_hash_of_the_pairs_does_not_depend_on_how_they_are_stored():
    texts = [str(number) for number in range(10_500)]
    table = pa.table({"source": texts, "target": texts})
    pairs = arrow_ops.as_dataset(pa.Table.from_batches(table.to_batches(777)))
    written = "".join(json.dumps([part, part]) for part in (texts[:10_000], texts[10_000:]))
    identity = run_identity(defaultdict(lambda: None), pairs, None, None)
    assert identity["pairs"] == hashlib.sha256(written.encode()).hexdigest()
