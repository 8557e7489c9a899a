"""Computes the output layer and the loss together, without holding all the logits in memory.

For a small model the logits are the largest tensor of a step by far, and the plain loss passes
over them many times. Here the loss and its gradients are computed for a few rows at a time.
"""

from itertools import repeat
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from seqloom.modeling.transformer.labels import IGNORED
from seqloom.modeling.transformer.pointer import Copying

# A CPU is fastest when the logits fit in its cache, and a GPU with few, large kernels.
_CPU_CHUNK_LOGITS = 2**21
_GPU_CHUNK_LOGITS = 2**27
# A CPU compiles and caches a kernel for each matrix shape, so chunks are padded to few sizes.
_ROW_MULTIPLE = 32
# Of a pointer's loss. The rest is the vocabulary's own, which copied labels would not teach.
MIXTURE_SHARE = 0.5


def fused_cross_entropy(
    hidden: Tensor, weight: Tensor, labels: Tensor, smoothing: float, copying: Copying | None = None
) -> Tensor:
    """Sum the label-smoothed cross-entropy of `hidden @ weight.T`, skipping ignored labels.

    With `copying`, a label may also be copied in a share of the loss, which is not smoothed.
    """
    real = labels != IGNORED
    arguments = hidden[real], weight, labels[real], smoothing
    if copying is None:
        return _FusedCrossEntropy.apply(*arguments, None)
    generating, copied = (each[real] for each in copying.log_probabilities(labels))
    loss: Tensor = _FusedCrossEntropy.apply(*arguments, copied - generating)
    return loss - (1 - smoothing) * MIXTURE_SHARE * generating.sum()


class _FusedCrossEntropy(torch.autograd.Function):
    """The exponential of `copied`, if it is given, is added to each label's probability."""

    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        labels: Tensor,
        smoothing: float,
        copied: Tensor | None,
    ) -> Tensor:
        device = hidden.device.type
        autocast = torch.is_autocast_enabled(device)
        matmul_dtype = torch.get_autocast_dtype(device) if autocast else weight.dtype
        sum_dtype = torch.promote_types(weight.dtype, torch.float32)
        vocab_size = len(weight)
        rows = (_CPU_CHUNK_LOGITS if hidden.is_cpu else _GPU_CHUNK_LOGITS) // vocab_size
        rows = max(1, rows // _ROW_MULTIPLE) * _ROW_MULTIPLE
        # The padding rows get logits of zero, which are later used as gradients and add nothing.
        padded = functional.pad(hidden.to(matmul_dtype), (0, 0, 0, -len(hidden) % _ROW_MULTIPLE))

        loss = hidden.new_zeros((), dtype=sum_dtype)
        hidden_grad = torch.empty_like(hidden, dtype=sum_dtype)
        weight_grad = torch.zeros_like(weight, dtype=sum_dtype) if ctx.needs_input_grad[1] else None
        # Reused by every chunk: on a CPU, allocating it would take longer than the arithmetic.
        buffer = hidden.new_empty(min(rows, len(padded)), vocab_size, dtype=matmul_dtype)
        with torch.autocast(device, enabled=False):
            matrix = weight.to(matmul_dtype)
            chunks = (padded.split(rows), labels.split(rows), hidden_grad.split(rows))
            copied_grad = None if copied is None else copied.clone()
            copies = repeat(None) if copied_grad is None else iter(copied_grad.split(rows))
            for x, label, x_grad in zip(*chunks, strict=True):
                logits = torch.mm(x, matrix.T, out=buffer[: len(x)])
                real_logits = logits[: len(label)].to(sum_dtype)
                loss += _loss_and_gradient(real_logits, label, smoothing, next(copies))
                logits[: len(label)] = real_logits
                x_grad.copy_((logits @ matrix)[: len(label)])
                if weight_grad is None:  # frozen, as under LoRA
                    continue
                if matmul_dtype == sum_dtype:
                    weight_grad.addmm_(logits.T, x)
                else:
                    weight_grad += logits.T @ x
            # Label smoothing needs only each row's mean logit. That is the hidden state times the
            # mean weight, so no pass over the logits is needed.
            states, mean = hidden.to(sum_dtype), weight.mean(0, dtype=sum_dtype)
            loss += smoothing * (states * (weight[labels] - mean)).sum()
            hidden_grad -= smoothing * mean
            if weight_grad is not None:
                weight_grad -= smoothing / vocab_size * states.sum(0)
        ctx.save_for_backward(hidden_grad, weight_grad, None, None, copied_grad)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return tuple(None if grad is None else grad * scale for grad in ctx.saved_tensors)


def _loss_and_gradient(
    logits: Tensor, labels: Tensor, smoothing: float, copied: Tensor | None
) -> Tensor:
    """Return the summed loss without smoothing. Overwrite `logits` and `copied` with gradients.

    The gradient lacks the uniform part of label smoothing, which the caller adds.
    """
    correct = (torch.arange(len(labels), device=labels.device), labels)
    generated = torch.log_softmax(logits, -1, out=logits)[correct]
    if copied is None:
        logits.exp_()[correct] -= 1 - smoothing
        return -generated.sum()
    weight = (1 - smoothing) * MIXTURE_SHARE
    gain = weight * functional.softplus(copied - generated)
    # The share of the label's probability that is copied teaches the vocabulary nothing.
    share = weight * (copied - generated).sigmoid()
    logits.exp_().mul_(1 - share[:, None])[correct] -= 1 - smoothing - share
    copied.copy_(-share)
    return -(generated + gain).sum()
