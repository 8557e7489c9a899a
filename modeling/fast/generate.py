"""Makes `generate()` use the fast searches, or transformers' stock loop if they don't apply.

transformers still reads the arguments and builds the logits processors. We replace only the
encoder's pass and the loop. Replacing the loop needs two private methods.
"""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, wraps
from typing import Any

import torch
from torch import Tensor
from transformers import (
    GenerationMixin,
    LogitsProcessor,
    LogitsProcessorList,
    PreTrainedModel,
    StoppingCriteriaList,
    generation,
)
from transformers.generation.stopping_criteria import EosTokenCriteria, MaxLengthCriteria
from transformers.generation.streamers import BaseStreamer
from transformers.generation.utils import (
    GenerateBeamEncoderDecoderOutput,
    GenerateEncoderDecoderOutput,
)
from transformers.modeling_outputs import BaseModelOutput

from ..transformer.cache import new_cache
from ..transformer.outputs import CACHE_FIELD
from ..transformer.pointer import EncoderOutputWithIds
from .beam_search import beam_search
from .cudnn import without_cudnn_attention
from .decoder_state import DecoderState
from .eligibility import is_unaltered
from .model import EncodedSource, FastModel
from .search import Search, greedy_or_sample

# A sentence's beams share one cache, so attention's cost grows with the square of their number.
_MAX_BEAMS = 32
# Each of these arguments and settings needs the stock loop.
_STOCK_ARGUMENTS = (
    *("cache", "past_key_values", "encoder_outputs", "inputs_embeds", "decoder_inputs_embeds"),
    *("decoder_attention_mask", "assistant_model", "custom_generate"),
)
_STOCK_SETTINGS = ("output_attentions", "output_hidden_states", "cache_implementation")
# The fast path skips these, so they must not be overridden. Not every release has all of them.
_STOCK_METHODS = (
    *("prepare_inputs_for_generation", "_update_model_kwargs_for_generation", "get_encoder"),
    "_prepare_encoder_decoder_kwargs_for_generation",
    "_prepare_text_encoder_decoder_kwargs_for_generation",
    "_maybe_prepare_encoder_kwargs_for_generation",
)
_MODEL_KWARGS = {"attention_mask", "encoder_outputs", "use_cache", "logits_to_keep", CACHE_FIELD}
_LOOP_PARAMETERS = {
    *("self", "input_ids", "logits_processor", "stopping_criteria", "generation_config"),
    *("synced_gpus", "streamer", "model_kwargs"),
}


class FinalScoresOnly(LogitsProcessor):
    """Tells the fast loop that the caller reads only `sequences` and `sequences_scores`.

    It changes no score. Without it, asking for the final scores also keeps those of every step.
    With it, greedy search and sampling also give each result's log-probability per token.
    """

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        return scores


# These have no state and ignore a row's index, so rows can be dropped from the batch.
_ROW_INDEPENDENT = {FinalScoresOnly} | {
    getattr(generation, name, None)
    for name in (
        *("MinLengthLogitsProcessor", "MinNewTokensLengthLogitsProcessor"),
        *("ForcedBOSTokenLogitsProcessor", "ForcedEOSTokenLogitsProcessor"),
        *("SuppressTokensLogitsProcessor", "SuppressTokensAtBeginLogitsProcessor"),
        *("NoRepeatNGramLogitsProcessor", "RepetitionPenaltyLogitsProcessor"),
        *("NoBadWordsLogitsProcessor", "SequenceBiasLogitsProcessor", "LogitNormalization"),
    )
}


@cache
def _has_known_signature(stock_loop: Callable[..., Any]) -> bool:
    names = inspect.signature(stock_loop).parameters.keys()
    return _LOOP_PARAMETERS - {"streamer"} <= names <= _LOOP_PARAMETERS


def _with_fast_path(name: str, fast_loop: Callable[..., dict[str, Tensor]]) -> Any:
    @wraps(getattr(GenerationMixin, name, fast_loop))  # generate() reads the signature
    def loop(self: Any, *args: Any, **kwargs: Any) -> Any:
        stock_loop = getattr(super(FastGeneration, self), name)
        source = getattr(kwargs.get("encoder_outputs"), "encoded", None)
        if source and len(args) == 1 and _has_known_signature(stock_loop.__func__):
            output = _run_fast_loop(fast_loop, source, *args, **kwargs)
            if output is not None:
                return output
        return stock_loop(*args, **kwargs)

    return loop


class FastGeneration:
    """Adds the fast loop to the model. It must come before `GenerationMixin` in the bases."""

    _fast_model: FastModel | None = None  # kept once the weights can't change any more
    _sample = _with_fast_path("_sample", greedy_or_sample)
    _beam_search = _with_fast_path("_beam_search", beam_search)

    @wraps(GenerationMixin.generate)
    def generate(self: Any, inputs: Any = None, *args: Any, **kwargs: Any) -> Any:
        ids, padding = kwargs.get("input_ids", inputs), kwargs.get("attention_mask")
        with without_cudnn_attention(self.device):
            if not args and _can_encode(self, ids, padding, kwargs):
                with torch.inference_mode():
                    source = (self._fast_model or FastModel(self)).encode(ids, padding)
                    states: Any = source.padded()
                kwargs["encoder_outputs"] = (
                    EncoderOutputWithIds(states, input_ids=ids)
                    if self.config.pointer
                    else BaseModelOutput(states)
                )
                kwargs["encoder_outputs"].encoded = source
                if setting(self, kwargs, "use_cache"):  # generate() needs milliseconds to make one
                    kwargs[CACHE_FIELD] = new_cache()
            return super().generate(inputs, *args, **kwargs)  # type: ignore[misc]


