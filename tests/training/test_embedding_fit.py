"""A model writes new tokens where the corpus has them, before any fine-tuning."""

import pytest
import torch
from datasets import Dataset

from seqloom.training.embedding_fit import fit_embeddings
from seqloom.training.vocabulary import add_embeddings
from tests.support.helpers import random_model

CPU = torch.device("cpu")
# The new tokens come last, since a random model with tied embeddings repeats what it reads.
PAIRS = {"input_ids": [[5, 6, 2], [9, 2]], "labels": [[7, 8, 13, 40], [11, 12, 41]]}


def extended(**form):
    model = random_model(**form)
    add_embeddings(model, {40: {3: 1}, 41: {3: 1}, 42: {3: 1}}, noise=0)
    return model


@pytest.mark.parametrize("form", [{}, {"tie_word_embeddings": False, "output_bias": True}])
def test_each_new_token_is_written_in_its_place_and_no_other_weight_moves(form):
    model = extended(**form)
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    corpus = Dataset.from_dict({name: 20 * rows for name, rows in PAIRS.items()})
    fit_embeddings(model, [corpus], [40, 41, 42], CPU)

    for source, labels in zip(*PAIRS.values(), strict=True):
        logits = model(torch.tensor([source]), labels=torch.tensor([labels])).logits
        *earlier, last = logits[0].softmax(-1)
        assert last.argmax() == labels[-1]
        assert last[labels[-1]] > 2 * torch.stack(earlier)[:, 40:].max()
    for name, weight in model.state_dict().items():
        rows = slice(40 if "embed_tokens" in name or "lm_head" in name else None)
        assert weight[rows].equal(before[name][rows])


def test_tokens_that_no_target_has_stay_as_they_are():
    model = extended()
    before = model.lm_head.weight.clone()
    corpus = Dataset.from_dict({"input_ids": [[40, 2]], "labels": [[7, 2]]})
    fit_embeddings(model, [corpus], [40], CPU)
    assert model.lm_head.weight.equal(before)


def test_a_token_whose_pairs_find_no_room_stays_as_it_is(monkeypatch):
    monkeypatch.setattr("seqloom.training.embedding_fit._MOST_LABELS", 4)
    model = extended()
    before = model.lm_head.weight.clone()
    fit_embeddings(model, [Dataset.from_dict(PAIRS)], [40, 41], CPU)
    assert [model.lm_head.weight[id].equal(before[id]) for id in (40, 41)] == [False, True]
