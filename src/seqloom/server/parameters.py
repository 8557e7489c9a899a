"""Reads a request's parameters from its JSON, form or query string, and checks its key."""

from codecs import BOM_UTF8
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json

from .errors import Refusal
from .schemas import Error, FileRequest, KeyedRequest
from .service import service_of

Schema = TypeVar("Schema", bound=KeyedRequest)

_JSON, _FORM = "application/json", "application/x-www-form-urlencoded"
_MULTIPART = "multipart/form-data"
_MAX_FIELDS = 50


async def read(request: Request, schema: type[Schema]) -> Schema:
    """Every route that translates or writes starts here, or in `read_upload`."""
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith(_MULTIPART):
        limit = service_of(request).limits.body_bytes
        async with request.form(max_files=0, max_fields=_MAX_FIELDS, max_part_size=limit) as form:
            return _checked(request, schema, _once_each(form.multi_items()))
    body = (await request.body()).removeprefix(BOM_UTF8)
    # curl calls any body a form, unless it is told otherwise.
    is_json = body.lstrip()[:1] in (b"{", b"[") or (body and kind.startswith(_JSON))
    return _checked(request, schema, _json_fields(body) if is_json else _form_fields(body))


@asynccontextmanager
async def read_upload(request: Request) -> AsyncIterator[FileRequest]:
    """The file is open within the block."""
    async with request.form(max_files=1, max_fields=_MAX_FIELDS) as form:
        yield _checked(request, FileRequest, _once_each(form.multi_items()))


def json_reply(content: object) -> Response:
    """FastAPI would check and copy a returned object before it encodes it."""
    return Response(to_json(content), media_type=_JSON)


def described(schema: type[BaseModel], reply: Any = None) -> dict[str, Any]:
    """A route's arguments for the OpenAPI description, since FastAPI doesn't parse its body."""
    body = schema.model_json_schema()
    body = _inlined(body, body.pop("$defs", {}))
    kinds = [_JSON] if "inputs" in schema.model_fields else [_JSON, _FORM]
    content = {
        kind: {"schema": body} for kind in ([_MULTIPART] if schema is FileRequest else kinds)
    }
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": content}},
        "response_model": reply,
        "responses": {"4XX": {"model": Error, "description": "The request is refused."}},
    }


def _checked(request: Request, schema: type[Schema], fields: dict[str, Any]) -> Schema:
    if query := request.scope["query_string"]:
        fields = _form_fields(query) | fields
    bearer = request.headers.get("authorization", "").rpartition(" ")[2]
    service_of(request).access.check_key(fields.get("api_key"), bearer)
    # Forms and typed clients send an option that isn't set as empty, or as null.
    for name in [name for name, value in fields.items() if value in (None, "")]:
        if name in schema.model_fields and not schema.model_fields[name].is_required():
            del fields[name]
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        raise _invalid(error) from None


def _invalid(error: ValidationError) -> Refusal:
    first = error.errors()[0]
    name = ".".join(str(part) for part in first["loc"] if part != "str")
    problems = {
        "missing": "is missing",
        "string_pattern_mismatch": "is empty",
        "extra_forbidden": "is not supported",
    }
    problem = problems.get(first["type"]) or f"is invalid ({first['msg']})"
    return Refusal(f"The parameter `{name:.100}` {problem}. See /docs.")


def _json_fields(body: bytes) -> dict[str, Any]:
    try:
        fields = from_json(body, cache_strings="keys")
    except ValueError as error:
        raise Refusal(f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal('The body must be a JSON object, such as {"q": "Hello"}.')
    return fields


def _form_fields(encoded: bytes) -> dict[str, Any]:
    """Starlette's parser would garble unescaped UTF-8, and hide bytes that aren't UTF-8."""
    try:
        items = parse_qsl(encoded.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Refusal(f"Send at most {_MAX_FIELDS} parameters, URL-encoded as UTF-8.") from None
    if any(item and b"=" not in item for item in encoded.split(b"&")):  # the rest of a text
        raise Refusal("Send JSON, or a form of name=value, with each & in a text written as %26.")
    return _once_each(items)


def _once_each(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(items)) < len(items):
        raise Refusal("A parameter is given twice. For several texts, send a list in JSON.")
    return fields


def _inlined(part: Any, definitions: dict[str, Any]) -> Any:
    """A JSON schema with its definitions in the places that refer to them."""
    if isinstance(part, list):
        return [_inlined(item, definitions) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part:
        return _inlined(definitions[part["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(value, definitions) for key, value in part.items()}
