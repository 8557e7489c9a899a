import os

# Before any Hugging Face import: no test may reach the network.
os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
from datasets import Dataset

import seqloom
from seqloom.training.tokenizer import train_tokenizer
from tests.helpers import word_pairs, write_pairs


@pytest.fixture(scope="session")
def tokenizer():
    sources, targets = zip(*word_pairs(200), strict=True)
    return train_tokenizer(Dataset.from_dict({"source": sources, "target": targets}), 400, 32)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The result of `train` on the first 2,000 toy pairs."""
    folder = tmp_path_factory.mktemp("trained")
    file = write_pairs(folder / "pairs.tsv", word_pairs(2000))
    return seqloom.train(file, output=folder / "model", steps=250, batch_tokens=300, dropout=0.0)


@pytest.fixture(scope="session")
def unseen():
    return word_pairs(2060)[2000:]
