"""A model that is served, and what the server needs to know about it."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from seqloom.common.errors import InputError
from seqloom.common.files import StrPath
from seqloom.common.languages import language_code
from seqloom.corpus.direction import UNKNOWN, Direction
from seqloom.hub.locating import hub_source, locate
from seqloom.hub.run_record import recorded_languages
from seqloom.modeling.text.directions import T5_NAMES, T5_PREFIX
from seqloom.modeling.text.glossary import Glossary, compile_patterns
from seqloom.modeling.text.segments import Segmenter
from seqloom.modeling.text.settings import TextSettings
from seqloom.translator import Translator

# For older checkpoints. The config's class has these defaults, but can't be imported without torch.
_DEFAULTS = {"source_prefix": "", "translatable": "digits"} | dict.fromkeys(
    ("converted_from", "placeholders", "source_language", "split_sentences")
)


class Model:
    """`options` go to `Translator`, and its glossary must be a dict."""

    def __init__(self, path: StrPath, name: str, **options: Any) -> None:
        options["padding"] = False  # so that no request changes another's result
        self.path, self.name, self._options = path, name, options
        self.translator = Translator(path, **options)
        saved = json.loads((locate(path) / "config.json").read_bytes())
        self._config = config = SimpleNamespace(**_DEFAULTS | saved)
        settings, terms = TextSettings.of(config, options.get("split_sentences"), None), self.terms
        self.segmenter = Segmenter(
            settings.split_sentences,
            settings.placeholders != "off",
            settings.translatable,
            Glossary(terms) if terms else None,
            compile_patterns(options.get("keep")),
        )

    @property
    def terms(self) -> dict[str, str] | None:
        return self._options.get("glossary")

    @cached_property
    def without_glossary(self) -> Translator:
        """For its other directions. A translator's glossary is fixed, so this loads it again."""
        if not self.terms:
            return self.translator
        others = {name: value for name, value in self._options.items() if name != "glossary"}
        return Translator(self.path, **others)

    @cached_property
    def directions(self) -> list[Direction]:
        """The first is the one that it translates if it is given no languages."""
        if listed := self.translator.directions:
            return listed
        task = T5_PREFIX.fullmatch(self._config.source_prefix)
        source = self._config.source_language or recorded_languages(Path(self.path))[0]
        source = source or (language_code(task[1]) if task else None)
        own = Direction(
            source or UNKNOWN.source, self.translator.output_language() or UNKNOWN.target
        )
        if self._config.converted_from != "t5" or not self.translator.has_many_languages:
            return [own]
        return [
            *dict.fromkeys([own, *(Direction("en", code) for code in T5_NAMES if code != "en")])
        ]

    @property
    def has_unlisted_directions(self) -> bool:
        """As NLLB has, with its 200 languages."""
        return self.translator.has_many_languages and self._config.converted_from not in (
            None,
            "t5",
        )


def model_names(paths: Sequence[StrPath]) -> list[str]:
    """Each one's folder or Hub id. Folders of the same name get their parent's too."""
    parts = [(str(path),) if hub_source(path) else Path(path).absolute().parts for path in paths]
    last = [each[-1] for each in parts]
    names = ["/".join(each[-1 if last.count(each[-1]) == 1 else -2 :]) for each in parts]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two of the models are named {twice[0]}. Rename one, or leave it out.")
    return names
