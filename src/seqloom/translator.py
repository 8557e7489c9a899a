"""`seqloom.Translator`: a model that is loaded once, and translates for any number of threads."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import torch

from .common.devices import choose_device
from .common.errors import InputError, Option
from .common.languages import language_code, language_name, standard_subtags
from .common.text_files import StrPath
from .corpus.columns import Column
from .corpus.formats.registry import Corpus
from .corpus.glossary_file import Terms, read_glossary
from .hub.convert.language_pair import Languages
from .hub.loading import load_checkpoint
from .hub.run_record import recorded_languages
from .memory.memory import Entry, Lookup, Memory
from .memory.read import read_memory
from .modeling.engine_seqloom import TorchEngine, is_out_of_memory
from .modeling.fast.prepare import PRECISIONS
from .modeling.text.engine import DEFAULT_BEAMS, Engine, SearchOptions
from .modeling.text.glossary import Glossary, Patterns, compile_patterns
from .modeling.text.results import Translation
from .modeling.text.tokens import BadText, Tokens, check_unicode
from .modeling.text.translator import Plan, TextTranslator

ENGINES = ("auto", "torch")
MOST_BEAMS = 256


class TextError(InputError):
    """One of the texts can't be translated. `index` says which, counted from 0."""

    def __init__(self, index: int, cause: BadText) -> None:
        super().__init__(cause.describe(f"Text {index + 1}"))
        self.index, self.cause = index, cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.index, self.cause)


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
        self._memory, self._target_language = memory, model.config.target_language or recorded[1]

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
            target_language: The same. By default both are those that the model was saved with.
            contexts: One for each text, such as its msgctxt, to choose among a memory's entries.
            beams: The width of the search; 1 is greedy. By default 5, or `n_best` if that is more.
            n_best: Give each result a `score`, and `n_best - 1` `alternatives`.
            sample: Draw each token by its probability, in place of searching.
            temperature: For `sample`. Below 1 the likely tokens gain; the default is 1.
            top_p: For `sample`. Draw among the likeliest tokens that add up to this probability.
            seed: For `sample`, to repeat a call.
            confidence: Compute each result's `confidence`. Leaving it out saves a little time.
            on_done: Called each time that a text is finished, to show progress.
        """
        options = search_options(beams, n_best, sample, temperature, top_p, seed)
        options = replace(options, scored=options.scored or confidence)
        translator = self._text_translator(source_language, target_language)
        plans, results = self._plans(translator, texts, contexts, target_language), {}
        if seed is not None and not -(2**63) <= seed < 2**64:
            raise InputError("%s must fit in 64 bits, but is %s.", Option("seed"), seed)
        with enough_memory(self._device), self._engine.sampling(seed) if sample else nullcontext():
            for row, candidates in translator.translate(self._engine, plans, options):
                results[row] = _best(candidates, by_losses=not translator.settings.monitors)
                if n_best is None:
                    results[row] = replace(results[row], score=None)
                if on_done is not None:
                    on_done()
        return [results[row] for row in range(len(plans))]

    def validate(
        self,
        texts: str | Iterable[str],
        *,
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        """Raise the error that `translate` would raise for these texts, without translating."""
        translator = self._text_translator(source_language, target_language)
        self._plans(translator, texts, None, target_language)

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
        self._memory.add(Entry(source, target, context or ""))

    def _plans(
        self,
        translator: TextTranslator,
        texts: str | Iterable[str],
        contexts: Iterable[str | None] | None,
        target_language: str | None,
    ) -> list[Plan]:
        texts, plans = _listed(texts), []
        contexts = [None] * len(texts) if contexts is None else _listed(contexts)
        if len(contexts) != len(texts):
            raise InputError(
                "%s has %d items for %d texts. Give one for each text, or None in its place.",
                *(Option("contexts"), len(contexts), len(texts)),
            )
        language = self._memory_language(target_language)
        for index, (text, context) in enumerate(zip(texts, contexts, strict=True)):
            if not isinstance(text, str):
                raise TypeError(f"Text {index + 1} must be a string, but is {text!r:.60}.")
            lookup = Lookup(self._memory, context or "", language) if self._memory else None
            try:
                plans.append(translator.plan(text, memory=lookup))
            except BadText as error:
                raise TextError(index, error) from None
        return plans

    def _memory_language(self, asked: str | None) -> str | None:
        """The language of the approved translations. A call can't ask for another."""
        own, wanted = self._memory.language, language_code(asked) if asked else None
        if own and wanted and standard_subtags(own)[0] != standard_subtags(wanted)[0]:
            raise InputError(
                "%s is %s, but the memory holds %s. Make a Translator for each language.",
                *(Option("target_language"), language_name(wanted), language_name(own)),
            )
        return own or wanted or self._target_language

    def _text_translator(self, source: str | None, target: str | None) -> TextTranslator:
        return TextTranslator(
            self._config,
            self._tokens,
            **self._settings,
            languages=self._languages.pair(source, target),
            one_line=True,
        )


