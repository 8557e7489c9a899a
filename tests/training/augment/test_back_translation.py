import pytest
import torch
from datasets import Dataset

from seqloom.training.augment.back_translation import BackTranslation, reversed_batch
from tests.support.helpers import random_model

BATCH = {
    "input_ids": torch.tensor([[5, 6, 2], [7, 2, 1]]),
    "attention_mask": torch.tensor([[1, 1, 1], [1, 1, 0]]),
    "labels": torch.tensor([[8, 2, -100], [9, 10, 2]]),
}


def test_a_reversed_batch_asks_with_the_start_token():
    found = reversed_batch(BATCH, random_model().config)
    assert {name: tensor.tolist() for name, tensor in found.items()} == {
        "input_ids": [[0, 8, 2, 1], [0, 9, 10, 2]],
        "attention_mask": [[1, 1, 1, 0], [1, 1, 1, 1]],
        "labels": [[5, 6, 2], [7, 2, -100]],
    }


@pytest.mark.parametrize(
    ("epochs", "progress", "share"), [(1, 0.1, 0), (1, 0.3, 0.5), (25, 0, 0.5)]
)
def test_texts_get_sources_from_the_model_once_it_has_learnt_a_while(epochs, progress, share):
    model, texts = random_model().train(), [[11, 12, 2], [13, 2], [14, 15, 16, 2]]
    mix = BackTranslation(Dataset.from_dict({"labels": texts}), model, [4], 100, 0, 0, 1)
    batches = [mix(BATCH, step, epochs, progress) for step in range(40)]
    synthetic = [batch for batch in batches if len(batch["labels"]) == 3]
    assert len(synthetic) == pytest.approx(40 * share, rel=0.3)
    assert model.training
    for batch in synthetic:
        assert sorted(row[row >= 0].tolist() for row in batch["labels"]) == texts
        for ids, mask in zip(batch["input_ids"], batch["attention_mask"], strict=True):
            *source, end = ids[mask == 1].tolist()
            assert end == 2
            assert not {0, 1, 2, 4} & set(source)


def test_pairs_and_texts_each_count_their_own_epochs():
    texts = Dataset.from_dict({"labels": [[11, 12, 2]] * 30})  # ten batches of three
    mix, found = BackTranslation(texts, random_model(), [], 6, 0, 0, 1), {}
    for step in range(10):
        is_synthetic = len(mix(BATCH, step, 50, 1.0)["labels"]) == 3
        found[is_synthetic] = mix.times_seen(100, epochs=50)
    assert found == pytest.approx({False: 15, True: 3})
