"""The Transformer of "Attention Is All You Need" (Vaswani et al. 2017), as a transformers model.

Start here, and then read `transformer`, which has the layers. `fast` makes `generate()` faster, and
`text` prepares text for the pipeline. Neither is needed to understand the model.
"""

import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import EncoderDecoderCache, GenerationMixin, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput
from transformers.utils import hub
from transformers.utils.generic import can_return_tuple

from seqloom.configuration import SeqloomConfig

from .fast.generate import FastGeneration
from .fast.prepare import Preparable
from .remote_code import code_files, copy_code, declare_code, stale_code
from .transformer.base_model import BaseModel
from .transformer.cache import choose_cache
from .transformer.input_checks import check_ids, check_shape, token_vectors
from .transformer.labels import (
    IGNORED,
    mask_left_padding,
    per_token,
    shift_right,
    summed_cross_entropy,
)
from .transformer.masks import last_positions
from .transformer.outputs import seq2seq_fields
from .transformer.pointer import Copying, Pointer
from .transformer.stacks import Decoder, Encoder

logger = logging.getLogger(__name__)


class SeqloomForConditionalGeneration(FastGeneration, Preparable, PreTrainedModel, GenerationMixin):
    """An encoder, a decoder and the output layer."""

    config_class = SeqloomConfig
    config: SeqloomConfig
    supports_gradient_checkpointing = True
    accepts_loss_kwargs = True
    _supports_sdpa = True
    _no_split_modules = ["EncoderLayer", "DecoderLayer"]  # noqa: RUF012
    _skip_keys_device_placement = ["past_key_values", "cache"]  # noqa: RUF012
    _tied_weights_keys = {"lm_head.weight": "encoder.embed_tokens.weight"}  # noqa: RUF012

    def __init__(self, config: SeqloomConfig) -> None:
        config.check()  # again, because from_pretrained sets its overrides after the first time
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config, self.encoder.get_input_embeddings)
        self.lm_head = nn.Linear(config.d_model, config.vocab_size, config.output_bias)
        self.pointer = Pointer(config) if config.pointer else None
        self._complete_generation_config()
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: BaseModelOutput | tuple[Tensor, ...] | None = None,
        cache: EncoderDecoderCache | None = None,
        inputs_embeds: Tensor | None = None,
        decoder_inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        past_key_values: EncoderDecoderCache | None = None,
        logits_to_keep: int | None = None,
        num_items_in_batch: Tensor | int | None = None,
        _fused_loss: Callable[..., Any] | None = None,
        **kwargs: Any,
    ) -> Seq2SeqLMOutput:
        """Score each next target token, given the source and the target so far.

        The arguments are those of every encoder-decoder in transformers. None is keyword-only or
        has a number as its default, because the ONNX exporter passes every default by position.

        Args:
            attention_mask: 1 at the source's real tokens. Without it every token is real,
                whatever its id. `decoder_attention_mask` is the same for the target.
            labels: The target's ids, unshifted, with -100 as padding on either side. They give
                the loss, and the decoder's input if there is no other.
            cache: Keys and values of earlier steps. `past_key_values` is its older name.
            logits_to_keep: Compute logits for this many last positions; 0 means all, and 1 means
                each row's last real one.
            num_items_in_batch: Divides the summed loss. By default, the number of real labels.
            _fused_loss: For `SeqloomTrainer`. Computes the summed loss from the decoder's output,
                the output layer's weight and the labels. No logits are returned then.
        """
        logs = output_attentions, output_hidden_states
        source = encoder_outputs or self.encoder(
            input_ids, attention_mask, inputs_embeds, *logs, return_dict=True
        )
        if isinstance(source, tuple):
            source = BaseModelOutput(*source)
        if use_cache is None:
            use_cache = self.generation_config.use_cache and labels is None and not self.training
        given = past_key_values if cache is None else cache
        cache = choose_cache(given, bool(use_cache), self.decoder)
        written, vectors, padding = self._target(
            decoder_input_ids, decoder_inputs_embeds, decoder_attention_mask, labels, cache
        )
        target = self.decoder(
            inputs_embeds=vectors,
            attention_mask=padding,
            encoder_hidden_states=source.last_hidden_state,
            encoder_attention_mask=attention_mask,
            output_attentions=output_attentions,
            output_hidden_states=output_hidden_states,
            cache=cache,
            use_cache=False,  # don't make another
            return_dict=True,
        )
        x = target.last_hidden_state
        count = (logits_to_keep or 0) if labels is None else 0
        x = last_positions(x, padding, count)
        if self.pointer is not None and written is not None:
            written = last_positions(written[..., None], padding, count)[..., 0]
        copying = self._copying(x, written, source, input_ids, attention_mask)

        if labels is not None and _fused_loss is not None:
            logits, total = None, _fused_loss(x, self.lm_head.weight, labels, copying=copying)
        else:
            logits = self.lm_head(x) if copying is None else copying.mixed(self.lm_head(x))
            total = None if labels is None else summed_cross_entropy(logits, labels)
        loss = None if labels is None else per_token(total, labels, num_items_in_batch)
        return Seq2SeqLMOutput(loss, logits, **seq2seq_fields(source, target))

    def _copying(
        self, x: Tensor, written: Any, source: Any, ids: Tensor | None, padding: Tensor | None
    ) -> Copying | None:
        if self.pointer is None:
            return None
        ids = source.get("input_ids", ids)
        return self.pointer(x, written, self.pointer.source(source.last_hidden_state, ids, padding))

    @property
    def base_model(self) -> BaseModel:
        return BaseModel(self)

    def _target(
        self,
        ids: Tensor | None,
        embeds: Tensor | None,
        padding: Tensor | None,
        labels: Tensor | None,
        cache: EncoderDecoderCache | None,
    ) -> tuple[Tensor | None, Tensor, Tensor | None]:
        """The decoder's token ids, their vectors and their padding mask."""
        if labels is not None:
            check_shape(labels, "labels", "batch", "length")
            check_ids(labels.masked_fill(labels == IGNORED, 0), self.config.vocab_size, "labels")
        if ids is None and embeds is None:
            if labels is None:
                raise ValueError(
                    "The decoder has no input: give labels or decoder_input_ids, or call "
                    "generate(). Label smoothing needs DataCollatorForSeq2Seq(tokenizer, model)."
                )
            ids = self.prepare_decoder_input_ids_from_labels(labels)
        if ids is not None and (cache is None or cache.get_seq_length() == 0):
            ids, padding = mask_left_padding(ids, padding, self.config.pad_token_id)
        return ids, token_vectors(self.get_input_embeddings(), ids, embeds, "decoder_"), padding

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return shift_right(labels, self.config.decoder_start_token_id, self.config.pad_token_id)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.encoder.embed_tokens

    def set_input_embeddings(self, value: Any) -> None:
        self.encoder.embed_tokens = value

    def adjust_generation_fn(self, *args: Any, **kwargs: Any) -> None:
        """`from_pretrained` calls this to read generation_config.json, which may be missing."""
        super().adjust_generation_fn(*args, **kwargs)  # type: ignore[misc]
        self._complete_generation_config()

    def _complete_generation_config(self) -> None:
        settings = self.generation_config
        if not (settings.max_length or settings.max_new_tokens):  # it would stop after 20 tokens
            settings.max_length = self.config.max_position_embeddings
        if settings.decoder_start_token_id is settings.bos_token_id is None:  # written by hand
            ids = ("decoder_start_token_id", "eos_token_id", "pad_token_id")
            for name in (name for name in ids if getattr(settings, name) is None):
                setattr(settings, name, getattr(self.config, name))
        if settings._from_model_config:  # into which a Trainer writes use_cache=False
            settings.use_cache, settings._from_model_config = True, False

    def _init_weights(self, module: nn.Module) -> None:
        std = self.config.init_std
        if isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=std or self.config.d_model**-0.5)
        elif isinstance(module, nn.Linear):
            if std is None:
                nn.init.xavier_uniform_(module.weight)
            else:
                nn.init.normal_(module.weight, std=std)
        elif isinstance(module, nn.LayerNorm | nn.RMSNorm):
            nn.init.ones_(module.weight)
        if (bias := getattr(module, "bias", None)) is not None:
            nn.init.zeros_(bias)

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        is_main_process: bool = True,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """Save as any model does, and add the code that loads the result without seqloom."""
        self.refuse_if_prepared("saved")
        declare_code(self.config)
        if self.should_save_on_this_rank(is_main_process):
            copy_code(Path(save_directory))
        super().save_pretrained(save_directory, is_main_process, *args, **kwargs)

    def _get_files_timestamps(self, working_dir: str | os.PathLike[str]) -> dict[str, float]:
        """List the files that `save_pretrained(push_to_hub=True)` may skip: never the code."""
        found, code = super()._get_files_timestamps(working_dir), code_files()
        return {name: time for name, time in found.items() if name not in code}

    def _upload_modified_files(
        self, working_dir: str | os.PathLike[str], repo_id: str, *args: Any, **kwargs: Any
    ) -> Any:
        """Upload as any model does. A second commit removes an older model's leftover code."""
        # The Hub's client is not public in transformers, so a later release may lack it.
        client, revision = getattr(hub, "HfApi", None), kwargs.get("revision")
        api: Any = client and client(token=kwargs.get("token"))
        stale = _stale_code_on_hub(api, repo_id, revision) if api else []
        commit = super()._upload_modified_files(working_dir, repo_id, *args, **kwargs)
        if stale:
            logger.warning("Removing the old model's code from %s: %s.", repo_id, ", ".join(stale))
            branch, message = commit.pr_revision or revision, "Remove the old model's code"
            api.delete_files(repo_id, stale, revision=branch, commit_message=message)
        return commit

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = "AutoModel") -> None:
        """Do nothing, because `save_pretrained` always saves the code.

        Registering would make transformers copy the code of the object's class too. FSDP2 and
        subclasses replace that class, and `auto_map` would then point to their files.
        """


def _stale_code_on_hub(api: Any, repo_id: str, revision: str | None) -> list[str]:
    if revision is not None and not api.revision_exists(repo_id, revision):
        revision = None  # the branch will be created from main
    files = api.list_repo_files(repo_id, revision=revision)
    with tempfile.TemporaryDirectory() as folder:

        def read(name: str) -> str | None:
            if name not in files:
                return None
            api.hf_hub_download(repo_id, name, revision=revision, local_dir=folder)
            return Path(folder, name).read_text("utf-8", "replace")

        return stale_code(read)
