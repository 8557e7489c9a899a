"""Sets the language pair of a multilingual model, either in its files or for one call."""

import logging
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from seqloom.common.errors import InputError, Message, Option
from seqloom.common.languages import is_tag, language_code, language_name, standard_subtags, subtags
from seqloom.corpus.direction import UNKNOWN, Direction, closest_language, language_or_name
from seqloom.modeling.text.directions import (
    T5_NAMES,
    T5_PREFIX,
    language_ids,
    listed_pairs,
)
from seqloom.modeling.text.tokens import LanguagePair

from ..card.metadata import CardMetadata

logger = logging.getLogger(__name__)


class Languages:
    """Finds the tokens or the prefix for a call's languages. It changes no model or tokenizer.

    `recorded` is the pair that the model was made for, for a config that doesn't name it.
    """

    def __init__(
        self, model: Any, tokenizer: Any, recorded: tuple[str | None, str | None] = (None, None)
    ) -> None:
        self._config = config = model.config
        self.tokenizer = tokenizer
        self.directions = [Direction(d["source"], d["target"]) for d in config.directions or []]
        self._ids = language_ids(config, tokenizer)
        self._marian_targets = _marian_targets(config, tokenizer)
        self._is_t5 = _takes_t5_prefix(config)
        named = T5_PREFIX.fullmatch(config.source_prefix)
        in_prefix = [language_code(name) for name in named.groups()] if named else (None, None)
        self._source = config.source_language or recorded[0] or in_prefix[0]
        self._target = config.target_language or recorded[1] or in_prefix[1]
        if self.directions:
            self._source, self._target = self.directions[0]

    @property
    def has_many(self) -> bool:
        """Whether a call can choose among target languages."""
        return bool(self.directions or self._ids or self._marian_targets or self._is_t5)

    def pair(self, source: str | None, target: str | None) -> LanguagePair:
        if listed := self.listed(source, target):
            pairs = listed_pairs(self._config, source and listed.source, target and listed.target)
            if len(pairs) > 1:
                raise InputError(
                    "The model writes %s from several languages. Give %s.",
                    *(language_name(listed.target), Option("source_language")),
                )
            return pairs[0]
        if self.directions and not (self._ids or self._marian_targets or self._is_t5):
            raise self.no_direction(source, target)
        return self._stock_pair(source, target)

    def no_direction(self, source: str | None, target: str | None) -> InputError:
        sides = (("source_language", source), ("target_language", target))
        return InputError(
            "The model has no direction for %s. Choose among %s.",
            Message.joined(" with ", (Option(*side) for side in sides if side[1])),
            ", ".join(f"{each.source} to {each.target}" for each in self.directions),
        )

    def target(self, source: str | None, target: str | None) -> str | None:
        """The language that a call with these arguments writes, if that is known."""
        if listed := self.listed(source, target):
            return listed.target
        return language_or_name(target) if target else self._target

    def listed(self, source: str | None, target: str | None) -> Direction | None:
        found = self.directions
        for side, asked in enumerate((source, target)):
            name = asked and closest_language(asked, [each[side] for each in found])
            found = [each for each in found if not asked or each[side] == name]
        return found[0] if found else None

    def _stock_pair(self, source: str | None, target: str | None) -> LanguagePair:
        asked = CardMetadata.checked(None, source, target, None)
        source = None if asked.source_language == self._source else asked.source_language
        target = None if asked.target_language == self._target else asked.target_language
        is_other = _differs(source, self._source) or _differs(target, self._target)
        statistics = None if is_other else ""
        if self._ids:  # a fine-tuned model may have another language's token saved for its own
            usual = (*listed_pairs(self._config, None, None), LanguagePair())[0]
            return LanguagePair(
                source_token=self._token(source, "source_language") or usual.source_token,
                target_token=self._token(target, "target_language") or usual.target_token,
                statistics=statistics,
            )
        if target and self._marian_targets:
            checked = _is_known(source, self._source, "source_language")
            prefix = _marian_prefix(target, self._marian_targets)
            return LanguagePair(prefix, checked=checked, statistics=statistics)
        if self._is_t5 and is_other and (wanted := target or self._target):
            reads, writes = (
                standard_subtags(t)[0] for t in (source or self._source or "en", wanted)
            )
            checked = reads == "en" != writes and writes in T5_NAMES
            return LanguagePair(_t5_prefix(reads, writes), checked=checked, statistics=None)
        checks = (
            _is_known(source, self._source, "source_language"),
            _is_known(target, self._target, "target_language"),
        )
        return LanguagePair(checked=all(checks))

    def _token(self, tag: str | None, option: str) -> int | None:
        return None if tag is None else self._ids[find_code(tag, self._ids, option)]


