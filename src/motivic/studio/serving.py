"""Runs the studio on the loopback address."""

import socket
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

import uvicorn

import motivic
from motivic.errors import MotivicError
from motivic.io.files import expanded
from motivic.studio.app import make_app
from motivic.studio.project.opening import Given

PORT = 7433


def serve(given: Sequence[Given], *, port: int | None, project: Path | None, browser: bool) -> None:
    with _listening(port) as listener:
        app = make_app(given, project and expanded(project))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        print(f"The studio is at {address}{app.state.tokens.query()}", flush=True)
        print(f"Work is kept in {app.state.keeper.path}. Ctrl-C stops it.", flush=True)
        Thread(target=_warm_up, daemon=True).start()
        if browser:
            launch = address + app.state.tokens.launch_query()
            Thread(target=webbrowser.open, args=(launch,), daemon=True).start()
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        raise MotivicError(f"can't listen on port {port}: it is in use, or not allowed") from error
    # Or a reply's body would wait some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _warm_up() -> None:
    """Load the models that the first click needs."""
    motivic.vary(motivic.sample(n=1, seed=0)[0], n=1, seed=0)
