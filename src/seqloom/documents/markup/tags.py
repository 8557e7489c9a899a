"""A paragraph as a flat list of plain strings and inline tags, whatever its format."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto


class TagKind(Enum):
    OPEN = auto()
    CLOSE = auto()
    WORD = auto()  # takes a word's place, as code and variables do
    OBJECT = auto()  # such as a picture or a footnote's mark; at a text's ends it stays there
    BREAK = auto()  # ends a sentence, and keeps its order
    SPACE = auto()  # white space in the file, which the model sees as one space
    # The model sees neither of these. They move to the start and the end of the translation.
    HIDDEN_START = auto()
    HIDDEN_END = auto()


@dataclass(frozen=True, eq=False)
class Tag:
    kind: TagKind
    markup: tuple[range | str, ...]  # what is written: ranges of the file, and new text
    spelling: str = ""  # for the model. Tags with the same spelling must be interchangeable.
    opener: "Tag | None" = None  # of a closing tag
    is_link: bool = False
    folded: "tuple[str | Tag, ...]" = ()  # the parts that this one tag stands for


Parts = list[str | Tag]

HIDDEN = (TagKind.HIDDEN_START, TagKind.HIDDEN_END)
_STAYS_AT_ENDS = (TagKind.OBJECT, TagKind.BREAK, TagKind.SPACE, *HIDDEN)
_ABSORBED = {
    TagKind.BREAK: (TagKind.SPACE, *HIDDEN),
    TagKind.SPACE: (TagKind.SPACE,),
    TagKind.WORD: HIDDEN,
    TagKind.OBJECT: HIDDEN,
}


def is_tag(part: str | Tag, *kinds: TagKind) -> bool:
    return isinstance(part, Tag) and part.kind in kinds


def plain_text(parts: Parts) -> str:
    return "".join(part for part in parts if isinstance(part, str))


def has_letters(parts: Parts) -> bool:
    return any(map(str.isalpha, plain_text(parts)))


def joined(parts: Parts) -> Parts:
    """Join neighbouring strings, and leave out empty ones."""
    result: Parts = []
    strings: list[str] = []
    for part in parts:
        if isinstance(part, str):
            strings.append(part)
        else:
            result += ["".join(strings), part]
            strings = []
    return [part for part in (*result, "".join(strings)) if part]


def well_nested(parts: Parts) -> Parts:
    """Turn each tag that has no partner, or that overlaps another pair, into a break."""
    opened: dict[Tag, None] = {}
    paired: set[Tag] = set()
    for tag in (part for part in parts if isinstance(part, Tag)):
        if tag.kind is TagKind.OPEN:
            opened[tag] = None
        elif tag.opener in opened:
            while (innermost := opened.popitem()[0]) is not tag.opener:
                pass
            paired |= {innermost, tag}
    return [
        replace(part, kind=TagKind.BREAK, opener=None)
        if isinstance(part, Tag)
        and is_tag(part, TagKind.OPEN, TagKind.CLOSE)
        and part not in paired
        else part
        for part in parts
    ]


def with_links_apart(parts: Parts) -> Parts:
    """Put breaks around several links if there are no words but theirs, as in a menu."""
    result: Parts = []
    depth = links = 0
    for part in parts:
        if isinstance(part, str) and not depth and has_letters([part]):
            return parts
        if isinstance(part, Tag) and part.kind is TagKind.OPEN and part.is_link:
            result += [Tag(TagKind.BREAK, ()), part]
            depth, links = depth + 1, links + 1
        elif isinstance(part, Tag) and part.opener and part.opener.is_link:
            result += [part, Tag(TagKind.BREAK, ())]
            depth -= 1
        else:
            result.append(part)
    return result if links > 1 else parts


def folded(parts: Parts) -> Parts:
    """Make one tag of each pair that has no words, such as an icon or a footnote's number."""
    result: Parts = []
    starts: list[int] = []
    last_words = -1  # the index of the last part that a pair can't hide
    for part in parts:
        result.append(part)
        if is_tag(part, TagKind.OPEN):
            starts.append(len(result) - 1)
        elif is_tag(part, TagKind.BREAK, TagKind.SPACE) or _has_words_or_spaces(part):
            last_words = len(result) - 1
        elif is_tag(part, TagKind.CLOSE) and (start := starts.pop()) > last_words:
            pair = result[start:]
            if plain_text(pair) and (
                start == 0 or _ends_in_space(result[start - 1])
            ):  # a number, to be read
                last_words = len(result) - 1
            else:
                is_word = any(is_tag(each, TagKind.WORD) for each in pair)
                kind = TagKind.WORD if is_word else TagKind.OBJECT
                result[start:] = [Tag(kind, (), folded=tuple(pair))]
    return result


def unfolded(parts: Parts) -> Parts:
    result: Parts = []
    waiting = parts[::-1]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Tag) and part.folded:
            waiting += part.folded[::-1]
        else:
            result.append(part)
    return result


def _has_words_or_spaces(part: str | Tag) -> bool:
    return isinstance(part, str) and any(each.isalpha() or each.isspace() for each in part)


def _ends_in_space(part: str | Tag) -> bool:
    return part[-1].isspace() if isinstance(part, str) else part.kind is TagKind.SPACE


def split_ends(parts: Parts) -> tuple[Parts, Parts, Parts]:
    """Split off what stays at both ends, such as pictures and pairs around the whole text."""
    first, last = 0, len(parts) - 1
    while first <= last:
        start, end = parts[first], parts[last]
        if _stays_at_end(start):
            first += 1
        elif _stays_at_end(end):
            last -= 1
        elif isinstance(end, Tag) and end.opener is start:
            first, last = first + 1, last - 1
        else:
            break
    return parts[:first], parts[first : last + 1], parts[last + 1 :]


def _stays_at_end(part: str | Tag) -> bool:
    return part.isspace() if isinstance(part, str) else part.kind in _STAYS_AT_ENDS


def with_neighbours_merged(parts: Parts) -> Parts:
    """Add to a break the white space around it, and to a word the hidden tags that follow it."""
    groups: list[Parts] = []
    leaders: Parts = []  # the part that gives each group its kind
    for part in parts:
        leader = leaders[-1] if leaders else ""
        if is_tag(leader, TagKind.SPACE) and is_tag(part, TagKind.BREAK):
            leaders[-1] = part
        elif not (isinstance(leader, Tag) and is_tag(part, *_ABSORBED.get(leader.kind, ()))):
            groups.append([])
            leaders.append(part)
        groups[-1].append(part)
    return [
        replace(leader, folded=tuple(group)) if isinstance(leader, Tag) and group[1:] else leader
        for leader, group in zip(leaders, groups, strict=True)
    ]


def with_spaces_outside(parts: Parts) -> Parts:
    """Move spaces from a pair's inner edges to its outside, where Markdown needs them."""
    forwards = [*_spaces_after(parts, TagKind.CLOSE)]
    backwards = [*_spaces_after(_mirrored(forwards), TagKind.OPEN)]
    return joined(_mirrored(backwards))


def _mirrored(parts: Parts) -> Parts:
    return [part[::-1] if isinstance(part, str) else part for part in reversed(parts)]


def _spaces_after(parts: Parts, kind: TagKind) -> Iterator[str | Tag]:
    held = ""
    for part in parts:
        if isinstance(part, str):
            text = part if part[:1].isspace() else held + part
            words = text.rstrip()
            held = text[len(words) :]
            yield words
        elif part.kind is kind:
            yield part
        else:
            yield from (held, part)
            held = ""
    yield held
