"""Checks of the Host header, the request's origin and the API key, made before the body is read."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from chequefields.server.errors import ApiError, ErrorCode
from chequefields.server.settings import Settings, is_loopback

_PUBLIC_PATHS = ("/", "/health", "/openapi.json")
_PUBLIC_PREFIX = "/static/"


def is_public_path(path: str) -> bool:
    """Return whether `path` is served without the API key. Any path that is not listed requires it."""
    return path in _PUBLIC_PATHS or path.startswith(_PUBLIC_PREFIX)


class AccessControlMiddleware:
    """Raises `ApiError` for DNS rebinding, cross-origin browser requests and a missing or wrong API key."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._api_key = settings.api_key
        self._allowed_hosts = settings.allowed_hosts
        self._bind_host = settings.host.lower()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            is_public = is_public_path(scope["path"])
            self._check_host(headers, local_address=scope["server"][0])
            # A link on another site may open the page; that site cannot read the response.
            if not (is_public and headers.get("sec-fetch-mode") == "navigate"):
                self._check_origin(headers)
            if not is_public:
                self._check_api_key(headers)
        await self._app(scope, receive, send)

    def _check_host(self, headers: Headers, local_address: str) -> None:
        if self._api_key and not self._allowed_hosts:
            return  # A page that rebinds its own domain name to this address does not have the key.
        hostname = _parse_hostname(f"//{headers.get('host', '')}")
        if not is_loopback(hostname) and hostname not in (
            local_address,
            self._bind_host,
            *self._allowed_hosts,
        ):
            raise ApiError(
                ErrorCode.FORBIDDEN_HOST,
                f"the Host header names {hostname!r}; to accept that name, pass it to --allowed-host",
            )

    def _check_origin(self, headers: Headers) -> None:
        # Sec-Fetch-Site stays correct behind a proxy that rewrites Host. Browsers omit it over plain HTTP.
        if site := headers.get("sec-fetch-site"):
            is_allowed = site in ("same-origin", "none")
        elif origin := headers.get("origin"):
            is_same_origin = origin.partition("://")[2].lower() == headers.get("host", "").lower()
            is_allowed = is_same_origin or _parse_hostname(origin) in self._allowed_hosts
        else:
            is_allowed = True  # not sent by a web page
        if not is_allowed:
            raise ApiError(
                ErrorCode.FORBIDDEN_ORIGIN, "requests from web pages of another origin are refused"
            )

    def _check_api_key(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        received_key = token if scheme.lower() == "bearer" else headers.get("x-api-key", "")
        if self._api_key and not secrets.compare_digest(
            received_key.encode("latin-1"), self._api_key.encode()
        ):
            raise ApiError(
                ErrorCode.UNAUTHORIZED, "the API key is missing or wrong; send 'Authorization: Bearer KEY'"
            )


def _parse_hostname(url: str) -> str:
    """Return the lower-case host of `url` without its port, or "" if it has none or is malformed."""
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
