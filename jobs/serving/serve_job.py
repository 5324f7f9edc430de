"""`serve`: loads systems, and answers requests for them until it is stopped."""

import os
import socket
from collections.abc import Sequence
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Any

from ...etl.runtime.files.paths import PathLike
from ...schemas.engine_settings import EngineSettings
from ...schemas.errors import DbicsError
from ...schemas.serve_settings import API_KEY_VARIABLE, ServeSettings

_EXTRA_PACKAGES = ("fastapi", "uvicorn", "python_multipart")
_BACKLOG = 2048  # connections that may wait to be accepted, as while the systems load


def serve(systems: Sequence[PathLike], **options: Any) -> None:
    """Serve the systems in some folders. `options` are the fields of `ServeSettings`."""
    settings = ServeSettings().with_overrides(options)
    for package in _EXTRA_PACKAGES:
        if not find_spec(package):
            raise DbicsError(f"{package} is not installed: add dbics's `serve` extra")
    from ...scoring.engines.adapters.catalogue import open_engine
    from .access import Access
    from .server import run_server
    from .systems import ServedSystems

    api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
    with (
        listen(settings, api_key) as listener,  # first, so that a port in use is reported at once
        open_engine(settings.subset(EngineSettings)) as engine,
    ):
        on_loopback = ip_address(listener.getsockname()[0]).is_loopback
        served = ServedSystems.load(systems, engine, settings.weights)
        run_server(served, settings, Access(api_key, on_loopback), listener)


def listen(settings: ServeSettings, api_key: str = "") -> socket.socket:
    """A socket that listens where the settings say, if a server with this key may."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        found = socket.getaddrinfo(
            settings.host or None, settings.port, family, flags=socket.AI_PASSIVE
        )
        *_, address = found[0]
        if not api_key and not ip_address(address[0]).is_loopback:
            _check_open_to_anyone(settings)
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except UnicodeError as error:
        raise DbicsError(f"cannot listen on {settings.host}: it is not a host's name") from error
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # Python appends the address
        raise DbicsError(
            f"cannot listen on {settings.host}, port {settings.port}: {cause}"
        ) from error
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _check_open_to_anyone(settings: ServeSettings) -> None:
    """Refuse to answer other machines without a key, unless the settings say that it is meant."""
    anyone = f"anyone who reaches {settings.host or 'this machine'}"
    if settings.allow_suggestions:
        raise DbicsError(f"{anyone} could teach the systems: set a key in {API_KEY_VARIABLE}")
    if not settings.allow_anyone:
        raise DbicsError(
            f"{anyone} could read the systems' memories: set a key in {API_KEY_VARIABLE}, "
            "or give --allow-anyone if that is meant"
        )
