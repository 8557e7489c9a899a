"""Opens the teacher, whatever its kind, in one direction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.configuration import SeqloomConfig
from seqloom.corpus.direction import Direction, given_direction
from seqloom.hub.convert.language_pair import open_choice
from seqloom.hub.loading import load_checkpoint
from seqloom.hub.locating import is_stock, locate_any
from seqloom.hub.run_record import recorded_languages, weights_digest
from seqloom.modeling.text.directions import T5_PREFIX
from seqloom.translator import Translator

from ..convert import convert


@dataclass(frozen=True)
class TeacherOptions:
    """The arguments of `seqloom.distill` that concern the teacher."""

    name: StrPath
    source_language: str | None
    target_language: str | None
    source_prefix: str | None
    beams: int | None
    engine: str
    device: str | None


@dataclass(frozen=True)
class Teacher:
    options: TeacherOptions
    folder: Path  # in seqloom's format
    config: SeqloomConfig

    @property
    def languages(self) -> dict[str, Any]:
        return {key: getattr(self.options, key) for key in ("source_language", "target_language")}

    def load(self) -> Translator:
        return Translator(self.folder, engine=self.options.engine, device=self.options.device)

    def search(self, translator: Translator) -> dict[str, Any]:
        """The arguments of `translator.translate`."""
        # A model of one direction may not record its languages, and would then doubt every text.
        languages = self.languages if translator.has_many_languages else {}
        return languages | {"beams": self.options.beams or translator.default_beams}

    def check_languages(self, translator: Translator) -> None:
        """Refuse languages that it lacks, and a choice among its languages that is left open."""
        translator.validate([], **self.languages)
        if not translator.has_many_languages:
            return
        if translator.translate("", **self.languages)[0].has_warning("unchecked_language"):
            raise InputError(
                "Nothing shows that %s knows these languages. Change or leave out %s and %s.",
                *(self.options.name, Option("source_language"), Option("target_language")),
            )
        if translator.output_language(**self.languages) is None and (
            missing := open_choice(*load_checkpoint(self.folder), self.options.source_prefix)
        ):
            raise InputError("%s knows many languages. Choose with %s.", self.options.name, missing)

    def identity(self) -> dict[str, Any]:
        """What may not change when a run is resumed."""
        given = {"beams": self.options.beams, "source_prefix": self.options.source_prefix}
        return {"teacher": weights_digest(self.folder)} | self.languages | given

    def direction(self, translator: Translator) -> Direction:
        """The languages that it reads and writes, as far as they are known."""
        target = translator.output_language(**self.languages)
        asked = given_direction(self.options.source_language, target)
        if listed := asked.among([each for each in translator.directions if each.target == target]):
            return listed
        task = T5_PREFIX.fullmatch(self.config.source_prefix)
        own = self.config.source_language or recorded_languages(self.folder)[0]
        return asked.completed_by(given_direction(own or (task[1] if task else None), None))


@contextmanager
def opened_teacher(options: TeacherOptions) -> Iterator[Teacher]:
    """A stock model is converted into a temporary folder, which lasts as long as the block."""
    folder = locate_any(options.name)
    if not is_stock(folder):
        if options.source_prefix is not None:
            raise InputError(
                "%s is a seqloom model, which has its prefix. Leave out %s.",
                *(options.name, Option("source_prefix")),
            )
        yield Teacher(options, folder, SeqloomConfig.from_pretrained(folder))
        return
    with TemporaryDirectory() as temporary:
        converted = convert(
            options.name,
            Path(temporary) / "teacher",
            source_language=options.source_language,
            target_language=options.target_language,
            source_prefix=options.source_prefix,
        )
        yield Teacher(options, converted.output, SeqloomConfig.from_pretrained(converted.output))
