"""The learning rate and dropout over a run, and when it validates and saves."""

from types import SimpleNamespace

import pytest
from transformers import TrainerControl, TrainerState

from seqloom.training.dropout_schedule import dropout_after
from seqloom.training.schedule import Budget, Plateau


def test_the_rate_rises_for_a_twentieth_of_the_run_and_falls_to_zero():
    rates = [Budget(1000, None, 120).rate_factor(step) for step in range(1000)]
    assert rates[:50] == pytest.approx([(step + 0.5) / 50 for step in range(50)])
    assert rates[50:] == pytest.approx([(949.5 - step) / 950 for step in range(950)])


def timed_run(monkeypatch, validation=0, save=0):
    """Return each step's `TrainerControl`, in a run of 6,000 seconds at one second a step."""
    clock, budget, controls = SimpleNamespace(now=0), Budget(None, 6000, 120), []
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr("seqloom.training.schedule.time", clock)
    budget.on_train_begin()
    while budget.progress < 1:
        clock.now += 1
        budget.on_step_end(None, TrainerState(), control := TrainerControl())
        controls.append(control)
        if control.should_evaluate:
            clock.now += validation
            budget.on_evaluate(None, TrainerState(), control)
        if control.should_save:
            clock.now += save
            budget.on_save()
    return controls


def test_a_slow_disk_leaves_the_whole_interval_for_training(monkeypatch):
    saves = [control.should_save for control in timed_run(monkeypatch, save=100)]
    assert [step for step, saved in enumerate(saves, 1) if saved][:3] == [120, 240, 360]


@pytest.mark.parametrize(("cost", "count"), [(2, 10), (250, 4)])
def test_a_timed_run_skips_validations_that_take_too_long(cost, count, monkeypatch):
    validated = [control.should_evaluate for control in timed_run(monkeypatch, validation=cost)]
    assert (sum(validated), validated[-1]) == (count, True)


def test_dropout_rises_with_the_root_of_the_epochs():
    rates = [dropout_after(epochs) for epochs in (0, 1, 4, 9, 25, 49, 1000)]
    assert rates == [0, 0.04, 0.08, 0.12, 0.2, 0.28, 0.3]


def test_the_rate_falls_to_zero_after_four_validations_without_gain():
    plateau = Plateau(epoch_steps=100, save_interval=120)
    for step, loss in zip(range(100, 900, 100), (5, 4, 4.5, 3, 3.1, 2.999, 3.2, 3), strict=True):
        assert plateau.steps is None
        assert plateau.rate_factor(step) == 1
        plateau.record_validation(step, loss)
    plateau.record_validation(900, 1.0)
    assert plateau.steps == 1200
    rates = [plateau.rate_factor(step) for step in range(800, 1200)]
    assert rates == pytest.approx([(399.5 - step) / 400 for step in range(400)])


def test_without_a_budget_the_rate_warms_up_holds_and_follows_the_inverse_square_root():
    plateau = Plateau(epoch_steps=100, save_interval=120)
    rates = [plateau.rate_factor(step) for step in (0, 49, 100, 1999, 8000)]
    assert rates == pytest.approx([0.005, 0.495, 1, 1, 0.5], rel=1e-4)
