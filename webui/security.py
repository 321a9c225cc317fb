"""Access control for reads and writes. These checks run before every view."""

import hmac
import ipaddress
import socket
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from flask import Flask, Response, abort, current_app, redirect, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized
from werkzeug.wrappers import Response as BaseResponse

from .settings import Settings

View = TypeVar("View", bound=Callable[..., object])

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "frame-ancestors 'none'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
TOKEN_COOKIE = "senticgraph_token"

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP", "Via")
_SIGN_IN_ADVICE = (
    "open the address that `serve` printed, or send `Authorization: Bearer TOKEN`. "
    "Behind a proxy, start it with --allow-host NAME."
)


def mark_read_only(view: View) -> View:
    """Mark `view` as read-only although it accepts POST. Any other POST is treated as a write."""
    view.is_read_only = True  # type: ignore[attr-defined]
    return view


class Security:
    def __init__(self, settings: Settings, base_iri: str) -> None:
        self._settings = settings
        self._is_network_bound = not _is_loopback(settings.host)
        names = [*settings.allowed_hosts, urlsplit(base_iri).netloc]
        if self._is_network_bound:
            names += [settings.host, socket.gethostname()]
        self._allowed_names = {
            name for name in map(_parse_host_name, names) if name and not _is_loopback(name)
        }

    @property
    def needs_token(self) -> bool:
        """Whether the server is private and reachable from other machines, directly or through a proxy."""
        return not self._settings.public and (self._is_network_bound or bool(self._allowed_names))

    def register_hooks(self, app: Flask) -> None:
        app.before_request(self._check_request)
        app.after_request(self._add_headers)

    def _check_request(self) -> BaseResponse | None:
        self._check_host()
        view = current_app.view_functions.get(request.endpoint or "")
        if view is None or request.method in ("GET", "HEAD", "OPTIONS") or hasattr(view, "is_read_only"):
            self._check_read_origin()
            if request.path == "/" and self._is_valid_token(request.args.get("token")):
                return self._set_token_cookie()
            self._check_read_token()
        else:
            self._check_write_access()
        return None

    def _check_host(self) -> None:
        """Reject an unknown Host name, to prevent DNS rebinding. An IP address cannot be rebound."""
        name = _parse_host_name(request.host)
        if not (
            _is_loopback(name)
            or name in self._allowed_names
            or (self._is_network_bound and _parse_ip_address(name))
        ):
            abort(400, f"This server does not answer to the name {name!r}; list it with --allow-host.")

    def _check_read_origin(self) -> None:
        """Reject cross-site script requests, which cannot read the response but could time it or occupy workers."""
        is_script_request = request.headers.get("Sec-Fetch-Mode") != "navigate"
        if is_script_request and _is_cross_origin() and not self._get_allowed_origin():
            abort(403, "Pages of other sites may not read from this server; list one with --cors.")

    def _check_read_token(self) -> None:
        # A CORS preflight request has no credentials, and its response contains no data.
        if self._settings.public or (request.method == "OPTIONS" and request.url_rule):
            return
        if self._is_possibly_remote() and not self._has_token():
            raise Unauthorized(
                f"Reading this store needs the token: {_SIGN_IN_ADVICE}",
                www_authenticate=WWWAuthenticate("bearer", {"realm": "senticgraph"}),
            )

    def _is_possibly_remote(self) -> bool:
        """Return whether the request may be remote. A local proxy is detected by its headers or the Host name."""
        is_proxied = any(header in request.headers for header in _PROXY_HEADERS)
        has_remote_host = not _is_loopback(_parse_host_name(request.host))
        return self._is_network_bound or bool(self._settings.allowed_hosts) or is_proxied or has_remote_host

    def _check_write_access(self) -> None:
        if self._settings.public:
            abort(403, "This server is public, so it cannot change the store.")
        if "Sec-Fetch-Site" in request.headers:
            is_cross_origin = _is_cross_origin()
        else:
            is_cross_origin = (
                request.origin is not None and request.origin.partition("://")[2] != request.host
            )
        if is_cross_origin:
            abort(403, "Pages of other sites may not change this store.")
        if (self.needs_token or self._is_possibly_remote()) and not self._has_token():
            abort(403, f"Changing the store needs the token: {_SIGN_IN_ADVICE}")

    def _set_token_cookie(self) -> BaseResponse:
        """Move the token from the URL into a cookie, and redirect to keep it out of the browser history."""
        response = redirect(request.script_root + "/", 303)
        # With SameSite=Strict, navigation from another site, even to the printed URL, would omit the cookie.
        response.set_cookie(
            TOKEN_COOKIE, self._settings.token, httponly=True, samesite="Lax", secure=request.is_secure
        )
        return response

    def _has_token(self) -> bool:
        """Return whether the request carries the token as a bearer token, a cookie or a Basic password.

        Many SPARQL clients support only Basic authentication; the user name is ignored.
        """
        header = request.authorization
        credential = (header.token or header.password) if header is not None else None
        return self._is_valid_token(credential) or self._is_valid_token(request.cookies.get(TOKEN_COOKIE))

    def _is_valid_token(self, candidate: str | None) -> bool:
        return bool(candidate and hmac.compare_digest(candidate.encode(), self._settings.token.encode()))

    def _get_allowed_origin(self) -> str | None:
        allowed_origins = self._settings.cors_origins
        return request.origin if "*" in allowed_origins or request.origin in allowed_origins else None

    def _add_headers(self, response: Response) -> Response:
        for name, value in SECURITY_HEADERS.items():
            response.headers.setdefault(name, value)
        if self._settings.cors_origins:
            response.vary.add("Origin")
            if origin := self._get_allowed_origin():
                response.headers["Access-Control-Allow-Origin"] = origin
                response.headers["Access-Control-Allow-Headers"] = "Accept, Authorization, Content-Type"
        return response


def _is_cross_origin() -> bool:
    return request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")


def _parse_host_name(host: str) -> str:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower()


def _parse_ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _parse_ip_address(name)
    return address.is_loopback if address else name == "localhost"