def load_prepared(name: StrPath, precision: str, device: str | None = None) -> tuple[Any, Any]:
    """The model, on its device and prepared for inference, and its tokenizer."""
    check_choice("precision", precision, PRECISIONS)
    place = choose_device(device)
    model: Any
    model, tokenizer = load_checkpoint(name)
    with enough_memory(place):
        return model.for_inference(precision, place), tokenizer


@contextmanager
def enough_memory(device: torch.device) -> Iterator[None]:
    """Explains that the model, or a batch of one sentence, doesn't fit."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        problem = f"The device {device} ran out of memory. End other programs that use it"
        if device.type == "cpu":
            raise InputError(f"{problem}.") from error
        raise InputError("%s, or give %s.", problem, Option("device", "cpu")) from error


def check_choice(option: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise InputError(
            "%s must be one of %s, but is %r.", Option(option), ", ".join(choices), value
        )


def search_options(
    beams: int | None = None,
    n_best: int | None = None,
    sample: bool = False,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int | None = None,
) -> SearchOptions:
    """Check a caller's settings, and fill in the defaults."""
    for name, value in (("n_best", n_best), ("beams", beams)):
        if value is not None and not (isinstance(value, Integral) and 1 <= value <= MOST_BEAMS):
            raise InputError("%s must be from 1 to %s, but is %s.", Option(name), MOST_BEAMS, value)
    count, scored = n_best or 1, n_best is not None
    if not sample:
        if any(value is not None for value in (temperature, top_p, seed)):
            names = map(Option, ("temperature", "top_p", "seed"))
            raise InputError(
                "%s, %s and %s are for sampling. Add %s.", *names, Option("sample", True)
            )
        if beams is not None and beams < count:
            raise InputError(
                "%s needs as many beams, but %s is %s.",
                Option("n_best", count),
                Option("beams"),
                beams,
            )
        return SearchOptions(beams or max(DEFAULT_BEAMS, count), count, scored)
    if beams not in (None, 1):
        raise InputError("%s follows one path. Leave out %s.", Option("sample"), Option("beams"))
    temperature, top_p = (1.0 if value is None else float(value) for value in (temperature, top_p))
    if not 0.001 <= temperature < math.inf:
        raise InputError(
            "%s must be a number from 0.001, but is %s.", Option("temperature"), temperature
        )
    if not 0 < top_p <= 1:
        raise InputError("%s must be above 0 and at most 1, but is %s.", Option("top_p"), top_p)
    return SearchOptions(1, count, scored, sample=True, temperature=temperature, top_p=top_p)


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


def _listed(items: Iterable[Any]) -> list[Any]:
    return [items] if isinstance(items, str) else list(items)


def _best(candidates: list[Translation], by_losses: bool) -> Translation:
    """The best candidate, with the others as its alternatives."""
    best, *others = sorted(
        candidates, key=lambda t: (by_losses and t.has_warning("lost_span"), -(t.score or 0.0))
    )
    return replace(best, alternatives=tuple(others))
