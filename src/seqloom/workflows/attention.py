"""`seqloom attention`: translates a text, and shows the attention weights as an HTML page."""

import logging
from dataclasses import replace

from seqloom.attention_page.maps import attention_maps
from seqloom.attention_page.page import AttentionPage, render
from seqloom.common.atomic import check_output, whole_file
from seqloom.common.devices import choose_device
from seqloom.common.errors import InputError
from seqloom.common.search_options import search_options
from seqloom.common.text_files import StrPath
from seqloom.hub.convert.language_pair import Languages
from seqloom.hub.inference import enough_memory
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.tokens import Tokens

from .whole_texts import encode_source

logger = logging.getLogger(__name__)

# The page holds every weight, so it grows with the square of the length.
MAX_TOKENS = 256


def attention(
    model: StrPath,
    text: str,
    *,
    output: StrPath | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    beams: int | None = None,
    device: str | None = None,
) -> AttentionPage:
    """Translate `text`, and return a page that shows the attention. A notebook displays it.

    Args:
        model: A model's folder or Hub id.
        text: What to translate.
        output: A file to write the page to.
        source_language: For a model of many languages: a code or a name.
        target_language: The same. By default both are those that the model was saved with.
        beams: The width of the search; 1 is greedy. By default the model's own.
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
    """
    search_options(beams)  # a mistake is refused before the model loads
    place = choose_device(device)
    if not text.strip():
        raise InputError("The text is empty. Give one to translate.")
    if output is not None:
        check_output(output, model)
    loaded, tokenizer = load_checkpoint(model)
    limit = min(MAX_TOKENS, loaded.config.max_position_embeddings)
    tokens = Tokens(tokenizer)
    languages = Languages(loaded, tokenizer).pair(source_language, target_language)
    source = encode_source(tokens, text, loaded.config, languages, limit, "The text")
    options = search_options(beams, default_beams=loaded.config.search_beams)
    options = replace(options, first_token=languages.target_token)
    with enough_memory(place):
        ((_, (translation,)),) = TorchEngine(loaded.to(place)).search([source], options)
    if (length := len(translation.ids) - 1) > 2 * MAX_TOKENS:
        raise InputError(
            f"The translation has {length} tokens, over the page's limit of {2 * MAX_TOKENS}. "
            "Give a shorter text."
        )
    if not translation.finished:
        logger.warning("The translation reached the model's length cap before it ended.")
    maps = attention_maps(loaded, tokenizer, source, translation.ids)
    page = render(text, tokens.decode(translation.ids[1:]), maps)
    if output is not None:
        with whole_file(output) as file:
            file.write(page.html)
    return page
