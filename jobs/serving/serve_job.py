"""`serve`: loads systems, and answers requests for them until it is stopped."""

import logging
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

log = logging.getLogger(__name__)

_EXTRA_PACKAGES = ("fastapi", "uvicorn", "python_multipart")
_BACKLOG = 2048  # connections that may wait to be accepted, as while the systems load


def serve(systems: Sequence[PathLike], **options: Any) -> None:
    """Serve the systems in some folders. `options` are the fields of `ServeSettings`."""
    settings = ServeSettings().with_overrides(options)
    for package in _EXTRA_PACKAGES:
        if not find_spec(package):
            raise DbicsError(f"{package} is not installed: add dbics's `serve` extra")
    from .access import Access
    from .server import run_server
    from .systems import ServedSystems

    with listen(settings) as listener:  # first, so that a port in use is reported at once
        on_loopback = ip_address(listener.getsockname()[0]).is_loopback
        api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not on_loopback and not api_key:
            if settings.allow_suggestions:
                raise DbicsError(
                    f"anyone who reaches {settings.host} could teach the systems: "
                    f"set a key in {API_KEY_VARIABLE}"
                )
            log.warning("without %s, anyone on the network is answered", API_KEY_VARIABLE)
        served = ServedSystems.load(systems, settings.subset(EngineSettings))
        run_server(served, settings, Access(api_key, on_loopback), listener)


def listen(settings: ServeSettings) -> socket.socket:
    """A socket that listens where the settings say."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=_BACKLOG
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]  # Python appends the address
        raise DbicsError(
            f"cannot listen on {settings.host}, port {settings.port}: {cause}"
        ) from error
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
