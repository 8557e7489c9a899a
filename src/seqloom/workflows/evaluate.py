"""`seqloom evaluate`"""

from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset

from seqloom.configuration.errors import InputError
from seqloom.documents.glossary import read_glossary
from seqloom.modeling.translation import DEFAULT_BEAMS
from seqloom.training.columns import Column
from seqloom.training.lines import StrPath
from seqloom.training.metrics import TranslationMetric
from seqloom.training.references import References, read_references
from seqloom.training.significance import Scored, Scorer
from seqloom.training.tables import Corpus, corpus_files
from seqloom.translator import Sample, Translator, check_beams, load_prepared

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
    split_sentences: bool | None = None,
    glossary: StrPath | Mapping[str, str] | None = None,
    against: StrPath | None = None,
    worst: int = 0,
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
        split_sentences: Whether to translate sentence by sentence; by default, as the model
            records.
        glossary: Terms and the translations that they must get, as a file or a dict.
        against: A second model to score with the same settings, and to compare by a paired test.
        worst: How many of the translations with the lowest chrF to list.
    """
    check_beams(beams)
    if tokenize not in (None, *TOKENIZERS):
        raise InputError(f"--tokenize must be one of {', '.join(TOKENIZERS)}, but is {tokenize!r}.")
    if worst < 0:
        raise InputError(f"--worst must be 0 or more, but is {worst}.")
    files = corpus_files([file, target_file, *references])
    targets = [target] if isinstance(target, str | int | None) else list(target)
    test = read_references(files, source, targets, encoding=encoding, subset=subset, split=split)
    terms = read_glossary(glossary, encoding)
    # Both load before either translates, so that a mistyped name costs no wait.
    translators = [
        Translator(
            *load_prepared(name, precision), beams, split_sentences=split_sentences, glossary=terms
        )
        for name in (model, against)
        if name is not None
    ]

    scorer = Scorer(test.texts, tokenize)
    ours, *others = (scorer(each(test.sources, test.name, test.lines)) for each in translators)
    scores = ours.scores() | scorer.signatures() | ours.intervals()
    scores |= {"pairs": len(test.lines), "copying": scorer(test.sources).scores()}
    for other in others:
        comparison = other.scores() | other.intervals() | ours.p_values(other)
        scores["against"] = {"model": str(against)} | comparison
    if worst:
        scores["worst"] = _worst(test, ours, worst)
    return scores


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


def translate_pairs(translator: Translator, pairs: Dataset, name: str) -> list[Sample]:
    sources, references = pairs["source"][:], pairs["target"][:]
    translations = translator(sources, name, pairs["line"][:])
    return [Sample(*texts) for texts in zip(sources, references, translations, strict=True)]


def score(samples: list[Sample], tokenize: str | None = None) -> dict[str, Any]:
    scores: dict[str, Any] = TranslationMetric().compute(
        predictions=[sample.translation for sample in samples],
        references=[sample.reference for sample in samples],
        tokenize=tokenize,
    )
    return scores | {"pairs": len(samples)}
