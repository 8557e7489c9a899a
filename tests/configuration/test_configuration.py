import pytest
import torch
from transformers import AutoConfig, AutoModel

from seqloom import SeqloomConfig, SeqloomForConditionalGeneration
from tests.support.helpers import random_batch, random_model, small_config


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"d_model": 30, "num_attention_heads": 4}, "num_attention_heads=4 .* d_model=30"),
        ({"d_model": 15, "head_dim": 4}, "d_model must be even.* 15"),
        ({"encoder_layers": 0}, "encoder_layers .* 0"),
        ({"num_attention_heads": 0}, "num_attention_heads .* 0"),
        ({"ffn_dim": "256"}, "ffn_dim .* '256'"),
        ({"vocab_size": None}, "vocab_size .* None"),
        ({"dropout": 1.5}, "dropout .* 1.5"),
        ({"attention_dropout": float("nan")}, "attention_dropout .* nan"),
        ({"init_std": -1}, "init_std .* -1"),
        ({"linear_bias": "no"}, "linear_bias .* 'no'"),
        ({"norm_placement": "middle"}, "'pre' or 'post'.* 'middle'"),
        ({"positions": "alibi"}, "positions .*'rotary'.* 'alibi'"),
        ({"positions": "rotary", "head_dim": 3}, "even head_dim, not 3"),
        ({"position_offset": -1}, "position_offset .* -1"),
        ({"relative_max_distance": 16}, "relative_max_distance .* from 17.* 16"),
        ({"source_prefix": None}, "source_prefix .* None"),
        ({"pad_token_id": 40}, "pad_token_id .* vocab_size=40.* 40"),
        ({"eos_token_id": [2, 99]}, r"eos_token_id .* \[2, 99\]"),
    ],
)
def test_a_bad_value_is_refused_by_name(fields, message):
    with pytest.raises(ValueError, match=message):
        small_config(**fields)


def test_overrides_given_when_loading_are_checked_too(tmp_path):
    random_model().save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="num_attention_heads=3"):
        AutoModel.from_pretrained(tmp_path, num_attention_heads=3)


def test_with_head_dim_the_heads_need_not_divide_the_width():
    model = random_model(num_attention_heads=3, head_dim=5)
    assert model.encoder.layers[0].self_attention.q_proj.weight.shape == (15, 16)
    assert model(**random_batch()).loss.isfinite()


@pytest.mark.parametrize(
    ("preset", "layers", "d", "ffn", "final_norms"),
    [
        ("tiny", 4, 128, 256, 2),
        ("small", 6, 256, 1024, 2),
        ("base", 6, 512, 2048, 0),
        ("big", 6, 1024, 4096, 0),
    ],
)
def test_presets_have_the_parameters_of_their_shape(preset, layers, d, ffn, final_norms):
    with torch.device("meta"):
        model = SeqloomForConditionalGeneration(SeqloomConfig.from_preset(preset, vocab_size=999))
    attention, feed_forward, norm = 4 * (d * d + d), 2 * d * ffn + ffn + d, 2 * d
    stacks = layers * (3 * attention + 2 * feed_forward + 5 * norm) + final_norms * norm
    assert model.num_parameters() == 999 * d + stacks


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'huge'.* mini, tiny, small, base, big"):
        SeqloomConfig.from_preset("huge")


def test_a_config_survives_saving_and_compares_by_value(tmp_path):
    config = small_config(norm_placement="post", head_dim=4)
    config.save_pretrained(tmp_path)
    loaded = AutoConfig.from_pretrained(tmp_path)
    loaded.transformers_version = None
    assert loaded == config
    assert loaded != small_config()
    assert loaded.hidden_size == 16
