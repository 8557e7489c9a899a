"""Beam search that gives the same results as transformers' own.

There is one difference. If fewer hypotheses exist than were requested, the extra rows differ.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .decoder_state import DecoderState
from .search import Search, pad_rows
from .top_k import top_k

_EXCLUDED = -1e9  # transformers' score for a beam that must not be chosen


@dataclass(frozen=True)
class BeamHypothesis:
    score: float
    ids: Tensor
    parents: Tensor  # for each token, the row of the batch that it continued


class FinishedBeams:
    """A sentence's best finished hypotheses, one for each beam."""

    def __init__(self, config: Any, prefix: Tensor) -> None:
        self.config, self.prefix_length = config, len(prefix)
        self.best = [BeamHypothesis(_EXCLUDED, prefix, prefix[:0])] * config.num_beams
        self.done = False

    def accepts(self, score: float) -> bool:
        return not self.done and score > self.best[-1].score

    def add(self, new: BeamHypothesis) -> None:
        self.best = sorted([*self.best[:-1], new], key=lambda each: -each.score)

    def update_done(self, best_total: float, length: int) -> None:
        """Mark the sentence as done if no running beam can improve on the finished ones.

        `best_total` is the log-probability of the best running beam, which has `length` new tokens.
        """
        stop, penalty = self.config.early_stopping, self.config.length_penalty
        if stop == "never" and penalty > 0:
            length = self.config.max_length - self.prefix_length
        full = self.best[-1].score > _EXCLUDED
        self.done |= (stop is True and full) or not self.accepts(best_total / length**penalty)


def beam_search(state: DecoderState, ids: Tensor, search: Search) -> dict[str, Tensor]:
    config, beams, prefix_length = search.config, state.beams, ids.size(1)
    running = sentences = [FinishedBeams(config, prefix) for prefix in ids[::beams]]
    end_ids = ids.new_tensor(search.end_ids)
    # Enough candidates to continue, even if each beam's best tokens are all end tokens.
    candidates = max(2, 1 + len(search.end_ids)) * beams
    first_rows = torch.arange(0, len(ids), beams, device=ids.device)[:, None]
    beam_indices = ids[:, :0]

    logits = state.start(ids)
    totals = logits.new_full((len(running), beams), _EXCLUDED)
    totals[:, 0] = 0  # all beams are equal at first, so only one is expanded
    while True:
        best, where = _best_continuations(ids, logits, totals, candidates, search)
        parents, tokens = where // logits.size(1), where % logits.size(1)
        length, at_cap = ids.size(1) + 1 - prefix_length, ids.size(1) + 1 >= config.max_length
        stops = torch.ones_like(tokens, dtype=torch.bool) if at_cap else torch.isin(tokens, end_ids)

        if stopping := stops[:, :beams].nonzero().tolist():
            scores = (best / length**config.length_penalty).tolist()
            rows = first_rows + parents
            for place, rank in stopping:
                if running[place].accepts(score := scores[place][rank]):
                    row, token = rows[place, rank, None], tokens[place, rank, None]
                    sequence = torch.cat([ids[row][0], token])
                    indices = torch.cat([beam_indices[row][0], row])
                    running[place].add(BeamHypothesis(score, sequence, indices))

        totals, ranks = best.add(stops, alpha=_EXCLUDED).topk(beams)
        parents, tokens = parents.gather(1, ranks), tokens.gather(1, ranks)
        state.cache.reorder(parents)
        rows = first_rows + parents
        for finished, (best_total, *_) in zip(running, totals.tolist(), strict=True):
            finished.update_done(best_total, length)
        done = [finished.done for finished in running]
        if at_cap or all(done):
            return _results(sentences, search)
        if search.can_drop_finished and any(done):
            kept = state.drop(done)
            running, first_rows = [running[place] for place in kept], first_rows[: len(kept)]
            rows, tokens, totals = rows[kept], tokens[kept], totals[kept]
        ids, beam_indices = _extended(ids, rows, tokens), _extended(beam_indices, rows, rows)
        logits = state.step(tokens)


def _best_continuations(
    ids: Tensor, logits: Tensor, totals: Tensor, count: int, search: Search
) -> tuple[Tensor, Tensor]:
    """Each sentence's best total log-probabilities, and their indices in beams * vocabulary."""
    if search.can_drop_finished:  # nothing keeps the logits, so they can be overwritten
        scores = search.process(ids, logits, torch.log_softmax(logits, -1, out=logits))
        return top_k(scores.add_(totals.view(-1, 1)).reshape(len(totals), -1), count)
    scores = search.process(ids, logits, logits.log_softmax(-1))
    # After a constraint, all scores may be equal. This call breaks ties as the stock loop does.
    return torch.topk((scores + totals.view(-1, 1)).reshape(len(totals), -1), count)


def _extended(table: Tensor, rows: Tensor, column: Tensor) -> Tensor:
    return torch.cat([table.index_select(0, rows.view(-1)), column.view(-1, 1)], dim=1)


def _results(sentences: list[FinishedBeams], search: Search) -> dict[str, Tensor]:
    count = search.config.num_return_sequences
    chosen = [hypothesis for finished in sentences for hypothesis in finished.best[:count]]
    # If the pad id is 0, as in T5, the stock loop pads with the end token. Do the same.
    fill = (search.pad or search.end_ids[0]) if search.end_ids else None
    sequences = pad_rows([each.ids for each in chosen], fill)
    scores = [each.score for each in chosen]
    return {
        "sequences": sequences,
        "sequences_scores": sequences.new_tensor(scores, dtype=torch.float32),
        "beam_indices": pad_rows([each.parents for each in chosen], -1).int(),
    }
