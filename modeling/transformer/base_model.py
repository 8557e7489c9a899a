"""The encoder and the decoder without the output layer, which transformers calls `base_model`."""

from typing import Any

from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqModelOutput
from transformers.utils.generic import can_return_tuple

from .labels import shift_right
from .outputs import seq2seq_fields


class BaseModel(nn.Module):
    """A view of a model's two stacks. It is no submodule, which would rename their weights."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, self.decoder, self.training = model.encoder, model.decoder, model.training
        vars(self)["_model"] = model  # an assignment would register it as a submodule

    def __getattr__(self, name: str) -> Any:
        """Take what the view lacks from the model, such as `config` and `get_encoder`."""
        own = vars(self)
        return own.get("_modules", {}).get(name) or getattr(own.get("_model"), name)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **cache_options: Any,
    ) -> Seq2SeqModelOutput:
        """As in BART, a decoder that is given no input reads the source, shifted right."""
        if decoder_input_ids is None and decoder_inputs_embeds is None and input_ids is not None:
            start, pad = self.config.decoder_start_token_id, self.config.pad_token_id
            decoder_input_ids = shift_right(input_ids, start, pad)
        logs = output_attentions, output_hidden_states
        source = encoder_outputs or self.encoder(
            input_ids, attention_mask, inputs_embeds, *logs, return_dict=True
        )
        if isinstance(source, tuple):
            source = BaseModelOutput(*source)
        target = self.decoder(
            decoder_input_ids,
            decoder_attention_mask,
            source.last_hidden_state,
            attention_mask,
            decoder_inputs_embeds,
            *logs,
            return_dict=True,
            **cache_options,
        )
        return Seq2SeqModelOutput(target.last_hidden_state, **seq2seq_fields(source, target))
