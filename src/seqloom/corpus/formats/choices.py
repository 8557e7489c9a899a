"""Chooses one part of a corpus that has several: a split, a subset or a sheet."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from seqloom.common.errors import InputError

logger = logging.getLogger(__name__)

Role = Literal["train", "validation", "test"]

SPLIT_NAMES: dict[Role, tuple[str, ...]] = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "devtest"),
}


@dataclass
class Choices:
    """What the user asked for. It remembers which flags found a use."""

    name: str
    subset: str | None = None
    split: str | None = None
    role: Role = "train"

    def __post_init__(self) -> None:
        self._unused = {"--subset": self.subset, "--split": self.split}

    def subset_of(self, names: Collection[str], obvious: Collection[str], kind: str) -> str:
        return self._one(kind, "--subset", self.subset, names, obvious)

    def split_of(self, names: Collection[str]) -> str:
        obvious = [name for name in names if name.casefold() in SPLIT_NAMES[self.role]]
        obvious = [self.role] if self.role in names else obvious
        if not obvious and len(names) == 1:
            # A score on the training pairs would be worthless.
            obvious = [n for n in names if self.role == "train" or "train" not in n.casefold()]
        return self._one("split", "--split", self.split, names, obvious)

    def report_unused(self) -> None:
        for flag, value in self._unused.items():
            if value is not None:
                logger.warning("%s has nothing for %s to choose from.", self.name, flag)

    def _one(
        self,
        kind: str,
        flag: str,
        asked: str | None,
        names: Collection[str],
        obvious: Collection[str],
    ) -> str:
        self._unused[flag] = None
        if asked is not None:
            alike = [name for name in names if name.strip().casefold() == asked.strip().casefold()]
            obvious = [asked] if asked in names else alike
        if len(obvious) != 1:
            purpose = f"{self.role} {kind}" if flag == "--split" else kind
            problem = f"no obvious {purpose}" if asked is None else f"no {kind} {asked!r}"
            listing = ", ".join(map(repr, list(names)[:20])) + (", ..." if len(names) > 20 else "")
            raise InputError(f"{self.name} has {problem}. Choose with {flag} among {listing}.")
        [chosen] = obvious
        if asked is None and len(names) > 1:
            logger.info("%s: reading the %s %r.", self.name, kind, chosen)
        return chosen
