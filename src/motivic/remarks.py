"""Remarks on an answer that is usable, but not all that was asked for.

A Python caller gets each as a `MotivicWarning`. The command, the studio and Motivic's own code
collect them as a list instead. Python's warning filters are shared by all threads, so nothing here
or elsewhere in Motivic changes them.
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from traceback import walk_stack

from motivic.errors import MotivicWarning

_collected: ContextVar[list[str] | None] = ContextVar("remarks", default=None)


def warn(message: str) -> None:
    """Add a remark to this thread's list, or else warn at the line that called Motivic."""
    if (remarks := _collected.get()) is not None:
        remarks.append(message)
        return
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    own = takewhile(lambda name: name.partition(".")[0] == "motivic", modules)
    warnings.warn(message, MotivicWarning, stacklevel=len([*own]) + 1)


@contextmanager
def collect() -> Iterator[list[str]]:
    """The remarks that this thread makes within the block, which then are no warnings."""
    token = _collected.set(remarks := list[str]())
    try:
        yield remarks
    finally:
        _collected.reset(token)
