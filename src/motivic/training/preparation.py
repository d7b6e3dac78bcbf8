"""What every training command does before it trains."""

import math
import sys
from collections.abc import Mapping, Sized
from pathlib import Path

from motivic import arguments
from motivic.errors import RequestError
from motivic.io.files import check_empty, shown
from motivic.runtime.folder import MANIFEST, UNFINISHED

_MOST_MINUTES = 1_000_000


def budget(minutes: float | None, steps: int | None) -> tuple[float, float]:
    """The seconds and steps that a user allows: infinite where none are given."""
    most_steps = math.inf if steps is None else arguments.whole("steps", steps, 1, 10**9)
    if minutes is not None and not arguments.share("minutes", minutes, _MOST_MINUTES):
        raise RequestError("minutes must be more than 0")
    return math.inf if minutes is None else 60 * minutes, most_steps


def checked_seed(seed: int) -> int:
    return arguments.whole("seed", seed, 0, 2**63 - 1)


def check_out(out: Path, *, force: bool, last: str = MANIFEST) -> None:
    """Refuse a folder that holds anything but an unfinished run: one without its `last` file."""
    resuming = (out / UNFINISHED).is_dir() and not (out / last).exists()
    check_empty(out, force=force or resuming)


def tell(splits: Mapping[str, Sized], skipped: Mapping[str, str]) -> None:
    for name, why in skipped.items():
        print(f"skipped {shown(name)}: {shown(why)}", file=sys.stderr)
    counts = "tunes: {train} to train on, {validation} to validate on, {test} left for testing"
    print(counts.format(**{name: len(each) for name, each in splits.items()}), file=sys.stderr)
