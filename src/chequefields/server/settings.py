"""The operator's settings."""

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from chequefields.checks import Rules
from chequefields.pages import Limits

HTTP_LIMITS = Limits(megabytes=25, pages=50)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of one service.

    Attributes:
        host: The address to listen on. Any but a loopback address requires `api_key`.
        port: The TCP port to listen on.
        api_key: The key that clients must send, or None to accept every client.
        allowed_hosts: Lower-case names that the Host header may hold, besides the service's own addresses.
        workers: The number of worker processes.
        queue: The number of requests that may wait while every worker is busy.
        timeout: The seconds allowed for receiving a request, and again for processing it.
        limits: The limits on each uploaded file.
        rules: The rules by which cheques are validated.
        register: The path of the review page's register, or ":memory:".
    """

    host: str = "127.0.0.1"
    port: int = 8000
    api_key: str | None = field(default=None, repr=False)
    allowed_hosts: Sequence[str] = ()
    workers: int = 1
    queue: int = 32
    timeout: int = 120
    limits: Limits = HTTP_LIMITS
    rules: Rules = field(default_factory=Rules)
    register: str = ":memory:"

    def __post_init__(self) -> None:
        if not self.api_key and not is_loopback(self.host):
            raise ValueError(f"serving on '{self.host}' needs an API key: set CHEQUEFIELDS_API_KEY")
        for name in self.allowed_hosts:
            if not (re.fullmatch(r"[a-z0-9_.-]+", name) or _parse_ip_address(name)):
                raise ValueError(
                    f"an allowed host is one name or address, without scheme or port, got {name!r}"
                )


def is_loopback(host: str) -> bool:
    """Return whether `host` is "localhost" or a loopback IP address."""
    address = _parse_ip_address(host)
    return address.is_loopback if address else host == "localhost"


def _parse_ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
