"""What every training command does first: check its arguments, and summarize its data."""

import math
import sys
from collections.abc import Mapping, Sized
from pathlib import Path

from motivic import arguments
from motivic.errors import RequestError
from motivic.io.files import check_empty, shown
from motivic.runtime.folder import MANIFEST, UNFINISHED

_MAX_MINUTES = 1_000_000


def parse_budget(minutes: float | None, steps: int | None) -> tuple[float, float]:
    """The most seconds and steps to train for. Each is infinite if it wasn't given."""
    max_steps = math.inf if steps is None else arguments.whole("steps", steps, 1, 10**9)
    if minutes is not None and not arguments.share("minutes", minutes, _MAX_MINUTES):
        raise RequestError("minutes must be more than 0")
    return math.inf if minutes is None else 60 * minutes, max_steps


def checked_seed(seed: int) -> int:
    return arguments.whole("seed", seed, 0, 2**63 - 1)


def check_output_folder(out: Path, *, force: bool, last: str = MANIFEST) -> None:
    """Refuse a folder that isn't empty, unless it has checkpoints and no `last` file yet."""
    resuming = (out / UNFINISHED).is_dir() and not (out / last).exists()
    check_empty(out, force=force or resuming)


def print_data_summary(splits: Mapping[str, Sized], skipped: Mapping[str, str]) -> None:
    for name, why in skipped.items():
        print(f"skipped {shown(name)}: {shown(why)}", file=sys.stderr)
    counts = "tunes: {train} to train on, {validation} to validate on, {test} left for testing"
    print(counts.format(**{name: len(each) for name, each in splits.items()}), file=sys.stderr)
