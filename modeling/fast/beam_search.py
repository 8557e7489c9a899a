"""Beam search with the results of transformers' own.

Only the filler differs, where fewer hypotheses are possible than were asked for.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .decoder_state import Decoding
from .search import Search, padded
from .top_k import top_k

_OUT = -1e9  # transformers' score for a beam that is out of the running


@dataclass(frozen=True)
class Hypothesis:
    score: float
    ids: Tensor
    parents: Tensor  # the row of the batch that each token went on from


class Finished:
    """A sentence's best finished hypotheses, one for each beam."""

    def __init__(self, config: Any, prefix: Tensor) -> None:
        self.config, self.prefix_length = config, len(prefix)
        self.best = [Hypothesis(_OUT, prefix, prefix[:0])] * config.num_beams
        self.closed = False

    def wants(self, score: float) -> bool:
        return not self.closed and score > self.best[-1].score

    def add(self, new: Hypothesis) -> None:
        self.best = sorted([*self.best[:-1], new], key=lambda each: -each.score)

    def close_if_unbeatable(self, best_total: float, length: int) -> None:
        """`best_total` is the log-probability of the best running beam, of `length` new tokens."""
        stop, penalty = self.config.early_stopping, self.config.length_penalty
        if stop == "never" and penalty > 0:
            length = self.config.max_length - self.prefix_length
        full = self.best[-1].score > _OUT
        self.closed |= (stop is True and full) or not self.wants(best_total / length**penalty)


def beam_search(decoding: Decoding, ids: Tensor, search: Search) -> dict[str, Tensor]:
    config, beams, prefix_length = search.config, decoding.beams, ids.size(1)
    live = everyone = [Finished(config, prefix) for prefix in ids[::beams]]
    ends = ids.new_tensor(search.ends)
    # Enough to go on with, even if each beam's best tokens are the end tokens.
    considered = max(2, 1 + len(search.ends)) * beams
    first_rows = torch.arange(0, len(ids), beams, device=ids.device)[:, None]
    trails = ids[:, :0]

    logits = decoding.start(ids)
    totals = logits.new_full((len(live), beams), _OUT)
    totals[:, 0] = 0  # the beams are alike at first, so one stands for all
    while True:
        best, where = _best_continuations(ids, logits, totals, considered, search)
        parents, tokens = where // logits.size(1), where % logits.size(1)
        length, at_cap = ids.size(1) + 1 - prefix_length, ids.size(1) + 1 >= config.max_length
        stops = torch.ones_like(tokens, dtype=torch.bool) if at_cap else torch.isin(tokens, ends)

        if stopping := stops[:, :beams].nonzero().tolist():
            scores = (best / length**config.length_penalty).tolist()
            rows = first_rows + parents
            for place, rank in stopping:
                if live[place].wants(score := scores[place][rank]):
                    row, token = rows[place, rank, None], tokens[place, rank, None]
                    whole, trail = torch.cat([ids[row][0], token]), torch.cat([trails[row][0], row])
                    live[place].add(Hypothesis(score, whole, trail))

        totals, ranks = best.add(stops, alpha=_OUT).topk(beams)
        parents, tokens = parents.gather(1, ranks), tokens.gather(1, ranks)
        decoding.cache.follow(parents)
        rows = first_rows + parents
        for finished, (best_total, *_) in zip(live, totals.tolist(), strict=True):
            finished.close_if_unbeatable(best_total, length)
        closed = [finished.closed for finished in live]
        if at_cap or all(closed):
            return _results(everyone, search)
        if search.unwatched and any(closed):
            kept = decoding.drop(closed)
            live, first_rows = [live[place] for place in kept], first_rows[: len(kept)]
            rows, tokens, totals = rows[kept], tokens[kept], totals[kept]
        ids, trails = _extended(ids, rows, tokens), _extended(trails, rows, rows)
        logits = decoding.step(tokens)


def _best_continuations(
    ids: Tensor, logits: Tensor, totals: Tensor, count: int, search: Search
) -> tuple[Tensor, Tensor]:
    """Each sentence's best sums of log-probabilities, and their places among beams * vocabulary."""
    if search.unwatched:  # so the logits' memory can be used throughout
        scores = search.process(ids, logits, torch.log_softmax(logits, -1, out=logits))
        return top_k(scores.add_(totals.view(-1, 1)).reshape(len(totals), -1), count)
    scores = search.process(ids, logits, logits.log_softmax(-1))
    # A constraint can leave only tied scores, among which this picks as the stock loop does.
    return torch.topk((scores + totals.view(-1, 1)).reshape(len(totals), -1), count)


def _extended(table: Tensor, rows: Tensor, column: Tensor) -> Tensor:
    return torch.cat([table.index_select(0, rows.view(-1)), column.view(-1, 1)], dim=1)


def _results(everyone: list[Finished], search: Search) -> dict[str, Tensor]:
    count = search.config.num_return_sequences
    chosen = [hypothesis for finished in everyone for hypothesis in finished.best[:count]]
    # The stock loop takes a pad id of 0 for none, and T5's users know the result.
    fill = (search.pad or search.ends[0]) if search.ends else None
    sequences = padded([each.ids for each in chosen], fill)
    scores = [each.score for each in chosen]
    return {
        "sequences": sequences,
        "sequences_scores": sequences.new_tensor(scores, dtype=torch.float32),
        "beam_indices": padded([each.parents for each in chosen], -1).int(),
    }
