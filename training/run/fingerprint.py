"""What makes a run the same run, so that `--resume` never goes on with something else."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from seqloom.common.errors import InputError
from seqloom.corpus.arrow_ops import batches

from ..distributed import process_count
from .options import flag

Identity = dict[str, Any]

_SETTINGS = (
    *("preset", "vocab_size", "minutes", "epochs", "steps"),
    *("batch_tokens", "learning_rate", "dropout", "seed", "source_prefix", "split_sentences"),
)
_CONTENTS = {
    "pairs": "other training pairs",
    "validation": "other validation pairs",
    "base": "another --from",
    "tokenizer": "another tokenizer",
    "direction": "other languages or another prefix",
}


def run_identity(
    settings: Mapping[str, Any],
    pairs: Dataset,
    validation: Dataset | None,
    given: tuple[PreTrainedModel | None, PreTrainedTokenizerBase | None] | None,
) -> Identity:
    """Of what the user gave. Inputs count by their content, so files may move.

    `given` is the user's model and tokenizer, or `None` if they can no longer be compared.
    """
    identity = {name: settings[name] for name in _SETTINGS} | {
        "lora": settings["lora"] or None,  # as in the runs from before the flag
        "processes": process_count(),
        "pairs": pairs_digest(pairs),
        "validation": None if validation is None else pairs_digest(validation),
    }
    if given is None:
        return identity
    base, tokenizer = given
    return identity | {
        "base": None if base is None else _weights_digest(base),
        "tokenizer": None if tokenizer is None else _vocabulary_digest(tokenizer),
        "direction": None if base is None else _direction(base, tokenizer),
    }


def check_same_run(folder: Path, then: Identity, now: Identity) -> None:
    changed = [name for name in now if then.get(name) != now[name]]
    if changed:
        differences = "; ".join(_difference(name, then.get(name), now[name]) for name in changed)
        raise InputError(
            f"The run in {folder} had {differences}. Resume it as it was started, or choose "
            "another --output."
        )


def _difference(name: str, then: Any, now: Any) -> str:
    if name in _CONTENTS:
        return _CONTENTS[name]
    if name == "processes":
        return f"{then} {'process' if then == 1 else 'processes'}, not {now}"
    if then is None:
        return f"no {flag(name)}"
    if then is True:
        return flag(name)
    return f"{flag(name)} {then}" + ("" if now is None else f", not {now}")


def _direction(base: Any, tokenizer: Any) -> list[str | None] | None:
    languages = [getattr(tokenizer, name, None) for name in ("src_lang", "tgt_lang")]
    return [base.config.source_prefix, *languages] if base.config.converted_from else None


def pairs_digest(pairs: Dataset) -> str:
    return _json_digest([batch["source"], batch["target"]] for batch in batches(pairs, 10_000))


def _vocabulary_digest(tokenizer: PreTrainedTokenizerBase) -> str:
    return _json_digest(sorted(tokenizer.get_vocab().items()))


def _json_digest(parts: Iterable[Any]) -> str:
    return _digest(json.dumps(part).encode() for part in parts)


def _weights_digest(model: PreTrainedModel) -> str:
    weights = sorted(model.state_dict().items())
    return _digest(tensor.flatten().view(torch.uint8).numpy().tobytes() for _, tensor in weights)


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
