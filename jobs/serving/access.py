"""Who may use the server: whoever has its key or, if it has none, anyone but another site's page.

A browser lets any page post a form to this machine. Without a key, that could teach a system,
and a site that points its own name at this machine could also read the translation memory.
"""

import hmac
from dataclasses import dataclass
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers

from ...schemas.serve_settings import API_KEY_VARIABLE


@dataclass(frozen=True)
class Access:
    """The server's rule on whom it answers."""

    api_key: str  # empty if it has none
    on_loopback: bool  # whether only this machine can reach it

    def check(self, headers: Headers, given_key: str) -> None:
        """Refuse a request that has these headers and this key, unless it is allowed."""
        if self.api_key:
            self._check_key(given_key)
        elif _is_from_another_site(headers):
            raise _needs_key("A page on another site")
        elif self.on_loopback and not _names_this_machine(headers.get("host", "localhost")):
            raise _needs_key("A request for another host than localhost")

    def _check_key(self, given_key: str) -> None:
        """Refuse a key that is not the server's, in a time that tells nothing about that."""
        if not given_key:
            raise HTTPException(HTTPStatus.FORBIDDEN, "This server needs an api_key parameter")
        if not hmac.compare_digest(given_key.encode(), self.api_key.encode()):
            raise HTTPException(HTTPStatus.FORBIDDEN, "Invalid API key")


def _needs_key(who: str) -> HTTPException:
    """The refusal of a client that only a server with a key would answer."""
    reason = f"{who} is answered only if the server is started with a key in {API_KEY_VARIABLE}"
    return HTTPException(HTTPStatus.FORBIDDEN, reason)


def _is_from_another_site(headers: Headers) -> bool:
    """Whether a browser sent the request for a page that is not the server's own."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] != "same-origin"
    if "origin" in headers:  # all that a browser tells a remote server without HTTPS
        return headers["origin"].partition("://")[2] != headers.get("host")
    return False


def _names_this_machine(host: str) -> bool:
    """Whether a Host header is localhost or an IP address, neither of which a site can own."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name != "localhost":
            ip_address(name)
    except ValueError:
        return False
    return True
