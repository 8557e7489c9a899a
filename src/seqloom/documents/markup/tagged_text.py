"""Shows a paragraph's tags to the model, and finds them again in the translation."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from seqloom.modeling.text import spans
from seqloom.modeling.text.results import Translation

from ..base import Document, with_lost_spans
from .shares import has_words, shared_among_tags
from .tags import (
    HIDDEN,
    Parts,
    Tag,
    TagKind,
    folded,
    is_tag,
    joined,
    plain_text,
    split_ends,
    unfolded,
    well_nested,
    with_links_apart,
    with_neighbours_merged,
    with_spaces_outside,
)

_MOST_SPELLINGS, _LONGEST_SPELLING = 50, 100  # beyond these, a tag is numbered
_NUMBERED = r"</?(?:br|[gx]\d+)(?: id=\d+)?/?>"
_UNWRITABLE = re.compile("[\0-\x08\v\f\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # in XML and HTML


class Restored(NamedTuple):
    parts: Parts | None  # `None` if the source stays as it is
    misplaced: tuple[str, ...] = ()


class TaggedText:
    """A text with inline tags. `source` spells them in a form that the model keeps.

    A tag keeps its own spelling where it can, so that a memory of the same format matches, and
    warnings are easy to read. Otherwise it is numbered: <g1>, </g1>, <x2/>.
    """

    def __init__(self, parts: Parts) -> None:
        head, core, tail = split_ends(with_links_apart(folded(well_nested(joined(parts)))))
        core = with_neighbours_merged(core)
        self._head = head + [part for part in core if is_tag(part, TagKind.HIDDEN_START)]
        self._tail = [part for part in core if is_tag(part, TagKind.HIDDEN_END)] + tail
        self._core = joined(
            [" " if is_tag(p, TagKind.SPACE) else p for p in core if not is_tag(p, *HIDDEN)]
        )
        self._spellings = _spellings(self._core)
        self.source = "".join(p if isinstance(p, str) else self._spellings[p] for p in self._core)
        self._pieces = self._split(self.source)

    def restored(self, translation: str) -> Restored:
        """Put the tags into a translation. Anything else in it is text, even if it looks like one.

        Tags that the model lost or misplaced get about the places that they had in the source. If
        that is not possible, the source stays.
        """
        if translation == self.source or not translation.strip():
            return Restored(None)
        pieces = self._split(_UNWRITABLE.sub(" ", translation))
        found = self._with_tags(pieces)
        if found is not None and (parts := self._completed(found)):
            return Restored(parts)
        for start, end in (self._intact_ends(pieces), (0, 0)):
            source = self._pieces[start : len(self._pieces) - end]
            texts = pieces[start : len(pieces) - end : 2]
            misplaced = tuple(source[1::2] or pieces[1::2] or [self.source])
            if middle := shared_among_tags("".join(texts), source[::2]):
                source[::2] = middle
                found = self._with_tags([*pieces[:start], *source, *pieces[len(pieces) - end :]])
                if found is not None and (parts := self._completed(found)):
                    return Restored(parts, misplaced)
        return Restored(None, misplaced)

    def can_write(self, parts: Parts) -> bool:
        """Whether the format can express these parts."""
        return True

    def _completed(self, core: Parts) -> Parts | None:
        parts = joined(unfolded([*self._head, *with_spaces_outside(core), *self._tail]))
        return parts if self.can_write(parts) else None

    def _split(self, translation: str) -> list[str]:
        """Return texts, with a tag's spelling between each two."""
        known = set(self._spellings.values())
        own = sorted((each for each in known if not re.fullmatch(_NUMBERED, each)), key=len)
        pieces, done = [], 0
        for found in re.finditer("|".join([*map(re.escape, own[::-1]), _NUMBERED]), translation):
            if found[0] in known:
                pieces += [translation[done : found.start()], found[0]]
                done = found.end()
        return [*pieces, translation[done:]]

    def _intact_ends(self, pieces: list[str]) -> tuple[int, int]:
        """How many pieces at the start and at the end have their tags as in the source."""
        start = _common_start(self._pieces, pieces)
        return start, _common_start(self._pieces[start:][::-1], pieces[start:][::-1])

    def _with_tags(self, pieces: list[str]) -> Parts | None:
        """Return `None` unless each tag is there once, and the nesting is valid."""
        unused: dict[str, deque[Tag]] = defaultdict(deque)
        closers = {tag.opener: tag for tag in self._spellings if tag.opener}
        for tag in (tag for tag in self._spellings if not tag.opener):
            unused[self._spellings[tag]].append(tag)
        parts: Parts = [pieces[0]]
        opened: list[Tag] = []
        for spelling, text in zip(pieces[1::2], pieces[2::2], strict=True):
            if opened and self._spellings[closers[opened[-1]]] == spelling:
                tag = closers[opened.pop()]
            elif unused[spelling]:
                tag = unused[spelling].popleft()
                opened += [tag] * (tag.kind is TagKind.OPEN)
            else:
                return None
            parts += [tag, text]
        if opened or any(unused.values()) or self._nesting(parts) != self._nesting(self._core):
            return None
        return joined(parts)

    def _nesting(self, parts: Parts) -> Counter[tuple[str, str | int]]:
        """What must not change: empty pairs, links in links, and the pairs around breaks."""
        found: Counter[tuple[str, str | int]] = Counter()
        opened, contents, links = [("", 0)], 0, 0
        for part in parts:
            if isinstance(part, str):
                contents += bool(part.strip())
            elif part.kind is TagKind.OPEN:
                opened.append((self._spellings[part], contents))
                links += part.is_link
                found["links", links] += part.is_link
            elif part.opener:
                spelling, before = opened.pop()
                links -= part.opener.is_link
                found["empty", spelling] += contents == before
            elif part.kind is TagKind.BREAK:
                found["break", opened[-1][0]] += 1
            else:
                contents += 1
        return found


