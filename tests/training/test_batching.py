import numpy as np
import pytest
from datasets import Dataset

from seqloom.training.batching import TokenBudgetSampler, example_lengths


@pytest.mark.parametrize("seed", range(10))
def test_each_epoch_has_every_example_once_within_the_budget(seed):
    rng = np.random.default_rng(seed)
    lengths, budget = rng.integers(1, 60, rng.integers(300, 900)), int(rng.integers(40, 600))
    sampler, epochs = TokenBudgetSampler(lengths, budget, seed), []
    for epoch in (0, 1, 0):
        sampler.set_epoch(epoch)
        batches = list(sampler)
        assert len(batches) == len(sampler)
        assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
        padded = [len(batch) * lengths[batch].max() for batch in batches]
        assert all(size <= budget or len(b) == 1 for size, b in zip(padded, batches, strict=True))
        assert sum(padded) < 1.1 * lengths.sum()
        epochs.append(batches)
    assert epochs[0] == epochs[2] != epochs[1]


def test_batches_are_full():
    assert [len(batch) for batch in TokenBudgetSampler(np.full(12, 10), 40, 0)] == [4, 4, 4]


def test_every_process_gets_as_many_batches():
    batches = list(TokenBudgetSampler(np.full(12, 10), 40, 0, processes=2))
    assert len(batches) == 4
    assert {row for batch in batches for row in batch} == set(range(12))


def test_lengths_follow_a_selection_a_transform_and_a_plain_list():
    rows = [{"input_ids": [5] * n, "labels": [5] * (5 - n)} for n in (1, 2, 4)]
    examples = Dataset.from_list(rows)
    doubled = examples.with_transform(lambda b: {k: [2 * ids for ids in b[k]] for k in b})
    assert example_lengths(rows).tolist() == [4, 3, 4]
    assert example_lengths(examples.select([1, 0])).tolist() == [3, 4]
    assert example_lengths(doubled).tolist() == [8, 6, 8]


def test_no_batch_mixes_groups_and_each_keeps_to_the_budget():
    random = np.random.default_rng(0)
    lengths, groups = random.integers(1, 40, 500), random.integers(0, 3, 500)
    batches = list(TokenBudgetSampler(lengths, 100, seed=0, groups=groups))
    assert sorted(row for batch in batches for row in batch) == list(range(500))
    assert all(len(set(groups[batch])) == 1 for batch in batches)
    assert all(len(batch) * lengths[batch].max() <= 100 for batch in batches)
