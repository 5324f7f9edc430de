"""The routes of the page on which one translates, reviews and teaches."""

from functools import partial
from pathlib import Path

from fastapi import APIRouter, Request, Response

from ...scoring import reports

_STATIC = Path(__file__).with_name("static")
_REPORT_TEMPLATES = Path(reports.__file__).with_name("templates")

# The file and the media type of each path.
_FILES = {
    "/": (_STATIC / "index.html", "text/html"),
    **{f"/{script.name}": (script, "text/javascript") for script in _STATIC.glob("*.js")},
    "/translating.css": (_STATIC / "translating.css", "text/css"),
    "/drawing.js": (_REPORT_TEMPLATES / "drawing.js", "text/javascript"),
    "/page.css": (_REPORT_TEMPLATES / "page.css", "text/css"),
}
_HEADERS = {
    # The page loads nothing from elsewhere, and no other site may frame it to steer its clicks.
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def page_router() -> APIRouter:
    """A route for each of the page's files."""
    router = APIRouter()
    for path, (file, media_type) in _FILES.items():
        router.add_route(path, partial(_send_file, file.read_bytes(), media_type), ["GET"])
    return router


async def _send_file(content: bytes, media_type: str, request: Request) -> Response:
    """The answer to a request for one of the files."""
    return Response(content, headers=_HEADERS, media_type=media_type)
