"""The identity of a run: its settings and hashes of its inputs. Resuming needs the same one."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from datasets import Dataset
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from seqloom.common.errors import InputError, Message, Option
from seqloom.corpus.arrow_ops import batches
from seqloom.corpus.digests import text_batches
from seqloom.corpus.direction import Direction

from ..distributed import process_count

Identity = dict[str, Any]

# How a message names each part of the identity whose value would tell the user nothing.
_DIFFERENCES = {
    "pairs": Message("other training pairs"),
    "validation": Message("other validation pairs"),
    "sources": Message("other sources or pairs"),
    "teacher": Message("another teacher"),
    "base": Message("another %s", Option("from_")),
    "tokenizer": Message("another tokenizer"),
    "direction": Message("other languages or another prefix"),
    "directions": Message("other directions, or other pairs in one of them"),
    "word_list": Message("another %s, or none", Option("word_list")),
    "monolingual": Message("another %s, or none", Option("monolingual")),
}


def run_identity(
    settings: Mapping[str, Any],
    pairs: Dataset,
    validation: Dataset | None,
    given: tuple[PreTrainedModel | None, PreTrainedTokenizerBase | None] | None,
) -> Identity:
    """Return the settings with hashes of the inputs. Contents are hashed, so files may move.

    `given` is the user's model and tokenizer, or `None` if they no longer load.
    """
    identity = {
        **settings,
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


def inputs_identity(
    pairs: Mapping[Direction, Dataset],
    validation: Mapping[Direction, Dataset],
    words: Mapping[Direction, Dataset],
    monolingual: Dataset | None,
) -> Identity:
    """Hash what a run has beyond its first direction. `None` stands for a part that it lacks."""

    def digest(corpora: Iterable[Mapping[Direction, Dataset]]) -> str:
        return _json_digest([d, pairs_digest(each[d])] for each in corpora for d in each)

    return {
        "directions": digest([pairs, validation]) if len(pairs) > 1 else None,
        "word_list": _json_digest(map(pairs_digest, words.values())) if words else None,
        "monolingual": monolingual and _json_digest(text_batches(monolingual["target"])),
    }


def check_same_run(folder: Path, stored: Identity, current: Identity) -> None:
    """Raise an `InputError` that names each difference between the two identities."""
    differences = [
        _difference(name, stored.get(name), value)
        for name, value in current.items()
        if stored.get(name) != value
    ]
    if differences:
        raise InputError(
            "The run in %s had %s. Resume it as it was started, or choose another %s.",
            *(folder, Message.joined("; ", differences), Option("output")),
        )


def _difference(name: str, stored: Any, current: Any) -> Message:
    if name in _DIFFERENCES:
        return _DIFFERENCES[name]
    if name == "processes":
        return Message(f"{stored} {'process' if stored == 1 else 'processes'}, not {current}")
    if name == "config":
        fields = (f"{field}={value}" for field, value in (stored or {}).items())
        return (
            Message("%s %s", Option(name), " ".join(fields))
            if stored
            else Message("no %s", Option(name))
        )
    if stored is None:
        return Message("no %s", Option(name))
    if current is None or isinstance(stored, bool):
        return Message("%s", Option(name, stored))
    return Message("%s, not %s", Option(name, stored), current)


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
