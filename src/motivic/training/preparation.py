"""What every training command does before it trains."""

import sys
from collections.abc import Mapping, Sized
from pathlib import Path

from motivic.formats.files import check_empty, shown
from motivic.models.folder import MANIFEST, UNFINISHED


def check_out(out: Path, *, force: bool) -> None:
    """Refuse a folder that holds anything but an unfinished run."""
    resuming = (out / UNFINISHED).is_dir() and not (out / MANIFEST).exists()
    check_empty(out, force=force or resuming)


def tell(splits: Mapping[str, Sized], skipped: Mapping[str, str]) -> None:
    for name, why in skipped.items():
        print(f"skipped {shown(name)}: {shown(why)}", file=sys.stderr)
    counts = "tunes: {train} to train on, {validation} to validate on, {test} left for testing"
    print(counts.format(**{name: len(each) for name, each in splits.items()}), file=sys.stderr)