class VerbatimText(TaggedText):
    """A text with all its tags in their own spelling, as a memory of the same format holds it."""

    def __init__(self, parts: Parts) -> None:
        self._head, self._core, self._tail = [], well_nested(joined(parts)), []
        self._spellings = {tag: tag.spelling for tag in self._core if isinstance(tag, Tag)}
        self.source = "".join(p if isinstance(p, str) else p.spelling for p in self._core)
        self.is_spelt = all(self._spellings.values())
        self._pieces = self._split(self.source) if self.is_spelt else []


class TaggedDocument(Document):
    """A document that has a `TaggedText` for each of its texts."""

    tagged: Sequence[TaggedText]

    def checked(self, translations: Sequence[Translation]) -> list[Translation]:
        return [
            with_lost_spans(translation, text.restored(translation.text).misplaced)
            for text, translation in zip(self.tagged, translations, strict=True)
        ]


def _spellings(core: Parts) -> dict[Tag, str]:
    """Spell the tags so that none can be confused with the text."""
    text = plain_text(core)
    taken = set(re.findall(_NUMBERED, text))
    numbers = (n for n in count(1) if not taken & {f"<g{n}>", f"</g{n}>", f"<x{n}/>", f"</x{n}>"})
    line_break = next(s for n in count() if (s := f"<br id={n}>" if n else "<br>") not in taken)
    closers = {part.opener: part for part in core if isinstance(part, Tag) and part.opener}
    spellings: dict[Tag, str] = {}
    for before, tag in zip([" ", *core], core, strict=False):
        if isinstance(tag, str) or tag.opener:
            continue
        tags = [tag, closers[tag]] if tag in closers else [tag]
        own = [each.spelling for each in tags]
        if tag.kind is TagKind.BREAK:
            own = [line_break]
        elif tag.kind is TagKind.OBJECT and isinstance(before, str) and not before[-1].isspace():
            own = [f"</x{next(numbers)}>"]  # the model attaches a closing tag to the word before it
        elif len(spellings) > _MOST_SPELLINGS or not _is_usable(own, text):
            number = next(numbers)
            own = [f"<g{number}>", f"</g{number}>"] if tag in closers else [f"<x{number}/>"]
        spellings |= zip(tags, own, strict=True)
    return spellings


def _is_usable(spellings: list[str], text: str) -> bool:
    """Whether the model's spans take these for a word or a pair, and the text has none of them."""
    if any(len(s) > _LONGEST_SPELLING or s in text or re.search(_NUMBERED, s) for s in spellings):
        return False
    found = spans.spans_of(spans.parse(" ".join(spellings)))
    kinds = [spans.Kind.OPEN, spans.Kind.CLOSE] if spellings[1:] else [spans.Kind.WORD]
    return [(span.source, span.kind) for span in found] == [*zip(spellings, kinds, strict=True)]


def _common_start(source: list[str], translation: list[str]) -> int:
    """Count the pieces up to the last tag that both have, with words in the same places."""
    count = 0
    while (
        count + 2 < min(len(source), len(translation))
        and source[count + 1] == translation[count + 1]
        and all(has_words(source[n]) == has_words(translation[n]) for n in (count, count + 2))
    ):
        count += 2
    return count
