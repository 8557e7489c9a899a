"""`seqloom.score`"""

from collections.abc import Iterable

from seqloom.configuration.errors import InputError
from seqloom.modeling.scoring import log_probabilities
from seqloom.modeling.translation import encode, encode_target
from seqloom.training.lines import StrPath
from seqloom.translator import load_prepared


def score(
    model: StrPath,
    sources: str | Iterable[str],
    targets: str | Iterable[str],
    *,
    per_token: bool = False,
    precision: str = "fp32",
) -> list[float]:
    """The natural logarithm of each target's probability, given its source.

    Args:
        model: A model's folder or Hub id.
        sources: The texts that the model reads. A single string counts as one.
        targets: As many texts to score. The end token counts as a part of each.
        per_token: Divide by the target's tokens, which lets long and short pairs be compared.
        precision: "fp32", "bf16", "int8" or "auto".
    """
    sources, targets = ([side] if isinstance(side, str) else [*side] for side in (sources, targets))
    if len(sources) != len(targets):
        raise InputError(f"There are {len(sources)} sources and {len(targets)} targets.")
    loaded, tokenizer = load_prepared(model, precision)
    prefix, limit = loaded.config.source_prefix, loaded.config.max_position_embeddings
    inputs, labels = [], []
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        try:
            inputs.append(encode(tokenizer, source, prefix, limit, f"Source {number}"))
            labels.append(encode_target(tokenizer, target, limit, f"Target {number}"))
        except ValueError as error:
            raise InputError(str(error)) from error
        if not inputs[-1]:
            raise InputError(f"Source {number} is blank. Leave that pair out.")
    totals = log_probabilities(loaded, inputs, labels)
    return [t / len(ids) if per_token else t for t, ids in zip(totals, labels, strict=True)]
