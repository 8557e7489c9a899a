"""Chooses one part of a corpus that has several: a split, a subset or a sheet."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from seqloom.common.errors import InputError, Option

logger = logging.getLogger(__name__)

Role = Literal["train", "validation", "test"]

SPLIT_NAMES: dict[Role, tuple[str, ...]] = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing", "devtest"),
}


@dataclass
class Choices:
    """The subset and split that the user asked for. Tracks which of the two options were used."""

    name: str
    subset: str | None = None
    split: str | None = None
    role: Role = "train"

    def __post_init__(self) -> None:
        self._unused = {"subset": self.subset, "split": self.split}

    def subset_of(self, names: Collection[str], obvious: Collection[str], kind: str) -> str:
        return self._choose(kind, "subset", self.subset, names, obvious)

    def split_of(self, names: Collection[str]) -> str:
        obvious = [name for name in names if name.casefold() in SPLIT_NAMES[self.role]]
        obvious = [self.role] if self.role in names else obvious
        if not obvious and len(names) == 1:
            # A score on the training pairs would be worthless.
            obvious = [n for n in names if self.role == "train" or "train" not in n.casefold()]
        return self._choose("split", "split", self.split, names, obvious)

    def report_unused(self) -> None:
        for option, value in self._unused.items():
            if value is not None:
                logger.warning("%s has nothing for %s to choose from.", self.name, Option(option))

    def _choose(
        self,
        kind: str,
        option: str,
        asked: str | None,
        names: Collection[str],
        obvious: Collection[str],
    ) -> str:
        """Return the name that was asked for, or else the only one in `obvious`."""
        self._unused[option] = None
        if asked is not None:
            alike = [name for name in names if name.strip().casefold() == asked.strip().casefold()]
            obvious = [asked] if asked in names else alike
        if len(obvious) != 1:
            purpose = f"{self.role} {kind}" if option == "split" else kind
            problem = f"no obvious {purpose}" if asked is None else f"no {kind} {asked!r}"
            listing = ", ".join(map(repr, list(names)[:20])) + (", ..." if len(names) > 20 else "")
            raise InputError(
                "%s has %s. Choose with %s among %s.", self.name, problem, Option(option), listing
            )
        [chosen] = obvious
        if asked is None and len(names) > 1:
            logger.info("%s: reading the %s %r.", self.name, kind, chosen)
        return chosen
