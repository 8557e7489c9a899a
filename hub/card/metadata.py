"""What only the user can say about a model, in the spellings that the Hub accepts."""

import re
from dataclasses import dataclass
from typing import Self

from babel import Locale

from seqloom.common.errors import InputError

LONGEST_TEXT = 200
_TAG = re.compile(r"([a-z]{2,3})((?:[-_][a-z0-9]{2,8})*)", re.IGNORECASE | re.ASCII)
# The Hub refuses a card whose licence is not on its list, unless it is called "other".
_HUB_LICENSES = re.compile(
    r"apache-2\.0|mit|isc|bsd(-[23]-clause)?|mpl-2\.0|agpl-3\.0|gpl(-[23]\.0)?|lgpl(-2\.1|-3\.0)?"
    r"|cc0-1\.0|cc-by-2\.0|cc-by(-sa|-nc|-nc-sa|-nc-nd)?-[34]\.0|cc-by-nd-4\.0"
    r"|odbl|odc-by|openrail|unlicense|unknown|other"
)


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
        for flag, text in (("--task", task), ("--license", license)):
            if text is not None and not 0 < len(text.strip()) <= LONGEST_TEXT:
                raise InputError(f"{flag} must have 1 to {LONGEST_TEXT} characters.")
        return cls(
            task,
            source and _language_tag(source, "--source-language"),
            target and _language_tag(target, "--target-language"),
            license,
        )

    def hub_fields(self) -> dict[str, str | list[str]]:
        tags = list(dict.fromkeys(t for t in (self.source_language, self.target_language) if t))
        fields: dict[str, str | list[str]] = {}
        if tags:
            fields["language"] = list(dict.fromkeys(tag.split("-")[0] for tag in tags))
        if any("-" in tag for tag in tags):
            fields["language_bcp47"] = tags
        if self.license:
            slug = "-".join(re.findall(r"[a-z0-9.]+", self.license.lower()))
            listed = _HUB_LICENSES.fullmatch(slug)
            fields["license"] = slug if listed else "other"
            if slug and not listed:
                fields["license_name"] = slug
        return fields


def language_name(tag: str) -> str:
    code, _, variety = tag.partition("-")
    name: str = Locale("en").languages.get(code, code)
    return f"{name} ({variety})" if variety else name


def _language_tag(text: str, flag: str) -> str:
    """Any code passes, for the smallest languages are on no list that we have."""
    codes = {name.casefold(): code for code, name in Locale("en").languages.items()}
    text = text.strip()
    by_name = text.casefold() in codes and text not in Locale("en").languages
    match = _TAG.fullmatch(codes[text.casefold()] if by_name else text)
    if match is None:
        raise InputError(
            f"{flag} must be a language's English name or its code, such as de, pt-BR or gsw, "
            f"but is {text!r:.60}."
        )
    return match[1].lower() + match[2].replace("_", "-")
