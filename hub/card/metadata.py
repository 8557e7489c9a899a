"""The task, languages and licence that the user gives for a model's card."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_tag, subtags

from .licenses import license_fields

LONGEST_TEXT = 200


@dataclass(frozen=True)
class CardMetadata:
    task: str | None = None
    source_language: str | None = None  # a BCP 47 tag, such as "de" or "pt-BR"
    target_language: str | None = None
    license: str | None = None

    @classmethod
    def checked(
        cls, task: str | None, source: str | None, target: str | None, license: str | None
    ) -> Self:
        """Validate the user's options, and turn the languages into tags."""
        for option, text in (("task", task), ("license", license)):
            if text is not None and not 0 < len(text.strip()) <= LONGEST_TEXT:
                raise InputError("%s must have 1 to %d characters.", Option(option), LONGEST_TEXT)
        return cls(
            task,
            source and language_tag(source, "source_language"),
            target and language_tag(target, "target_language"),
            license,
        )

    def hub_fields(self, more_languages: Iterable[str] = ()) -> dict[str, str | list[str]]:
        """Return the fields of the card's header, in the spellings that the Hub accepts."""
        languages = (self.source_language, self.target_language, *more_languages)
        tags = list(dict.fromkeys(filter(None, languages)))
        fields: dict[str, str | list[str]] = {}
        if tags:
            fields["language"] = list(dict.fromkeys(subtags(tag)[0] for tag in tags))
        if any("-" in tag for tag in tags):
            fields["language_bcp47"] = tags
        if self.license:
            fields |= license_fields(self.license)
        return fields
