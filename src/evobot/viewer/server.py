"""Serving the viewer: exactly where it was asked for, and to its own page alone.

Viser has no way to be given a socket or to vet a request, so `_viser_on` intercepts its one call to
the websockets library. Nothing else here goes behind viser's interface. That is why its version is
bounded.
"""

import contextlib
import errno
import ipaddress
import socket
import threading
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import rich
import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from evobot.errors import EvobotError, quoted
from evobot.executors.servers.addresses import ServerAddress
from evobot.viewer.widgets import with_title

_PANEL_PIXELS = 380
_LOOPBACK = "127.0.0.1", 0
_REFUSAL = "This viewer answers only its own page. Open the address that evobot printed.\n"
# A link can tell viser's page to take its scene, and so scripts, from any server.
_POLICY = "connect-src 'self' blob: data:; frame-ancestors 'none'"
_INTERCEPTING = threading.Lock()

# Viser ignores a key while any input has the focus, even one that takes no text, and a
# dropdown keeps the focus after its choice is made.
_PASS_KEYS_ON = """<script>addEventListener("keydown", (event) => {
  if (event.key.length == 1 && event.target.matches("input[type=checkbox], input[readonly]"))
    document.documentElement.dispatchEvent(new KeyboardEvent("keydown", event));
});
addEventListener("click", (event) => {
  if (event.target.closest?.("[role=option]")) setTimeout(() => document.activeElement.blur());
}, true);</script>"""

_Responder = Callable[[ServerConnection, Request], Response | None]
"""Answers a request, or gives None to let it become a websocket."""


class _PrivateViser(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Viser would open a public tunnel for any client that asks, button or no button."""


@contextlib.contextmanager
def listening(address: ServerAddress) -> Iterator[viser.ViserServer]:
    """A viser server that no page but its own can connect to.

    Args:
        address: Where to listen. Port 0 is any that is free.

    Raises:
        EvobotError: If the address is not this machine's, or the port cannot be had.
    """
    with _listener(address) as listener, _viser_on(listener, address.host, serving=True) as server:
        server.gui.configure_theme(show_logo=False, show_share_button=False)
        server.gui.main_panel.dock_right()
        server.gui.main_panel.set_width(_PANEL_PIXELS)
        yield server


@contextlib.contextmanager
def unserved() -> Iterator[viser.ViserServer]:
    """A viser server that never listens, for recording a scene."""
    with socket.socket() as idle:
        idle.bind(_LOOPBACK)
        with _viser_on(idle, "", serving=False) as server:
            yield server


@contextlib.contextmanager
def _viser_on(bound: socket.socket, name: str, *, serving: bool) -> Iterator[viser.ViserServer]:
    def serve_guarded(handler: Any, *_: object, process_request: _Responder, **options: Any) -> Any:
        guard = _guarded(process_request, name)
        return serve(handler, sock=bound, start_serving=serving, process_request=guard, **options)

    with _INTERCEPTING, _quietly(), mock.patch("websockets.asyncio.server.serve", serve_guarded):
        server = _PrivateViser(*_LOOPBACK, label="evobot", verbose=False)
    try:
        if server.get_port() != bound.getsockname()[1]:
            raise RuntimeError(f"viser {viser.__version__} cannot be kept from other origins")
        yield server
    finally:
        with _quietly():
            server.stop()


def _guarded(respond: _Responder, name: str) -> _Responder:
    def respond_to_own_page(connection: ServerConnection, request: Request) -> Response | None:
        if not _is_from_own_page(request, name):
            return connection.respond(HTTPStatus.FORBIDDEN, _REFUSAL)
        request.headers.pop("Accept-Encoding", None)  # The page must come as text, to be edited.
        response = respond(connection, request)
        if response and response.headers.get("Content-Type", "").startswith("text/html"):
            _finish_page(response)
        return response

    return respond_to_own_page


def _is_from_own_page(request: Request, name: str) -> bool:
    """A browser lets any page open a websocket, but says truly which page, and to which host.

    The port is not compared with ours, since SSH may forward it from another.
    """
    hosts, origins = (request.headers.get_all(header) for header in ("Host", "Origin"))
    if len(hosts) != 1 or any(origin.lower() != f"http://{hosts[0]}".lower() for origin in origins):
        return False
    # Whoever owns a name can point it at this machine, and their page is then of the same origin.
    machine = socket.gethostname().lower()
    try:
        host = urlsplit(f"//{hosts[0]}").hostname or ""
        if host not in ("localhost", name.lower(), machine):
            ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _finish_page(response: Response) -> None:
    page = with_title(bytes(response.body).decode(), "evobot")
    response.body = page.replace("</title>", f"</title>{_PASS_KEYS_ON}", 1).encode()
    del response.headers["Content-Length"]
    response.headers["Content-Length"] = str(len(response.body))
    response.headers["Content-Security-Policy"] = _POLICY


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Viser prints through Rich on starting and stopping, however it is asked not to."""
    console = rich.get_console()
    was_quiet, console.quiet = console.quiet, True
    try:
        yield
    finally:
        console.quiet = was_quiet


def _listener(address: ServerAddress) -> socket.socket:
    """Left to open its own, viser would take another port, or hang, where it cannot listen."""
    address.check_listenable()
    host, port = address
    try:
        family, *_, place = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        # Windows reserves ranges of high ports too.
        states = {errno.EADDRINUSE: "in use", errno.EACCES: "reserved"}
        if state := states.get(getattr(error, "errno", 0)):
            problem = f"port {port} is {state}; choose another, or use 0 for any that is free"
            raise EvobotError(problem, "`port=`") from None
        problem = f"{quoted(host)} is not an address of this machine; use 127.0.0.1"
        raise EvobotError(problem, "`host=`") from None
