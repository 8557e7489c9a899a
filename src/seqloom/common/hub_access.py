"""Parses the names of Hub repositories, and turns the Hub's errors into one-line messages."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx, validate_repo_id  # type: ignore[attr-defined]

from .errors import InputError
from .files import first_line

LOG_IN = "Run `hf auth login`, or set HF_TOKEN"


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
    except (OSError, errors.HFValidationError) as error:
        if access == "write":  # a failure to read the user's own files is not the Hub's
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
    if not isinstance(error, errors.HfHubHTTPError):
        return f"{constants.ENDPOINT} can't be reached. Check the connection, and try again"
    if isinstance(error, errors.RevisionNotFoundError):
        return "the repository has no such revision. Check its name"
    status = error.response.status_code
    answer = " ".join(f"{status} {error.server_message or error.response.reason_phrase}".split())
    if status in (401, 403, 404):
        return f"the Hub answered {answer!r}. Check the name. {LOG_IN}, with {access} access"
    later = status == 429 or status >= 500
    return f"the Hub answered {answer!r}. {'Try again later' if later else 'Correct that'}"
