"""What the server answers, and to whom."""

import hmac
import json
import threading
from collections.abc import Callable
from dataclasses import asdict
from importlib import resources
from typing import Any

import bottle

from figureground._base import checks
from figureground.labelling.project import FAULTS, Project
from figureground.labelling.saving import SAVERS

#: These hold nothing of the user's, so they need no token.
_ASSETS = {
    "/": ("labelling/page.html", "text/html"),
    "/theme.css": ("viewer/page.css", "text/css"),
    "/page.css": ("labelling/page.css", "text/css"),
    "/controls.js": ("labelling/controls.js", "text/javascript"),
    "/drawing.js": ("labelling/drawing.js", "text/javascript"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src blob: data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def application(project: Project, port: int, token: str, lock: threading.Lock) -> bottle.Bottle:
    """`lock` is held while the project is in use."""
    app = bottle.Bottle()
    hosts = [name + f":{port}" * (port != 80) for name in ("127.0.0.1", "localhost")]

    @app.hook("before_request")
    def admit() -> None:
        # A site can point its own name at this address, but the Host then gives it away.
        sent = bottle.request.environ
        if (host := sent.get("HTTP_HOST")) not in hosts:
            bottle.abort(403, f"Host is {host!r}, expected {hosts[0]}")
        if (origin := sent.get("HTTP_ORIGIN", f"http://{host}")) != f"http://{host}":
            bottle.abort(403, f"Origin is {origin!r}, expected http://{host}")
        # Not a cookie, which the browser would also send to other users' ports.
        given = sent.get("HTTP_AUTHORIZATION", "").encode()
        is_user = hmac.compare_digest(given, f"Bearer {token}".encode())
        if not is_user and bottle.request.path not in _ASSETS:
            bottle.abort(403, "the token is wrong; open the address that the command printed")

    @app.hook("after_request")
    def protect() -> None:
        bottle.response.headers.update(_HEADERS)

    def explain(error: bottle.HTTPError) -> str:
        bottle.response.content_type = "application/json"
        bottle.response.headers.update(_HEADERS)
        return json.dumps({"error": str(error.body)})

    app.default_error_handler = explain

    def in_turn(route: Callable[..., Any]) -> Callable[..., Any]:
        def run(**arguments: Any) -> Any:
            try:
                with lock:
                    return route(**arguments)
            except FAULTS as error:
                raise bottle.HTTPError(400, str(error) or repr(error)) from error

        return run

    @app.get(list(_ASSETS))
    def asset() -> bytes:
        name, kind = _ASSETS[bottle.request.path]
        bottle.response.content_type = f"{kind}; charset=utf-8"
        return resources.files("figureground").joinpath(name).read_bytes()

    app.get("/photos", apply=in_turn)(lambda: project.overview())
    app.get("/photos/<index:int>", apply=in_turn)(lambda index: project.described(index))

    @app.get("/photos/<index:int>/picture", apply=in_turn)
    def picture(index: int) -> bytes:
        bottle.response.content_type = "image/jpeg"
        return project.opened(index)[0].jpeg()

    @app.post("/photos/<index:int>", apply=in_turn)
    def edit(index: int) -> dict[str, Any]:
        return {"changed": project.edit(index, _body())} | project.described(index)

    @app.post("/save", apply=in_turn)
    def save() -> dict[str, Any]:
        saver, only = SAVERS[checks.choice("as", _body().get("as"), SAVERS)], _body().get("photo")
        indices = range(len(project.names)) if only is None else [project.checked(only)]
        return asdict(saver(project, indices))

    return app


def _body() -> dict[str, Any]:
    if not isinstance(body := bottle.request.json, dict):
        raise TypeError(f"the request is {body!r}, expected a JSON object")
    return body
