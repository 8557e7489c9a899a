"""Opens the port, and runs uvicorn on it."""

import gc
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from seqloom.common.errors import InputError, Option

from .limits import MAX_HEAD_BYTES

_KEEP_ALIVE_SECONDS = 75  # longer than load balancers keep an idle connection
_SWITCH_SECONDS = 0.001  # that a thread waits for the GIL, while another parses a document


class _LimitedHttp(HttpToolsProtocol):
    """uvicorn's fast parser, which by itself would gather headers without end."""

    _held_bytes = 0

    def data_received(self, data: bytes) -> None:
        self._held_bytes += len(data)
        super().data_received(data)
        if self._held_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The URL and the headers are over {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._held_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held_bytes = 0
        super().on_body(body)


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise InputError("%s must be from 0 to 65535, but is %s.", Option("port"), port)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(
            "Can't listen on %s, port %s: %s. Choose another %s or %s.",
            *(host, port, cause, Option("port"), Option("host")),
        ) from error
    # asyncio sets this only on sockets of its own making. Without it, a reply is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_LimitedHttp,
        # Clients put their text and their key in the query string, which these two would log.
        access_log=False,
        ws="none",
        log_config=None,
        log_level="warning",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    return uvicorn.Server(config)


@contextmanager
def short_pauses() -> Iterator[None]:
    """Sets the interpreter up so that neither a busy thread nor a collection stalls requests."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # a full collection would visit every object of the libraries
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(usual)
