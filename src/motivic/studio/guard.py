"""Refuses requests that are not from this computer's own page or scripts, and oversized ones."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BYTES = 32 * 2**20
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                (headers := MutableHeaders(scope=message)).update(_HEADERS)
                if scope["path"].startswith("/api/"):  # The browser must keep no copy of the work.
                    headers["cache-control"] = "no-store"
            await send(message)

        refusal = _refusal(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await app(scope, receive, with_headers)


def _refusal(headers: Headers, path: str) -> tuple[int, str] | None:
    # Another site can point its own name at this address, but the browser still sends that name.
    if not _LOOPBACK.fullmatch(host := headers.get("host", "")):
        return 403, "the studio answers only at localhost"
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
    if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "the studio answers only its own page"
    if "transfer-encoding" in headers:
        return 411, "a request must state its length"
    length = headers.get("content-length", "0")
    if not (length.isdecimal() and len(length) < 12 and int(length) <= MOST_BYTES):
        return 413, f"the request is too large: the limit is {MOST_BYTES >> 20} MB"
    return None
