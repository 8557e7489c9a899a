"""The stock classes that seqloom converts from and to, with their config fields and weight names.

One table serves both directions. Its keys are seqloom's names, and its values the stock names.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from seqloom.common.errors import InputError

Settings = dict[str, Any]
# No stock class reads these. Its config keeps them, so that converting back restores them.
TEXT_SETTINGS = (
    *("source_language", "target_language", "directions", "source_prefix"),
    *("split_sentences", "placeholders", "translatable", "text_rules", "calibration"),
)

# If several stock names mean the same, the last one is written.
_ACTIVATIONS = {"swish": "silu", "gelu_pytorch_tanh": "gelu_tanh", "gelu_new": "gelu_tanh"}


@dataclass(frozen=True)
class Family:
    title: str
    model_type: str
    fields: Mapping[str, str]  # ours to theirs; "a b" names two stock fields that must be equal
    built_in: Settings  # our options that the class has no field for
    names: Mapping[str, str]  # substitutions that turn a weight's name into theirs
    needs: Settings = field(default_factory=dict)  # stock fields of which we support one value
    derived: Callable[[Settings], Settings] = lambda stock: {}  # further fields to write

    def read(self, stock: Any) -> Settings:
        """Translate a stock config into seqloom's settings."""
        for name, value in self.needs.items():
            if getattr(stock, name) != value:
                raise InputError(f"seqloom has no equivalent of {name}={getattr(stock, name)!r}")
        settings = dict(self.built_in)
        for ours, theirs in self.fields.items():
            values = {name: getattr(stock, name, None) for name in theirs.split()}
            settings[ours], *others = values.values()
            if any(value != settings[ours] for value in others):
                differing = " and ".join(f"{name}={value}" for name, value in values.items())
                raise InputError(f"seqloom has one {ours} for both stacks, but it has {differing}")
        activation = settings["activation"]
        return settings | {"activation": _ACTIVATIONS.get(activation, activation)}

    def write(self, settings: Settings) -> Settings:
        """Translate seqloom's settings into the fields that the stock config has."""
        names = {ours: theirs for theirs, ours in _ACTIVATIONS.items()}
        activation = settings["activation"]
        settings = settings | {"activation": names.get(activation, activation)}
        stock = dict(self.needs)
        for ours, theirs in self.fields.items():
            for name in theirs.split():
                stock.setdefault(name, settings[ours])
        return stock | self.derived(stock)

    def weight_name(self, name: str) -> str:
        for pattern, replacement in self.names.items():
            name = re.sub(pattern, replacement, name)
        return name


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_COMMON = _same("vocab_size d_model bos_token_id pad_token_id eos_token_id decoder_start_token_id")

MARIAN = Family(
    "Marian",
    "marian",
    fields=_COMMON
    | _same("encoder_layers decoder_layers max_position_embeddings scale_embedding")
    | _same("dropout attention_dropout activation_dropout")
    | {
        "num_attention_heads": "encoder_attention_heads decoder_attention_heads",
        "ffn_dim": "encoder_ffn_dim decoder_ffn_dim",
        "activation": "activation_function",
    },
    built_in={"norm_placement": "post", "output_bias": True},
    names={
        r"^(..coder)": r"model.\1",
        r"embeddings\.positions\.table": "embed_positions",
        r"embeddings\.norm": "layernorm_embedding",
        r"coder\.norm": "coder.layer_norm",
        r"self_attention": "self_attn",
        r"self_residual\.norm": "self_attn_layer_norm",
        r"cross_attention": "encoder_attn",
        r"cross_residual\.norm": "encoder_attn_layer_norm",
        r"feed_forward\.up_proj": "fc1",
        r"feed_forward\.down_proj": "fc2",
        r"ffn_residual\.norm": "final_layer_norm",
        r"lm_head\.bias": "final_logits_bias",
    },
    needs={"share_encoder_decoder_embeddings": True},
    derived=lambda stock: {"forced_eos_token_id": None},
)

PEGASUS = replace(
    MARIAN, title="Pegasus", model_type="pegasus", built_in={"output_bias": True}, needs={}
)

BART = replace(
    PEGASUS,
    title="BART",
    model_type="bart",
    built_in=MARIAN.built_in
    | {"positions": "learned", "position_offset": 2, "embedding_norm": True},
)

M2M100 = replace(
    PEGASUS,
    title="M2M100 and NLLB",
    model_type="m2m_100",
    built_in={"positions": "fairseq", "position_offset": 2},
    needs={"pad_token_id": 1},  # its positions count from the one after this id
    derived=lambda stock: {"encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0},
)

T5 = Family(
    "T5",
    "t5",
    fields=_COMMON
    | {
        "encoder_layers": "num_layers",
        "decoder_layers": "num_decoder_layers",
        "num_attention_heads": "num_heads",
        "head_dim": "d_kv",
        "ffn_dim": "d_ff",
        "relative_buckets": "relative_attention_num_buckets",
        "relative_max_distance": "relative_attention_max_distance",
        "layer_norm_eps": "layer_norm_epsilon",
        "activation": "dense_act_fn",
        "scale_output": "scale_decoder_outputs",
    }
    | dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), "dropout_rate"),
    built_in={
        "positions": "relative",
        "max_position_embeddings": 8192,  # limits only the commands; memory grows with its square
        "norm_type": "rms",
        "linear_bias": False,
        "scale_embedding": False,
        "scale_attention": False,
    },
    names={
        r"position_bias\.table": "block.0.layer.0.SelfAttention.relative_attention_bias",
        r"coder\.norm": "coder.final_layer_norm",
        r"layers": "block",
        r"self_": "layer.0.self_",
        r"cross_": "layer.1.cross_",
        r"(encoder.*)(?=feed_forward|ffn_)": r"\1layer.1.",
        r"(decoder.*)(?=feed_forward|ffn_)": r"\1layer.2.",
        r"\w+_residual\.norm": "layer_norm",
        r"self_attention": "SelfAttention",
        r"cross_attention": "EncDecAttention",
        r"\.([qkvo])(ut)?_proj": r".\1",
        r"feed_forward": "DenseReluDense",
        r"up_proj": "wi",
        r"down_proj": "wo",
    },
    needs={"is_gated_act": False},
    derived=lambda stock: {"feed_forward_proj": stock["dense_act_fn"]},
)

FLAN_T5 = replace(
    T5,
    title="Flan-T5",
    built_in=T5.built_in | {"gated_ffn": True},
    names={**T5.names, r"gate_proj": "wi_0", r"up_proj": "wi_1"},
    needs={"is_gated_act": True},
    derived=lambda stock: {"feed_forward_proj": f"gated-{stock['dense_act_fn']}"},
)

FAMILIES = (PEGASUS, MARIAN, BART, M2M100, T5, FLAN_T5)
MODEL_TYPES = tuple(family.model_type for family in FAMILIES)
TITLES = ", ".join(sorted(family.title for family in FAMILIES))


def family_of(stock: Any) -> Family:
    if stock.model_type == T5.model_type:
        return FLAN_T5 if stock.is_gated_act else T5
    return FAMILIES[MODEL_TYPES.index(stock.model_type)]
