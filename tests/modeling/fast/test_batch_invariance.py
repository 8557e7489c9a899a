"""In int8, a sentence gets the same bits whatever else is in its batch.

Intel's kernels pass even without the alignment and the duplicated single head in
`batch_invariant_attention`. So test a change to those on AMD.
"""

import itertools
import math
import random
from functools import partial

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from seqloom.modeling.fast import batch_invariance
from tests.support.fast_loop import fast_generate
from tests.support.helpers import FORMS, pad, random_model, random_rows


@pytest.fixture(params=[1, 2, 3], autouse=True)
def threads(request):
    """Kernels divide their work by the number of threads, whatever the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


def int8_model(**overrides):
    wide = {"d_model": 64, "ffn_dim": 128, "tie_word_embeddings": False}
    shallow = {"encoder_layers": 1, "decoder_layers": 2, "max_position_embeddings": 400}
    return random_model(**wide | shallow | overrides).for_inference("int8")


def logits_of(model, rows, beams, prefix=1, steps=23):
    ids, mask = pad(rows)
    settings = {"attention_mask": mask, "num_beams": beams}
    settings |= {"min_new_tokens": steps, "max_new_tokens": steps}
    if prefix > 1:
        settings["decoder_input_ids"] = torch.arange(prefix).repeat(len(rows), 1)
    output = fast_generate(model, ids, return_dict_in_generate=True, output_logits=True, **settings)
    return torch.stack(output.logits, dim=1)


def assert_batch_invariant(model, rows, beams, **settings):
    alone = torch.cat([logits_of(model, [row], beams, **settings) for row in rows])
    assert_close(logits_of(model, rows, beams, **settings), alone, atol=0, rtol=0)


FORMS_OF_ATTENTION = ["post", "relative", "rotary"]
SEARCHES = [(1, 40), (4, 40), (12, 400)]  # beams, and the longest source


# Only the linear layers depend on `kernels`, so the packed ones need not meet every combination.
@pytest.mark.parametrize(
    ("kernels", "form", "search"),
    [
        *itertools.product(["plain"], FORMS_OF_ATTENTION, SEARCHES),
        *zip(["packed"] * 3, FORMS_OF_ATTENTION, SEARCHES, strict=True),
    ],
    indirect=["kernels"],
    ids=str,
)
def test_a_sentence_gets_the_same_logits_in_any_batch(kernels, form, search):
    beams, longest = search
    assert_batch_invariant(int8_model(**FORMS[form]), random_rows(0, 4, longest), beams)


@pytest.mark.parametrize(("beams", "prefix"), [(1, 1), (3, 3), (5, 21)])
@pytest.mark.parametrize(("heads", "head_dim"), [(1, 64), (3, 10), (4, 32)])
def test_heads_of_any_shape_are_batch_invariant(heads, head_dim, beams, prefix):
    model = int8_model(num_attention_heads=heads, d_model=heads * head_dim)
    assert_batch_invariant(model, random_rows(1, 3, 40), beams, prefix=prefix, steps=6)


@pytest.mark.parametrize("ffn_dim", [24, 2048])
@pytest.mark.parametrize("activation", ["relu", "gelu", "gelu_tanh", "silu"])
def test_every_activation_is_batch_invariant(activation, ffn_dim):
    model = int8_model(activation=activation, ffn_dim=ffn_dim)
    assert_batch_invariant(model, random_rows(2, 5, 40), beams=1, steps=3)


def test_attention_on_one_sentence_at_a_time_equals_that_on_the_batch(monkeypatch):
    model, rows = int8_model(**FORMS["relative"]), random_rows(0, 4, 40)
    expected = logits_of(model, rows, beams=2, prefix=21, steps=3)
    monkeypatch.setattr(batch_invariance, "_max_invariant_keys", lambda *_: 0)
    assert_close(logits_of(model, rows, beams=2, prefix=21, steps=3), expected, atol=0, rtol=0)


# Rounding to int8 hides most changes of a last bit, so the parts are also tested alone.
@pytest.mark.parametrize("seed", range(30))
def test_attention_gives_a_sentence_the_bits_that_it_gets_alone(seed):
    rng, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    heads, head_dim = rng.choice([1, 2, 3, 8]), rng.choice([8, 10, 32, 64])
    queries = rng.choice([None, None, 1, 1, 2, 3, 4, 5, 6, 12, 21])  # None is the encoder
    longest = rng.choice([16, 60, 190, 260])
    lengths = torch.tensor([longest, *(rng.randint(1, longest) for _ in range(3))])
    whole = torch.randn(3, 4, heads, 300, head_dim, generator=generator)

    def attend(rows):
        keys = batch_invariance.batch_invariant_width(int(lengths[rows].max()))
        query, key, value = whole[:, rows]
        parts = (query[:, :, : queries or keys], key[:, :, :keys], value[:, :, :keys])
        mask = torch.where(torch.arange(keys) < lengths[rows, None, None, None], 0, -math.inf)
        parts = [part.contiguous() for part in parts]
        found = batch_invariance.batch_invariant_attention(
            *parts, mask, scale=0.1, encoder=not queries
        )
        return found, functional.scaled_dot_product_attention(*parts, mask, scale=0.1)

    together, plain = attend([0, 1, 2, 3])
    for row, length in enumerate(lengths.tolist()):
        real = slice(None), slice(queries or length)
        assert_close(together[row][real], plain[row][real])
        assert_close(together[row][real], attend([row])[0][0][real], atol=0, rtol=0)


@pytest.mark.parametrize(
    ("name", "reference"),
    [("silu", functional.silu), ("gelu_tanh", partial(functional.gelu, approximate="tanh"))],
)
@pytest.mark.parametrize("stack", ["encoder_layers", "decoder_layers"])
def test_an_activation_is_torchs_with_the_same_bits_in_every_place(stack, name, reference):
    activation = getattr(int8_model(activation=name)._fast_model, stack)[0].feed_forward.activation
    x = 3 * torch.randn(1001, 100, generator=torch.Generator().manual_seed(0))
    x[0, :5] = torch.tensor([-1e20, -1e4, 0, 1e4, 1e20])
    assert_close(activation(x), reference(x))
    assert_close(activation(x), torch.stack([activation(row) for row in x]), atol=0, rtol=0)
