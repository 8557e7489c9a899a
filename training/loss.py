"""The output layer and its loss in one step, without ever holding all the logits.

For a small model the logits are the largest tensor of a step by far, and the plain loss passes
over them many times. Here a few rows at a time go from hidden states to gradients.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from seqloom.modeling.transformer.labels import IGNORED

# A CPU wants the logits to stay in its cache; a GPU wants few, large kernels.
_CPU_CHUNK_LOGITS = 2**21
_GPU_CHUNK_LOGITS = 2**27
# A CPU compiles and keeps a kernel for each shape of product, so chunks come in few sizes.
_ROW_MULTIPLE = 32


def fused_cross_entropy(hidden: Tensor, weight: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """The summed, label-smoothed cross-entropy of `hidden @ weight.T` over the real labels."""
    real = labels != IGNORED
    loss: Tensor = _FusedCrossEntropy.apply(hidden[real], weight, labels[real], smoothing)
    return loss


class _FusedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        device = hidden.device.type
        autocast = torch.is_autocast_enabled(device)
        narrow = torch.get_autocast_dtype(device) if autocast else weight.dtype
        wide = torch.promote_types(weight.dtype, torch.float32)
        vocab_size = len(weight)
        rows = (_CPU_CHUNK_LOGITS if hidden.is_cpu else _GPU_CHUNK_LOGITS) // vocab_size
        rows = max(1, rows // _ROW_MULTIPLE) * _ROW_MULTIPLE
        # Rows of zeros give logits of zeros, which then pass for a gradient that adds nothing.
        padded = functional.pad(hidden.to(narrow), (0, 0, 0, -len(hidden) % _ROW_MULTIPLE))

        loss = hidden.new_zeros((), dtype=wide)
        hidden_grad = torch.empty_like(hidden, dtype=wide)
        weight_grad = torch.zeros_like(weight, dtype=wide) if ctx.needs_input_grad[1] else None
        # Reused by every chunk: fresh memory of this size costs a CPU more than the arithmetic.
        buffer = hidden.new_empty(min(rows, len(padded)), vocab_size, dtype=narrow)
        with torch.autocast(device, enabled=False):
            matrix = weight.to(narrow)
            chunks = (padded.split(rows), labels.split(rows), hidden_grad.split(rows))
            for x, label, x_grad in zip(*chunks, strict=True):
                logits = torch.mm(x, matrix.T, out=buffer[: len(x)])
                scores = logits[: len(label)].to(wide)
                loss += _loss_and_gradient(scores, label, smoothing)
                logits[: len(label)] = scores
                x_grad.copy_((logits @ matrix)[: len(label)])
                if weight_grad is None:  # frozen, as under LoRA
                    continue
                if narrow == wide:
                    weight_grad.addmm_(logits.T, x)
                else:
                    weight_grad += logits.T @ x
            # Smoothing moves a share of each label to the mean logit, which is that of the mean
            # weight. So it needs no pass over the logits.
            states, mean = hidden.to(wide), weight.mean(0, dtype=wide)
            loss += smoothing * (states * (weight[labels] - mean)).sum()
            hidden_grad -= smoothing * mean
            if weight_grad is not None:
                weight_grad -= smoothing / vocab_size * states.sum(0)
        ctx.save_for_backward(hidden_grad, weight_grad)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        hidden_grad, weight_grad = ctx.saved_tensors
        return hidden_grad * scale, None if weight_grad is None else weight_grad * scale, None, None


def _loss_and_gradient(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    """Return the summed plain loss. `logits` become the softmax less the labels' own share."""
    right = (torch.arange(len(labels), device=labels.device), labels)
    loss = -torch.log_softmax(logits, -1, out=logits)[right].sum()
    logits.exp_()[right] -= 1 - smoothing
    return loss
