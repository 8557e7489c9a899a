"""Who may use the server: the API key, and the checks that keep other sites' pages out."""

import hmac
import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

from seqloom.common.errors import InputError, Option

from .errors import Forbidden

KEY_VARIABLE = "SEQLOOM_API_KEY"

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s*]+")
_HOST_NAME = re.compile(r"[\w.-]+")
# An address, or a name that is never looked up. No other site can make these its own.
_SAFE_HOST = re.compile(r"[\d.]+|\[[\da-f:.]+\]|(?:[\w.-]+\.)?localhost")
_PORT = re.compile(r":\d*\Z")


@dataclass(frozen=True)
class Access:
    key: str | None = None
    origins: frozenset[str] = frozenset()
    host_names: frozenset[str] = frozenset()

    @classmethod
    def checked(
        cls,
        host: str,
        key: str | None = None,
        allow_anyone: bool = False,
        origins: Iterable[str] = (),
        host_names: Iterable[str] = (),
    ) -> Self:
        """For a server that is to listen on `host`."""
        if key is not None and not re.fullmatch(r"[!-~]+", key):
            raise InputError(
                "%s must be ASCII letters, digits or marks, without spaces.", Option("api_key")
            )
        if key is None and not allow_anyone and not _is_loopback(host):
            raise InputError(
                "With %s, other machines can use the server. Give %s or set %s, or give %s.",
                *(Option("host", host), Option("api_key"), KEY_VARIABLE),
                Option("allow_anyone", True),
            )
        return cls(
            key,
            _matching(origins, _ORIGIN, "allow_origin", "a site, such as https://example.org"),
            _matching(host_names, _HOST_NAME, "allow_host", "a name, such as mt.example.org")
            | {host.lower()},
        )

    def check_key(self, *given: object) -> None:
        """One of the keys that a request came with must be the right one."""
        if self.key is None:
            return
        keys = [key for key in given if isinstance(key, str) and key.isascii()]
        if not any(hmac.compare_digest(key, self.key) for key in keys):
            raise Forbidden(
                "The API key is missing or wrong. Send it as `api_key`, or as a bearer token."
            )

    def check_host(self, host: str) -> None:
        """A site can point its own name at this server (DNS rebinding), but it lacks the key."""
        name = _PORT.sub("", host.lower())
        if (
            self.key is None
            and name
            and not (name in self.host_names or _SAFE_HOST.fullmatch(name))
        ):
            raise Forbidden(
                "The server has no API key, so it doesn't answer to the name %.100r. Use its "
                "address, or start it with that name as an allowed host.",
                name,
            )

    def check_origin(self, origin: str | None, host: str) -> None:
        """CORS alone would let another site post a form, and only hide the reply from it."""
        if origin is None or not self.origins.isdisjoint(("*", origin)):
            return
        if origin.partition("://")[2] != host.lower():
            raise Forbidden(
                "Pages of %.100r may not use this server. Start it with that as an allowed origin.",
                origin,
            )


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _matching(
    given: Iterable[str], pattern: re.Pattern[str], option: str, what: str
) -> frozenset[str]:
    values = [each.lower().rstrip("/") for each in ([given] if isinstance(given, str) else given)]
    for value in values:
        if not pattern.fullmatch(value):
            raise InputError("%s must be %s, but is %r.", Option(option), what, value)
    return frozenset(values)
