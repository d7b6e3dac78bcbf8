"""Gives each request the warnings that its own thread raised.

`warnings.catch_warnings` would swap the whole process's filters under the other requests.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from motivic.errors import MotivicWarning

_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)
_usual = warnings.showwarning


@contextmanager
def remarks() -> Iterator[list[str]]:
    warnings.simplefilter("always", MotivicWarning)
    warnings.showwarning = _show
    token = _heard.set(heard := list[str]())
    try:
        yield heard
    finally:
        _heard.reset(token)


def _show(message: Warning | str, category: type[Warning], *more: Any, **named: Any) -> None:
    if (heard := _heard.get()) is not None and issubclass(category, MotivicWarning):
        heard.append(str(message))
    else:
        _usual(message, category, *more, **named)
