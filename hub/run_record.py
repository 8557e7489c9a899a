"""Reads and writes the JSON file that records how a model was trained or converted."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from seqloom.common.errors import InputError

logger = logging.getLogger(__name__)

RECORD = "training_record.json"
RunRecord = dict[str, Any]
_KEYS = (
    *("weights_sha256", "about", "files", "validation_files", "pairs", "parameters", "dropout"),
    *("recipe", "run", "scores", "beams", "examples"),
)


def weight_files(folder: Path) -> list[Path]:
    """List the files that transformers would load: the single file, or else the indexed shards."""
    single, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if single.is_file():
        return [single]
    shards = set(json.loads(index.read_bytes())["weight_map"].values())
    return [file for file in sorted(folder.glob("*.safetensors")) if file.name in shards]


def write_record(folder: Path, record: RunRecord) -> None:
    """Write the record with hashes of the weights and the vocabulary, to notice later changes."""
    hashes = {
        "weights_sha256": weights_digest(folder),
        "vocabulary_sha256": vocabulary_digest(folder),
    }
    text = json.dumps(record | hashes, indent=2)
    (folder / RECORD).write_text(text + "\n", "utf-8")


def read_record(folder: Path) -> RunRecord:
    """Read the record, or return {} if there is none. If the weights changed, keep only "about"."""
    if not (folder / RECORD).is_file():
        return {}
    try:
        record: RunRecord = json.loads((folder / RECORD).read_bytes())
        keys = _KEYS[:2] if "converted_from" in record else _KEYS
        digest, about, *_ = (record[key] for key in keys)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / RECORD} is damaged. Restore or remove it.") from error
    if digest == weights_digest(folder):
        return record
    if "scores" in record:
        logger.warning(
            "%s: the weights changed after training, so its scores no longer hold.", folder
        )
    return {"about": about}


def recorded_languages(folder: Path) -> tuple[str | None, str | None]:
    """Return the source and target language that the model was made for, where they are known."""
    try:
        about = json.loads((folder / RECORD).read_bytes())["about"]
        return about["source_language"], about["target_language"]
    except (OSError, ValueError, KeyError, TypeError):  # a model works without its record
        return None, None


def unchecked_record(folder: Path) -> RunRecord:
    """Read the record without hashing the weights. A missing or damaged one gives {}."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def has_same_weights(folder: Path, record: RunRecord) -> bool:
    return record.get("weights_sha256") == weights_digest(folder)


def vocabulary_file(folder: Path) -> Path | None:
    files = (folder / name for name in ("tokenizer.json", "vocab.json"))
    return next(filter(Path.is_file, files), None)


def vocabulary_digest(folder: Path) -> str | None:
    """Hash the tokens and their ids. Saving the tokenizer again or adding a token keeps it."""
    if (file := vocabulary_file(folder)) is None:
        return None
    tokens = json.loads(file.read_bytes())
    if file.name == "tokenizer.json":
        tokens = tokens["model"]["vocab"]
    if isinstance(tokens, list):  # Unigram lists each token with its score
        tokens = {token: index for index, (token, _) in enumerate(tokens)}
    return hashlib.sha256(json.dumps(tokens, sort_keys=True).encode()).hexdigest()


def weights_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in weight_files(folder):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
