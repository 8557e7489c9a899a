"""Fetches the files of one split of a dataset on the Hub.

They are then read like any others. `load_dataset` would take "NA" for a missing text and "007" for
a number, and would keep a converted copy of every split.
"""

import logging
import re
from pathlib import Path
from typing import Any

from datasets.data_files import FILES_TO_IGNORE, sanitize_patterns
from fsspec.utils import glob_translate
from huggingface_hub import dataset_info, hf_hub_download

from seqloom.common.errors import InputError
from seqloom.common.files import suffix_of
from seqloom.common.hub_access import fetching

from .choices import SPLIT_NAMES, Choices

logger = logging.getLogger(__name__)

_DATA_SUFFIXES = (".parquet", ".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".tmx", ".txt")
_ROLES = {name: role for role, names in SPLIT_NAMES.items() for name in names}


def fetch_split(repo: str, revision: str | None, choices: Choices) -> list[str]:
    """Download the files of the chosen split, and return their local paths."""
    with fetching(choices.name, "no file or folder"):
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
    if choices.split not in splits:
        splits = _by_role(splits)
    wanted = _of_one_kind(choices.name, splits[choices.split_of(splits)])
    more = f" and {len(wanted) - 1} more" if len(wanted) > 1 else ""
    logger.info("%s: fetching %s%s.", choices.name, wanted[0], more)
    with fetching(choices.name, "no file or folder"):
        return [hf_hub_download(repo, f, repo_type="dataset", revision=info.sha) for f in wanted]


def _stated_patterns(card: Any, choices: Choices) -> dict[str, list[str]] | None:
    """Return each split's file patterns in the chosen subset, if the dataset's card lists any."""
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
    """Group files by the split name in their path, as the Hub does. The default is "train"."""
    files = _data_files(files)
    splits: dict[str, list[str]] = {}
    for file in files:
        if split := _split_named_in(file):
            splits.setdefault(split, []).append(file)
    return splits or ({"train": files} if files else {})


def _split_named_in(file: str) -> str | None:
    return next((w for w in reversed(re.findall("[a-z]+", file.lower())) if w in _ROLES), None)


def _by_role(splits: dict[str, list[str]]) -> dict[str, list[str]]:
    """Rename splits as the Hub shows them ("dev" as "validation"), unless two names would clash."""
    roles = [_ROLES.get(name, name) for name in splits]
    named = zip(roles, splits.items(), strict=True)
    return {role if roles.count(role) == 1 else name: files for role, (name, files) in named}


def _data_files(files: list[str]) -> list[str]:
    files = [f for f in files if Path(f).name not in FILES_TO_IGNORE and "/." not in f"/{f}"]
    return [file for file in files if suffix_of(file) in _DATA_SUFFIXES]


def _of_one_kind(name: str, files: list[str]) -> list[str]:
    """Keep the files of one format. Many datasets have the same pairs in several formats."""
    kind = min(map(suffix_of, files), key=_DATA_SUFFIXES.index)
    if others := [file for file in files if suffix_of(file) != kind]:
        shown = ", ".join(others[:5]) + ", ..." * (len(others) > 5)
        logger.warning("%s: only its %s files are read, and not %s.", name, kind, shown)
    return [file for file in files if suffix_of(file) == kind]
