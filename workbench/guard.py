"""Who may talk to the workbench: a page on this machine that knows the token."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from formulafit.core.table import MAX_FILE_BYTES

_REFUSAL = "This is not the workbench's address. Use the whole address that it printed, or start it again."
# Vue compiles its templates in the page. All else keeps the browser from loading or sending anything elsewhere.
_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; connect-src 'self' ws://{host}; "
    "form-action 'self'; frame-ancestors 'none'"
)
# What a form adds to the file that it carries.
_ENVELOPE_BYTES = 2**20


class Guard:
    """Refuses every request and socket with another token, Host or Origin.

    The token is the first part of every path. A cookie would go to every other port of the machine too.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        host, token = headers.get("host"), scope["path"].removeprefix("/").partition("/")[0]
        own = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        if not own or not secrets.compare_digest(token.encode(errors="replace"), self._token):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)
        if int(headers.get("content-length", 0)) > MAX_FILE_BYTES + _ENVELOPE_BYTES:
            return await PlainTextResponse("The file is too large.", 413)(scope, receive, send)

        async def confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                added = {"Content-Security-Policy": _POLICY.format(host=host), "Referrer-Policy": "same-origin"}
                MutableHeaders(scope=message).update(added)
            await send(message)

        return await self._app(scope, receive, confined)
