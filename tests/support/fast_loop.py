"""Shows whether `generate()` used the fast loop. It falls back to the stock loop silently."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
import torch
from transformers import GenerationMixin

from seqloom.modeling.fast.decoder_state import DecoderState


@dataclass
class FastLoopCalls:
    searches: int = 0
    rows: list = field(default_factory=list)  # the number of rows in each step after the first


@contextmanager
def watch_fast_loop():
    calls, start, step = FastLoopCalls(), DecoderState.start, DecoderState.step

    def counted_start(self, ids):
        calls.searches += 1
        return start(self, ids)

    def counted_step(self, tokens):
        calls.rows.append(tokens.numel())
        return step(self, tokens)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DecoderState, "start", counted_start)
        patch.setattr(DecoderState, "step", counted_step)
        yield calls


def fast_generate(model, *inputs, **settings):
    """Call `generate()`, which must use the fast loop."""
    with watch_fast_loop() as calls:
        output = model.generate(*inputs, **settings)
    assert calls.searches == 1
    return output


def generate_both_ways(model, *, fast=True, **settings):
    """Return our output, transformers' output, and the number of rows in each fast step.

    `fast` says whether ours must come from the fast loop, or must not.
    """
    with watch_fast_loop() as calls:
        torch.manual_seed(0)
        stock = GenerationMixin.generate(model, **settings)
        assert calls == FastLoopCalls()
        torch.manual_seed(0)
        ours = model.generate(**settings)
    assert calls.searches == int(fast)
    return ours, stock, calls.rows
