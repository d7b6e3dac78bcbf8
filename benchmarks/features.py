"""Every feature of tunes in Python, as a command and over HTTP, on 4, 64 and 640 bars."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit
from typing import Any

import httpx2
from measure import COMMAND, heading, megabytes, process, row, traced_megabytes
from studio_server import Studio
from tunes import medley, tenths

import motivic
from motivic import Tune, formats
from motivic.studio.tunes import TuneData

SIZES = (4, 64, 640)
#: Each size gets up to so many runs, and no further one after so many seconds.
RUNS, SECONDS = 10, 2
READ = ("mid", "musicxml", "abc")
WRITTEN = (*READ, "svg", "wav")
WAYS = [
    *(("keep", name) for name in ("rhythm", "contour", "skeleton", "pitches")),
    ("change", "rhythm"),
]

Pair = tuple[Tune, Tune]


def run(data: Path, scratch: Path) -> None:
    """The shorter tunes are cut from the longest, so that it is ten times the input."""
    a, b = medley(data, SIZES[-1], 1), medley(data, SIZES[-1], 2)
    sizes = [[*zip(tenths(a, bars), tenths(b, bars), strict=True)] for bars in SIZES[:-1]]
    sizes.append([(a, b)])
    python(sizes)
    http(sizes, scratch)
    commands([pairs[0] for pairs in sizes], scratch)


def in_turn(call: Callable[[Any], object], inputs: list[Any]) -> Callable[[int], object]:
    return lambda run: call(inputs[run % len(inputs)])


def by_size(calls: Iterable[Callable[[int], object]]) -> list[float]:
    """The median milliseconds at each size. The smallest warms up first."""
    medians: list[float] = []
    for call in calls:
        if not medians:
            call(-1)
        times: list[float] = []
        while len(times) < RUNS and sum(times) < SECONDS:
            times.append(timeit(partial(call, len(times)), "gc.enable()", number=1))
        medians.append(1000 * median(times))
    return medians


def python(sizes: list[list[Pair]]) -> None:
    files = {(id(a), f): formats.render(a, f) for pairs in sizes for a, _ in pairs for f in READ}
    calls: dict[str, Callable[[Tune, Tune], object]] = {
        **{f"read {f}": lambda a, _, f=f: formats.parse(files[id(a), f]) for f in READ},
        **{f"write {f}": lambda a, _, f=f: formats.render(a, f) for f in WRITTEN},
        **{f"vary, {v} {c}": lambda a, _, v=v, c=c: motivic.vary(a, **{v: c}) for v, c in WAYS},
        "blend": motivic.blend,
        "blend_at": lambda a, b: motivic.blend_at(a, b, (0.3, 0.6)),
        "extend, by 4": lambda a, _: motivic.extend(a),
        "fill 2": lambda a, _: motivic.fill(a, bars="2-3"),
        "topline, n=1": lambda a, _: motivic.topline(a.chords, n=1),
        "surprise": lambda a, _: motivic.surprise(a),
        "ornament": lambda a, _: motivic.ornament(a),
        "simplify": lambda a, _: motivic.simplify(a),
        "in_key": lambda a, _: a.in_key("Ebm"),
        "sample, n=1": lambda a, _: motivic.sample(bars=len(a.bars), n=1),
        "reconstruct": lambda a, _: motivic.reconstruct(a),
        "compose": lambda a, _: motivic.compose(a),
        "harmonize": lambda a, _: motivic.harmonize(a),
        "distance": motivic.distance,
        "motifs, drawn": lambda a, _: motivic.motifs(a).svg(),
    }
    heading("Python, ms", "4 bars", "64", "640", "Growth", "MB at 640", "Growth")
    for name, call in calls.items():
        times = by_size(in_turn(lambda p, c=call: c(*p), each) for each in sizes)
        less, more = (traced_megabytes(partial(call, *pairs[0])) for pairs in sizes[1:])
        row(name, *times, times[2] / times[1], more, more / less)


def http(sizes: list[list[Pair]], scratch: Path) -> None:
    def requests(a: Tune, b: Tune) -> dict[str, tuple[str, Any]]:
        first, second = (TuneData.of(tune).model_dump() for tune in (a, b))
        return {
            **{f"read {f}": ("read", formats.render(a, f)) for f in READ},
            **{f"export {f}": (f"export/{f}", first) for f in WRITTEN},
            "vary": ("vary", {"tune": first}),
            "vary, change rhythm": ("vary", {"tune": first, "change": "rhythm"}),
            "ornament": ("ornament", {"tune": first}),
            "simplify": ("simplify", {"tune": first}),
            "transpose": ("transpose", {"tune": first, "key": "Ebm"}),
            "blend": ("blend", {"a": first, "b": second}),
            "blend/at": ("blend/at", {"a": first, "b": second, "at": [0.3, 0.6]}),
            "extend": ("extend", {"tune": first}),
            "fill": ("fill", {"tune": first, "bars": "2-3"}),
            "topline, n=1": ("topline", {"chords": first, "n": 1}),
            "surprise": ("surprise", first),
            "compose": ("compose", {"motifs": {"A": first}}),
            "harmonize": ("harmonize", {"tune": first}),
            "chords/suggest": ("chords/suggest", {"chords": [*map(str, a.chords)], "index": 0}),
            "motifs": ("motifs", first),
        }

    heading("HTTP, ms", "4 bars", "64", "640", "Growth", "The server's peak MB")
    sized = [[requests(*pair) for pair in pairs] for pairs in sizes]
    for name in sized[0][0]:
        with (
            Studio(scratch / "work.json") as studio,
            httpx2.Client(base_url=f"{studio.base}api/", timeout=600, trust_env=False) as client,
        ):
            built = [[_built(client, *each[name]) for each in size] for size in sized]
            sends = (in_turn(lambda r, c=client: c.send(r).raise_for_status(), b) for b in built)
            times = by_size(sends)
            row(name, *times, times[2] / times[1], megabytes(studio.process.pid, "VmHWM"))


def _built(client: httpx2.Client, path: str, body: Any) -> httpx2.Request:
    return client.build_request(
        "POST", path, **{"content" if type(body) is bytes else "json": body}
    )


def commands(pairs: list[Pair], scratch: Path) -> None:
    for bars, pair in zip(SIZES, pairs, strict=True):
        for letter, tune in zip("AB", pair, strict=True):
            for format in READ:
                tune.write(scratch / f"{letter}{bars}.{format}")
    lines = [
        "inspect A",
        "vary A -o OUT",
        "vary A --change rhythm -o OUT",
        "ornament A -o OUT",
        "simplify A -o OUT.FORMAT",
        "transpose A --key Ebm -o OUT.FORMAT",
        "blend A B -o OUT",
        "extend A -o OUT",
        "fill A --bars 2-3 -o OUT",
        "topline A -n 1 -o OUT",
        "surprise A -o OUT",
        "sample -n 1 --bars BARS --format FORMAT -o OUT",
        "compose A -o OUT.FORMAT",
        "harmonize A -o OUT",
        "motifs A -o OUT",
        "chords next A",
    ]
    heading("Command, ms", "Format", "4 bars", "64", "640", "Peak MB at 4", "At 640")
    for line in lines:
        is_plain_vary = line == "vary A -o OUT"
        for format in READ if is_plain_vary else ["musicxml"]:
            figures = []
            for bars in SIZES:
                out = scratch / f"{line.split()[0]}-{bars}-{format}"
                named = {letter: scratch / f"{letter}{bars}.{format}" for letter in "AB"}
                named |= {
                    "BARS": bars,
                    "FORMAT": format,
                    "OUT": out,
                    "OUT.FORMAT": f"{out}.{format}",
                }
                words = [named.get(word, word) for word in line.split()]
                figures.append(process([COMMAND, *words, *["--force"] * ("OUT" in line)], runs=1))
            name = " ".join(word for word in line.split() if word.isalpha() and word.islower())
            row(name, format, *(ms for ms, _ in figures), figures[0][1], figures[2][1])
        if is_plain_vary:
            ms, mb = process([sys.executable, "-c", "import torch"])
            row('`python -c "import torch"`', "", ms, "", "", mb, "")
    ms, mb = process([COMMAND, "--help"])
    row("--help", "", ms, "", "", mb, "")
