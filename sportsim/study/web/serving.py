"""Running the judges' page."""

import logging
import socket
from collections.abc import Callable
from pathlib import Path

from sportsim._util.extras import require
from sportsim.errors import SportsimError
from sportsim.study.folder import Study, open_study
from sportsim.study.votes import Votes

CONNECTIONS = 900  # a browser holds up to six; select() stops at 1,024 sockets
MAX_HEADERS = 32_768


def serve(
    study: Study | str | Path,
    host: str = "127.0.0.1",
    port: int = 8765,
    invite_only: bool = False,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve until interrupted, and `announce` the link for judges once it works. Port 0 takes a free one."""
    require("flask", "study")
    waitress = require("waitress", "study")
    from sportsim.study.web.access import is_loopback
    from sportsim.study.web.app import MAX_BODY, create_app

    study = open_study(study)
    for clip in (study.clip(name) for pair in study.key.pairs for name in pair.clips):
        if not clip.is_file():
            raise SportsimError(f"{study.path} is damaged: {clip.name} is missing")
    # Waitress warns whenever a request has to wait for a thread, which a room full of judges makes normal.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with Votes(study) as votes, _listen(host, port) as listener:
        server = waitress.create_server(
            create_app(study, votes, invite_only or not is_loopback(host)),
            sockets=[listener],
            threads=8,
            connection_limit=CONNECTIONS,
            max_request_body_size=MAX_BODY,
            max_request_header_size=MAX_HEADERS,
            clear_untrusted_proxy_headers=False,  # they are never believed, but show that a proxy is there
        )
        announce(f"http://{_name(host)}:{listener.getsockname()[1]}/?invite={study.invitation}")
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SportsimError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def _name(host: str) -> str:
    """How a link names the address listened on."""
    if host in ("", "0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host
