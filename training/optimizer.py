"""Muon for the hidden matrices and AdamW for the rest, combined into one optimiser for `Trainer`.

Muon is from Jordan et al. 2024. Scaling its update to the size of AdamW's, so that both share a
learning rate, is from Liu et al. 2025. `torch.optim.Muon` updates one matrix at a time,
which is slow for the many small matrices of a small model.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.nn import functional
from torch.optim.adamw import adamw
from transformers import PreTrainedModel

MOMENTUM = 0.85
ADAM_BETAS = (0.9, 0.98)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push every singular value of each matrix near 1, by five Newton-Schulz steps."""
    if matrices.size(-2) > matrices.size(-1):
        return orthogonalize(matrices.mT).mT
    x = matrices / matrices.norm(dim=(-2, -1), keepdim=True).clamp(min=1e-7)
    # A dead unit's momentum decays to subnormal numbers, on which a CPU is ten times slower.
    x = functional.hardshrink(x, 1e-8)
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


def _unsharded(tensor: Tensor) -> Tensor:
    """Gather a matrix that FSDP2 has sharded, since orthogonalising needs all its rows."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def _sharded_like(parameter: Tensor, full: Tensor) -> Tensor:
    if not isinstance(parameter, DTensor):
        return full
    return distribute_tensor(full, parameter.device_mesh, parameter.placements, src_data_rank=None)


class MuonWithAdamW(torch.optim.Optimizer):
    def __init__(
        self,
        model: PreTrainedModel,
        lr: float,
        weight_decay: float,
        dtype: torch.dtype,
        momentum: float = MOMENTUM,
    ) -> None:
        """`dtype` is the precision of the orthogonalisation, for which bf16 is enough."""
        self.dtype, self.momentum = dtype, momentum
        embeddings = {
            module.weight for module in model.modules() if isinstance(module, nn.Embedding)
        }
        embeddings.add(model.get_output_embeddings().weight)
        trained = [p for p in model.parameters() if p.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in trained if p.ndim == 2 and p not in embeddings], "muon": True},
            {"params": [p for p in trained if p in embeddings]},
            {"params": [p for p in trained if p.ndim != 2], "weight_decay": 0.0},
        ]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "muon": False})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            update = self._muon if group["muon"] else self._adamw
            parameters = [p for p in group["params"] if p.grad is not None]
            update(parameters, group["lr"], group["weight_decay"])

    def _muon(self, parameters: list[Any], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for parameter in parameters:
            by_shape[parameter.shape].append(parameter)
        for shape, same_shape in by_shape.items():
            directions = torch.stack(
                [_unsharded(self._nesterov(parameter)) for parameter in same_shape]
            )
            updates = orthogonalize(directions.to(self.dtype))
            for parameter, update in zip(same_shape, updates, strict=True):
                parameter.mul_(1 - lr * weight_decay)
                parameter.add_(
                    _sharded_like(parameter, update), alpha=-lr * 0.2 * max(shape) ** 0.5
                )

    def _nesterov(self, parameter: Any) -> Tensor:
        state = self.state[parameter]
        if not state:
            state["momentum"] = torch.zeros_like(parameter)
        momentum = state["momentum"].lerp_(parameter.grad, 1 - self.momentum)
        return torch.lerp(parameter.grad, momentum, self.momentum)

    def _adamw(self, parameters: list[Any], lr: float, weight_decay: float) -> None:
        states = [self.state[parameter] for parameter in parameters]
        for parameter, state in zip(parameters, states, strict=True):
            if not state:
                state["exp_avg"] = torch.zeros_like(parameter)
                state["exp_avg_sq"] = torch.zeros_like(parameter)
                state["step"] = torch.zeros(())
        adamw(
            params=parameters,
            grads=[parameter.grad for parameter in parameters],
            exp_avgs=[state["exp_avg"] for state in states],
            exp_avg_sqs=[state["exp_avg_sq"] for state in states],
            max_exp_avg_sqs=[],
            state_steps=[state["step"] for state in states],
            amsgrad=False,
            beta1=ADAM_BETAS[0],
            beta2=ADAM_BETAS[1],
            lr=lr,
            weight_decay=weight_decay,
            eps=1e-8,
            maximize=False,
        )
