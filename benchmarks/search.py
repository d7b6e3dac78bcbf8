"""Building an index, and a warm query beside one matrix product over its vectors."""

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
    heading(
        "Search", "Fragments", "Build, s", "Open, s", "Query, ms", "Encoding", "Product", "Share"
    )
    for concept in CONCEPTS:
        times = [time.perf_counter()]
        for _ in range(2):
            index = motivic.Index(folder, concept=concept)
            times.append(time.perf_counter())
        columns = [index.encode(query)[0] for query in queries]
        whole, encoding, product = milliseconds(
            lambda run, index=index: index.search(queries[run]),
            lambda run, index=index: index.encode(queries[run]),
            lambda run, index=index, columns=columns: columns[run] @ index.vectors,
            runs=len(queries),
        )
        built = f"{index.vectors.shape[1]:,}", times[1] - times[0], times[2] - times[1]
        row(concept, *built, whole, encoding, product, whole / (2 * product + encoding))
    queries[0].write(query := scratch / "query.mid")
    heading("Command", "ms", "Peak MB")
    row("search, once indexed", *process([COMMAND, "search", query, folder, "--json"]))
