import torch
from torch.testing import assert_close

from seqloom.training.optimizer import MuonWithAdamW, orthogonalize
from tests.support.helpers import random_model


def test_updates_equal_those_of_torch_muon_and_adamw():
    ours, theirs = random_model(), random_model()
    hidden = [p for name, p in theirs.named_parameters() if name.endswith("proj.weight")]
    groups = [
        {"params": [theirs.lm_head.weight], "weight_decay": 0.1},
        {"params": [p for p in theirs.parameters() if p.ndim == 1], "weight_decay": 0},
    ]
    optimizers = [
        MuonWithAdamW(ours, 0.01, 0.1, torch.bfloat16, momentum=0.95),
        torch.optim.Muon(hidden, 0.01, 0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, 0.01, (0.9, 0.98)),
    ]
    for _ in range(3):
        for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    # An update is about 2e-3 an element, and bf16 keeps two or three digits of it.
    assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-4, rtol=0)


def test_a_decayed_momentum_leaves_no_subnormal_numbers():
    torch.manual_seed(0)
    matrices = torch.randn(1, 8, 16)
    matrices[..., :4] *= 1e-39
    assert not orthogonalize(matrices)[..., :4].any()
