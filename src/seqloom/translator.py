"""`seqloom.Translator`: a model that is loaded once, and translates for any number of threads."""

import copy
import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from .common.errors import InputError, Option, check_choice
from .common.languages import language_name, without_subtags
from .common.search_options import search_options
from .common.text_files import StrPath
from .corpus.columns import Column
from .corpus.direction import Direction, is_same_language
from .corpus.formats.registry import Corpus
from .corpus.glossary_file import Terms, read_glossary
from .hub.convert.language_pair import Languages
from .hub.inference import enough_memory, load_prepared
from .hub.run_record import recorded_languages
from .memory.memory import Entry, Lookup, Memory
from .memory.read import read_memory
from .modeling.engine_seqloom import TorchEngine
from .modeling.text.engine import DEFAULT_BEAMS, Engine
from .modeling.text.glossary import Glossary, Patterns, compile_patterns
from .modeling.text.results import Translation
from .modeling.text.tokens import BadText, Tokens, check_unicode
from .modeling.text.translator import Plan, TextTranslator

logger = logging.getLogger(__name__)

ENGINES = ("auto", "torch")


class TextError(InputError):
    """One of the texts can't be translated. `index` says which, counted from 0."""

    def __init__(self, index: int, cause: BadText) -> None:
        super().__init__(cause.describe(f"Text {index + 1}"))
        self.index, self.cause = index, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.index, self.cause)


class _OneLanguageMemory:
    """A memory whose language is unknown belongs to the first that it is used for."""

    def __init__(self, entries: Memory) -> None:
        self.entries, self._language, self._lock = entries, entries.language, threading.Lock()

    def check_language(self, language: str) -> None:
        """Refuse to give one language's translations for another."""
        with self._lock:
            own = self._language = self._language or language
        if not _are_alike(own, language):
            raise InputError(
                "%s is %s, but the memory holds %s. Give a memory for each language.",
                *(Option("target_language"), language_name(language), language_name(own)),
            )


