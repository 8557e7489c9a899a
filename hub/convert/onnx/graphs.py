"""Traces the model's own modules into an encoder's graph and a cached decoder's graph."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqloom.modeling import SeqloomConfig, SeqloomForConditionalGeneration
from seqloom.modeling.transformer.cache import new_cache
from seqloom.modeling.transformer.pointer import CopySource

_OPSET = 17  # the first with LayerNormalization
_BATCH, _SOURCE, _TARGET = "batch_size", "encoder_sequence_length", "decoder_sequence_length"

# The shape of each input or output. An axis with a name can have any size.
Shapes = dict[str, tuple[int | str, ...]]


@dataclass(frozen=True)
class Graph:
    """The weights stay outside the protobuf message, which can hold only 2 GB."""

    proto: onnx.ModelProto
    weights: dict[str, NDArray[Any]]


class EncoderPass(nn.Module):
    def __init__(self, model: SeqloomForConditionalGeneration) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, padding: Tensor) -> Tensor:
        memory = self.model.encoder(ids, padding, return_dict=True).last_hidden_state
        if self.model.pointer is None:
            return memory
        # transformers.js gives the decoder only this tensor, so it also carries what a pointer
        # needs. fp32 holds every id below 2**24 exactly.
        source = self.model.pointer.source(memory, ids, padding)
        tokens = torch.stack([source.ids, source.preceding], -1).float()
        return torch.cat([memory, source.keys, tokens], -1)


class DecoderPass(nn.Module):
    """Takes any number of new tokens and a cache, which is empty at the first step."""

    def __init__(self, model: SeqloomForConditionalGeneration) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, memory: Tensor, padding: Tensor, *past: Tensor) -> list[Tensor]:
        model, width = self.model, self.model.config.d_model
        if model.pointer is not None:
            memory, keys, tokens = memory.split([width, width, 2], -1)
            source_ids, preceding = tokens.long().unbind(-1)
            source = CopySource(keys, source_ids, preceding, padding == 0)
        cache = self._cache(past, memory)
        x = model.decoder(ids, None, memory, padding, cache=cache, return_dict=True)[0]
        logits = model.lm_head(x)
        if model.pointer is not None:
            logits = model.pointer(x, ids, source).mixed(logits)
        layers = zip(
            cache.self_attention_cache.layers, cache.cross_attention_cache.layers, strict=True
        )
        return [logits, *(t for both in layers for each in both for t in (each.keys, each.values))]

    def _cache(self, past: Sequence[Tensor], memory: Tensor) -> Any:
        # All of the source at the first step, and none of it later. So the graph needs no branch.
        uncached = memory[:, past[2].size(2) :]
        cache, config = new_cache(), self.model.config
        heads = (config.num_attention_heads, config.head_width)  # an empty tensor can't infer -1
        for index, layer in enumerate(self.model.decoder.layers):
            key, value, *cross = past[4 * index : 4 * index + 4]
            attention: Any = layer.cross_attention
            for at, projection in enumerate((attention.k_proj, attention.v_proj)):
                new = projection(uncached).unflatten(-1, heads).transpose(1, 2)
                cross[at] = torch.cat([cross[at], new], 2)
            _store(cache.self_attention_cache, index, key, value)
            _store(cache.cross_attention_cache, index, *cross)
            cache.is_updated[index] = True
        return cache


def _store(cache: Any, index: int, key: Tensor, value: Tensor) -> None:
    cache.update(key, value, index)  # creates the layer, with copies that the graph can do without
    cache.layers[index].keys, cache.layers[index].values = key, value


def encoder_graph(model: SeqloomForConditionalGeneration) -> Graph:
    inputs: Shapes = {"input_ids": (_BATCH, _SOURCE), "attention_mask": (_BATCH, _SOURCE)}
    return _trace(EncoderPass(model), inputs, {"last_hidden_state": _memory_shape(model.config)})


def decoder_graph(model: SeqloomForConditionalGeneration) -> Graph:
    config = model.config
    inputs: Shapes = {
        "input_ids": (_BATCH, _TARGET),
        "encoder_hidden_states": _memory_shape(config),
        "encoder_attention_mask": (_BATCH, _SOURCE),
        **_cache_shapes(config, "past_key_values", f"past_{_TARGET}", f"past_{_SOURCE}"),
    }
    outputs: Shapes = {
        "logits": (_BATCH, _TARGET, config.vocab_size),
        **_cache_shapes(config, "present", f"total_{_TARGET}", _SOURCE),
    }
    return _trace(DecoderPass(model), inputs, outputs)


def _memory_shape(config: SeqloomConfig) -> tuple[int | str, ...]:
    return _BATCH, _SOURCE, 2 * config.d_model + 2 if config.pointer else config.d_model


def _cache_shapes(config: SeqloomConfig, prefix: str, target: str, source: str) -> Shapes:
    heads, width = config.num_attention_heads, config.head_width
    return {
        f"{prefix}.{layer}.{side}.{kind}": (_BATCH, heads, length, width)
        for layer in range(config.decoder_layers)
        for side, length in (("decoder", target), ("encoder", source))
        for kind in ("key", "value")
    }


def _example(shape: tuple[int | str, ...]) -> Tensor:
    sizes = [a if isinstance(a, int) else 1 if a.startswith("past") else 2 for a in shape]
    return torch.ones(sizes, dtype=torch.long if len(shape) == 2 else torch.float32)


@torch.no_grad()
def _trace(module: nn.Module, inputs: Shapes, outputs: Shapes) -> Graph:
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # that the checks of the inputs aren't traced
        torch.onnx.export(
            module.eval(),
            tuple(map(_example, inputs.values())),
            file,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={
                name: {at: axis for at, axis in enumerate(shape) if isinstance(axis, str)}
                for name, shape in (inputs | outputs).items()
            },
            opset_version=_OPSET,
            dynamo=False,
            # With these three, each weight becomes an input that has its parameter's name.
            export_params=False,
            keep_initializers_as_inputs=True,
            do_constant_folding=False,
        )
    proto, parameters = onnx.load_from_string(file.getvalue()), module.state_dict()
    graph, read = proto.graph, {name for node in proto.graph.node for name in node.input}
    weights = {name: np.asarray(value) for name, value in parameters.items() if name in read}
    del graph.input[len(inputs) :], graph.output[:]
    # The exporter can't infer every fixed size.
    for name, shape in outputs.items():
        graph.output.append(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    return Graph(proto, weights)
