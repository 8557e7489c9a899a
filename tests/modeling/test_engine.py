"""How the torch engine fits its batches to a device. The device's answers are stand-ins."""

from types import SimpleNamespace

import pytest
import torch
from torch.backends import cuda
from torch.nn.attention import SDPBackend, sdpa_kernel

import seqloom
from seqloom import SeqloomConfig
from seqloom.hub.inference import enough_memory
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.fast.cudnn import without_cudnn_attention
from seqloom.modeling.text.engine import SearchOptions
from tests.support.helpers import random_rows

CUDA = torch.device("cuda")


def limit_batches(monkeypatch, most):
    """Returns the sizes of the batches that are tried."""
    sizes, inputs = [], TorchEngine._inputs

    def limited(engine, sources):
        sizes.append(len(sources))
        if len(sources) > most:
            torch.empty(2**60)
        return inputs(engine, sources)

    monkeypatch.setattr(TorchEngine, "_inputs", limited)
    return sizes


def test_a_batch_that_does_not_fit_is_halved_and_so_are_the_next(model, monkeypatch):
    engine, sources = TorchEngine(model, batch_size=8, max_new_tokens=5), random_rows(0, 16)
    options = SearchOptions(3, 2)
    found, scores = (
        list(engine.search(sources, options)),
        engine.log_probabilities(sources, sources),
    )
    sizes = limit_batches(monkeypatch, 3)
    assert list(engine.search(sources, options)) == found
    assert sizes == [8, 4, *[2] * 8]
    assert engine.log_probabilities(sources, sources) == pytest.approx(scores, abs=1e-4)


def test_only_a_lack_of_memory_is_explained_as_one():
    with pytest.raises(seqloom.InputError, match=r"cuda ran out.*cpu"), enough_memory(CUDA):
        raise torch.OutOfMemoryError
    with pytest.raises(RuntimeError, match="other"), enough_memory(CUDA):
        raise RuntimeError("other")


def test_one_sentence_that_does_not_fit_is_an_error_with_a_remedy(trained, cli, monkeypatch):
    limit_batches(monkeypatch, 0)
    status, output, errors = cli(
        "translate", trained.output, "--engine", "torch", stdin="big dog\nred cat\n"
    )
    assert (status, output) == (1, "")
    assert errors.endswith("ran out of memory. End other programs that use it.\n")
    with pytest.raises(seqloom.InputError, match="ran out of memory"):
        seqloom.score(trained.output, "big dog", "Hund groß")


@pytest.mark.parametrize(("gigabytes", "fewest", "most"), [(60, 100, 200), (4, 5, 15), (0, 1, 1)])
def test_a_large_model_gets_batches_as_large_as_the_card_allows(
    gigabytes, fewest, most, monkeypatch
):
    monkeypatch.setattr(torch.accelerator, "get_memory_info", lambda _: (gigabytes * 10**9, None))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.accelerator, name, lambda _: 0)
    nllb = SeqloomConfig(vocab_size=256_206, d_model=2048, decoder_layers=24)
    engine = TorchEngine(SimpleNamespace(config=nllb, device=CUDA))
    assert fewest <= engine._bounds([30] * 1000, SearchOptions(5))[1] <= most


def test_cudnn_attention_is_off_until_the_last_search_ends():
    first, second = without_cudnn_attention(CUDA), without_cudnn_attention(CUDA)
    first.__enter__()
    with second:
        first.__exit__(None, None, None)  # as when two threads overlap
        assert not cuda.cudnn_sdp_enabled()
    assert cuda.cudnn_sdp_enabled()
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION), without_cudnn_attention(CUDA):
        assert cuda.cudnn_sdp_enabled()
