"""Building an index, and a warm query of it."""

import shutil
import time
from pathlib import Path

from measure import COMMAND, heading, milliseconds, process, row
from tunes import four_bars

import motivic
from motivic.concepts.named import CONCEPTS


def run(data: Path, scratch: Path) -> None:
    queries, folder = four_bars(data), scratch / "tunes"
    others = shutil.ignore_patterns("*.md", "*.csv")
    for name in ("cre", "pdsa-subset"):
        shutil.copytree(data / name, folder / name, ignore=others)
    heading("Search", "Build, s", "Open, s", "Query, ms")
    for concept in (None, *CONCEPTS):
        times = [time.perf_counter()]
        for _ in range(2):
            index = motivic.Index(folder, concept=concept)
            times.append(time.perf_counter())
        (query_time,) = milliseconds(
            lambda run, index=index: index.search(queries[run]), runs=len(queries)
        )
        row(concept or "melody", times[1] - times[0], times[2] - times[1], query_time)
    queries[0].write(query := scratch / "query.mid")
    heading("Command", "ms", "Peak MB")
    row("search, once indexed", *process([COMMAND, "search", query, folder, "--json"]))
