"""How a model is given text: what its config records, or else what its family suggests."""

from dataclasses import dataclass
from typing import Any, Self

# As in the configuration, which can't be imported without torch.
ALL_RULES = (
    *("unicode", "case", "punctuation", "identifiers", "numbers", "names", "scripts"),
    "completeness",
)


@dataclass(frozen=True)
class TextSettings:
    split_sentences: bool
    placeholders: str
    translatable: str
    rules: frozenset[str]
    # Nothing says what the model is for. So its output stays, but a lost span is reported.
    monitors: bool

    @classmethod
    def of(cls, config: Any, split_sentences: bool | None, normalize: bool | None) -> Self:
        """The two arguments override the config, unless they are `None`."""
        split = splits_sentences(config) if split_sentences is None else split_sentences
        usual = "checked" if split or splits_sentences(config) else "off"
        placeholders = config.placeholders or usual
        by_family = config.split_sentences is None and splits_sentences(config)
        least = "letters" if by_family and config.translatable == "digits" else config.translatable
        rules = getattr(config, "text_rules", None)
        if normalize is False:
            rules = ()
        elif normalize or (rules is None and is_converted_translator(config)):
            rules = rules or ALL_RULES
        monitors = placeholders == "off" and not (config.placeholders or config.converted_from)
        return cls(split, placeholders, least, frozenset(rules or ()), monitors)


def splits_sentences(config: Any) -> bool:
    recorded = config.split_sentences
    return is_converted_translator(config) if recorded is None else bool(recorded)


def is_converted_translator(config: Any) -> bool:
    family, task = config.converted_from, config.source_prefix.lower()
    return family in ("marian", "m2m_100") or (family == "t5" and task.startswith("translate"))
