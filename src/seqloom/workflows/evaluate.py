"""`seqloom evaluate`"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from tqdm import tqdm

from seqloom.common.errors import InputError, Option
from seqloom.common.text_files import StrPath
from seqloom.corpus.columns import Column
from seqloom.corpus.formats.registry import Corpus, corpus_files
from seqloom.corpus.glossary_file import read_glossary
from seqloom.evaluation.bootstrap import Scored, Scorer
from seqloom.evaluation.match_bands import bleu_by_band
from seqloom.evaluation.references import References, check_unicode_form, read_references
from seqloom.evaluation.robustness import measure_robustness
from seqloom.memory.memory import Memory
from seqloom.memory.read import read_memory
from seqloom.modeling.text.engine import DEFAULT_BEAMS
from seqloom.modeling.text.glossary import Patterns
from seqloom.modeling.text.results import Translation
from seqloom.translator import TextError, Translator, check_choice, search_options

from .numbered_lines import MODEL_FAULTS, translate_lines

# sacreBLEU's other tokenisers need a download or another package.
TOKENIZERS = ("13a", "intl", "zh", "char", "none")


def evaluate(
    model: StrPath,
    file: Corpus,
    target_file: StrPath | None = None,
    *references: StrPath,
    source: Column | None = None,
    target: Column | Sequence[Column] | None = None,
    encoding: str | None = None,
    subset: str | None = None,
    split: str | None = None,
    beams: int = DEFAULT_BEAMS,
    tokenize: str | None = None,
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

    Args:
        model: A model's folder or Hub id.
        file: Pairs in any form that `read_pairs` takes or, with `target_file`, the sources.
        target_file: The references, line for line.
        references: Further files of references, line for line.
        source: The table's source column: a name, a language code or a number from 1.
        target: Its column of references, or a list of such columns.
        encoding: Of text files; by default UTF-8.
        subset: A dataset's configuration, or a workbook's sheet.
        split: A dataset's split; by default, its test split.
        beams: The width of the search; 1 is greedy.
        tokenize: sacreBLEU's tokeniser for BLEU. By default, one that fits the references' script.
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
    targets = [target] if isinstance(target, str | int | None) else list(target)
    test = read_references(files, source, targets, encoding=encoding, subset=subset, split=split)
    terms = read_glossary(glossary, encoding, glossary_source, glossary_target, glossary_subset)
    approved = read_memory(memory, memory_source, memory_target)
    # Both load before either translates, so that a mistyped name costs no wait.
    settings: Any = {"keep": keep, "split_sentences": split_sentences, "normalize": normalize}
    settings |= {"glossary": terms, "precision": precision, "device": device}
    names = [name for name in (model, against) if name is not None]
    translators = [Translator(name, memory=approved, **settings) for name in names]

    scorer = Scorer(test.texts, tokenize)
    outputs = (
        translate_lines(
            t,
            test.sources,
            test.name,
            test.lines,
            kinds=MODEL_FAULTS,
            beams=beams,
            confidence=False,
        )
        for t in translators
    )
    ours, *others = (scorer([result.text for result in results]) for results in outputs)
    check_unicode_form(test, ours.translations)
    scores = ours.scores() | scorer.signatures() | ours.intervals()
    scores |= {"pairs": len(test.lines), "copying": scorer(test.sources).scores()}
    if memory is not None:
        plain = _translate_or_refuse(Translator(model, **settings), beams, test.sources)
        scores |= _memory_scores(approved, test, scorer, ours, plain)
    for other in others:
        comparison = other.scores() | other.intervals() | ours.p_values(other)
        scores["against"] = {"model": str(against)} | comparison
    if worst:
        scores["worst"] = _worst(test, ours, worst)
    if robustness:
        translate = partial(_translate_or_refuse, translators[0], beams)
        rows = measure_robustness(translate, test.sources, test.texts, tokenize)
        scores["robustness"] = list(tqdm(rows, "Robustness", leave=False, disable=None))
    return scores


def _memory_scores(
    memory: Memory, test: References, scorer: Scorer, ours: Scored, plain: list[Translation | None]
) -> dict[str, Any]:
    matches = [memory.nearest(source, least=0) for source in test.sources]
    others = {
        "without_memory": scorer([each.text if each else "" for each in plain]),
        "bare_match": scorer([each.target if each else "" for each in matches]),
    }
    similarities = [each.similarity if each else 0 for each in matches]
    bands = list(bleu_by_band(similarities, {"with_memory": ours} | others))
    return {name: scored.scores() for name, scored in others.items()} | {"bands": bands}


def _translate_or_refuse(
    translator: Translator, beams: int, texts: list[str]
) -> list[Translation | None]:
    """`None` for a text that is too long, as a perturbed or an approved one may be."""

    def fits(text: str) -> bool:
        try:
            translator.validate(text)
        except TextError:
            return False
        return True

    fitting = list(filter(fits, texts))
    results = translator.translate(fitting, beams=beams, confidence=False)
    return list(map(dict(zip(fitting, results, strict=True)).get, texts))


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
