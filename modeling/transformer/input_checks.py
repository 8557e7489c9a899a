"""Checks the model's inputs, so that a mistake gets a clear message, not an error in a kernel."""

import torch
from torch import Tensor, nn

from seqloom.configuration import SeqloomConfig


def token_vectors(
    table: nn.Embedding, ids: Tensor | None, embeds: Tensor | None, prefix: str = ""
) -> Tensor:
    """Look up `ids`, or take the caller's `embeds`: (batch, length, d_model)."""
    if ids is not None and embeds is None:
        check_shape(ids, f"{prefix}input_ids", "batch", "length")
        check_ids(ids, table.num_embeddings, f"{prefix}input_ids")
        vectors: Tensor = table(ids)
        return vectors
    if embeds is not None and ids is None:
        check_shape(embeds, f"{prefix}inputs_embeds", "batch", "length", "d_model")
        return embeds
    raise ValueError(f"Give exactly one of {prefix}input_ids and {prefix}inputs_embeds.")


def check_ids(ids: Tensor, vocab_size: int, name: str) -> None:
    if torch.compiler.is_compiling():  # reading a tensor's values would break the graph
        return
    outside = (ids < 0) | (ids >= vocab_size)
    if outside.any():
        raise ValueError(
            f"{name} holds the id {int(ids[outside][0])}, outside the vocabulary of {vocab_size} "
            "tokens. Is this the model's own tokenizer?"
        )


def check_mask(padding: Tensor | None, x: Tensor, name: str, past: int = 0) -> None:
    expected = (x.size(0), past + x.size(1))
    if padding is not None and padding.shape != expected:
        raise ValueError(f"{name} has the shape {tuple(padding.shape)}, but must have {expected}.")


def check_memory(memory: Tensor | None, padding: Tensor | None, target: Tensor) -> None:
    if memory is None:
        return
    if memory.size(0) != target.size(0):
        raise ValueError(f"The batch has {len(memory)} sources and {len(target)} targets.")
    check_mask(padding, memory, "attention_mask")


def check_length(padding: Tensor | None, width: int, config: SeqloomConfig, side: str) -> None:
    limit = config.max_position_embeddings
    if width <= limit or config.positions == "relative":
        return
    longest = width if padding is None else int(padding.count_nonzero(-1).max())
    if longest > limit:
        raise ValueError(
            f"The {side} has {longest} tokens, over the length limit "
            f"max_position_embeddings={limit}. Split the text into shorter parts."
        )


def check_shape(tensor: Tensor, name: str, *axes: str) -> None:
    shape = tuple(tensor.shape)
    if tensor.numel() == 0:
        raise ValueError(f"{name} is empty, with the shape {shape}: give at least one token.")
    if len(shape) != len(axes):
        raise ValueError(f"{name} has the shape {shape}, but must be ({', '.join(axes)}).")
