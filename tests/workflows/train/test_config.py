"""`--config FIELD=VALUE`"""

import pytest

import seqloom
from seqloom.cli.messages import with_flags
from seqloom.training.run.config_fields import parse_fields


def test_values_are_parsed_by_their_form():
    given = "positions=rotary d-model=64 pointer=True head_dim=none layer_norm_eps=1e-6 dropout=.1"
    assert parse_fields([*given.split(), "text_rules=case,names", "source_prefix=1: "]) == {
        "positions": "rotary",
        "d_model": 64,
        "pointer": True,
        "head_dim": None,
        "layer_norm_eps": 1e-6,
        "dropout": 0.1,
        "text_rules": ["case", "names"],
        "source_prefix": "1: ",
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("rotary", "takes FIELD=VALUE"),
        ("position=rotary", "no field 'position'. Choose among positions"),
        ("hidden_size=64", "Choose among d_model."),
        ("positions=alibi", "positions must be 'sinusoidal' or"),
        ("d_model=big", "d_model must be a whole number"),
        ("num_attention_heads=3", "does not divide d_model=128"),
        ("d_model=64 --config d_model=32", "sets d_model twice"),
        ("vocab_size=300", "the tokenizer fixes it. Give --vocab-size"),
        ("pad_token_id=0", "the tokenizer fixes it"),
        ("dropout=0.1 --dropout 0.2", "--dropout and --config both set dropout"),
        ("norm_placement=post --from model", "can't set norm_placement with --from"),
    ],
)
def test_a_bad_field_is_refused_before_any_file_is_read(flags, message, cli, tmp_path):
    status, _, err = cli("train", "no.tsv", "--output", tmp_path / "m", "--config", *flags.split())
    assert (status, err.count("\n")) == (1, 1)
    assert message in err


def test_the_fields_reach_the_model_and_override_what_the_corpus_suggests(file, fitted):
    fields = {"norm_placement": "post", "tie_word_embeddings": False, "d_model": 32}
    fields |= {"max_position_embeddings": 50, "split_sentences": False, "text_rules": ["case"]}
    model, tokenizer, *_ = fitted(file, config=fields)
    assert {name: getattr(model.config, name) for name in fields} == fields
    assert model.lm_head.weight is not model.get_input_embeddings().weight
    assert (tokenizer.model_max_length, model.config.init_std) == (50, 0.45 / 32**0.5)


def test_a_base_model_takes_the_fields_that_leave_its_weights_alone(job, fitted, stock_model, file):
    fields = {"attention_dropout": 0.25, "dropout": 0.5, "max_position_embeddings": 64}
    model, *_ = fitted(job["file"], from_=job["from_"], config=fields)
    assert {name: getattr(model.config, name) for name in fields} == fields
    with pytest.raises(seqloom.InputError) as refused:
        fitted(file, from_=stock_model("bart"), config=fields)
    assert "--config can't set max_position_embeddings" in with_flags(refused.value)
