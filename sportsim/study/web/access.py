"""Who may open the page."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from flask import Request

from sportsim.study.folder import Study

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local(request: Request) -> bool:
    """Whether a browser on this machine asked for this machine by name.

    A tunnel or a proxy also connects from loopback, and so does a foreign site whose name points there.
    """
    try:
        named = urlsplit(f"//{request.host}").hostname
    except ValueError:
        return False
    relayed = any(header in request.headers for header in _PROXY_HEADERS)
    return is_loopback(request.remote_addr) and is_loopback(named) and not relayed


def is_invitation(study: Study, offered: str) -> bool:
    return hmac.compare_digest(offered.encode(), study.invitation.encode())
