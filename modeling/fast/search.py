"""The settings of a search, and the searches without beams: greedy search and sampling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessorList
from transformers.generation.streamers import BaseStreamer

from .decoder_state import DecoderState
from .top_k import argmax


@dataclass
class Search:
    config: Any  # the GenerationConfig, with all of generate()'s arguments in it
    processors: LogitsProcessorList
    end_ids: list[int]
    pad: int | None
    # False if sampling, a streamer, a logits processor or the caller needs every row of each step.
    can_drop_finished: bool
    streamer: BaseStreamer | None = None
    final_scores: bool = False  # whether a search without beams must score its results too
    logits: list[Tensor] = field(default_factory=list)
    scores: list[Tensor] = field(default_factory=list)

    def process(self, ids: Any, logits: Tensor, scores: Any) -> Tensor:
        """Apply the logits processors to `scores`, and record what the caller asked for."""
        if self.can_drop_finished:
            for processor in self.processors:  # calling the list would inspect each signature
                scores = processor(ids, scores)
            return scores
        scores = self.processors(ids, scores)
        if self.config.return_dict_in_generate:
            self.logits += [logits] if self.config.output_logits else []
            self.scores += [scores] if self.config.output_scores else []
        return scores


def pad_rows(rows: Sequence[Tensor], value: int | None) -> Tensor:
    """Stack `rows`. If `value` is `None` there is no end token, so their lengths are equal."""
    return pad_sequence(list(rows), batch_first=True, padding_value=value or 0)


def greedy_or_sample(state: DecoderState, ids: Tensor, search: Search) -> dict[str, Tensor]:
    results: dict[int, Tensor] = {}
    rows, ended = list(range(len(ids))), [False] * len(ids)
    totals, lengths = torch.zeros(2, len(ids), device=ids.device)
    logits = state.start(ids)
    while True:
        # Before the processors, which may change the logits in place.
        log_probabilities = logits.float().log_softmax(-1) if search.final_scores else None
        scores = search.process(ids, logits, logits)
        if search.config.do_sample:
            tokens = scores.softmax(-1).multinomial(1).squeeze(1)
        else:
            tokens = argmax(scores)
        if log_probabilities is not None:
            running = [place for place, end in enumerate(ended) if not end]
            own = [rows[place] for place in running]
            totals[own] += log_probabilities[running, tokens[running]]
            lengths[own] += 1
        if search.pad is not None and any(ended):
            tokens.masked_fill_(torch.tensor(ended, device=tokens.device), search.pad)
        if search.streamer is not None:
            search.streamer.put(tokens.cpu())
        ids = torch.cat([ids, tokens[:, None]], dim=1)
        ended = [
            was or new in search.end_ids for was, new in zip(ended, tokens.tolist(), strict=True)
        ]
        if all(ended) or ids.size(1) >= search.config.max_length:
            break
        if search.can_drop_finished and any(ended):
            results |= {rows[place]: ids[place].clone() for place, end in enumerate(ended) if end}
            kept = state.drop(ended)
            rows, ended = [rows[place] for place in kept], [False] * len(kept)
            ids, tokens = ids[kept], tokens[kept]
        logits = state.step(tokens)
    if search.streamer is not None:
        search.streamer.end()
    results |= dict(zip(rows, ids, strict=True))
    found = {"sequences": pad_rows([results[row] for row in range(len(results))], search.pad)}
    return found | {"sequences_scores": totals / lengths} if search.final_scores else found