class Translator:
    """Loads a model once. `translate` can then be called any number of times, from any thread.

    Args:
        model: A model's folder or Hub id.
        memory: Approved translations, as any corpus that `read_pairs` reads. It is read once.
        memory_source: Its column or language of sources, if the choice would be a guess.
        memory_target: Its column or language of translations.
        glossary: Terms and what they must become, as a dict or a file of pairs.
        glossary_source: That file's column of terms, if the choice would be a guess.
        glossary_target: Its column of translations.
        glossary_subset: Its sheet, if it is a workbook.
        keep: Regular expressions for text that must stay as it is.
        split_sentences: Translate sentence by sentence, or not. By default the model says.
        normalize: Apply the text rules for case, punctuation, names and so on, or not. By default
            the model says.
        engine: What runs the model: "auto" or "torch".
        device: Such as "cpu" or "cuda:1". By default a GPU other than Apple's, or the CPU.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
    """

    def __init__(
        self,
        model: StrPath,
        *,
        memory: Corpus | Memory | None = None,
        memory_source: Column | None = None,
        memory_target: Column | None = None,
        glossary: Terms | None = None,
        glossary_source: Column | None = None,
        glossary_target: Column | None = None,
        glossary_subset: str | None = None,
        keep: Patterns | None = None,
        split_sentences: bool | None = None,
        normalize: bool | None = None,
        engine: str = "auto",
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        check_choice("engine", engine, ENGINES)
        terms = read_glossary(glossary, None, glossary_source, glossary_target, glossary_subset)
        settings = _text_settings(terms, keep, split_sentences, normalize)
        approved = read_memory(memory, memory_source, memory_target)
        loaded, tokenizer = load_prepared(model, precision, device)
        self._set_up(loaded, tokenizer, recorded_languages(Path(model)), settings, approved)

    @classmethod
    def from_model(
        cls,
        model: Any,
        tokenizer: Any,
        *,
        memory: Corpus | Memory | None = None,
        memory_source: Column | None = None,
        memory_target: Column | None = None,
        glossary: Terms | None = None,
        glossary_source: Column | None = None,
        glossary_target: Column | None = None,
        glossary_subset: str | None = None,
        keep: Patterns | None = None,
        split_sentences: bool | None = None,
        normalize: bool | None = None,
    ) -> Self:
        """Wrap a model in memory. It is put in evaluation mode, and otherwise left as it is."""
        translator = cls.__new__(cls)
        terms = read_glossary(glossary, None, glossary_source, glossary_target, glossary_subset)
        settings = _text_settings(terms, keep, split_sentences, normalize)
        approved = read_memory(memory, memory_source, memory_target)
        translator._set_up(model.eval(), tokenizer, (None, None), settings, approved)
        return translator

    def _set_up(
        self,
        model: Any,
        tokenizer: Any,
        recorded: tuple[str | None, str | None],
        settings: dict[str, Any],
        memory: Memory,
    ) -> None:
        self._engine: Engine = TorchEngine(model)
        self._config, self._tokens = model.config, Tokens(tokenizer)
        self._languages = Languages(model, tokenizer, recorded)
        self._settings, self._device = settings, model.device
        self._set_memory(memory)

    def _set_memory(self, memory: Memory) -> None:
        self._memory = _OneLanguageMemory(memory)
        held, written = memory.language, self.output_language()
        if held and written and not self.has_many_languages and not _are_alike(held, written):
            logger.warning(
                "The model writes %s, but the memory's translations are in %s. Give another "
                "memory, or choose its sides with %s and %s.",
                *(language_name(written), language_name(held)),
                *(Option("memory_source"), Option("memory_target")),
            )

    @property
    def directions(self) -> list[Direction]:
        """The (source, target) of each direction, if the model was trained for several."""
        return list(self._languages.directions)

    @property
    def has_many_languages(self) -> bool:
        """Whether a call can choose the target language."""
        return self._languages.has_many

    @property
    def reads_matches(self) -> bool:
        """Whether the model was trained to read a memory's nearest match."""
        return getattr(self._config, "match_threshold", None) is not None

    @property
    def default_beams(self) -> int:
        """The width of the search in a call that gives none: 5, or 1 for a distilled model."""
        return getattr(self._config, "search_beams", DEFAULT_BEAMS)

    def output_language(
        self, *, source_language: str | None = None, target_language: str | None = None
    ) -> str | None:
        """The language that `translate` writes with these arguments, if that is known."""
        return self._languages.target(source_language, target_language)

    def with_memory(
        self,
        memory: Corpus | Memory | None,
        *,
        source: Column | None = None,
        target: Column | None = None,
    ) -> Self:
        """A translator with another memory or none, which shares this one's loaded model."""
        other = copy.copy(self)
        other._set_memory(read_memory(memory, source, target))
        return other

    def translate(
        self,
        texts: str | Iterable[str],
        *,
        source_language: str | None = None,
        target_language: str | None = None,
        contexts: Iterable[str | None] | None = None,
        beams: int | None = None,
        n_best: int | None = None,
        sample: bool = False,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        confidence: bool = True,
        on_done: Callable[[], object] | None = None,
    ) -> list[Translation]:
        """Return one result for each text. A result has `text`, `warnings` and `confidence`.

        Its `origin` is "memory" for an approved translation, and otherwise "model". Its `match` is
        the memory's nearest pair, if that is at least half similar or gave the translation.

        Args:
            texts: Sentences or paragraphs. A single string counts as one text.
            source_language: For a model of many languages: a code or a name.
            target_language: The same. By default both are those that the model was saved with,
                or those of its first direction.
            contexts: One for each text, such as its msgctxt, to choose among a memory's entries.
            beams: The width of the search; 1 is greedy. By default `default_beams`, or `n_best`
                if that is more.
            n_best: Give each result a `score`, and `n_best - 1` `alternatives`.
            sample: Draw each token by its probability, in place of searching.
            temperature: For `sample`. Below 1 the likely tokens gain; the default is 1.
            top_p: For `sample`. Draw among the likeliest tokens that add up to this probability.
            seed: For `sample`, to repeat a call.
            confidence: Compute each result's `confidence`. Leaving it out saves a little time.
            on_done: Called each time that a text is finished, to show progress.
        """
        options = search_options(
            beams, n_best, sample, temperature, top_p, seed, self.default_beams
        )
        options = replace(options, scored=options.scored or confidence)
        jobs, results = self._jobs(texts, contexts, source_language, target_language), {}
        with enough_memory(self._device), self._engine.sampling(seed) if sample else nullcontext():
            for translator, plans in jobs:
                rows = list(plans)
                for index, found in translator.translate(self._engine, [*plans.values()], options):
                    best = _best(found, by_losses=not translator.settings.monitors)
                    results[rows[index]] = best if n_best else replace(best, score=None)
                    if on_done is not None:
                        on_done()
        return [results[row] for row in range(len(results))]

    def validate(
        self,
        texts: str | Iterable[str],
        *,
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        """Raise the error that `translate` would raise for these texts, without translating."""
        self._jobs(texts, None, source_language, target_language)

    def remember(self, source: str, target: str, *, context: str | None = None) -> None:
        """Approve a translation, from the next call on. Any thread may call this.

        It lasts as long as this object, and no file is written. `seqloom.remember` writes one.
        """
        for name, text in (("source", source), ("target", target)):
            if not isinstance(text, str):
                raise TypeError(f"The {name} must be a string, but is {text!r:.60}.")
            if not text.strip():
                raise InputError(f"The {name} is empty. Give a text and its translation.")
            try:
                check_unicode(text)
            except BadText as error:
                raise InputError(error.describe(f"The {name}")) from None
        if not isinstance(context, str | None):
            raise TypeError(f"The context must be a string, but is {context!r:.60}.")
        self._memory.entries.add(Entry(source, target, context or ""))

    def _jobs(
        self,
        texts: str | Iterable[str],
        contexts: Iterable[str | None] | None,
        source: str | None,
        target: str | None,
    ) -> list[tuple[TextTranslator, dict[int, Plan]]]:
        """Plan each text, by its index. One that starts with a tag is in that tag's direction."""
        texts = _listed(texts)
        jobs: dict[str | None, tuple[TextTranslator, dict[int, Plan]]] = {}
        jobs[target] = self._text_translator(source, target), {}
        if target and not texts:  # `validate` may be asked about the languages alone
            self._lookup(None, source, target)
        contexts = [None] * len(texts) if contexts is None else _listed(contexts)
        if len(contexts) != len(texts):
            raise InputError(
                "%s has %d items for %d texts. Give one for each text, or None in its place.",
                *(Option("contexts"), len(contexts), len(texts)),
            )
        for index, (text, context) in enumerate(zip(texts, contexts, strict=True)):
            if not isinstance(text, str):
                raise TypeError(f"Text {index + 1} must be a string, but is {text!r:.60}.")
            asked = self._languages.tagged(text) or target
            if asked not in jobs:
                jobs[asked] = self._text_translator(source, asked), {}
            translator, plans = jobs[asked]
            try:
                plans[index] = translator.plan(text, memory=self._lookup(context, source, asked))
            except BadText as error:
                raise TextError(index, error) from None
        return list(jobs.values())

    def _lookup(self, context: str | None, source: str | None, target: str | None) -> Lookup | None:
        if not (memory := self._memory.entries):
            return None
        language = self._languages.target(source, target)
        if language and (target or self.has_many_languages):
            self._memory.check_language(language)
        return Lookup(memory, context or "", memory.language or language)

    def _text_translator(self, source: str | None, target: str | None) -> TextTranslator:
        return TextTranslator(
            self._config,
            self._tokens,
            **self._settings,
            languages=self._languages.pair(source, target),
            one_line=True,
        )


def _text_settings(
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


def _best(candidates: list[Translation], by_losses: bool) -> Translation:
    """The best candidate, with the others as its alternatives."""
    best, *others = sorted(
        candidates, key=lambda t: (by_losses and t.has_warning("lost_span"), -(t.score or 0.0))
    )
    return replace(best, alternatives=tuple(others))
