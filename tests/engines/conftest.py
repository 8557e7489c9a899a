import pytest

from tests.support.helpers import small_model_folder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty one."""
    monkeypatch.setenv("SEQLOOM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def saved(tokenizer, tmp_path):
    """Saves a small random model. Tied weights would only repeat their input."""

    def saved(name="model", **fields):
        return small_model_folder(tmp_path / name, tokenizer, tie_word_embeddings=False, **fields)

    return saved
