"""The public class. `planner` prepares its texts, and `seqloom.engines` runs its model."""

import copy
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any, Self

from seqloom.common.errors import InputError
from seqloom.common.search_options import search_options
from seqloom.common.text_files import StrPath
from seqloom.corpus.columns import Column
from seqloom.corpus.direction import Direction
from seqloom.corpus.formats.registry import Corpus
from seqloom.corpus.glossary_file import Terms, read_glossary
from seqloom.engines.choice import load_model
from seqloom.engines.loaded import EngineChoice, LoadedModel
from seqloom.hub.convert.language_pair import Languages
from seqloom.hub.run_record import recorded_languages
from seqloom.memory.memory import Entry, Memory
from seqloom.memory.read import read_memory
from seqloom.modeling.text.engine import DEFAULT_BEAMS, SearchOptions
from seqloom.modeling.text.glossary import Patterns
from seqloom.modeling.text.results import Translation
from seqloom.modeling.text.tokens import BadText, Tokens, check_unicode

from .overlap import FEWEST_TEXTS, overlapped
from .planner import Job, Planner, checked_texts, text_settings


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
        engine: What runs the model: "torch", "ctranslate2", or "auto" for the faster one
            that can. The attribute `engine` says which it is, and why.
        device: Such as "cpu" or "cuda:1". By default a GPU other than Apple's, or the CPU.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
        padding: Let sentences of different lengths share a batch in CTranslate2's int8. Without
            it, no result there depends on the others in its call, and small calls are slower.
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
        padding: bool = True,
    ) -> None:
        terms = read_glossary(glossary, None, glossary_source, glossary_target, glossary_subset)
        settings = text_settings(terms, keep, split_sentences, normalize)
        approved = read_memory(memory, memory_source, memory_target)
        loaded = load_model(model, engine, precision, device, padding)
        self._set_up(loaded, recorded_languages(Path(model)), settings, approved)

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
        """Wrap a model in memory, for torch. It is put in evaluation mode, and otherwise kept."""
        from seqloom.engines.on_torch import on_torch

        translator = cls.__new__(cls)
        terms = read_glossary(glossary, None, glossary_source, glossary_target, glossary_subset)
        settings = text_settings(terms, keep, split_sentences, normalize)
        approved = read_memory(memory, memory_source, memory_target)
        loaded = on_torch(model.eval(), tokenizer, "the model is in memory")
        translator._set_up(loaded, (None, None), settings, approved)
        return translator

    def _set_up(
        self,
        model: LoadedModel,
        recorded: tuple[str | None, str | None],
        settings: dict[str, Any],
        memory: Memory,
    ) -> None:
        self._model, self._languages = model, Languages(model, model.tokenizer, recorded)
        tokens = Tokens(model.tokenizer)
        self._planner = Planner(model.config, tokens, self._languages, settings, memory)

    @property
    def engine(self) -> EngineChoice:
        """What runs the model: its `name`, `device`, `precision`, `workers` and `reason`."""
        return self._model.choice

    @property
    def max_tokens(self) -> int:
        """The most that a sentence may have."""
        return self._model.config.max_position_embeddings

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
        return getattr(self._model.config, "match_threshold", None) is not None

    @property
    def default_beams(self) -> int:
        """The width of the search in a call that gives none: 5, or 1 for a distilled model."""
        return getattr(self._model.config, "search_beams", DEFAULT_BEAMS)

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
        other._planner = self._planner.with_memory(read_memory(memory, source, target))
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
        texts, contexts = checked_texts(texts, contexts)
        given = (texts, contexts, source_language, target_language)
        plan = partial(self._planner.jobs, *given, merges_repeats=not sample)
        search, results = partial(self._search, options), {}
        overlaps = self.engine.workers > 1 and len(texts) >= FEWEST_TEXTS and not sample
        found = overlapped(texts, plan, search) if overlaps else search(plan(range(len(texts))))
        with self._model.engine.sampling(seed) if sample else nullcontext(), closing(found):
            for row, best in found:
                results[row] = best if n_best or best.score is None else replace(best, score=None)
                if on_done is not None:
                    on_done()
        return [results[row] for row in range(len(results))]

    def _search(
        self, options: SearchOptions, jobs: list[Job]
    ) -> Generator[tuple[int, Translation], None, None]:
        for job in jobs:
            for index, found in job.translator.translate(self._model.engine, job.plans, options):
                yield from zip(job.rows[index], repeat(job.translator.best(found)))

    def validate(
        self,
        texts: str | Iterable[str],
        *,
        source_language: str | None = None,
        target_language: str | None = None,
    ) -> None:
        """Raise the error that `translate` would raise for these texts, without translating."""
        texts, contexts = checked_texts(texts)
        self._planner.jobs(texts, contexts, source_language, target_language, range(len(texts)))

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
        self._planner.memory.add(Entry(source, target, context or ""))
