"""`seqloom.score`"""

from collections.abc import Iterable

from seqloom.common.errors import InputError
from seqloom.common.text_files import StrPath
from seqloom.hub.convert.language_pair import Languages
from seqloom.hub.inference import enough_memory, load_prepared
from seqloom.modeling.engine_seqloom import TorchEngine
from seqloom.modeling.text.tokens import Tokens

from .whole_texts import encode_source, encode_target


def score(
    model: StrPath,
    sources: str | Iterable[str],
    targets: str | Iterable[str],
    *,
    source_language: str | None = None,
    target_language: str | None = None,
    per_token: bool = False,
    precision: str = "fp32",
    device: str | None = None,
) -> list[float]:
    """The natural logarithm of each target's probability, given its source.

    Args:
        model: A model's folder or Hub id.
        sources: The texts that the model reads. A single string counts as one.
        targets: As many texts to score. The end token counts as a part of each.
        source_language: For a model of many languages: a code or a name.
        target_language: The same. By default both are those that the model was saved with.
        per_token: Divide by the target's tokens, which lets long and short pairs be compared.
        precision: "fp32", "bf16", "int8" or "auto".
        device: Such as "cpu", "cuda:1" or "mps". By default a GPU other than Apple's, or the CPU.
    """
    sources, targets = ([side] if isinstance(side, str) else [*side] for side in (sources, targets))
    if len(sources) != len(targets):
        raise InputError(f"There are {len(sources)} sources and {len(targets)} targets.")
    loaded, tokenizer = load_prepared(model, precision, device)
    tokens, limit = Tokens(tokenizer), loaded.config.max_position_embeddings
    languages = Languages(loaded, tokenizer).pair(source_language, target_language)
    inputs, labels = [], []
    for number, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        inputs.append(
            encode_source(tokens, source, loaded.config, languages, limit, f"Source {number}")
        )
        labels.append(encode_target(tokens, target, languages, limit, f"Target {number}"))
        if not source.strip():
            raise InputError(f"Source {number} is blank. Leave that pair out.")
    with enough_memory(loaded.device):
        totals = TorchEngine(loaded).log_probabilities(inputs, labels)
    return [t / len(ids) if per_token else t for t, ids in zip(totals, labels, strict=True)]
