"""The encoder and the decoder: embeddings, N layers and a final norm each (figure 1)."""

from torch import Tensor, nn
from transformers import EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput
from transformers.utils.generic import can_return_tuple

from seqloom.configuration import SeqloomConfig

from .cache import LayerCache
from .embeddings import Embeddings
from .input_checks import check_length, check_mask, check_pairs, token_vectors
from .layers import DecoderLayer, EncoderLayer, final_norm
from .masks import causal_mask, padding_mask, token_positions
from .outputs import Trace, as_tuple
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
        return BaseModelOutput(x, as_tuple(trace.states), as_tuple(trace.self_weights))


class Decoder(nn.Module):
    def __init__(self, config: SeqloomConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.position_bias = position_bias(config, causal=True)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.norm = final_norm(config)
        self.output_scale = config.d_model**-0.5 if config.scale_output else 1.0

    def forward(
        self,
        x: Tensor,  # (batch, new tokens, d_model)
        padding: Tensor | None,  # (batch, cached and new tokens)
        memory: Tensor,  # (batch, source length, d_model)
        memory_padding: Tensor | None,  # (batch, source length)
        trace: Trace,
        cache: EncoderDecoderCache | None,
    ) -> Tensor:
        past = 0 if cache is None else cache.get_seq_length()
        check_pairs(memory, x)
        check_mask(padding, x, "decoder_attention_mask", past)
        check_mask(memory_padding, memory, "attention_mask")
        check_length(padding, past + x.size(1), self.config, "target")

        all_positions = token_positions(x, padding, past)
        positions, memory_mask = all_positions[:, past:], padding_mask(memory_padding)
        mask = self.position_bias(causal_mask(x, padding, past), positions, all_positions)
        x = self.embeddings(x, positions)
        for index, layer in enumerate(self.layers):
            layer_cache = None if cache is None else LayerCache(cache, index)
            x = layer(trace.state(x), positions, mask, memory, memory_mask, trace, layer_cache)
        return trace.state(self.norm(x)) * self.output_scale
