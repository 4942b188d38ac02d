"""Listens on the loopback address, and brings the user's browser there."""

import html
import os
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from filelock import FileLock, Timeout

from figureground.labelling.app import application
from figureground.labelling.project import Project

_LOOPBACK = "127.0.0.1"


class _Handler(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        """The page shows its own errors."""


class Server(ThreadingMixIn, WSGIServer):
    """Threaded, as browsers open connections on which they send nothing."""

    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # there it would share the port with another program
    url: str  # the token is in its fragment, which a browser never sends


@contextmanager
def listening(project: Project, port: int = 0) -> Iterator[Server]:
    """A server that is ready for `serve_forever`. Port 0 is any free one."""
    project.folder.mkdir(parents=True, exist_ok=True)
    try:
        sole_use = FileLock(project.folder / ".figureground.lock").acquire(blocking=False)
    except Timeout:
        raise OSError(f"{project.folder} is in use by another `figureground label`") from None
    with sole_use, _bound(port) as server:
        token, lock = secrets.token_urlsafe(32), threading.Lock()
        server.set_app(application(project, server.server_port, token, lock))
        server.url = f"http://{_LOOPBACK}:{server.server_port}/#token={token}"
        try:
            yield server
        finally:
            lock.acquire()  # an edit that is under way ends, and no other starts


def _bound(port: int) -> Server:
    try:
        return Server((_LOOPBACK, port), _Handler)
    except OSError as error:
        raise OSError(f"cannot listen on port {port}: {error.strerror}") from error


@contextmanager
def browser_at(url: str) -> Iterator[None]:
    """Any user can read a program's arguments, so the browser gets a private file, not the URL."""
    with tempfile.TemporaryDirectory(prefix="figureground-") as private:
        page, address = Path(private, "open.html"), html.escape(url)
        page.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">'
            f'<a href="{address}">Open the page</a>'
        )
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
