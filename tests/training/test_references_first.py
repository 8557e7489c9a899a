import random

import pytest
from datasets import Dataset

from seqloom.training.references_first import IS_REFERENCE, ReferencesFirstSampler
from seqloom.training.schedule import Budget, Plateau


def student_examples(seed):
    """Sources 0 to 59 have the teacher's translation, and 40 to 69 a reference."""
    rng = random.Random(seed)
    rows = [(n, False) for n in range(60)] + [(n, True) for n in range(40, 70)]
    return Dataset.from_list(
        [
            {"source": str(n), "input_ids": [n] * 3, "labels": [0] * rng.randint(1, 12)}
            | {IS_REFERENCE: is_reference}
            for n, is_reference in rows
        ]
    )


def epoch_rows(sampler, epoch):
    sampler.set_epoch(epoch)
    return sorted(row for batch in sampler for row in batch)


EARLY, LATE = [*range(40), *range(60, 90)], [*range(60), *range(80, 90)]


@pytest.mark.parametrize("seed", range(3))
def test_references_give_way_to_the_teacher_after_seven_tenths(seed):
    examples = student_examples(seed)
    sampler = ReferencesFirstSampler(examples, 40, seed)
    sampler.progress_at = Budget(10 * len(sampler), None, 1).progress_at
    assert [epoch_rows(sampler, epoch) for epoch in range(10)] == [EARLY] * 7 + [LATE] * 3
    for epoch in (0, 9):
        sampler.set_epoch(epoch)
        assert all(len(batch) * max(map(len, examples[batch]["labels"])) <= 40 for batch in sampler)


def test_a_run_without_a_budget_turns_to_the_teacher_in_its_cooldown():
    sampler, budget = ReferencesFirstSampler(student_examples(0), 40, 0), Plateau(50, 1)
    sampler.progress_at = budget.progress_at
    assert epoch_rows(sampler, 1000) == EARLY
    for step in range(50, 300, 50):
        budget.record_validation(step, 1.0)
    assert epoch_rows(sampler, 250 // len(sampler) - 1) == EARLY
    assert epoch_rows(sampler, budget.steps // len(sampler) - 1) == LATE
