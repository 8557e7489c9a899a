"""Prepares a call's texts for the model: their direction, their memory and their sentences."""

import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_name, without_subtags
from seqloom.corpus.direction import is_same_language
from seqloom.engines.portable.tags import read_tag
from seqloom.hub.convert.language_pair import Languages
from seqloom.memory.memory import Lookup, Memory
from seqloom.modeling.text.glossary import Glossary, Patterns, compile_patterns
from seqloom.modeling.text.tokens import BadText, Tokens
from seqloom.modeling.text.translator import Plan, TextTranslator

logger = logging.getLogger(__name__)

_MOST_DIRECTIONS = 256  # that are kept ready; callers may spell a language in any number of ways


class TextError(InputError):
    """One of the texts can't be translated. `index` says which, counted from 0."""

    def __init__(self, index: int, cause: BadText) -> None:
        super().__init__(cause.describe(f"Text {index + 1}"))
        self.index, self.cause = index, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.index, self.cause)


@dataclass
class Job:
    """The texts of one direction."""

    translator: TextTranslator
    plans: list[Plan] = field(default_factory=list)
    rows: list[list[int]] = field(default_factory=list)  # for each plan, the indices of its text


class Planner:
    """`settings` come from `text_settings`."""

    def __init__(
        self,
        config: Any,
        tokens: Tokens,
        languages: Languages,
        settings: dict[str, Any],
        memory: Memory,
    ) -> None:
        self.config, self.languages, self.memory = config, languages, memory
        self._tokens, self._settings = tokens, settings
        self._translators: dict[tuple[str | None, str | None], TextTranslator] = {}
        self._memory_language, self._lock = memory.language, threading.Lock()
        held, written = memory.language, languages.target(None, None)
        if held and written and not languages.has_many and not _are_alike(held, written):
            logger.warning(
                "The model writes %s, but the memory's translations are in %s. Give another "
                "memory, or choose its sides with %s and %s.",
                *(language_name(written), language_name(held)),
                *(Option("memory_source"), Option("memory_target")),
            )

    def with_memory(self, memory: Memory) -> "Planner":
        return Planner(self.config, self._tokens, self.languages, self._settings, memory)

    def jobs(
        self,
        texts: Sequence[str],
        contexts: Sequence[str | None],
        source: str | None,
        target: str | None,
        rows: Iterable[int],
        merges_repeats: bool = True,
    ) -> list[Job]:
        """For the texts in these `rows`. One that starts with a tag is in that tag's direction."""
        jobs = {target: Job(self._text_translator(source, target))}
        if target and not texts:  # `validate` may be asked about the languages alone
            self._lookup(None, source, target)
        seen: dict[tuple[str, str | None], list[int]] = {}
        for index in rows:
            text, context = texts[index], contexts[index]
            if merges_repeats and (text, context) in seen:
                seen[text, context].append(index)
                continue
            try:
                tagged, rest = read_tag(text, self.config, self.languages.tokenizer)
                if (asked := tagged or target) not in jobs:
                    jobs[asked] = Job(self._text_translator(source, asked))
                job, memory = jobs[asked], self._lookup(context, source, asked)
                job.plans.append(job.translator.plan(rest, memory=memory))
            except BadText as error:
                raise TextError(index, error) from None
            seen[text, context] = [index]
            job.rows.append(seen[text, context])
        return list(jobs.values())

    def _lookup(self, context: str | None, source: str | None, target: str | None) -> Lookup | None:
        if not self.memory:
            return None
        language = self.languages.target(source, target)
        if language and (target or self.languages.has_many):
            self._check_memory_language(language)
        return Lookup(self.memory, context or "", self.memory.language or language)

    def _check_memory_language(self, language: str) -> None:
        """A memory whose language is unknown belongs to the first that it is used for."""
        with self._lock:
            own = self._memory_language = self._memory_language or language
        if not _are_alike(own, language):
            raise InputError(
                "%s is %s, but the memory holds %s. Give a memory for each language.",
                *(Option("target_language"), language_name(language), language_name(own)),
            )

    def _text_translator(self, source: str | None, target: str | None) -> TextTranslator:
        if found := self._translators.get((source, target)):
            return found
        pair = self.languages.pair(source, target)
        found = TextTranslator(
            self.config, self._tokens, **self._settings, languages=pair, one_line=True
        )
        if len(self._translators) < _MOST_DIRECTIONS:
            self._translators[source, target] = found
        return found


def checked_texts(
    texts: str | Iterable[str], contexts: Iterable[str | None] | None = None
) -> tuple[list[str], list[str | None]]:
    """A call's texts, and a context for each."""
    texts = _listed(texts)
    contexts = _listed([None] * len(texts) if contexts is None else contexts)
    if len(contexts) != len(texts):
        raise InputError(
            "%s has %d items for %d texts. Give one for each text, or None in its place.",
            *(Option("contexts"), len(contexts), len(texts)),
        )
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise TypeError(f"Text {number} must be a string, but is {text!r:.60}.")
    return texts, contexts


def text_settings(
    terms: dict[str, str] | None,
    keep: Patterns | None,
    split_sentences: bool | None,
    normalize: bool | None,
) -> dict[str, Any]:
    """The arguments for `TextTranslator`."""
    try:
        fixed = {
            "glossary": None if terms is None else Glossary(terms),
            "keep": compile_patterns(keep),
        }
    except ValueError as error:
        raise InputError(str(error)) from error
    return fixed | {"split_sentences": split_sentences, "normalize": normalize}


def _are_alike(first: str, second: str) -> bool:
    return first == second or is_same_language(without_subtags(first), without_subtags(second))


def _listed(items: Iterable[Any]) -> list[Any]:
    return [items] if isinstance(items, str) else list(items)
