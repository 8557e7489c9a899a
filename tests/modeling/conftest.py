import pytest

from seqloom.modeling.fast import linear
from tests.support.helpers import random_model


@pytest.fixture
def model():
    # Tied random weights would only repeat their input. With this seed, every row of a batch
    # gets an output of its own, and one of them ends early.
    return random_model(seed=1, tie_word_embeddings=False)


@pytest.fixture(params=["plain", "packed"])
def kernels(request, monkeypatch):
    """With "packed", small matrices get the oneDNN kernels that are meant for large ones."""
    if request.param == "packed":
        minimum = dict.fromkeys(linear._MIN_WEIGHTS_FOR_ONEDNN, 0)
        monkeypatch.setattr(linear, "_MIN_WEIGHTS_FOR_ONEDNN", minimum)
