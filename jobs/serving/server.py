"""The HTTP server: the application with its answers to errors, and its life from ready to stop."""

import logging
import signal
import socket
from http import HTTPStatus
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from ...schemas.errors import DbicsError
from ...schemas.serve_settings import ServeSettings
from .access import Access
from .api import Api
from .bodies import BodyRefusal
from .connections import Connection, filter_accept_errors
from .page import page_router
from .reception import Reception
from .refusals import LingeringResponse
from .systems import ServedSystems
from .teaching import TeachingApi

log = logging.getLogger(__name__)

_STOPPING_SECONDS = 30  # that the requests in progress get when the server is told to stop


def create_app(systems: ServedSystems, settings: ServeSettings, access: Access) -> FastAPI:
    """The application: the API and the page."""
    reception = Reception(systems, settings, access)
    routers = [Api(reception).router(), TeachingApi(reception).router(), page_router()]
    app = FastAPI(
        routes=[route for router in routers for route in router.routes],
        openapi_url=None,  # its pages would load scripts from the network
        exception_handlers={
            HTTPException: _answer_refusal,
            DbicsError: _answer_known_failure,
            Exception: _answer_failure,
        },
    )
    if access.api_key:  # the key decides who is answered, so any site's page may ask
        app.add_middleware(
            CORSMiddleware, allow_origins=["*"], allow_methods=["GET", "POST"], allow_headers=["*"]
        )
    return app


def run_server(
    systems: ServedSystems, settings: ServeSettings, access: Access, listener: socket.socket
) -> None:
    """Answer on a listening socket until SIGTERM or SIGINT, and finish the requests in progress."""
    config = uvicorn.Config(
        create_app(systems, settings, access),
        log_level="error",
        access_log=False,  # a query may hold the key, and users' text
        timeout_graceful_shutdown=_STOPPING_SECONDS,
        http=Connection,
        lifespan="off",
        ws="none",
    )
    server = uvicorn.Server(config)
    logging.getLogger("asyncio").addFilter(filter_accept_errors)

    def stop(number: int, frame: FrameType | None) -> None:
        """Stop the server. uvicorn passes a signal on when it has stopped, which is no failure."""
        server.should_exit = True

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    pairs = ", ".join(f"{source} to {target}" for source, target in systems.translators)
    print(f"Ready to translate {pairs} at {_url_of(listener)}", flush=True)
    server.run([listener])
    log.info("stopped")


def _url_of(listener: socket.socket) -> str:
    """The address of the page."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def _answer_refusal(request: Request, refusal: Any) -> Response:
    """A refusal in LibreTranslate's form, which is an object with the member `error`."""
    response_type = LingeringResponse if isinstance(refusal, BodyRefusal) else JSONResponse
    return response_type({"error": refusal.detail}, refusal.status_code, refusal.headers)


async def _answer_known_failure(request: Request, error: Any) -> Response:
    """The answer when a system or its engine fails. The cause may name paths, so it is logged."""
    log.error("%s failed: %s", request.url.path, error)
    return await _answer_failure(request, error)


async def _answer_failure(request: Request, error: Any) -> Response:
    """The answer to a request that failed through no fault of its own. uvicorn logs the error."""
    message = "The server failed on this request; its log says why"
    return JSONResponse({"error": message}, HTTPStatus.INTERNAL_SERVER_ERROR)
