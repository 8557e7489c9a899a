"""`seqloom evaluate`"""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from tqdm import tqdm

from seqloom.common.errors import InputError, Option, check_choice
from seqloom.common.languages import is_tag
from seqloom.common.search_options import search_options
from seqloom.common.text_files import StrPath
from seqloom.corpus.by_direction import Columns, column_pairs
from seqloom.corpus.columns import Column, ColumnChoiceError
from seqloom.corpus.direction import UNKNOWN, Direction, given_direction
from seqloom.corpus.formats.registry import Corpus, corpus_files
from seqloom.corpus.glossary_file import read_glossary
from seqloom.evaluation.bootstrap import Scored, Scorer
from seqloom.evaluation.directions import tests_of_any_directions, tests_of_listed_directions
from seqloom.evaluation.match_bands import bleu_by_band
from seqloom.evaluation.references import References, check_unicode_form, read_references
from seqloom.evaluation.robustness import measure_robustness
from seqloom.memory.memory import Memory
from seqloom.memory.read import read_memory
from seqloom.modeling.text.glossary import Patterns
from seqloom.modeling.text.results import Translation
from seqloom.translator import TextError, Translator

from .numbered_lines import MODEL_FAULTS, translate_lines

logger = logging.getLogger(__name__)

# sacreBLEU's other tokenisers need a download or another package.
TOKENIZERS = ("13a", "intl", "zh", "char", "none")


def evaluate(
    model: StrPath,
    file: Corpus,
    target_file: StrPath | None = None,
    *references: StrPath,
    source: Columns = None,
    target: Columns = None,
    source_language: str | None = None,
    target_language: str | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    beams: int | None = None,
    tokenize: str | None = None,
    engine: str = "auto",
    show_engine: bool = False,
    precision: str = "auto",
    device: str | None = None,
    split_sentences: bool | None = None,
    memory: Corpus | None = None,
    memory_source: Column | None = None,
    memory_target: Column | None = None,
    glossary: StrPath | Mapping[str, str] | None = None,
    glossary_source: Column | None = None,
    glossary_target: Column | None = None,
    glossary_subset: str | None = None,
    keep: Patterns | None = None,
    normalize: bool | None = None,
    against: StrPath | None = None,
    worst: int = 0,
    robustness: bool = False,
) -> dict[str, Any]:
    """Translate the sources and score them. The result has the keys of `--json`.

    For a model of several directions they are the first's, and "directions" has those of each.

    Args:
        model: A model's folder or Hub id.
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The references, line for line.
        references: Further files of references, line for line.
        source: The table's source column: a name, a language code or a number from 1.
        target: Its column of references, or a list of such columns. For a model of many
            languages, columns in different languages test different directions.
        source_language: For such a model, if the corpus doesn't show it: a code or a name.
        target_language: The same. By default each direction that the corpus holds is tested.
        encoding: Of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: A dataset's split; by default, its test split.
        beams: The width of the search; 1 is greedy. By default each model's own, which is
            5 unless it was distilled.
        tokenize: sacreBLEU's tokeniser for BLEU. By default, one that fits the references' script.
        engine: "torch", "ctranslate2", or "auto" for the faster one that can run the model.
        show_engine: Log which one it is, and why.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
        split_sentences: Whether to translate sentence by sentence; by default, as the model
            records.
        memory: Approved translations, as any corpus that `read_pairs` reads. The result then also
            has the bare match as a baseline, and BLEU by the similarity of the match.
        memory_source: The memory's column or language of sources, if the choice would be a guess.
        memory_target: Its column or language of translations.
        glossary: Terms and the translations that they must get, as a file or a dict.
        glossary_source: The glossary's column of terms: a name, a language code or a number.
        glossary_target: Its column of translations.
        glossary_subset: Its sheet, if it is a workbook.
        keep: Regular expressions for text that must stay as it is.
        normalize: Whether to apply the text rules; by default, as the model records.
        against: A second model to score with the same settings, and to compare by a paired test.
        worst: How many of the translations with the lowest chrF to list.
        robustness: Also measure how the model copes with capitals, names, numbers and so on.
    """
    search_options(beams)
    if tokenize is not None:
        check_choice("tokenize", tokenize, TOKENIZERS)
    if worst < 0:
        raise InputError("%s must be 0 or more, but is %s.", Option("worst"), worst)
    files = corpus_files([file, target_file, *references])
    columns, asked = column_pairs(source, target), given_direction(source_language, target_language)
    read = cache(partial(read_references, files, encoding=encoding, subset=subset, split=split))
    if len(columns) == 1:  # find a mistake before the model loads
        with suppress(ColumnChoiceError):  # the model's directions may choose the columns
            read(columns[0][0], columns[0][1:])
    terms = read_glossary(glossary, encoding, glossary_source, glossary_target, glossary_subset)
    approved = read_memory(memory, memory_source, memory_target)
    # Both load before either translates, so that a mistyped name costs no wait.
    settings: Any = {"keep": keep, "split_sentences": split_sentences, "normalize": normalize}
    settings |= {"glossary": terms, "engine": engine, "precision": precision, "device": device}
    names = [name for name in (model, against) if name is not None]
    ours, *others = (Translator(name, memory=approved, **settings) for name in names)
    if show_engine:
        for name, translator in zip(names, (ours, *others), strict=True):
            logger.info("%s runs on %s", name, translator.engine)

    if ours.directions[1:]:
        tests = tests_of_listed_directions(read, columns, asked, ours.directions)
    else:
        tests = tests_of_any_directions(read, columns, asked, ours.has_many_languages)
    _check_one_language(tests, memory=memory, glossary=glossary)

    def scores_of(direction: Direction, test: References) -> dict[str, Any]:
        scorer, system = Scorer(test.texts, tokenize), _System(ours, direction, beams)
        scored = scorer(system.translate(test))
        check_unicode_form(test, scored.translations)
        scores = scored.scores() | scorer.signatures() | scored.intervals()
        scores |= {"pairs": len(test.lines), "copying": scorer(test.sources).scores()}
        if memory is not None:
            plain = replace(system, translator=ours.with_memory(None))
            scores |= _memory_scores(approved, test, scorer, scored, plain)
        for translator in others:
            other = scorer(replace(system, translator=translator).translate(test))
            comparison = other.scores() | other.intervals() | scored.p_values(other)
            scores["against"] = {"model": str(against)} | comparison
        if worst:
            scores["worst"] = _worst(test, scored, worst)
        if robustness:
            rows = measure_robustness(system.translate_fitting, test.sources, test.texts, tokenize)
            scores["robustness"] = list(tqdm(rows, "Robustness", leave=False, disable=None))
        return scores

    found = [scores_of(direction, test) for direction, test in tests.items()]
    if len(found) == 1 and not ours.directions[1:]:
        return found[0]
    named = [d.as_languages() | scores for d, scores in zip(tests, found, strict=True)]
    return found[0] | {"directions": named}


