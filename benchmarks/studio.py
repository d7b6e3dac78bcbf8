"""Times the blend pad from pointer to drawn result, and loads the server with eight clients.

python benchmarks/studio.py

Needs the `test` extra, Chromium, and Linux.
"""

import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import httpx2

import motivic
from motivic.formats import render
from motivic.studio.tunes import TuneData

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from studio_server import Studio, chromium

FRAME_MS = 1000 / 60
#: From each pointer event to the end of the first frame that shows its result.
WATCH = """() => {
  document.getElementById("pad").addEventListener("pointerrawupdate", (event) => {
    window.drawn = new Promise((done) => new MutationObserver((_, observer) => {
      observer.disconnect();
      const changed = performance.now() - event.timeStamp;
      const finish = () => done([changed, performance.now() - event.timeStamp]);
      requestAnimationFrame(() => setTimeout(finish));
    }).observe(document.getElementById("blended"), { childList: true }));
  });
}"""


def pad(studio: Studio) -> None:
    print("| Bars | Python call, ms | To the page's change | To the drawn frame | Limit |")
    print("|---" * 5 + "|")
    rng = random.Random(0)
    for bars in (4, 16, 64):
        a, b = motivic.sample(n=2, bars=bars, seed=bars)
        sent = [TuneData.of(tune).model_dump() for tune in (a, b)]
        studio.project.write_text(
            json.dumps({"format": 1, "source": sent[0], "blend": {"b": sent[1]}})
        )
        with chromium() as browser:
            page = browser.new_page()
            page.goto(f"{studio.url}?blend")
            page.wait_for_selector("#grid button")
            page.hover("#pad")
            page.mouse.down()
            page.wait_for_timeout(500)
            page.evaluate(WATCH)
            box, times = page.locator("#pad").bounding_box(), []
            for _ in range(100):
                x, y = rng.uniform(0.05, 0.95), rng.uniform(0.05, 0.95)
                page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
                shown, start = page.evaluate("drawn"), time.perf_counter()
                motivic.blend_at(a, b, at=(x, y), seed=1, match_key=True)
                times.append((1000 * (time.perf_counter() - start), *shown))
        call, changed, drawn = map(median, zip(*times, strict=True))
        print(f"| {bars} | {call:.1f} | {changed:.1f} | {drawn:.1f} | {3 * call + FRAME_MS:.1f} |")


def crowd(studio: Studio, clients: int = 8, seconds: int = 60) -> None:
    tunes = motivic.sample(n=200, bars=8, seed=0)
    sent = [TuneData.of(tune).model_dump() for tune in tunes]
    end = time.monotonic() + seconds

    def client(seed: int) -> list[tuple[int, float]]:
        rng, answers = random.Random(seed), []
        with httpx2.Client(base_url=f"{studio.url}api/", timeout=60, trust_env=False) as http:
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
            status = Path(f"/proc/{studio.process.pid}/status").read_text()
            memory.append(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) >> 10)
        statuses, times = zip(*(answer for answers in running for answer in answers), strict=True)
    print(f"\n{clients} clients for {seconds} s, by status: {dict(Counter(statuses))}")
    print(f"Median {median(times):.0f} ms, 99th percentile {quantiles(times, n=100)[-1]:.0f} ms")
    print("The server's MB, at each sixth of the time:", *memory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Studio(Path(scratch, "work.json")) as studio:
        pad(studio)
        crowd(studio)
