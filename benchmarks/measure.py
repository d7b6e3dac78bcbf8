"""Time, memory and tables."""

import gc
import re
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

COMMAND = str(Path(sys.executable).with_name("motivic"))
#: A child's peak memory starts from its parent's, so a small process starts each command.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(1000 * (time.perf_counter() - start), usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def milliseconds(*calls: Callable[[int], object], runs: int) -> list[float]:
    """Each call's median time. The calls take turns, ten runs at a time, after one to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for first in range(0, runs, 10):
        for call, taken in zip(calls, times, strict=True):
            call(first - 1)
            for run in range(first, min(first + 10, runs)):
                start = time.perf_counter()
                call(run)
                taken.append(1000 * (time.perf_counter() - start))
    return [median(taken) for taken in times]


def traced_megabytes(call: Callable[[], object]) -> float:
    """The most that Python and NumPy hold for a call."""
    gc.collect()  # This empties the free lists, whose objects would not be counted.
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def process(words: Sequence[object], runs: int = 3) -> tuple[float, float]:
    """A command's median milliseconds, and its peak megabytes."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, words)]
    figures = [subprocess.check_output(launch).split() for _ in range(runs)]
    return median(float(ms) for ms, _ in figures), max(float(mb) for _, mb in figures)


def megabytes(pid: int, field: str = "VmRSS") -> int:
    """What a running process holds or, with `VmHWM`, has held at most."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) >> 10


def heading(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    def shown(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.{0 if cell >= 20 else 1 if cell >= 1 else 2}f}"

    print("|", " | ".join(map(shown, cells)), "|", flush=True)