@dataclass(frozen=True)
class _System:
    """A model in one direction."""

    translator: Translator
    direction: Direction
    beams: int | None

    @property
    def languages(self) -> dict[str, Any]:
        """Only a model that lists its directions knows a language that has no code."""
        named = self.direction.as_languages()
        is_listed = self.direction in self.translator.directions
        return {
            option: language
            for (option, language), unknown in zip(named.items(), UNKNOWN, strict=True)
            if is_listed or is_tag(language) or (self.translator.directions and language != unknown)
        }

    def translate(self, test: References) -> list[str]:
        options: Any = {"beams": self.beams, "confidence": False, "contexts": test.contexts}
        options |= self.languages
        results = translate_lines(
            self.translator, test.sources, test.name, test.lines, kinds=MODEL_FAULTS, **options
        )
        return [result.text for result in results]

    def translate_fitting(self, texts: list[str]) -> list[Translation | None]:
        """`None` for a text that is too long, as a perturbed or an approved one may be."""
        languages = self.languages

        def fits(text: str) -> bool:
            try:
                self.translator.validate(text, **languages)
            except TextError:
                return False
            return True

        fitting = list(filter(fits, texts))
        results = self.translator.translate(
            fitting, beams=self.beams, confidence=False, **languages
        )
        return list(map(dict(zip(fitting, results, strict=True)).get, texts))


def _check_one_language(directions: Collection[Direction], **given: object) -> None:
    targets = list(dict.fromkeys(direction.target for direction in directions))
    for name, value in given.items():
        if value is not None and targets[1:]:
            raise InputError(
                "%s serves one target language. Choose with %s among %s.",
                *(Option(name), Option("target_language"), ", ".join(targets)),
            )


def _memory_scores(
    memory: Memory, test: References, scorer: Scorer, ours: Scored, plain: _System
) -> dict[str, Any]:
    asked = zip(test.sources, test.contexts, strict=True)
    matches = [memory.nearest(source, 0, context) for source, context in asked]
    without_memory = plain.translate_fitting(test.sources)
    others = {
        "without_memory": scorer([each.text if each else "" for each in without_memory]),
        "bare_match": scorer([each.target if each else "" for each in matches]),
    }
    similarities = [each.similarity if each else 0 for each in matches]
    bands = list(bleu_by_band(similarities, {"with_memory": ours} | others))
    return {name: scored.scores() for name, scored in others.items()} | {"bands": bands}


def _worst(test: References, scored: Scored, count: int) -> list[dict[str, Any]]:
    chrf = scored.sentence_scores("chrf")
    return [
        {
            "line": test.lines[row],
            "chrf": chrf[row],
            "source": test.sources[row],
            "references": list(test.texts[row]),
            "translation": scored.translations[row],
        }
        for row in sorted(range(len(chrf)), key=chrf.__getitem__)[:count]
    ]
