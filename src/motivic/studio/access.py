"""The token that keeps saved work from the computer's other accounts."""

import os
import re
import secrets
import time
from threading import Lock
from typing import Annotated
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from motivic.errors import RequestError

_LAUNCH_SECONDS = 120


class Tokens:
    """The token of this run, and a second one that opens the browser.

    Other accounts can read a browser's command line. So the token in the address that it is
    started with works only briefly, and only until the page has been opened with it.
    """

    def __init__(self) -> None:
        self.token = os.environ.get("MOTIVIC_TOKEN", "").strip() or secrets.token_hex(24)
        if not re.fullmatch("[ -~]+", self.token):
            raise RequestError("MOTIVIC_TOKEN may hold only ASCII letters, digits and punctuation")
        self._lock = Lock()
        self._launch_token, self._launch_ends = "", 0.0

    def query(self) -> str:
        return f"?token={quote(self.token, safe='')}"

    def launch_query(self) -> str:
        self._launch_token = secrets.token_hex(24)
        self._launch_ends = time.monotonic() + _LAUNCH_SECONDS
        return f"?token={self._launch_token}"

    def accepts(self, given: str) -> bool:
        return _same(given, self.token) or self._launches(given)

    def redeem(self, given: str) -> bool:
        """Whether this is the launch token, which is then spent."""
        with self._lock:
            if launches := self._launches(given):
                self._launch_ends = 0.0
            return launches

    def _launches(self, given: str) -> bool:
        return time.monotonic() < self._launch_ends and _same(given, self._launch_token)


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), token.encode())


_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def require_token(request: Request, bearer: _Bearer) -> None:
    given = bearer.credentials if bearer else request.query_params.get("token", "")
    if not request.app.state.tokens.accepts(given):
        raise HTTPException(
            401,
            "saved work needs the studio's token: open the address that `motivic studio` printed",
            {"www-authenticate": "Bearer"},
        )
