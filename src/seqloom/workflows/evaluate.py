"""`seqloom evaluate`"""

from typing import Any

from datasets import Dataset

from seqloom.configuration.errors import InputError
from seqloom.modeling.translation import DEFAULT_BEAMS
from seqloom.training.columns import Column
from seqloom.training.lines import StrPath
from seqloom.training.metrics import TranslationMetric
from seqloom.training.readers import check_column_choice, read_pairs
from seqloom.translator import Sample, Translator, check_beams, load_prepared

# sacreBLEU's other tokenisers need a download or another package.
TOKENIZERS = ("13a", "intl", "zh", "char", "none")


def evaluate(
    model: StrPath,
    file: StrPath,
    target_file: StrPath | None = None,
    *,
    source: Column | None = None,
    target: Column | None = None,
    beams: int = DEFAULT_BEAMS,
    tokenize: str | None = None,
    precision: str = "auto",
) -> dict[str, Any]:
    """Translate the sources and score them: `bleu`, `chrf`, their signatures, and `pairs`.

    Args:
        model: A model's folder or Hub id.
        file: Pairs in one table or, with `target_file`, the sources.
        target_file: The references, line for line.
        source: The table's source column: a name, a language code or a number from 1.
        target: Its target column.
        beams: The width of the search; 1 is greedy.
        tokenize: sacreBLEU's tokeniser for BLEU. By default, one that fits the references' script.
        precision: "fp32", "bf16", "int8", or "auto" for the fastest that keeps the quality.
    """
    check_beams(beams)
    if tokenize not in (None, *TOKENIZERS):
        raise InputError(f"--tokenize must be one of {', '.join(TOKENIZERS)}, but is {tokenize!r}.")
    check_column_choice((source, target), [file] if target_file is None else [file, target_file])
    # sacreBLEU's command counts a pair with an empty side, so we do.
    pairs = read_pairs(file, target_file, source=source, target=target, keep_one_sided=True)
    translator = Translator(*load_prepared(model, precision), beams)
    return score(translate_pairs(translator, pairs, str(file)), tokenize)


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
