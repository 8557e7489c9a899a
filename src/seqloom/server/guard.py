"""The middleware around every route: it checks the sender and the size, and answers errors."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqloom.common.errors import InputError

from .access import Access
from .errors import TimedOut, TooLarge, error_reply
from .limits import SILENT_SECONDS, Limits
from .private_logs import logged_failure

_UPLOAD_ROUTES = ("/translate_file", "/translate_document")


class Guard:
    def __init__(self, app: ASGIApp, access: Access, limits: Limits) -> None:
        self._app, self._access, self._limits = app, access, limits

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            headers, path, limits = Headers(scope=scope), scope["path"], self._limits
            host = headers.get("host", "")
            if path != "/health":  # a load balancer asks under a name of its own
                self._access.check_host(host)
            self._access.check_origin(headers.get("origin"), host)
            limit = limits.upload_body_bytes if path in _UPLOAD_ROUTES else limits.body_bytes
            self._check_size(int(headers.get("content-length", 0)), limit)
            await self._app(scope, self._limited(receive, limit), send)
        except ClientDisconnect:
            pass
        except Exception as error:
            reason = (
                error if isinstance(error, InputError | HTTPException) else logged_failure(error)
            )
            await error_reply(reason)(scope, receive, send)

    def _limited(self, receive: Receive, limit: int) -> Receive:
        """A body may come in chunks without a stated length, or stop coming."""
        size, is_complete = 0, False

        async def limited() -> Message:
            nonlocal size, is_complete
            try:
                async with asyncio.timeout(None if is_complete else SILENT_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise TimedOut(
                    f"The request paused for {SILENT_SECONDS} s. Send it again."
                ) from None
            size += len(message.get("body", b""))
            is_complete = not message.get("more_body")
            self._check_size(size, limit)
            return message

        return limited

    def _check_size(self, size: int, limit: int) -> None:
        if size > limit:
            raise TooLarge(
                f"The request is too large. The limits are {self._limits.max_characters:,} "
                f"characters of text, and {self._limits.max_upload_mb} MB for a document."
            )
