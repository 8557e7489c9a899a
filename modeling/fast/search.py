"""What a search is asked to do, and the search that follows one path: greedy or sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .decoder_state import Decoding
from .top_k import argmax


@dataclass
class Search:
    config: Any  # the GenerationConfig, with all of generate()'s arguments in it
    processors: Any  # a LogitsProcessorList
    ends: list[int]
    pad: int | None
    # Whether finished sentences may leave the batch, because nobody watches the steps.
    unwatched: bool
    streamer: Any = None
    logits: list[Tensor] = field(default_factory=list)
    scores: list[Tensor] = field(default_factory=list)

    def process(self, ids: Tensor, logits: Tensor, scores: Tensor) -> Tensor:
        if self.unwatched:
            for processor in self.processors:  # the list would inspect each one at each step
                scores = processor(ids, scores)
            return scores
        scores = self.processors(ids, scores)
        if self.config.return_dict_in_generate:
            self.logits += [logits] if self.config.output_logits else []
            self.scores += [scores] if self.config.output_scores else []
        return scores


def padded(rows: Sequence[Tensor], value: int | None) -> Tensor:
    """Without a pad token there is no end token either, and the rows have one length."""
    return pad_sequence(list(rows), batch_first=True, padding_value=value or 0)


def greedy_or_sample(decoding: Decoding, ids: Tensor, search: Search) -> dict[str, Tensor]:
    results: dict[int, Tensor] = {}
    rows, ended = list(range(len(ids))), [False] * len(ids)
    logits = decoding.start(ids)
    while True:
        scores = search.process(ids, logits, logits)
        if search.config.do_sample:
            tokens = scores.softmax(-1).multinomial(1).squeeze(1)
        else:
            tokens = argmax(scores)
        if search.pad is not None and any(ended):
            tokens.masked_fill_(torch.tensor(ended, device=tokens.device), search.pad)
        if search.streamer is not None:
            search.streamer.put(tokens.cpu())
        ids = torch.cat([ids, tokens[:, None]], dim=1)
        ended = [was or new in search.ends for was, new in zip(ended, tokens.tolist(), strict=True)]
        if all(ended) or ids.size(1) >= search.config.max_length:
            break
        if search.unwatched and any(ended):
            results |= {rows[place]: ids[place].clone() for place, end in enumerate(ended) if end}
            kept = decoding.drop(ended)
            rows, ended = [rows[place] for place in kept], [False] * len(kept)
            ids, tokens = ids[kept], tokens[kept]
        logits = decoding.step(tokens)
    if search.streamer is not None:
        search.streamer.end()
    results |= dict(zip(rows, ids, strict=True))
    return {"sequences": padded([results[row] for row in range(len(results))], search.pad)}
