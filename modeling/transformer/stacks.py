"""The encoder and the decoder: embeddings, N layers and a final norm each (figure 1)."""

from collections.abc import Callable

from torch import Tensor, nn
from transformers import EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput, BaseModelOutputWithPastAndCrossAttentions
from transformers.utils.generic import can_return_tuple

from seqloom.configuration import SeqloomConfig

from .cache import LayerCache, choose_cache
from .embeddings import Embeddings
from .input_checks import check_length, check_mask, check_memory, token_vectors
from .layers import DecoderLayer, EncoderLayer, final_norm
from .masks import causal_mask, padding_mask, token_positions
from .outputs import CACHE_FIELD, Trace, as_tuple
from .pointer import EncoderOutputWithIds
from .positions import position_bias


class Encoder(nn.Module):
    """Encodes the source. It owns the shared embeddings, because `generate()` calls it alone."""

    main_input_name = "input_ids"

    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.d_model)
        self.embeddings = Embeddings(config)
        self.position_bias = position_bias(config, causal=False)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.norm = final_norm(config)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embed_tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.embed_tokens = value

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
    ) -> BaseModelOutput:
        x = token_vectors(self.embed_tokens, input_ids, inputs_embeds)
        check_mask(attention_mask, x, "attention_mask")
        check_length(attention_mask, x.size(1), self.config, "source")
        trace = Trace(self.config, output_attentions, output_hidden_states)

        positions = token_positions(x, attention_mask)
        mask = self.position_bias(padding_mask(attention_mask), positions, positions)
        x = self.embeddings(x, positions)
        for layer in self.layers:
            x = layer(trace.state(x), positions, mask, trace)
        x = trace.state(self.norm(x))
        fields = x, as_tuple(trace.states), as_tuple(trace.self_weights)
        has_pointer = self.config.pointer
        return EncoderOutputWithIds(*fields, input_ids) if has_pointer else BaseModelOutput(*fields)


class Decoder(nn.Module):
    """Decodes the target. Without the encoder's output, it skips cross-attention."""

    def __init__(self, config: SeqloomConfig, token_table: Callable[[], nn.Embedding]) -> None:
        super().__init__()
        self.config = config
        self.get_input_embeddings = token_table  # a function, so that the table is saved only once
        self.embeddings = Embeddings(config)
        self.position_bias = position_bias(config, causal=True)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = final_norm(config)
        self.output_scale = config.d_model**-0.5 if config.scale_output else 1.0

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,  # (batch, new tokens)
        attention_mask: Tensor | None = None,  # (batch, cached and new tokens)
        encoder_hidden_states: Tensor | None = None,  # (batch, source length, d_model)
        encoder_attention_mask: Tensor | None = None,  # (batch, source length)
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        cache: EncoderDecoderCache | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
    ) -> BaseModelOutputWithPastAndCrossAttentions:
        x = token_vectors(self.get_input_embeddings(), input_ids, inputs_embeds, "decoder_")
        padding, memory = attention_mask, encoder_hidden_states
        cache = choose_cache(past_key_values if cache is None else cache, use_cache, self)
        past = 0 if cache is None else cache.get_seq_length()
        check_memory(memory, encoder_attention_mask, x)
        check_mask(padding, x, "decoder_attention_mask", past)
        check_length(padding, past + x.size(1), self.config, "target")
        trace = Trace(self.config, output_attentions, output_hidden_states)

        all_positions = token_positions(x, padding, past)
        positions, memory_mask = all_positions[:, past:], padding_mask(encoder_attention_mask)
        mask = self.position_bias(causal_mask(x, padding, past), positions, all_positions)
        x = self.embeddings(x, positions)
        for index, layer in enumerate(self.layers):
            layer_cache = None if cache is None else LayerCache(cache, index)
            x = layer(trace.state(x), positions, mask, memory, memory_mask, trace, layer_cache)
        return BaseModelOutputWithPastAndCrossAttentions(
            trace.state(self.norm(x)) * self.output_scale,
            hidden_states=as_tuple(trace.states),
            attentions=as_tuple(trace.self_weights),
            cross_attentions=as_tuple(trace.cross_weights),
            **{CACHE_FIELD: cache},
        )
