"""Any release may change Trainer's private methods, and an override would then go unused."""

import inspect

import pytest
from transformers import Trainer

OVERRIDDEN_OR_CALLED = {
    "_get_output_dir": ["trial"],
    "_save_checkpoint": ["model", "trial"],
    "_save": ["output_dir", "state_dict"],
    "_load_from_checkpoint": ["resume_from_checkpoint", "model"],
    "_load_scaler": ["checkpoint"],
    "_remove_unused_columns": ["dataset", "description"],
    "_get_collator_with_removed_columns": ["data_collator", "description"],
}


@pytest.mark.parametrize(("name", "parameters"), OVERRIDDEN_OR_CALLED.items())
def test_trainer_still_has_the_method_and_calls_it(name, parameters):
    assert list(inspect.signature(getattr(Trainer, name)).parameters) == ["self", *parameters]
    assert f"self.{name}(" in inspect.getsource(Trainer)
