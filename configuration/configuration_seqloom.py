"""The model's settings and their presets. Every checkpoint carries a copy of this file."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from transformers import PreTrainedConfig

_SHAPE = ("encoder_layers", "decoder_layers", "d_model", "num_attention_heads", "ffn_dim")
_OPTIONAL = (
    *("head_dim", "embedding_dropout", "init_std", "bos_token_id", "eos_token_id"),
    *("split_sentences", "placeholders", "source_language", "target_language"),
    *("text_rules", "calibration", "match_threshold", "directions"),
)
_SIZES = (*_SHAPE, "vocab_size", "max_position_embeddings", "head_dim", "search_beams")
_DROPOUTS = ("dropout", "embedding_dropout", "attention_dropout", "activation_dropout")
_SWITCHES = (
    *("embedding_norm", "gated_ffn", "linear_bias", "output_bias", "tie_word_embeddings"),
    *("scale_embedding", "scale_attention", "scale_output", "pointer", "split_sentences"),
)
_CHOICES = {
    "positions": ("sinusoidal", "fairseq", "learned", "relative", "rotary"),
    "norm_placement": ("pre", "post"),
    "norm_type": ("layer", "rms"),
    "activation": ("relu", "gelu", "gelu_tanh", "silu"),
    "placeholders": ("taught", "checked", "off"),
    "translatable": ("letters", "digits", "symbols"),
}

# What `text_rules` may name. docs/real-text.md describes them.
TEXT_RULES = (
    *("unicode", "case", "punctuation", "identifiers", "numbers", "names", "scripts"),
    "completeness",
)


def _preset(*shape: int, **rest: Any) -> dict[str, Any]:
    return dict(zip(_SHAPE, shape, strict=True)) | rest


PRESETS = {
    "mini": _preset(4, 2, 128, 4, 256),
    "tiny": _preset(4, 4, 128, 4, 256),
    "small": _preset(6, 6, 256, 4, 1024),
    # Table 3 of "Attention Is All You Need".
    "base": _preset(6, 6, 512, 8, 2048, norm_placement="post"),
    "big": _preset(6, 6, 1024, 16, 4096, norm_placement="post", dropout=0.3),
}


class SeqloomConfig(PreTrainedConfig):
    """Settings of an encoder-decoder Transformer.

    Args:
        vocab_size: Tokens in the one vocabulary that source and target share.
        d_model: Width of the embeddings and of every layer's output.
        encoder_layers: Depth of the encoder.
        decoder_layers: Depth of the decoder.
        num_attention_heads: Heads in every attention.
        head_dim: Width of one head. `None` means `d_model / num_attention_heads`.
        ffn_dim: Inner width of the feed-forward networks.
        max_position_embeddings: Most tokens in a source or a target, not counting padding.
            With relative positions it limits only the pipeline and the commands.
        positions: "sinusoidal", as in the paper; "fairseq", whose sinusoids are spaced a little
            differently; "learned"; "relative", a bias on self-attention; or "rotary".
        position_offset: The first token's position, among sinusoidal or learned ones.
        relative_buckets: Number of distance buckets for relative positions.
        relative_max_distance: Distances from this one on share the last bucket.
        norm_placement: "post" normalises after each residual sum, as the 2017 paper does. "pre"
            normalises each sublayer's input, and once more after each stack.
        norm_type: "layer" for LayerNorm, or "rms" for RMSNorm.
        embedding_norm: Whether embeddings plus positions are normalised.
        layer_norm_eps: Added to the variance in every norm.
        activation: In the feed-forward networks: "relu", "gelu", "gelu_tanh" or "silu".
        gated_ffn: Whether the activation gates a second projection, as in GEGLU and SwiGLU.
        linear_bias: Whether the attention and feed-forward projections have biases.
        output_bias: Whether the output layer has one.
        scale_embedding: Whether token embeddings are multiplied by `sqrt(d_model)`.
        scale_attention: Whether attention's scores are divided by `sqrt(head_dim)`.
        scale_output: Whether the decoder's output is divided by `sqrt(d_model)`.
        pointer: Whether the model can also copy a token of its input (See et al. 2017).
        tie_word_embeddings: Whether the output layer shares the embeddings' matrix.
        init_std: Draw every matrix from normal(0, `init_std`). `None` means Xavier for the
            projections and normal(0, `d_model ** -0.5`) for the embeddings.
        dropout: Dropout on each sublayer's output, before the residual sum.
        embedding_dropout: Dropout on embeddings plus positions. `None` means `dropout`.
        attention_dropout: Dropout on the attention weights.
        activation_dropout: Dropout inside the feed-forward networks.
        source_language: The code of the language that the model was made to read, if it is known.
        target_language: The same for the language that it writes.
        directions: For a model of several, the default first. Each has the languages "source" and
            "target", and what asks for it: a "prefix" in place of `source_prefix`, or the ids
            "source_token" and "target_token" in place of the tokenizer's language codes.
        source_prefix: What the pipeline and the commands put before each source, such as T5's
            "translate English to German: ".
        split_sentences: Whether they translate a text sentence by sentence. `None` means yes for
            a converted translation model, and no for any other.
        placeholders: How they preserve placeholders, tags and emoji. "taught": the model was
            trained to copy reserved tokens that stand for them. "checked": it was not, so its
            output is checked. "off": they are ordinary text. `None` means "checked" if sentences
            are split, and otherwise "off".
        translatable: Which texts they give to the model. "letters": those with a letter.
            "digits": also those with a digit. "symbols": also those with only symbols. Any other
            text is returned unchanged.
        text_rules: Which of `TEXT_RULES` they apply to a text and its translation. `None` means
            all for a converted translation model, and none for any other.
        search_beams: The width of their search, unless a call gives one. 1 is greedy search.
        calibration: The weights of a translation's confidence and the limits of its warnings, as
            `seqloom train` fitted them. `None` means general ones.
        match_threshold: For a model that reads a translation memory's nearest match: the
            similarity, from 0 to 1, from which it is given one. Two more texts then follow the
            source, each with its end token: the similarity in tenths, or "=" for 1, and the
            match's target.
        converted_from: The original `model_type` of a converted model.
    """

    model_type = "seqloom"
    # transformers renamed the first to the second in 5.24.
    keys_to_ignore_at_inference: ClassVar[list[str]] = ["past_key_values", "cache"]
    attribute_map: ClassVar[dict[str, str]] = {
        "hidden_size": "d_model",
        "num_hidden_layers": "encoder_layers",
    }

    vocab_size: int = 8000
    d_model: int = 512
    encoder_layers: int = 6
    decoder_layers: int = 6
    num_attention_heads: int = 8
    head_dim: int | None = None
    ffn_dim: int = 2048
    max_position_embeddings: int = 1024
    positions: str = "sinusoidal"
    position_offset: int = 0
    relative_buckets: int = 32
    relative_max_distance: int = 128
    norm_placement: str = "pre"
    norm_type: str = "layer"
    embedding_norm: bool = False
    layer_norm_eps: float = 1e-5
    activation: str = "relu"
    gated_ffn: bool = False
    linear_bias: bool = True
    output_bias: bool = False
    scale_embedding: bool = True
    scale_attention: bool = True
    scale_output: bool = False
    pointer: bool = False
    tie_word_embeddings: bool = True
    init_std: float | None = None
    dropout: float = 0.1
    embedding_dropout: float | None = None
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0
    source_language: str | None = None
    target_language: str | None = None
    directions: list[dict[str, Any]] | None = None
    source_prefix: str = ""
    split_sentences: bool | None = None
    placeholders: str | None = None
    translatable: str = "digits"
    text_rules: list[str] | None = None
    search_beams: int = 5
    calibration: dict[str, Any] | None = None
    match_threshold: float | None = None
    converted_from: str | None = None

    is_encoder_decoder: bool = True
    bos_token_id: int | None = 0
    decoder_start_token_id: int = 0
    pad_token_id: int = 1  # with 0, transformers' beam search would pad with the end token
    eos_token_id: int | list[int] | None = 2

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.check()

    @classmethod
    def from_preset(cls, name: str, **overrides: Any) -> Self:
        """The preset "mini", "tiny", "small", "base" or "big", with any field overridden."""
        if name not in PRESETS:
            raise ValueError(f"There is no preset {name!r}: choose from {', '.join(PRESETS)}.")
        return cls(**PRESETS[name] | overrides)

    @property
    def head_width(self) -> int:
        return self.head_dim or self.d_model // self.num_attention_heads

    def check(self) -> None:
        """Raise a `ValueError` that states the values, if no model can be built from them."""
        for name in _SIZES:
            self._require(name, "a whole number above 0", lambda v: type(v) is int and v > 0)
        for name in _DROPOUTS:
            self._require(name, "at least 0 and below 1", lambda v: _is_number(v) and 0 <= v < 1)
        for name in ("layer_norm_eps", "init_std"):
            self._require(name, "a number above 0", lambda v: _is_number(v) and v > 0)
        for name in _SWITCHES:
            self._require(name, "True or False", lambda v: type(v) is bool)
        for name in ("bos_token_id", "decoder_start_token_id", "pad_token_id", "eos_token_id"):
            self._require(name, f"an id below vocab_size={self.vocab_size}", self._in_vocabulary)
        for name, choices in _CHOICES.items():
            self._require(name, " or ".join(map(repr, choices)), choices.__contains__)
        for name in ("source_language", "target_language", "source_prefix"):
            self._require(name, "a string", lambda v: isinstance(v, str))
        self._require("text_rules", f"a list of some of {', '.join(TEXT_RULES)}", _are_rules)
        self._require("directions", "a list", lambda v: isinstance(v, list))
        self._require("match_threshold", "from 0 to 1", lambda v: _is_number(v) and 0 <= v <= 1)
        self._require("calibration", "a dict", lambda v: isinstance(v, dict))
        self._require("d_model", "even, half for sines and half for cosines", lambda v: v % 2 == 0)
        if self.head_dim is None and self.d_model % self.num_attention_heads:
            raise ValueError(
                f"num_attention_heads={self.num_attention_heads} does not divide "
                f"d_model={self.d_model}: change one of them, or give head_dim."
            )
        self._check_positions()

    def _check_positions(self) -> None:
        def at_least(name: str, least: int) -> None:
            expectation = f"a whole number from {least}"
            self._require(name, expectation, lambda v: type(v) is int and v >= least)

        at_least("position_offset", 0)
        at_least("relative_buckets", 4)
        at_least("relative_max_distance", self.relative_buckets // 2 + 1)
        if self.positions == "fairseq":
            at_least("d_model", 4)
        if self.positions == "rotary" and self.head_width % 2:
            raise ValueError(f"Rotary positions need an even head_dim, not {self.head_width}.")

    def _require(self, name: str, expectation: str, holds: Callable[[Any], bool]) -> None:
        value = getattr(self, name)
        if not (holds(value) or (value is None and name in _OPTIONAL)):
            raise ValueError(f"{name} must be {expectation}, but is {value!r}.")

    def _in_vocabulary(self, value: Any) -> bool:
        ids = value if isinstance(value, list) else [value]
        return all(type(token) is int and 0 <= token < self.vocab_size for token in ids)


def _are_rules(value: Any) -> bool:
    return isinstance(value, list) and all(rule in TEXT_RULES for rule in value)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
