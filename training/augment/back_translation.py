"""Trains a model in the reverse direction too, and lets it back-translate monolingual text.

A source that starts with the start token asks for the reverse direction. Each batch is
back-translated when it is needed, by the weights of that step. So the synthetic sources improve
with the model, none is stored, and a run resumes as any other.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from seqloom.modeling.transformer.labels import IGNORED

from ..batching import TokenBudgetSampler, column_lengths

Batch = dict[str, Tensor]

# Shares of the batches. Until back-translation begins, the model learns to make it.
_REVERSED_SHARE_AT_FIRST, _REVERSED_SHARE, _SYNTHETIC_SHARE = 0.6, 0.2, 0.5
EPOCH_SHARE = 0.3  # about the share of all steps that the pairs get, and that the texts get
_BEGINS_AT_PROGRESS, _BEGINS_AT_EPOCH = 0.25, 20  # whichever comes first
_BATCH_FACTOR = 1.5
_LENGTH_RATIO, _EXTRA_TOKENS = 1.3, 4  # a back-translation's length cap, from its text's


def reversed_batch(batch: Batch, config: Any) -> Batch:
    """The same pairs, from their targets to their sources."""
    labels = batch["input_ids"].masked_fill(batch["attention_mask"] == 0, IGNORED)
    return _reverse_inputs(batch["labels"], config) | {"labels": labels}


class BackTranslation:
    """Replaces some batches by their reverse, and some by `texts` with synthetic sources.

    `texts` have the column `labels`. `tags` are those of the run's other directions.
    """

    def __init__(
        self,
        texts: Dataset,
        model: Any,
        tags: Collection[int],
        batch_tokens: int,
        seed: int,
        process: int,
        processes: int,
    ) -> None:
        self.texts, self.model, self.tags = texts.select_columns("labels"), model, tags
        self.seed, self.process, self.processes = seed, process, processes
        # Searching is fastest in large batches.
        budget = round(_BATCH_FACTOR * batch_tokens)
        self.sampler = TokenBudgetSampler(column_lengths(texts, "labels"), budget, seed)
        self._batches: list[list[int]] = []
        self._is_synthetic = False  # of the latest batch

    def __call__(self, batch: Batch, step: int, epochs: float, progress: float) -> Batch:
        """All processes draw alike, so that none waits for another's search."""
        draw = np.random.default_rng([self.seed, step]).random()
        has_begun = progress >= _BEGINS_AT_PROGRESS or epochs >= _BEGINS_AT_EPOCH
        self._is_synthetic = has_begun and draw >= 1 - _SYNTHETIC_SHARE
        if draw < (_REVERSED_SHARE if has_begun else _REVERSED_SHARE_AT_FIRST):
            return reversed_batch(batch, self.model.config)
        if not self._is_synthetic:
            return batch
        rows = self.texts[self._rows(step * self.processes + self.process)]["labels"]
        labels = pad_sequence([*map(torch.tensor, rows)], True, IGNORED).to(self.model.device)
        return self._sources(labels) | {"labels": labels}

    def times_seen(self, step: int, epochs: float) -> float:
        """About how often the model has seen the pairs or, after a synthetic batch, the texts."""
        if self._is_synthetic:
            epochs = step * self.processes / len(self.sampler)
        return EPOCH_SHARE * epochs

    def _rows(self, number: int) -> list[int]:
        epoch, place = divmod(number, len(self.sampler))
        if epoch != self.sampler.epoch or not self._batches:
            self.sampler.set_epoch(epoch)
            self._batches = list(self.sampler)
        return self._batches[place]

    def _sources(self, labels: Tensor) -> Batch:
        config = self.model.config
        cap = round(_LENGTH_RATIO * labels.size(1)) + _EXTRA_TOKENS
        self.model.eval()
        output = self.model.generate(
            **_reverse_inputs(labels, config),
            max_length=min(cap, config.max_position_embeddings),
            forced_eos_token_id=config.eos_token_id,
            suppress_tokens=[config.decoder_start_token_id, config.pad_token_id, *self.tags],
            num_beams=1,
            use_cache=True,
        )
        self.model.train()
        ids = output[:, 1:].clone()  # a tensor from inference mode can't be trained on
        return {"input_ids": ids, "attention_mask": (ids != config.pad_token_id).long()}


def _reverse_inputs(labels: Tensor, config: Any) -> Batch:
    ids = functional.pad(labels, (1, 0), value=config.decoder_start_token_id)
    ids = ids[:, : config.max_position_embeddings]
    is_real = ids != IGNORED
    return {
        "input_ids": ids.masked_fill(~is_real, config.pad_token_id),
        "attention_mask": is_real.long(),
    }