def _can_encode(model: Any, ids: Any, padding: Any, given: dict[str, Any]) -> bool:
    return (
        isinstance(ids, Tensor)
        and (padding is None or (isinstance(padding, Tensor) and bool(padding.any())))
        and all(given.get(name) is None for name in _STOCK_ARGUMENTS)
        and not any(setting(model, given, name) for name in _STOCK_SETTINGS)
        and all(_is_inherited(model, name) for name in _STOCK_METHODS)
        and model.config._attn_implementation == "sdpa"
        and not model.training
        and not torch.is_autocast_enabled(ids.device.type)
        and is_unaltered(model)
    )


def setting(model: Any, given: dict[str, Any], name: str) -> Any:
    """The value of a generation setting in the call `model.generate(**given)`."""
    if name in given:
        return given[name]
    value = getattr(given.get("generation_config"), name, None)
    return getattr(model.generation_config, name, None) if value is None else value


def _is_inherited(model: Any, method: str) -> bool:
    own = getattr(getattr(model, method, None), "__func__", None)
    return own is getattr(GenerationMixin, method, getattr(PreTrainedModel, method, None))


def _run_fast_loop(
    fast_loop: Callable[..., dict[str, Tensor]],
    source: EncodedSource,
    ids: Tensor,
    logits_processor: LogitsProcessorList,
    stopping_criteria: StoppingCriteriaList,
    generation_config: Any,
    synced_gpus: bool = False,
    streamer: BaseStreamer | None = None,
    **model_kwargs: Any,
) -> Any:
    """Return what the stock loop would, or `None` if the fast loop doesn't support the call."""
    config, beams = generation_config, len(ids) // source.unpadding.sentences
    end_ids = _end_tokens(stopping_criteria, config)
    supported = (
        not synced_gpus  # a process that left early would hang the others
        and model_kwargs.keys() <= _MODEL_KWARGS
        and model_kwargs.get("use_cache")
        and model_kwargs.get("logits_to_keep") == 1
        and beams == max(config.num_beams, config.num_return_sequences) <= _MAX_BEAMS
        and len(ids) == beams * source.unpadding.sentences
        and not (config.num_beams > 1 and (config.do_sample or config.low_memory))
        and ids.device == source.memory.device
        and int(ids.min()) >= 0  # a left-padded prefix holds -100
    )
    if end_ids is None or not supported:
        return None

    kinds = {type(processor) for processor in logits_processor}
    whole_dict = config.return_dict_in_generate and FinalScoresOnly not in kinds
    can_drop_finished = kinds <= _ROW_INDEPENDENT and not (
        whole_dict or config.do_sample or streamer is not None
    )
    pad = None if config._pad_token_tensor is None else int(config._pad_token_tensor)
    search = Search(config, logits_processor, end_ids, pad, can_drop_finished, streamer)
    search.final_scores = FinalScoresOnly in kinds
    with torch.inference_mode() if can_drop_finished else nullcontext():
        state = DecoderState(source, beams)
        found = fast_loop(state, ids, search)
    # Copy outside inference mode, so that the caller gets tensors that can be modified.
    fields: dict[str, Any] = {name: tensor.clone() for name, tensor in found.items()}
    if not config.return_dict_in_generate:
        return fields["sequences"]

    final_scores = fields.pop("sequences_scores", None)
    if can_drop_finished:
        fields.pop("beam_indices", None)
    else:
        state.export_cache(model_kwargs[CACHE_FIELD])
        fields[CACHE_FIELD] = model_kwargs[CACHE_FIELD]
        fields |= {"scores": tuple(search.scores) or None, "logits": tuple(search.logits) or None}
    if config.num_beams > 1:
        fields["sequences_scores"] = final_scores if config.output_scores else None
        return GenerateBeamEncoderDecoderOutput(**fields)
    output = GenerateEncoderDecoderOutput(**fields)
    if final_scores is not None:
        output["sequences_scores"] = final_scores
    return output


def _end_tokens(criteria: StoppingCriteriaList, config: Any) -> list[int] | None:
    """The end tokens, or `None` if there is a criterion other than these and the length."""
    if not all(hasattr(config, f"_{name}_token_tensor") for name in ("eos", "pad")):
        return None
    end_ids: list[int] = (
        [] if config._eos_token_tensor is None else config._eos_token_tensor.tolist()
    )
    kinds = [MaxLengthCriteria, *([EosTokenCriteria] if end_ids else [])]
    usual = (
        [type(criterion) for criterion in criteria] == kinds
        and criteria[0].max_length == config.max_length
        and (not end_ids or criteria[1].eos_token_id.tolist() == end_ids)
    )
    return end_ids if usual else None
