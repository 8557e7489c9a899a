"""Puts the routes and the middleware together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from seqloom.common.errors import InputError

from . import hugging_face, libretranslate, page_routes
from .downloads import Downloads
from .errors import error_reply
from .guard import Guard
from .service import Service

_SWEEP_SECONDS = 60
_BUSIEST_ROUTES = {"/translate": libretranslate.translate, "/": hugging_face.inference}


class _Shortcut:
    """Calls the busiest routes directly. FastAPI's way to them is a third of a request's time."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = _BUSIEST_ROUTES.get(scope["path"]) if scope.get("method") == "POST" else None
        answer = await route(Request(scope, receive)) if route else self._app
        await answer(scope, receive, send)


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="seqloom",
        version=version("seqloom"),
        description="Parameters may come as JSON, as a form, or in the query string.",
        docs_url=None,
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers=dict.fromkeys((InputError, HTTPException), _refuse),
        # Traces would record query strings and errors' messages, which hold users' text.
        telemetry={"tracing": False, "logs": False},
    )
    app.state.service = service
    for routes in (libretranslate, hugging_face, page_routes):
        app.include_router(routes.router)
    app.get("/health", tags=["The server"])(health)
    app.add_middleware(_Shortcut)
    app.add_middleware(Guard, access=service.access, limits=service.limits)
    if origins := service.access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
        )
    return app


async def health() -> dict[str, str]:
    """Answers once the models are loaded."""
    return {"status": "ok"}


async def _refuse(_: Request, error: Any) -> Response:
    return error_reply(error)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    sweeper = asyncio.create_task(_sweep(service.downloads))
    yield
    sweeper.cancel()
    await asyncio.to_thread(service.close)  # a document's thread may still need the event loop


async def _sweep(downloads: Downloads) -> None:
    while True:
        await asyncio.to_thread(downloads.remove_expired)
        await asyncio.sleep(_SWEEP_SECONDS)
