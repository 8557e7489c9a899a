"""Opens the teacher, whatever its kind, in one direction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from seqloom.common.errors import InputError, Option
from seqloom.common.files import StrPath
from seqloom.common.languages import is_tag
from seqloom.configuration import SeqloomConfig
from seqloom.hub.locating import is_stock, locate_any
from seqloom.hub.run_record import weights_digest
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
    def search(self) -> dict[str, Any]:
        """The arguments of `Translator.translate`."""
        return self.languages | {"beams": self.options.beams or self.config.search_beams}

    @property
    def languages(self) -> dict[str, Any]:
        return {key: getattr(self.options, key) for key in ("source_language", "target_language")}

    def load(self) -> Translator:
        translator = Translator(self.folder, engine=self.options.engine, device=self.options.device)
        translator.validate([], **self.languages)
        return translator

    def identity(self) -> dict[str, Any]:
        """What may not change when a run is resumed."""
        given = {"beams": self.options.beams, "source_prefix": self.options.source_prefix}
        return {"teacher": weights_digest(self.folder)} | self.languages | given

    def direction(self, translator: Translator) -> tuple[str | None, str | None]:
        """The languages that it reads and writes, as far as they have codes."""
        target = translator.output_language(**self.languages)
        listed = (each.source for each in translator.directions if each.target == target)
        source = next(listed, self.config.source_language)
        source, target = (name if name and is_tag(name) else None for name in (source, target))
        return self.options.source_language or source, target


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
