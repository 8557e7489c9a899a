"""The attention page for a translation that the server gave. Importing this loads torch."""

from functools import cache
from typing import Any

from seqloom.attention_page.maps import attention_maps
from seqloom.attention_page.page import render
from seqloom.hub.convert.language_pair import Languages
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.text.tokens import Tokens
from seqloom.workflows.attention import MAX_TOKENS
from seqloom.workflows.whole_texts import encode_source, encode_target

from .models import Model
from .pairs import Pair


class AttentionView:
    """It keeps a plain copy of each model on the CPU, since the engines return no weights."""

    def __init__(self) -> None:
        self._loaded = cache(_load)

    def page(self, pair: Pair, text: str, translation: str) -> str:
        """The decoder is led through `translation`, so nothing is searched again."""
        model, tokenizer, tokens = self._loaded(pair.model)
        config, asked = model.config, pair.languages
        languages = Languages(model, tokenizer).pair(
            asked.get("source_language"), asked.get("target_language")
        )
        limit = min(MAX_TOKENS, config.max_position_embeddings)
        source = encode_source(tokens, text, config, languages, limit, "The text")
        target = encode_target(tokens, translation, languages, limit, "The translation")
        maps = attention_maps(model, tokenizer, source, [config.decoder_start_token_id, *target])
        return render(text, translation, maps).html


def _load(served: Model) -> tuple[Any, Any, Tokens]:
    model, tokenizer = load_checkpoint(served.path)
    return model, tokenizer, Tokens(tokenizer)
