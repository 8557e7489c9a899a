"""How much a request may hold, and how much work may wait."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from seqloom.common.errors import InputError, Option

from .errors import Busy, TooLarge

MAX_TEXTS = 1000  # in a request
MAX_ALTERNATIVES = 9
MAX_BEAMS = 16  # that a request may ask for
MAX_DOCUMENTS = 4  # at once
MAX_ATTENTION_VIEWS = 4
MAX_CORRECTIONS = 32
MAX_DOWNLOADS = 1000  # translated files that are kept
MAX_DOWNLOAD_BYTES = 10**9  # in all of them
DOWNLOAD_SECONDS = 30 * 60
MAX_HEAD_BYTES = 2**16  # a request's URL and headers
SILENT_SECONDS = 30  # that a client may pause while it sends a body

_FULL_REQUESTS = 20  # a document, or the queue of long requests, holds as much as so many
_BYTES_PER_CHARACTER = 12  # an emoji, escaped for JSON or for a URL
_OTHER_FIELDS_BYTES = 2**16


@dataclass(frozen=True)
class Limits:
    max_characters: int = 100_000
    max_upload_mb: int = 20
    max_queue: int = 1000

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < 1:
                raise InputError("%s must be 1 or more, but is %s.", Option(name), value)

    @property
    def body_bytes(self) -> int:
        return _BYTES_PER_CHARACTER * self.max_characters + _OTHER_FIELDS_BYTES

    @property
    def upload_bytes(self) -> int:
        return self.max_upload_mb * 10**6

    @property
    def upload_body_bytes(self) -> int:
        return self.upload_bytes + _OTHER_FIELDS_BYTES

    @property
    def bulk_characters(self) -> int:
        """In a document, and in all the long requests that wait."""
        return _FULL_REQUESTS * self.max_characters

    @property
    def document_lines(self) -> int:
        """Each line costs memory, even an empty one."""
        return max(MAX_TEXTS, self.bulk_characters // 10)

    def check_texts(self, texts: Sequence[str]) -> None:
        check_size("The request", len(texts), MAX_TEXTS, "texts")
        check_size("The request", sum(map(len, texts)), self.max_characters, "characters")


def check_size(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise TooLarge(f"{what} has {size:,} {unit}, over the limit of {limit:,}. Split it.")


class Capacity:
    """Counts the work that was accepted and isn't finished. Only the event loop uses it."""

    def __init__(self, limit: int, unit: str) -> None:
        self._limit, self._unit, self._used = limit, unit, 0

    @contextmanager
    def reserve(self, amount: int = 1) -> Iterator[None]:
        if self._used + amount > self._limit:
            raise Busy(
                f"The server is at its limit of {self._limit:,} {self._unit} at once. Try again "
                "in a moment."
            )
        self._used += amount
        try:
            yield
        finally:
            self._used -= amount
