"""From many sources' ids to their translations, in batches of like length."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from transformers import LogitsProcessorList, PreTrainedTokenizerBase

from .fast_generation import FinalScoresOnly, setting
from .length_batches import batch_bounds
from .scoring import log_probabilities

DEFAULT_BEAMS = 5
_CPU_BATCH_TOKENS = 3000  # source tokens times beams
_GPU_BATCH_TOKENS = 24_000  # and fewer, in proportion, for a large model
_LARGE_MODEL = 100e6  # parameters
_SHORTEST_COUNTED = 12  # each row costs a vocabulary of scores, however short its source
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Translation:
    ids: list[int]  # from the start token to the end token; none for a text that was put together
    text: str
    finished: bool = True  # as against stopped by the length cap
    score: float = 0.0  # the log-probability per token, if it was asked for
    faults: tuple[str, ...] = ()  # the placeholders and terms that the model lost or misplaced
    has_gaps: bool = False  # whether it wrote nothing for a sentence
    reordered: bool = False  # whether it wanted placeholders such as %s in another order
    has_unknown: bool = False  # whether the tokenizer lacks a character of either side

    @property
    def is_doubtful(self) -> bool:
        troubles = self.faults, self.has_gaps, self.reordered, self.has_unknown
        return any(troubles) or not self.finished


def encode(
    tokenizer: PreTrainedTokenizerBase, text: str, prefix: str, limit: int, place: str
) -> list[int]:
    """A source's ids; none if it is blank. `place` names the text in a message."""
    check_text(text, place)
    ids = tokenizer(prefix + text, verbose=False)["input_ids"] if text.strip() else []
    return within_limit(ids, limit, place)


def encode_target(
    tokenizer: PreTrainedTokenizerBase, text: str, limit: int, place: str
) -> list[int]:
    check_text(text, place)
    return within_limit(tokenizer(text_target=text, verbose=False)["input_ids"], limit, place)


def check_text(text: str, place: str) -> None:
    if not isinstance(text, str):
        raise TypeError(f"{place} must be a string, but is {text!r:.60}.")
    if _SURROGATE.search(text):  # how Python passes on an argument's bytes that aren't UTF-8
        raise ValueError(f"{place} is not valid Unicode. Give it as UTF-8.")


def within_limit(ids: list[int], limit: int, place: str) -> list[int]:
    if len(ids) > limit:
        raise ValueError(
            f"{place} has {len(ids)} tokens, over the limit of {limit}. "
            "Split it into shorter texts."
        )
    return ids


def translate_ids(
    model: Any,
    tokenizer: PreTrainedTokenizerBase,
    sources: Sequence[list[int]],
    batch_size: int | None = None,
    scored: bool = False,
    **generation: Any,
) -> Iterator[tuple[int, list[Translation]]]:
    """Yield each source's index with its translations, the shortest sources first.

    Batches follow a token budget unless `batch_size` is given. `generation` goes to `generate()`.
    """
    settings = search_settings(model, generation)
    count = settings["num_return_sequences"]
    rows = sorted((row for row, ids in enumerate(sources) if ids), key=lambda r: len(sources[r]))
    if batch_size is None:
        lengths = [max(_SHORTEST_COUNTED, len(sources[row])) for row in rows]
        on_gpu = int(_GPU_BATCH_TOKENS * min(1, _LARGE_MODEL / model.num_parameters()))
        tokens = _CPU_BATCH_TOKENS if model.device.type == "cpu" else on_gpu
        bounds = batch_bounds(lengths, tokens // max(settings["num_beams"], count))
    else:
        bounds = [*range(0, len(rows), batch_size), len(rows)]

    yield from ((row, [Translation([], "")] * count) for row, ids in enumerate(sources) if not ids)
    for start, end in pairwise(bounds):
        batch = [sources[row] for row in rows[start:end]]
        found = _translate_batch(model, tokenizer, batch, settings, scored)
        for place, row in enumerate(rows[start:end]):
            yield row, found[place * count : (place + 1) * count]


def _translate_batch(
    model: Any, tokenizer: Any, sources: list[list[int]], settings: dict[str, Any], scored: bool
) -> list[Translation]:
    batch = tokenizer.pad({"input_ids": sources}, return_tensors="pt").to(model.device)
    ends, cap = setting(model, settings, "eos_token_id"), _forced_end(model, settings)

    def decoded(sequences: Any) -> list[Translation]:
        return [_decode(tokenizer, ids, ends, cap) for ids in sequences.tolist()]

    if not scored:
        return decoded(model.generate(**batch, **settings))
    if settings["num_beams"] > 1:
        processors = LogitsProcessorList([*settings.get("logits_processor", []), FinalScoresOnly()])
        asked = {"return_dict_in_generate": True, "output_scores": True}
        output = model.generate(**batch, **settings | asked | {"logits_processor": processors})
        found, scores = decoded(output.sequences), output.sequences_scores.tolist()
    else:  # a single path keeps no score
        found = decoded(model.generate(**batch, **settings))
        targets = [translation.ids[1:] for translation in found]
        repeated = [ids for ids in sources for _ in range(settings["num_return_sequences"])]
        totals = log_probabilities(model, repeated, targets)
        scores = [total / len(ids) for total, ids in zip(totals, targets, strict=True)]
    return [replace(each, score=score) for each, score in zip(found, scores, strict=True)]


def search_settings(model: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The caller's arguments, with beam search unless they or the model ask for another."""
    chosen = partial(setting, model, given)
    count = chosen("num_return_sequences") or 1
    one_path = chosen("do_sample") or chosen("streamer") is not None
    beams = chosen("num_beams") or (1 if one_path else max(DEFAULT_BEAMS, count))
    fixed = {"num_beams": beams, "num_return_sequences": count, "return_dict_in_generate": False}
    # Otherwise generate() warns at every batch that the model has a max_length too.
    return ({"max_length": None} if given.get("max_new_tokens") else {}) | given | fixed


def _forced_end(model: Any, settings: dict[str, Any]) -> int | None:
    """The length at which BART and Marian are made to write the end token."""
    new, length, forced = (
        setting(model, settings, name)
        for name in ("max_new_tokens", "max_length", "forced_eos_token_id")
    )
    return None if forced is None else (new + 1 if new else length)


def _decode(
    tokenizer: PreTrainedTokenizerBase,
    ids: list[int],
    ends: int | list[int] | None,
    cap: int | None,
) -> Translation:
    end_ids = ends if isinstance(ends, list) else [ends]
    end = next((index for index in range(1, len(ids)) if ids[index] in end_ids), None)
    ids = ids if end is None else ids[: end + 1]
    text = str(tokenizer.decode(ids[1:], skip_special_tokens=True))
    return Translation(ids, text, finished=end is not None and len(ids) != cap)
