"""A click and the blend pad from pointer to drawn result, and the server under eight clients."""

import json
import random
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx2
from measure import heading, megabytes, row
from playwright.sync_api import Page
from studio_server import Studio, chromium
from tunes import four_bars, medley

import motivic
from motivic.formats import render
from motivic.studio.tunes import TuneData

FRAME_MS = 1000 / 60
#: From each event on an element to the end of the first frame that shows a change in another.
WATCH = """([source, kind, target]) => {
  document.querySelector(source).addEventListener(kind, (event) => {
    window.drawn = new Promise((done) => new MutationObserver((_, observer) => {
      observer.disconnect();
      const changed = performance.now() - event.timeStamp;
      const finish = () => done([changed, performance.now() - event.timeStamp]);
      requestAnimationFrame(() => setTimeout(finish));
    }).observe(document.querySelector(target), { childList: true }));
  }, { capture: true });
}"""
COLUMNS = ("Python call, ms", "To the page's change", "To the drawn frame", "Limit")
#: The Python call that does what each button does, with the page's default controls.
VERBS: dict[str, Callable[[motivic.Tune, str | None], object]] = {
    "vary": lambda tune, bars: motivic.vary(tune, bars=bars),
    "fill": lambda tune, bars: motivic.fill(tune, bars=bars),
    "continue": lambda tune, bars: motivic.extend(tune),
    "ornament": lambda tune, bars: motivic.ornament(tune),
    "simplify": lambda tune, bars: [motivic.simplify(tune, amount=a / 6) for a in (3, 4, 5, 6)],
    "harmonize": lambda tune, bars: motivic.harmonize(tune),
}


def run(data: Path, scratch: Path) -> None:
    with Studio(scratch / "work.json") as studio:
        clicks(studio, data)
        pad(studio, data)
        crowd(studio, four_bars(data))


def report(name: object, times: list[tuple[float, float, float]]) -> None:
    call, changed, drawn = map(median, zip(*times, strict=True))
    row(name, call, changed, drawn, 3 * call + FRAME_MS)


def band_song(data: Path) -> Path:
    """The first song of POP909 with 100 to 110 bars. It has a piano part and a second melody."""
    paths = sorted((data / "pop909").glob("*/*/[0-9][0-9][0-9].mid"))
    return next(path for path in paths if 100 <= len(motivic.read(path).bars) <= 110)


def clicks(studio: Studio, data: Path, runs: int = 21) -> None:
    heading("Click", *COLUMNS)
    songs = {"8 bars": Path(__file__).parents[1] / "examples/lanterns.abc", "Band": band_song(data)}
    with chromium() as browser:
        for name, path in songs.items():
            page, tune = browser.new_page(), motivic.read(path)
            page.goto(studio.url)
            page.wait_for_selector("html[data-ready]")
            page.set_input_files("#file", path)
            page.wait_for_selector("#bringing", state="hidden")
            page.evaluate(WATCH, ["#verbs", "click", "#results"])
            first = tune.bar_number(tune.notes[len(tune.notes) // 3].start)
            bars = f"{first}-{first + 3}"
            for verb in ("vary", "continue"):
                report(f"{name}: {verb}", [click(page, tune, verb, None) for _ in range(runs)])
            page.get_by_label(f"Bar {first}", exact=True).click()
            page.get_by_label(f"Bar {first + 3}", exact=True).click(modifiers=["Shift"])
            for verb in ("vary", "fill", "ornament", "simplify", "harmonize"):
                times = [click(page, tune, verb, bars) for _ in range(runs)]
                report(f"{name}: {verb} 4 bars", times)
            page.close()


def click(
    page: Page, tune: motivic.Tune, verb: str, bars: str | None
) -> tuple[float, float, float]:
    """One Python call, and one click once the page is silent and saved."""
    start = time.perf_counter()
    VERBS[verb](tune, bars)
    call = 1000 * (time.perf_counter() - start)
    page.click(f"#{verb}")
    changed, drawn = page.evaluate("drawn")
    page.locator("#play[aria-label=Stop]").click()
    page.wait_for_selector("#saved:text-is('Saved')")
    page.wait_for_timeout(100)
    return call, changed, drawn


def pad(studio: Studio, data: Path) -> None:
    heading("Pad, bars", *COLUMNS)
    rng = random.Random(0)
    for bars in (4, 16, 64):
        a, b = medley(data, bars, 1), medley(data, bars, 2)
        sent = [TuneData.of(tune).model_dump() for tune in (a, b)]
        studio.project.write_text(
            json.dumps({"format": 1, "source": sent[0], "blend": {"b": sent[1]}})
        )
        with chromium() as browser:
            page = browser.new_page()
            page.goto(f"{studio.url}#blend-tab")
            page.wait_for_selector("#grid button")
            page.hover("#pad")
            page.mouse.down()
            page.wait_for_timeout(500)
            page.evaluate(WATCH, ["#pad", "pointerrawupdate", "#blended"])
            box, times = page.locator("#pad").bounding_box(), []
            for _ in range(100):
                x, y = rng.uniform(0.05, 0.95), rng.uniform(0.05, 0.95)
                page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
                shown, start = page.evaluate("drawn"), time.perf_counter()
                motivic.blend_at(a, b, at=(x, y), seed=1, match_key=True)
                times.append((1000 * (time.perf_counter() - start), *shown))
        report(bars, times)


def crowd(studio: Studio, tunes: list[motivic.Tune], clients: int = 8, seconds: int = 60) -> None:
    sent = [TuneData.of(tune).model_dump() for tune in tunes]
    end = time.monotonic() + seconds

    def client(seed: int) -> list[tuple[int, float]]:
        rng, answers = random.Random(seed), []
        with httpx2.Client(base_url=f"{studio.base}api/", timeout=60, trust_env=False) as http:
            while time.monotonic() < end:
                a, b = rng.sample(sent, 2)
                format = rng.choice(["mid", "musicxml", "abc"])
                path, body = rng.choice([
                    ("vary", {"json": {"tune": a}}),
                    ("blend", {"json": {"a": a, "b": b}}),
                    ("blend/at", {"json": {"a": a, "b": b, "at": [rng.random(), rng.random()]}}),
                    ("harmonize", {"json": {"tune": a}}),
                    ("chords/suggest", {"json": {"chords": ["C", "Am", "F", "G7"], "index": 2}}),
                    ("compose", {"json": {"motifs": {"A": a}}}),
                    ("motifs", {"json": a}),
                    (f"export/{rng.choice([format, 'svg', 'wav'])}", {"json": a}),
                    ("read", {"content": render(rng.choice(tunes), format)}),
                ])  # fmt: skip
                answer = http.post(path, **body)
                answers.append((answer.status_code, 1000 * answer.elapsed.total_seconds()))
        return answers

    with ThreadPoolExecutor(clients) as pool:
        running, memory = pool.map(client, range(clients)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(megabytes(studio.process.pid))
        statuses, times = zip(*(answer for answers in running for answer in answers), strict=True)
    print(f"\n{clients} clients for {seconds} s, by status: {dict(Counter(statuses))}")
    print(f"Median {median(times):.0f} ms, 99th percentile {quantiles(times, n=100)[-1]:.0f} ms")
    print("The server's MB, at each sixth of the time:", *memory)
