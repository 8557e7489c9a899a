"""`seqloom attention`"""

import logging
from typing import Any

from seqloom.attention_page.maps import attention_maps
from seqloom.attention_page.page import AttentionPage, render
from seqloom.configuration.errors import InputError
from seqloom.hub.loading import load_checkpoint
from seqloom.modeling.translation import DEFAULT_BEAMS, translate_ids
from seqloom.output_file import check_output, whole_file
from seqloom.training.hardware import best_device
from seqloom.training.lines import StrPath
from seqloom.translator import check_beams, encode_source

logger = logging.getLogger(__name__)

# The page holds every weight, so it grows with the square of the length.
MOST_TOKENS = 256


def attention(
    model: StrPath, text: str, *, output: StrPath | None = None, beams: int = DEFAULT_BEAMS
) -> AttentionPage:
    """Translate `text`, and return a page that shows the attention. A notebook displays it.

    Args:
        model: A model's folder or Hub id.
        text: What to translate.
        output: A file to write the page to.
        beams: The width of the search; 1 is greedy.
    """
    check_beams(beams)
    if not text.strip():
        raise InputError("The text is empty. Give one to translate.")
    if output is not None:
        check_output(output, model)
    loaded, tokenizer = load_checkpoint(model)
    loaded.to(best_device())
    limit = min(MOST_TOKENS, loaded.config.max_position_embeddings)
    source = encode_source(tokenizer, text, loaded.config.source_prefix, limit, "The text")
    search: dict[str, Any] = {"num_beams": beams, "num_return_sequences": 1}
    ((_, (translation,)),) = translate_ids(loaded, tokenizer, [source], **search)
    if (length := len(translation.ids) - 1) > 2 * MOST_TOKENS:
        raise InputError(
            f"The translation has {length} tokens, over the page's limit of {2 * MOST_TOKENS}. "
            "Give a shorter text."
        )
    if not translation.finished:
        logger.warning("The translation reached the model's length cap before it ended.")
    page = render(
        text, translation.text, attention_maps(loaded, tokenizer, source, translation.ids)
    )
    if output is not None:
        with whole_file(output) as file:
            file.write(page.html)
    return page
