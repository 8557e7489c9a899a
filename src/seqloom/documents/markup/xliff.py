"""XLIFF 1.2 and 2. Empty targets are filled in and marked as machine drafts."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from seqloom.common.errors import InputError, Option
from seqloom.common.languages import language_name, standard_subtags
from seqloom.corpus.formats.xliff import chosen_context
from seqloom.modeling.text.results import Translation

from ..base import Edit, Options, Place, Text, spliced
from ..icu import by_branches, has_branches
from ..messages import Messages
from .tagged_text import TaggedDocument, TaggedText, VerbatimText
from .tags import Parts
from .xliff_inline import original_data, source_parts
from .xml_tree import Element, declaration_edits, escaped, parse_xml, with_attributes

logger = logging.getLogger(__name__)

_FINISHED = ("translated", "reviewed", "signed-off", "final")
_UNTRANSLATED = ("new", "needs-translation", "initial")
_LANGUAGE_ATTRIBUTES = {"file": "target-language", "xliff": "trgLang"}
_INDENTATION = re.compile(r"(?:\r\n?|\n)[ \t]*\Z")
# By the translation's origin. Version 1.2 has these on the target, and version 2 on the segment.
_TARGET_STATES: dict[str, dict[str, str | None]] = {
    "model": {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
    "memory": {"state": "translated", "state-qualifier": "leveraged-tm"},
}
_SEGMENT_STATES: dict[str, dict[str, str | None]] = {
    "model": {"state": "initial", "subState": "seqloom:machine-translation"},
    "memory": {"state": "translated", "subState": None},
}


@dataclass(frozen=True)
class _Segment:
    element: Element  # a <trans-unit> or a <segment>
    source: Element
    target: Element | None
    unit: Element
    language_owner: Element  # the element that names the target language
    keeps_spaces: bool
    whole_target: Element | None = None  # if `target` is an <mrk> in it

    @property
    def state(self) -> str:
        target = self.whole_target or self.target
        own = target.attributes.get("state") if target else None
        return own or self.element.attributes.get("state", "")

    def needs_translation(self, retranslate_drafts: bool) -> bool:
        attributes = self.element.attributes
        is_locked = attributes.get("locked") in ("locked", "true")  # by memoQ or Phrase
        if attributes.get("approved") == "yes" or is_locked or _is_blank(self.source):
            return False
        if self.target is None or _is_blank(self.target):
            return self.state not in _FINISHED[1:]
        # Many tools start a new target as a copy of its source.
        is_copy = self.state in _UNTRANSLATED and self.target.text == self.source.text
        is_draft = self.state in _UNTRANSLATED or self.state.startswith("needs-")
        return is_copy or (is_draft and retranslate_drafts)


class Xliff(TaggedDocument, Messages):
    marks_drafts = True

    def __init__(self, content: str, name: str, options: Options = Options()) -> None:
        self._content, self.name = content, name
        root = parse_xml(content, name)
        if root.name != "xliff":
            raise InputError(f"{name} is XML, but not XLIFF. Export it as XLIFF 1.2 or 2.")
        segments = [*_segments(root, {}, root, root)]
        self._segments = [s for s in segments if s.needs_translation(options.retranslate_fuzzy)]
        if kept := len(segments) - len(self._segments):
            logger.warning("%s: %d of its segments need no translation, and stay.", name, kept)
        data = {unit: original_data(unit) for unit in {each.unit for each in self._segments}}
        self._sources = [
            source_parts(each.source, data[each.unit], each.keeps_spaces) for each in self._segments
        ]
        self.tagged = [*map(TaggedText, self._sources)]
        self.texts = [*map(_text, self._segments, self.tagged)]
        self._edits = [*declaration_edits(content), *self._language_edits(options.target_language)]

    def translated(
        self,
        translate: Callable[[Sequence[Text]], list[Translation]],
        is_approved: Callable[[Text], bool] = lambda text: False,
    ) -> list[Translation]:
        """The model isn't shown the tags at a text's ends, but a memory in XLIFF has them."""

        def as_approved(segment: _Segment, parts: Parts, usual: TaggedText) -> TaggedText:
            whole = VerbatimText(parts)
            return whole if whole.is_spelt and is_approved(_text(segment, whole)) else usual

        self.tagged = [*map(as_approved, self._segments, self._sources, self.tagged)]
        self.texts = [*map(_text, self._segments, self.tagged)]
        return super().translated(translate, is_approved)

    def by_parts(self, message: str, translate: Callable[[str], str]) -> str:
        return by_branches(message, translate) if has_branches(message) else translate(message)

    def rewritten(self, translations: Sequence[Translation]) -> bytes:
        edits = list(self._edits)
        completed: dict[Element, None] = {}  # the targets in which only some segments are new
        for segment, text, translation in zip(
            self._segments, self.tagged, translations, strict=True
        ):
            parts, misplaced = text.restored(translation.text)
            if parts is not None and not (misplaced and has_branches(text.source)):
                pieces = [
                    piece
                    for part in parts
                    for piece in ([escaped(part)] if isinstance(part, str) else part.markup)
                ]
            elif translation.text == text.source:
                pieces = [segment.source.inside]
            else:  # there is no usable translation, and a warning says so
                continue
            target = "".join(p if isinstance(p, str) else self._slice(p) for p in pieces)
            if segment.whole_target and segment.target:
                completed[segment.whole_target] = None
                edits.append(self._filled(segment.target, target, {}))
            else:
                origin = "model" if misplaced else translation.origin
                edits += self._target_edits(segment, target, origin)
        edits += (self._attribute_edit(each, _TARGET_STATES["model"]) for each in completed)
        return spliced(self._content, edits).encode()

    def _slice(self, extent: range) -> str:
        return self._content[extent.start : extent.stop]

    def _attribute_edit(self, element: Element, attributes: dict[str, str | None]) -> Edit:
        tag = element.start_tag
        return Edit(tag.start, tag.stop, with_attributes(self._slice(tag), attributes))

    def _filled(self, element: Element, xml: str, attributes: dict[str, str | None]) -> Edit:
        start_tag = with_attributes(
            re.sub(r"\s*/>\Z", ">", self._slice(element.start_tag)), attributes
        )
        filled = f"{start_tag}{xml}</{element.prefix}{element.name}>"
        return Edit(element.extent.start, element.extent.stop, filled)

    def _target_edits(self, segment: _Segment, xml: str, origin: str) -> Iterator[Edit]:
        source, attributes = segment.source, _TARGET_STATES[origin]
        if segment.element.name == "segment":
            yield self._attribute_edit(segment.element, _SEGMENT_STATES[origin])
            attributes = {}
        if segment.target:
            yield self._filled(segment.target, xml, attributes)
            return
        name, start, end = f"{source.prefix}target", source.extent.start, source.extent.stop
        space = {"xml:space": source.attributes.get("space")}
        element = f"{with_attributes(f'<{name}>', space | attributes)}{xml}</{name}>"
        indentation = _INDENTATION.search(self._content, max(0, start - 200), start)
        yield Edit(end, end, (indentation[0] if indentation else "") + element)

    def _language_edits(self, language: str | None) -> Iterator[Edit]:
        for owner in dict.fromkeys(segment.language_owner for segment in self._segments):
            attribute = _LANGUAGE_ATTRIBUTES[owner.name]
            named = owner.attributes.get(attribute)
            if language and not named:
                yield self._attribute_edit(owner, {attribute: language})
            elif language and named and standard_subtags(named)[0] != standard_subtags(language)[0]:
                raise InputError(
                    "%s, line %d asks for %s, but the translation would be %s. Correct its %s, "
                    "or choose another model or %s.",
                    *(self.name, owner.line, language_name(named), language_name(language)),
                    *(attribute, Option("target_language")),
                )
            elif not named and owner.name == "xliff":
                logger.warning(
                    "%s has no trgLang, which XLIFF 2 requires. Give %s.",
                    *(self.name, Option("target_language")),
                )


def _segments(
    element: Element, inherited: dict[str, str], unit: Element, language_owner: Element
) -> Iterator[_Segment]:
    inherited = inherited | {
        key: element.attributes[key] for key in ("translate", "space") if key in element.attributes
    }
    if element.name in ("unit", "trans-unit"):
        unit = element
    if element.name == "file" and element.child("body"):  # version 1.2
        language_owner = element
    if element.name not in ("segment", "trans-unit"):
        for child in (each for each in element.children if each.namespace == element.namespace):
            yield from _segments(child, inherited, unit, language_owner)
        return
    source = element.child("seg-source") or element.child("source")
    if source and inherited.get("translate") != "no":
        keeps_spaces = source.attributes.get("space", inherited.get("space")) == "preserve"
        whole = _Segment(
            element, source, element.child("target"), unit, language_owner, keeps_spaces
        )
        yield from _unfinished_parts(whole) or [whole]


def _unfinished_parts(segment: _Segment) -> list[_Segment]:
    """If a translator has filled some of a unit's segments, return each segment by itself."""
    sources, targets = _marked_segments(segment.source), _marked_segments(segment.target)
    if {_is_blank(target) for target in targets.values()} != {True, False}:
        return []
    return [
        replace(segment, source=sources[id], target=target, whole_target=segment.target)
        for id, target in targets.items()
        if id in sources
    ]


def _is_blank(element: Element) -> bool:
    """Some tools write an empty <mrk> for each segment of a target."""
    wrappers = ("mrk", "g") if _marked_segments(element) else ("mrk",)
    return not element.text.strip() and all(e.name in wrappers for e in element.descendants())


def _marked_segments(element: Element | None) -> dict[str, Element]:
    """The segments of a unit's source or target in version 1.2, by their ids."""
    marks = element.descendants() if element else ()
    return {e.attributes.get("mid", ""): e for e in marks if e.attributes.get("mtype") == "seg"}


def _text(segment: _Segment, tagged: TaggedText) -> Text:
    attributes = segment.unit.attributes
    name = attributes.get("resname") or attributes.get("name")
    place = Place(segment.source.line, f"unit {name or attributes.get('id', '?')}")
    groups = (each for each in segment.unit.children if each.name == "context-group")
    contexts = {e.attributes.get("context-type", ""): e.text for g in groups for e in g.children}
    return Text(tagged.source, place, chosen_context(contexts, [name]) or None)
