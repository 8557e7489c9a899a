"""Prints the table in docs/architecture.md: one self-attention's time and memory, by length."""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from time import perf_counter

import torch
from torch.profiler import profile

from seqloom import SeqloomConfig
from seqloom.modeling.transformer.attention import SelfAttention
from seqloom.modeling.transformer.feed_forward import FeedForward

LENGTHS = (128, 256, 512, 1024, 2048, 4096)
ROUNDS = 15
Call = Callable[[], object]


def fastest_milliseconds(calls: dict[str, Call]) -> dict[str, float]:
    """The best time of each call. They take turns, so that a busy machine affects all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            start = perf_counter()
            call()
            times[name].append(1000 * (perf_counter() - start))
    return {name: min(found) for name, found in times.items()}


def peak_megabytes(call: Call) -> float:
    with profile(profile_memory=True) as profiler:
        call()
    events = profiler.profiler.kineto_results.events()
    changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
    return max(accumulate(size for _, size in changes)) / 1e6


@torch.inference_mode()
def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    fused, eager = (
        SelfAttention(SeqloomConfig.from_preset("base", attn_implementation=name)).eval()
        for name in ("sdpa", "eager")
    )
    config = fused.config
    feed_forward = FeedForward(config)
    # Left in training mode, where it takes the fused kernel; it has no dropout.
    peer = torch.nn.MultiheadAttention(config.d_model, config.num_attention_heads, batch_first=True)

    print("| tokens | `sdpa` | ratio to torch's | `eager` | feed-forward ", end="")
    print("| `sdpa` memory | `eager` memory |\n" + "|---:" * 7 + "|")
    for length in LENGTHS:
        x, positions = torch.randn(1, length, config.d_model), torch.arange(length)[None]
        calls: dict[str, Call] = {
            "fused": partial(fused, x, positions, None),
            "peer": partial(peer, x, x, x, need_weights=False),
            "eager": partial(eager, x, positions, None),
            "feed-forward": partial(feed_forward, x),
        }
        time = fastest_milliseconds(calls)
        cells = [
            f"{length:,}",
            f"{time['fused']:.1f} ms",
            f"{time['fused'] / time['peer']:.2f}",
            *(f"{time[name]:.1f} ms" for name in ("eager", "feed-forward")),
            *(f"{peak_megabytes(calls[name]):,.1f} MB" for name in ("fused", "eager")),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
