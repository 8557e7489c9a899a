"""The page's files, and the routes that it needs beyond the two protocols."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from functools import cache
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from seqloom.attention_page.page import script_hash
from seqloom.common.errors import InputError
from seqloom.modeling.text.segments import Gap, Segment
from seqloom.modeling.text.spans import source_of

from .documents import TranslatedFile
from .errors import NotFound, describe
from .parameters import described, json_reply, read, read_upload
from .private_logs import logged_failure
from .schemas import AttentionRequest, FileRequest, Piece, SplitRequest
from .sentences import by_lines_and_sentences
from .service import service_of

router = APIRouter(tags=["The page"])

_PROGRESS_SECONDS = 0.25
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_HEADERS = {
    # The attention view's frame inherits this policy, and has its script and its style inline.
    "Content-Security-Policy": f"default-src 'self'; script-src 'self' 'sha256-{script_hash()}'; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@router.get("/", include_in_schema=False)
async def index() -> Response:
    return await page_file("index.html")


@router.get("/docs", include_in_schema=False)
async def docs() -> Response:
    """FastAPI's own page would load its scripts from another site."""
    return await page_file("docs.html")


@router.get("/page/{name}", include_in_schema=False)
async def page_file(name: str) -> Response:
    if name not in _page_files():
        raise NotFound("The page has no such file.")
    media_type = _MEDIA_TYPES.get(name.rpartition(".")[2])
    return Response(_page_files()[name], headers=_HEADERS, media_type=media_type)


@router.post("/split", **described(SplitRequest, list[Piece]))
async def split(request: Request) -> Response:
    """Cuts a text into its lines, and those into the sentences that the model would see."""
    service, asked = service_of(request), await read(request, SplitRequest)
    service.limits.check_texts([asked.q])
    pair = service.pairs.only(asked.source, asked.target, asked.model)
    with service.scheduler.admit([asked.q]):
        if pair.memory is not None:
            await pair.memory.refresh()
        layout = await asyncio.to_thread(by_lines_and_sentences, pair, asked.q)
    return json_reply([_piece(item) for item in layout if item])


@router.post("/attention", response_class=HTMLResponse, **described(AttentionRequest))
async def attention(request: Request) -> Response:
    """Gives a page that shows what the model attends to while it writes this translation."""
    service, asked = service_of(request), await read(request, AttentionRequest)
    service.limits.check_texts([asked.q, asked.translation])
    pair = service.pairs.only(asked.source, asked.target, asked.model)
    return HTMLResponse(await service.attention_page(pair, asked.q, asked.translation))


@router.post("/translate_document", response_class=StreamingResponse, **described(FileRequest))
async def translate_document(request: Request) -> Response:
    """Translates a document, and keeps nothing. The reply is JSON Lines.

    Each line has the `progress`, from 0 to 1. The last has an `error`, or else the file's `name`,
    its `content` in base64, its numbers of `texts` and of `doubtful` ones, and `warnings`.
    """
    service, progress = service_of(request), {"progress": 0.0}

    def on_progress(done: int, total: int) -> None:
        progress["progress"] = done / total

    async def lines(stack: AsyncExitStack) -> AsyncIterator[str]:
        async with stack:
            while not task.done():
                yield json.dumps(progress) + "\n"
                await asyncio.wait([task], timeout=_PROGRESS_SECONDS)
            yield json.dumps(_last_line(task)) + "\n"

    async with AsyncExitStack() as stack:
        asked = await stack.enter_async_context(read_upload(request))
        search = service.search(service.pairs.only(asked.source, asked.target, asked.model))
        task = asyncio.create_task(service.documents.translate(search, asked, on_progress))
        stack.callback(task.cancel)
        await asyncio.wait([task], timeout=_PROGRESS_SECONDS)
        if task.done():
            task.result()  # an early refusal gets its status
        # nginx would hold the lines back without this header.
        headers = {"X-Accel-Buffering": "no"}
        return StreamingResponse(lines(stack.pop_all()), 200, headers, "application/x-ndjson")


def _last_line(task: asyncio.Task[TranslatedFile]) -> dict[str, Any]:
    try:
        file = task.result()
    except Exception as error:
        return {
            "error": describe(error if isinstance(error, InputError) else logged_failure(error))
        }
    return vars(file) | {"progress": 1.0, "content": base64.b64encode(file.content).decode()}


def _piece(item: object) -> Piece:
    if isinstance(item, Segment):
        return Piece(kind="sentence", text=source_of(item.parts))
    if isinstance(item, Gap):
        return Piece(kind="gap", text=item.space)
    return Piece(kind="kept", text=str(item))


@cache
def _page_files() -> dict[str, bytes]:
    """They are read ahead, so that no request names a path."""
    return {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}
