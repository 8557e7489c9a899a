"""Parses the names of Hub repositories, and turns the Hub's errors into one-line messages."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from json import JSONDecodeError
from textwrap import shorten

from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx, validate_repo_id  # type: ignore[attr-defined]

from .errors import InputError
from .files import first_line

LOG_IN = "Run `hf auth login`, or set HF_TOKEN"
_LATER = "Try again later"
# The Xet client raises built-in exceptions, with the answer only in their text.
_XET_ANSWER = re.compile(r"HTTP status \w+ error \((\d{3}) ([^)]*)\)")


def parse_hub_id(name: str) -> tuple[str, str | None] | None:
    """Split "user/name" or "user/name@revision" into its two parts. Other names give `None`."""
    repo_id, _, revision = name.partition("@")
    return (repo_id, revision or None) if "/" in repo_id and is_repo_id(repo_id) else None


def is_repo_id(name: str) -> bool:
    try:
        validate_repo_id(name)
    except errors.HFValidationError:
        return False
    return True


@contextmanager
def explained(failure: str, access: str) -> Iterator[None]:
    """Raise the Hub client's errors as `InputError`, with the text `failure` and a remedy.

    `access` is the permission that the user's token needs: "read" or "write".
    """
    try:
        yield
    except (httpx.HTTPError, errors.OfflineModeIsEnabled, errors.EntryNotFoundError) as error:
        raise InputError(f"{failure}: {_remedy(error, access)}.") from error
    except JSONDecodeError as error:  # the client parses some answers before it reads their status
        if access != "write":
            raise
        raise InputError(f"{failure}: the Hub answered {_gist(error.doc)!r}. {_LATER}.") from error
    except (OSError, RuntimeError, errors.HFValidationError) as error:
        if _XET_ANSWER.search(str(error)) or isinstance(error, ConnectionError | TimeoutError):
            raise InputError(f"{failure}: {_remedy(error, access)}.") from error
        # A failure to read the user's own files is not the Hub's.
        if access == "write" or isinstance(error, RuntimeError):
            raise
        remedy = "Check the name, and that the Hub's cache folder can be written"
        raise InputError(f"{failure}: {first_line(error)}. {remedy}.") from error


def fetching(name: object, local_kind: str) -> AbstractContextManager[None]:
    """`explained` for a download. `local_kind` is what else `name` might have been meant as."""
    return explained(f"{name} is {local_kind}, and can't be fetched from the Hub", "read")


def _remedy(error: BaseException, access: str) -> str:
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        return _remedy(error.__cause__, access)
    if constants.HF_HUB_OFFLINE:
        return "the Hub is switched off. Unset HF_HUB_OFFLINE"
    if found := _XET_ANSWER.search(str(error)):
        return _answered(int(found[1]), found[2], access)
    if not isinstance(error, errors.HfHubHTTPError):
        return f"{constants.ENDPOINT} can't be reached. Check the connection, and try again"
    if isinstance(error, errors.RevisionNotFoundError):
        return "the repository has no such revision. Check its name"
    response = error.response
    return _answered(response.status_code, error.server_message or response.reason_phrase, access)


def _answered(status: int, reason: str, access: str) -> str:
    answer = f"the Hub answered {f'{status} {_gist(reason)}'!r}"
    if status == 413 or (status == 403 and re.search("storage|quota", reason, re.IGNORECASE)):
        return f"{answer}. Free some of the account's storage, or push a smaller model"
    if status in (401, 403, 404):
        return f"{answer}. Check the name. {LOG_IN}, with {access} access"
    return f"{answer}. {_LATER if status in (408, 429) or status >= 500 else 'Correct that'}"


def _gist(answer: str) -> str:
    """Shorten an answer to one line. A proxy's error page is reduced to its title."""
    if answer.lstrip().startswith("<"):
        title = re.search(r"<(?:title|Message)>(.*?)</", answer, re.DOTALL)
        answer = title[1] if title else re.sub(r"<[^>]*>", " ", answer)
    return shorten(answer, 300, placeholder=" ...")
