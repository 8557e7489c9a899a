"""Fetches the files of one split of a dataset on the Hub.

They are then read like any others. `load_dataset` would take "NA" for a missing text and "007" for
a number, and would keep a converted copy of every split.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from datasets.data_files import FILES_TO_IGNORE, sanitize_patterns
from fsspec.utils import glob_translate
from huggingface_hub import constants, dataset_info, errors, hf_hub_download
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from seqloom.configuration.errors import InputError

from ..files import suffix_of
from .choices import SPLIT_NAMES, Choices

logger = logging.getLogger(__name__)

_ID = re.compile(r"(hf://datasets/)?(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?", re.ASCII)
_DATA_SUFFIXES = (".parquet", ".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".tmx", ".txt")


def parse_dataset_id(name: object) -> tuple[str, str | None] | None:
    """The repository and the revision, unless `name` is more likely a path, even a mistyped one."""
    if not isinstance(name, str) or not (match := _ID.fullmatch(name)):
        return None
    prefix, repo, revision = match.groups()
    like_a_file = Path(repo).parent.exists() or re.search(r"\.[A-Za-z]\w*$", repo)
    return (repo, revision) if prefix or not like_a_file else None


def fetch_split(repo: str, revision: str | None, choices: Choices) -> list[str]:
    with _explained(choices.name):
        info = dataset_info(repo, revision=revision)
    files = sorted(file.rfilename for file in info.siblings or [])
    try:
        patterns = _stated_patterns(info.card_data, choices)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The card of {choices.name} has faulty configs. Download its files and name them."
        ) from error
    splits = _splits_by_name(files) if patterns is None else _splits_by_pattern(files, patterns)
    if not splits:
        raise InputError(
            f"{choices.name} has no file of a kind that can be read ({', '.join(_DATA_SUFFIXES)}). "
            "Download its files and name them."
        )
    wanted = splits[choices.split_of(splits)]
    more = f" and {len(wanted) - 1} more" if len(wanted) > 1 else ""
    logger.info("%s: fetching %s%s.", choices.name, wanted[0], more)
    with _explained(choices.name):
        return [hf_hub_download(repo, f, repo_type="dataset", revision=info.sha) for f in wanted]


def _stated_patterns(card: Any, choices: Choices) -> dict[str, list[str]] | None:
    """By split, the files that the card lists for the chosen subset, if it lists any."""
    if card is None or not card.get("configs"):
        return None
    configs = {str(config["config_name"]): config for config in card["configs"]}
    defaults = [n for n, config in configs.items() if n == "default" or config.get("default")]
    config = configs[choices.subset_of(configs, defaults or configs, "subset")]
    folder = f"{config['data_dir'].strip('/')}/" if config.get("data_dir") else ""
    patterns = sanitize_patterns(config.get("data_files") or {"": "**"})
    return {split: [folder + p.removeprefix("./") for p in patterns[split]] for split in patterns}


def _splits_by_pattern(files: list[str], patterns: dict[str, list[str]]) -> dict[str, list[str]]:
    splits: dict[str, list[str]] = {}
    for split, globs in patterns.items():
        matches = re.compile("|".join(map(glob_translate, globs))).match
        if found := _data_files([file for file in files if matches(file)]):
            splits |= {split: found} if split else _splits_by_name(found)
    return splits


def _splits_by_name(files: list[str]) -> dict[str, list[str]]:
    """As on the Hub: a word in a file's path names its split. With none, all is for training."""
    files = _data_files(files)
    splits: dict[str, list[str]] = {}
    for file in files:
        if split := _split_named_in(file):
            splits.setdefault(split, []).append(file)
    return splits or ({"train": files} if files else {})


def _split_named_in(file: str) -> str | None:
    words = reversed(re.findall("[a-z]+", file.lower()))
    return next((role for w in words for role, names in SPLIT_NAMES.items() if w in names), None)


def _data_files(files: list[str]) -> list[str]:
    """Of one kind only, since many datasets offer the same pairs in several, or have notes."""
    files = [f for f in files if Path(f).name not in FILES_TO_IGNORE and "/." not in f"/{f}"]
    by_kind = ([file for file in files if suffix_of(file) == kind] for kind in _DATA_SUFFIXES)
    return max(by_kind, key=lambda kind: (any(map(_split_named_in, kind)), bool(kind)))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, OSError, errors.HFValidationError) as error:
        if constants.HF_HUB_OFFLINE:
            cause = "HF_HUB_OFFLINE is set. Check the path, or unset that"
        elif isinstance(error, errors.HfHubHTTPError):
            cause = (
                f"it answered {error.response.status_code}. Check the name, and run "
                "`hf auth login` if the dataset is private or gated"
            )
        else:
            reason = str(error).partition("\n")[0].rstrip(".")
            cause = f"{reason}. Check the name and the connection"
        raise InputError(
            f"{name} is no file or folder, and can't be fetched from the Hub: {cause}."
        ) from error
