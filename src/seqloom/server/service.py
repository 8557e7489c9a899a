"""What the routes of one server share."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from seqloom.common.imports import IMPORTING
from seqloom.documents.base import Options
from seqloom.modeling.text.results import Translation
from seqloom.translator import TextError

from .access import Access
from .batching import Search
from .documents import Documents, translate_html
from .downloads import Downloads
from .errors import TooLarge
from .limits import MAX_ATTENTION_VIEWS, Capacity, Limits
from .pairs import Pair, Pairs
from .scheduler import Scheduler, is_long

if TYPE_CHECKING:
    from .attention_view import AttentionView

Result = TypeVar("Result")


class Service:
    def __init__(
        self, pairs: Pairs, access: Access, limits: Limits, downloads: Downloads, beams: int | None
    ) -> None:
        self.pairs, self.access, self.limits, self.downloads = pairs, access, limits, downloads
        self.scheduler = Scheduler(pairs.models.values(), limits)
        self.documents = Documents(self.scheduler, limits)
        self._beams = beams
        self._views = Capacity(MAX_ATTENTION_VIEWS, "attention views")
        self._view_thread = ThreadPoolExecutor(1, "seqloom-attention")

    def search(self, pair: Pair, beams: int | None = None, alternatives: int = 0) -> Search:
        beams = beams or self._beams
        if not alternatives:
            return Search(pair, beams)
        return Search(pair, beams and max(beams, alternatives + 1), alternatives + 1)

    async def translate(
        self, request: Request, search: Search, texts: list[str], html: Options | None = None
    ) -> list[Translation]:
        """With `html`, each text is a page or a part of one."""
        with self.scheduler.admit(texts):
            if html is not None:
                work = translate_html(self.scheduler, search, texts, html)
            else:
                work = self.scheduler.translate(search, texts)
            try:
                return await (while_connected(request, work) if is_long(texts) else work)
            except TextError as error:  # a sentence has more tokens than the model takes
                raise TooLarge(str(error)) from None

    async def attention_page(self, pair: Pair, text: str, translation: str) -> str:
        with self._views.reserve():
            return await asyncio.get_running_loop().run_in_executor(
                self._view_thread, lambda: self._view.page(pair, text, translation)
            )

    def close(self) -> None:
        self.documents.close()
        self.scheduler.close()
        self._view_thread.shutdown()
        self.downloads.close()

    @cached_property
    def _view(self) -> "AttentionView":
        with IMPORTING:
            from .attention_view import AttentionView

        return AttentionView()


def service_of(request: Request) -> Service:
    """FastAPI's dependencies would cost each request more than all the rest of its handling."""
    return request.app.state.service


async def while_connected(request: Request, work: Coroutine[Any, Any, Result]) -> Result:
    """Give up the work if its client leaves. The request's body must have been read."""

    async def disconnect() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    task, watcher = asyncio.create_task(work), asyncio.create_task(disconnect())
    try:
        await asyncio.wait([task, watcher], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        watcher.cancel()
