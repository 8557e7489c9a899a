import pytest

from tests.helpers import random_model


@pytest.fixture
def model():
    # Tied random weights would only repeat their input. With this seed, every row of a batch
    # gets an output of its own, and one of them ends early.
    return random_model(seed=1, tie_word_embeddings=False)