def stock_choice(model: Any, tokenizer: Any, direction: Direction) -> dict[str, Any] | None:
    """How the model's own family asks for a direction, as an entry of `config.directions` says it.

    `None` if it has no way to.
    """
    config, (source, target) = model.config, direction
    if ids := language_ids(config, tokenizer):
        saved = Direction(tokenizer.src_lang, tokenizer.tgt_lang) if tokenizer.tgt_lang else UNKNOWN
        sides = direction.completed_by(saved)._asdict()
        if unknown := [side for side, language in sides.items() if language in UNKNOWN]:
            options = (Option(f"{side}_language") for side in unknown)
            raise InputError(
                "The model knows many languages. Choose with %s.", Message.joined(" and ", options)
            )
        return {f"{s}_token": ids[find_code(sides[s], ids, f"{s}_language")] for s in sides}
    if targets := _marian_targets(config, tokenizer):
        with suppress(InputError):
            return {"prefix": _marian_prefix(target, targets)}
    if _takes_t5_prefix(config) and set(direction).isdisjoint(UNKNOWN):
        return {"prefix": _t5_prefix(source, target)}
    return None


def _differs(tag: str | None, own: str | None) -> bool:
    return tag is not None and (not own or standard_subtags(tag)[0] != standard_subtags(own)[0])


def _is_known(tag: str | None, own: str | None, option: str) -> bool:
    """Whether the model is known to have this language. Raises if it is known to have another."""
    if tag and own and _differs(tag, own):
        raise InputError(
            "%s is %s, but the model was made for %s. Leave it out, or use another model.",
            *(Option(option), language_name(tag), language_name(own)),
        )
    return not tag or bool(own)


def record_languages(config: Any, about: CardMetadata) -> None:
    config.source_language, config.target_language = about.source_language, about.target_language


def choose_direction(model: Any, tokenizer: Any, about: CardMetadata, prefix: str | None) -> None:
    """Set the model's language tokens or its prefix. A given `prefix` replaces the usual one."""
    source, target = about.source_language, about.target_language
    if listed := model.config.directions:
        _choose_listed(model, tokenizer, listed, source, target, prefix)
        return
    if tokens := language_ids(model.config, tokenizer):
        if target and not (source or tokenizer.tgt_lang):
            raise InputError(
                "The model also needs the language of its input. Give %s.",
                Option("source_language"),
            )
        if source:
            tokenizer.src_lang = find_code(source, tokens, "source_language")
        if target:
            tokenizer.tgt_lang = find_code(target, tokens, "target_language")
            model.generation_config.forced_bos_token_id = tokens[tokenizer.tgt_lang]
    if prefix is None and target:
        prefix = _usual_prefix(model, tokenizer, source, target)
    if prefix is not None:
        model.config.source_prefix = prefix


def _choose_listed(
    model: Any,
    tokenizer: Any,
    listed: list[dict[str, Any]],
    source: str | None,
    target: str | None,
    prefix: str | None,
) -> None:
    """Make one of a model's own directions its default."""
    if prefix is not None:
        raise InputError(
            "The model's directions have their own prefixes. Leave out %s.", Option("source_prefix")
        )
    languages = Languages(model, tokenizer)
    if (chosen := languages.listed(source, target)) is None:
        raise languages.no_direction(source, target)
    listed.insert(0, listed.pop(languages.directions.index(chosen)))
    save_first_direction(model, tokenizer)


