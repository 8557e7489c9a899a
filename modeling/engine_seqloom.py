"""Runs the model for the text layer: searches and scores token ids, in batches of like length."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import LogitsProcessor, LogitsProcessorList

from .fast.cudnn import without_cudnn_attention
from .fast.generate import FinalScoresOnly, setting
from .text.engine import (
    DEFAULT_BEAMS,
    Hypothesis,
    PlaceholderConstraint,
    SearchOptions,
    batch_bounds,
)
from .transformer.labels import IGNORED

_CPU_BATCH_TOKENS = 3000  # source tokens times beams
_GPU_BATCH_TOKENS = 24_000  # or as many as fit in half of the free memory
_CACHED_PER_TOKEN = 4  # a source's token, a target's, and the room for the cache to grow
_LOGITS_COPIES = 3
_SHORTEST_COUNTED = 12  # each row costs a vocabulary of scores, however short its source
_SCORING_TOKENS, _SCORING_LOGITS = 3000, 2**25  # the most in a batch
# Favours a placeholder, so that an uncertain one is written in its place and not at the very end.
_PLACEHOLDER_BONUS = 3.0

Result = TypeVar("Result")

# All threads draw from torch's global generator.
_SAMPLING = threading.RLock()


class TorchEngine:
    """The `Engine` that calls a model's `generate()`.

    Args:
        model: An encoder-decoder model in evaluation mode.
        batch_size: Sources in a batch. By default a token budget decides.
        generation: Further arguments for `generate()`.
    """

    def __init__(self, model: Any, batch_size: int | None = None, **generation: Any) -> None:
        self.model, self.batch_size, self.generation = model, batch_size, generation

    def default_options(self) -> SearchOptions:
        """Beam search, unless the model's settings or `generation` ask for something else."""
        chosen = partial(setting, self.model, self.generation)
        count, sample = chosen("num_return_sequences") or 1, bool(chosen("do_sample"))
        needs_one_beam = sample or chosen("streamer") is not None
        usual = getattr(self.model.config, "search_beams", DEFAULT_BEAMS)
        beams = chosen("num_beams") or (1 if needs_one_beam else max(usual, count))
        return SearchOptions(beams, count, sample=sample)

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row]))
        bounds = self._bounds([len(sources[row]) for row in rows], options)

        def search(batch: list[int]) -> list[list[Hypothesis]]:
            found = self._search_batch([sources[row] for row in batch], options)
            return [found[at : at + options.count] for at in range(0, len(found), options.count)]

        return _in_batches(search, rows, bounds)

    @torch.inference_mode()
    def log_probabilities(
        self, sources: Sequence[list[int]], targets: Sequence[list[int]]
    ) -> list[float]:
        lengths = [max(len(s), len(t)) for s, t in zip(sources, targets, strict=True)]
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        budget = min(_SCORING_TOKENS, _SCORING_LOGITS // self.model.config.vocab_size)

        def score(rows: list[int]) -> list[float]:
            labels = self._padded([targets[row] for row in rows])
            logits = self.model(
                **self._inputs([sources[row] for row in rows]),
                decoder_input_ids=self.model.prepare_decoder_input_ids_from_labels(labels),
                use_cache=False,
            ).logits
            losses = functional.cross_entropy(
                logits.flatten(0, 1).float(), labels.flatten(), reduction="none"
            )
            return (-losses.view_as(labels).sum(1)).tolist()

        bounds = batch_bounds([lengths[row] for row in order], budget)
        with without_cudnn_attention(self.model.device):
            return [total for _, total in sorted(_in_batches(score, order, bounds))]

    @contextmanager
    def sampling(self, seed: int | None) -> Iterator[None]:
        with _SAMPLING, torch.random.fork_rng(enabled=seed is not None):
            if seed is not None:
                torch.manual_seed(seed)
            yield

    def _bounds(self, lengths: list[int], options: SearchOptions) -> list[int]:
        if self.batch_size is not None:
            return [*range(0, len(lengths), self.batch_size), len(lengths)]
        counted = [max(_SHORTEST_COUNTED, length) for length in lengths]
        return batch_bounds(counted, self._batch_tokens() // max(options.beams, options.count))

    def _batch_tokens(self) -> int:
        config, device = self.model.config, self.model.device
        if device.type not in ("cuda", "xpu"):  # the others don't tell their free memory
            return _CPU_BATCH_TOKENS
        free, _ = torch.accelerator.get_memory_info(device)
        free += torch.accelerator.memory_reserved(device) - torch.accelerator.memory_allocated(
            device
        )
        keys_and_values = 2 * config.decoder_layers * config.d_model * _CACHED_PER_TOKEN
        logits = _LOGITS_COPIES * config.vocab_size // _SHORTEST_COUNTED
        return min(_GPU_BATCH_TOKENS, free // 2 // (4 * (keys_and_values + logits)))

    def _search_batch(self, sources: list[list[int]], options: SearchOptions) -> list[Hypothesis]:
        settings = self._settings(options)
        output = self.model.generate(**self._inputs(sources), **settings)
        found = self._hypotheses(output.sequences if options.scored else output, settings)
        if not options.scored:
            return found
        if "sequences_scores" in output:
            scores = output.sequences_scores.tolist()
        else:  # transformers' own greedy search and sampling keep no score
            targets = [hypothesis.ids[1:] for hypothesis in found]
            repeated = [ids for ids in sources for _ in range(options.count)]
            totals = self.log_probabilities(repeated, targets)
            scores = [total / len(ids) for total, ids in zip(totals, targets, strict=True)]
        penalty = setting(self.model, settings, "length_penalty") if options.beams > 1 else None
        return [
            replace(each, score=score, length_penalty=1.0 if penalty is None else penalty)
            for each, score in zip(found, scores, strict=True)
        ]

    def _settings(self, options: SearchOptions) -> dict[str, Any]:
        """The arguments for `generate()`."""
        settings = dict(self.generation)
        if settings.get("max_new_tokens"):  # or generate() warns of the model's max_length
            settings.setdefault("max_length", None)
        optional = {
            "do_sample": options.sample or None,
            "temperature": options.temperature,
            "top_p": options.top_p,
            "top_k": None if options.top_p is None else 0,  # transformers' default is 50
            "forced_bos_token_id": options.first_token,
        }
        settings |= {name: value for name, value in optional.items() if value is not None}
        processors = [*(settings.get("logits_processor") or [])]
        if options.constraint:
            processors.append(EachPlaceholderOnce(options.constraint))
        if options.scored:
            processors.append(FinalScoresOnly())
            settings["output_scores"] = options.beams > 1
        return settings | {
            "num_beams": options.beams,
            "num_return_sequences": options.count,
            "logits_processor": LogitsProcessorList(processors),
            "return_dict_in_generate": options.scored,
        }

    def _hypotheses(self, sequences: Tensor, settings: dict[str, Any]) -> list[Hypothesis]:
        chosen = partial(setting, self.model, settings)
        ends, new_tokens = chosen("eos_token_id"), chosen("max_new_tokens")
        ends = ends if isinstance(ends, list) else [ends]
        # BART and Marian are forced to write the end token at the length cap.
        cap = new_tokens + 1 if new_tokens else chosen("max_length")
        forced_at = None if chosen("forced_eos_token_id") is None else cap
        found = []
        for ids in sequences.tolist():
            length = next((at + 1 for at in range(1, len(ids)) if ids[at] in ends), None)
            found.append(Hypothesis(ids[:length], finished=length not in (None, forced_at)))
        return found

    def _inputs(self, sources: Sequence[list[int]]) -> dict[str, Tensor]:
        ids = self._padded(sources)
        mask = ids != IGNORED
        padded = ids.where(mask, self.model.config.pad_token_id or 0)
        return {"input_ids": padded, "attention_mask": mask.long()}

    def _padded(self, rows: Sequence[list[int]]) -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=IGNORED).to(self.model.device)


def is_out_of_memory(error: Exception) -> bool:
    """On a CPU and on MPS, torch raises a plain `RuntimeError`, so only its words tell."""
    has_words = "can't allocate memory" in str(error) or "backend out of memory" in str(error)
    return has_words or isinstance(error, MemoryError | torch.OutOfMemoryError)


def _in_batches(
    run: Callable[[list[int]], list[Result]], rows: list[int], bounds: list[int]
) -> Iterator[tuple[int, Result]]:
    """Yield each row with its result. If memory runs out, this and later batches are halved."""
    divisor = 1
    for start, end in pairwise(bounds):
        size = end - start
        while start < end:
            batch = rows[start : min(end, start + max(1, size // divisor))]
            try:
                results = run(batch)
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                divisor *= 2
                continue
            yield from zip(batch, results, strict=True)
            start += len(batch)


class EachPlaceholderOnce(LogitsProcessor):
    """Enforces a `PlaceholderConstraint`."""

    def __init__(self, constraint: PlaceholderConstraint) -> None:
        self.constraint = constraint

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        scores, required = scores.log_softmax(-1), list(self.constraint.required)
        written = (input_ids[:, :, None] == input_ids.new_tensor(required)).any(1)
        barred = written.clone()
        for opening, closing in self.constraint.ordered:
            barred[:, required.index(closing)] |= ~written[:, required.index(opening)]
        favoured = (scores[:, required] + _PLACEHOLDER_BONUS).clamp(max=0)
        scores[:, required] = favoured.masked_fill(barred, -math.inf)
        scores[:, list(self.constraint.forbidden)] = -math.inf
        has_a_word = input_ids.shape[1] > 1 + len(required)  # beside the start token
        scores[~written.all(1) | (not has_a_word), self.constraint.end_token] = -math.inf
        return scores
