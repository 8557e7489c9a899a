"""The reasons for which a request is refused, and their replies: {"error": text}."""

from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from seqloom.common.errors import InputError, Option

# The options that a request knows by another name.
_PARAMETERS = {"source_language": "source", "target_language": "target"}


class Refusal(InputError):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TimedOut(Refusal):
    status = 408


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 429


class Failure(Refusal):
    status = 500


def describe(error: InputError) -> str:
    def spell(option: Option) -> str:
        return str(Option(_PARAMETERS.get(option.name, option.name), option.value))

    return error.message.render(spell)


def error_reply(error: InputError | HTTPException) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = error.status if isinstance(error, Refusal) else Refusal.status
    headers = {"Retry-After": "1"} if isinstance(error, Busy) else None
    return JSONResponse({"error": describe(error)}, status, headers)