def save_first_direction(model: Any, tokenizer: Any) -> None:
    """Set the tokenizer and `generate()` to the first of `config.directions`."""
    first = model.config.directions[0]
    if "target_token" not in first:
        return
    model.generation_config.forced_bos_token_id = first["target_token"]
    codes = {id: code for code, id in language_ids(model.config, tokenizer).items()}
    source, target = codes[first["source_token"]], codes[first["target_token"]]
    # M2M100's tokenizer takes only the codes that it was published with. Any of those will do,
    # since the listed tokens replace them.
    usable = getattr(tokenizer, "lang_code_to_id", codes.values())
    tokenizer.src_lang, tokenizer.tgt_lang = (c if c in usable else "en" for c in (source, target))


def lacks_language(model: Any, tokenizer: Any, language: str | None) -> bool:
    """Whether the model has a code for each language, as NLLB has, and none for this one."""
    codes = language_ids(model.config, tokenizer)
    return bool(codes and language and language not in UNKNOWN and not _alike(language, codes))


def has_direction(model: Any, tokenizer: Any) -> bool:
    if model.config.directions:
        return True
    if language_ids(model.config, tokenizer):
        return bool(tokenizer.tgt_lang) and model.generation_config.forced_bos_token_id is not None
    return bool(model.config.source_prefix)


def open_choice(model: Any, tokenizer: Any, prefix: str | None) -> Message | None:
    """Name the options that the model still needs to know its target language, if any.

    An empty `prefix` means that each source already starts with its own.
    """
    if has_direction(model, tokenizer):
        return None
    if language_ids(model.config, tokenizer):
        return Message("%s and %s", Option("source_language"), Option("target_language"))
    if _marian_targets(model.config, tokenizer) and prefix is None:
        return Message("%s", Option("target_language"))
    return None


def report_direction(model: Any, tokenizer: Any) -> None:
    if directions := model.config.directions:
        names = ", ".join("{source} to {target}".format_map(each) for each in directions)
        logger.info(f"The model's directions: {names}.")
        return
    if language_ids(model.config, tokenizer) and tokenizer.tgt_lang:
        logger.info(f"The model reads {tokenizer.src_lang} and writes {tokenizer.tgt_lang}.")
    if prefix := model.config.source_prefix:
        logger.info(f"Each source gets the prefix {prefix!r}.")
    elif model.config.converted_from == "t5":
        logger.warning(
            "T5 reads its task from a prefix, and this model has none. Give %s or %s, unless "
            "your sources already start with one.",
            Option("source_prefix"),
            Option("target_language"),
        )


def _marian_targets(config: Any, tokenizer: Any) -> list[str]:
    tokens = getattr(tokenizer, "supported_language_codes", [])
    return [token[2:-2] for token in tokens] if config.converted_from else []


def _takes_t5_prefix(config: Any) -> bool:
    """Whether it is a T5 that has no task yet, or the task of translating."""
    prefix = config.source_prefix
    return config.converted_from == "t5" and bool(not prefix or T5_PREFIX.fullmatch(prefix))


def _usual_prefix(model: Any, tokenizer: Any, source: str | None, target: str) -> str | None:
    if targets := _marian_targets(model.config, tokenizer):
        return _marian_prefix(target, targets)
    if model.config.converted_from == "t5" and target != (source or "en"):
        return _t5_prefix(source, target)
    return None


def _marian_prefix(target: str, targets: Collection[str]) -> str:
    return f">>{find_code(target, targets, 'target_language')}<< "


def _t5_prefix(source: str | None, target: str) -> str:
    def name(language: str) -> str:
        if is_tag(language):
            return language_name(standard_subtags(language)[0])
        return language.replace("_", " ").title()

    return f"translate {name(source or 'en')} to {name(target)}: "


def _alike(tag: str, codes: Collection[str]) -> list[str]:
    language = standard_subtags(tag)[0]
    same = [code for code in codes if subtags(code) == subtags(tag)]
    return same or [code for code in codes if standard_subtags(code)[0] == language and is_tag(tag)]


def find_code(tag: str, codes: Collection[str], option: str) -> str:
    """Find the model's code for a language. de, deu and deu-Latn each find de or deu_Latn."""
    found = _alike(tag, codes)
    if len(found) > 1:
        found = [code for code in found if standard_subtags(code) == standard_subtags(tag)] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            "%s could be %s. Give one of them.", Option(option, tag), " or ".join(sorted(found))
        )
    raise InputError(
        "%s is not among the model's languages. Give the closest of %s.",
        Option(option, tag),
        ", ".join(sorted(codes)),
    )
