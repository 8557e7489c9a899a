"""Turns a model's generation settings into the arguments of CTranslate2's search."""

from collections.abc import Mapping, Sequence
from typing import Any

from seqloom.modeling.text.engine import SearchOptions

_FOLLOWED = {
    *("max_length", "max_new_tokens", "min_length", "min_new_tokens", "length_penalty"),
    *("repetition_penalty", "no_repeat_ngram_size", "bad_words_ids", "suppress_tokens"),
    *("decoder_start_token_id", "eos_token_id", "forced_bos_token_id", "forced_eos_token_id"),
}
# These change no translation, or each call overrides them.
_UNUSED = {
    *("transformers_version", "bos_token_id", "pad_token_id", "use_cache", "renormalize_logits"),
    *("num_beams", "num_return_sequences", "temperature", "top_k", "top_p"),
    *("output_scores", "return_dict_in_generate"),
    "early_stopping",  # CTranslate2 has its own rule for when a beam search ends
}
_NEUTRAL_AT_ONE = ("num_beam_groups", "typical_p", "encoder_repetition_penalty")


def unsupported_settings(generation: Mapping[str, Any]) -> list[str]:
    """The names of the settings that CTranslate2 would ignore."""
    return [
        name
        for name, value in generation.items()
        if value
        and not (name in _FOLLOWED or name in _UNUSED or name.startswith("_"))
        and not (name in _NEUTRAL_AT_ONE and value == 1)
    ]


class Generation:
    """`settings` are those of generation_config.json, and `vocabulary` has each id's token."""

    def __init__(self, settings: Mapping[str, Any], config: Any, vocabulary: Sequence[str]) -> None:
        self._settings, self._vocabulary = settings, vocabulary
        ends = settings.get("eos_token_id", config.eos_token_id)
        self.start_id: int = config.decoder_start_token_id
        self.end_ids: list[int] = ends if isinstance(ends, list) else [ends]
        # transformers' lengths count the start token, and CTranslate2's don't.
        longest = settings.get("max_new_tokens") or settings["max_length"] - 1
        if config.positions != "relative":
            longest = min(longest, config.max_position_embeddings)
        self.longest: int = max(1, longest - ("forced_eos_token_id" in settings))
        shortest = settings.get("min_new_tokens") or settings.get("min_length", 0) - 1
        self._shortest = max(0, shortest)
        suppressed = ([id] for id in settings.get("suppress_tokens", ()))
        self._banned = [*settings.get("bad_words_ids", ()), *suppressed]

    def arguments(self, options: SearchOptions) -> dict[str, Any]:
        """For `translate_batch`, but without the prefix."""
        forbidden = options.constraint.forbidden if options.constraint else ()
        banned = [*self._banned, *([id] for id in forbidden)]
        least = len(options.constraint.required) + 1 if options.constraint else 0  # with a word
        found = {
            "beam_size": options.beams,
            "num_hypotheses": options.count,
            "return_scores": options.scored,
            "length_penalty": self._settings.get("length_penalty", 1) if options.beams > 1 else 1,
            "repetition_penalty": self._settings.get("repetition_penalty", 1),
            "no_repeat_ngram_size": self._settings.get("no_repeat_ngram_size", 0),
            "suppress_sequences": [[self._vocabulary[id] for id in ids] for ids in banned],
            "end_token": self.end_ids,
            "return_end_token": True,
            "min_decoding_length": min(max(self._shortest, least), self.longest),
            "max_decoding_length": self.longest,
            "max_input_length": 0,  # the default would cut a long source
        }
        if options.sample:
            found["sampling_topk"], found["sampling_topp"] = 0, options.top_p or 1
            found["sampling_temperature"] = options.temperature or 1
        return found

    def prefix(self, options: SearchOptions) -> list[str]:
        """The token that the output must start with, if any."""
        saved = self._settings.get("forced_bos_token_id")
        first = saved if options.first_token is None else options.first_token
        return [] if first is None else [self._vocabulary[first]]
