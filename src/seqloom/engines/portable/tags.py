"""Reads the tag with which a text chooses among a model's directions, on either engine."""

from typing import Any

from seqloom.modeling.text.tokens import TAG, BadText


def read_tag(text: str, config: Any, tokenizer: Any) -> tuple[str | None, str]:
    """The target language that a tag such as ">>de<<" asks for, and the text to translate.

    The tag is removed if the model is told that direction in another way, as T5 and NLLB are.
    """
    if not config.directions or not (found := TAG.match(text)):
        return None, text
    tag, name = found[0].strip(), found[0].strip("<> ")
    for direction in config.directions:
        if (direction.get("prefix") or "").startswith(tag):
            return direction["target"], text
    targets = dict.fromkeys(direction["target"] for direction in config.directions)
    if name in targets:
        return name, text[found.end() :]
    if tag in getattr(tokenizer, "supported_language_codes", ()):  # Marian's own
        return None, text
    known = ", ".join(f">>{target}<<" for target in targets)
    raise BadText(
        f"starts with {tag:.40}, a tag that the model lacks. Use one of {known}, or none."
    )
