"""Vary two bars of every ABC tune under some folders, and check that nothing else changes.

    python recipes/edited_abc.py FOLDER... [--every N]

Each variation is written into its whole file, and compared with the input file itself in two ways
that use none of Motivic's ABC reader: by a diff of the text, and by playing both with `abc2midi`
(Debian's abcmidi). The same checks run on the tune written afresh, to show that they can fail.
Each failure is printed, and then a table. It needs the `mido` package.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mido

import motivic
from motivic import formats, remarks
from motivic.formats.abc.book import find_tunes
from motivic.music import Tune

KINDS = ({"keep": "rhythm"}, {"change": "rhythm"}, {"keep": "skeleton"})
#: So many quarter notes are allowed for abc2midi's rounding.
SLACK = 0.02
Played = tuple[int, float, int]  # The track, the start in quarter notes, and the pitch.


def varied(tune: Tune, seed: int) -> tuple[Tune, list[int]] | None:
    """A variation of two neighbouring bars, in the first place where there is one."""
    rng = random.Random(seed)
    numbers = sorted({each.number for each in tune.measures})
    for first in rng.sample(numbers[:-1], min(3, len(numbers) - 1)):
        try:
            options = {"bars": f"{first}-{first + 1}", "n": 1, "amount": 0.8, "seed": seed}
            found = motivic.vary(tune, **options, **KINDS[seed % len(KINDS)])  # type: ignore[arg-type]
        except motivic.MotivicError:
            continue
        if found and found[0].notes != tune.notes:
            return found[0], [first, first + 1]
    return None


def changed_bars(before: str, after: str) -> int | None:
    """How many stretches between barlines differ. None if a field, barline or word does."""
    old, new = (text.splitlines(keepends=True) for text in (before, after))
    if len(old) != len(new) or _sung_letters(old) != _sung_letters(new):
        return None
    for was, now in zip(old, new, strict=True):
        if was != now and re.match(r"\s*(?:[A-Za-vx-z]:[^|]|%)", was):
            return None
    bars = [re.split(r"(:*\[?\|+\]?:*[0-9]?|::)", _music_by_voice(lines)) for lines in (old, new)]
    if bars[0][1::2] != bars[1][1::2]:
        return None
    return sum(a != b for a, b in zip(bars[0][::2], bars[1][::2], strict=True))


def _music_by_voice(lines: list[str]) -> str:
    """The lines but for the lyrics, with each voice's together, since a bar may span two lines."""

    def voice(line: str) -> str:
        return line.partition("]")[0] if line.startswith("[V:") else ""

    return "".join(sorted((x for x in lines if not x.lstrip().startswith("w:")), key=voice))


def _sung_letters(lines: list[str]) -> list[str]:
    words = (line for line in lines if line.lstrip().startswith("w:"))
    return sorted(re.findall(r"[^\W_]", "".join(words)))


def play(lines: list[str]) -> list[Played]:
    """The notes that abc2midi finds in a tune, without ornaments, chords or a hornpipe's swing."""
    text = "\n".join(line for line in lines if not re.match(r"X:|R:|w:", line))
    text = re.sub(r"![^!|\n]*(trill|roll|mordent|turn|pralltriller)[^!|\n]*!", "", text)
    text = re.sub(r"(?m)^(?![A-Za-z]:|%).*", lambda line: _plain(line[0]), text)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.abc"), Path(folder, "out.mid")
        source.write_text(
            f"X:1\n%%MIDI ratio 3 1\n%%MIDI chordattack 0\n{text}\n", errors="replace"
        )
        options = ["-o", str(target), "-silent", "-NFER", "-NGRA", "-NGUI"]
        subprocess.run(["abc2midi", str(source), *options], capture_output=True, check=False)
        try:
            file = mido.MidiFile(target, clip=True)
        except (OSError, EOFError, ValueError, mido.KeySignatureError):
            return []
    notes = []
    for number, track in enumerate(file.tracks):
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                notes.append((number, round(tick / file.ticks_per_beat, 3), message.note))
    return notes


def _plain(music: str) -> str:
    """A line of music without the one-letter signs for trills and rolls."""
    return re.sub(r'("[^"]*"|![^!|]*!|\[[A-Za-z]:[^]]*\])|[~TRMP]', lambda m: m[1] or "", music)


def tune_lines(text: str, first: int, stop: int) -> list[str]:
    return [line.strip() for line in text[first:stop].splitlines() if line.strip()]


def agreeing(played: list[Played], tune: Tune) -> tuple[int, float] | None:
    """The track with a melody's notes and none after them, and how much later the melody is."""
    for track in sorted({each[0] for each in played}):
        own = [each for each in played if each[0] == track]
        delay = float(tune.notes[0].start) - own[0][1]
        starts = {(pitch, round((start + delay) / SLACK)) for _, start, pitch in own}
        ends_alike = own[-1][1] + delay < tune.notes[-1].end
        if ends_alike and all(
            any((note.pitch, round(note.start / SLACK) + step) in starts for step in (-1, 0, 1))
            for note in tune.notes
        ):
            return track, delay
    return None


def sound_faults(
    old: list[Played], new: list[Played], tune: Tune, variation: Tune
) -> Iterator[str]:
    """Compare what abc2midi plays, where it reads the input's melody as Motivic does."""
    found = agreeing(old, tune)
    assert found
    track, delay = found
    changed = {*tune.notes} ^ {*variation.notes}
    spans = [(float(n.start) - delay - SLACK, float(n.end) - delay - SLACK) for n in changed]

    def elsewhere(notes: list[Played]) -> list[Played]:
        return [n for n in notes if n[0] != track or not any(a <= n[1] < b for a, b in spans)]

    def is_same(a: Played, b: Played) -> bool:
        return a[::2] == b[::2] and abs(a[1] - b[1]) < SLACK

    before, after = elsewhere(old), elsewhere(new)
    if len(before) != len(after) or not all(map(is_same, before, after)):
        yield "other notes sound different"
    wanted = [(track, float(n.start) - delay, n.pitch) for n in changed & {*variation.notes}]
    if not all(any(is_same(note, each) for each in new) for note in wanted):
        yield "the new notes don't sound"


def check(path: Path, every: int, counts: Counter[str]) -> Iterator[str]:
    data = path.read_bytes()
    text = data.decode("latin-1")
    entries = find_tunes(text)
    starts = [entry.lines[0].start for entry in entries] + [len(text)]
    for number, entry in enumerate(entries, 1):
        counts["seen"] += 1
        if counts["seen"] % every:
            continue
        counts["Tunes"] += 1
        part = number if len(entries) > 1 else None
        try:
            tune = formats.parse(data, part=part)
        except motivic.MotivicError:
            counts["Refused, or without notes"] += 1
            continue
        if not (found := varied(tune, counts["seen"])):
            counts["No variation of two bars"] += 1
            continue
        variation, bars = found
        counts["Varied"] += 1
        with remarks.collect() as said:
            written = formats.render(variation, "abc")
        counts["Written with a remark"] += bool(said)
        after, faults = written.decode("latin-1"), [each for each in said if "afresh" in each]

        first, stop = starts[number - 1 : number + 1]
        new_stop = stop + len(after) - len(text)
        if text[:first] != after[:first] or text[stop:] != after[new_stop:]:
            faults.append("another tune's text differs")
        allowed = len({each.written for each in tune.measures if each.number in bars})
        count = changed_bars(text[first:stop], after[first:new_stop])
        if count is None or count > allowed:
            faults.append("other text differs")
        counts["Text: no other difference"] += not any("text" in each for each in faults)
        back = formats.parse(written, part=part)
        if [note[:3] for note in back.notes] == [note[:3] for note in variation.notes]:
            counts["Motivic reads the variation back"] += 1
        else:
            faults.append("it reads back as another melody")
        words = {(each.start, each.verse): each.text for each in back.lyrics}
        if not all(words.get((s.start, s.verse), "").startswith(s.text) for s in variation.lyrics):
            faults.append("its lyrics read back differently")

        header = [line.text for line in entry.header]
        old = play(header + tune_lines(text, first, stop))
        if agreeing(old, tune):
            counts["abc2midi plays the input as Motivic reads it"] += 1
            new = play(header + tune_lines(after, first, new_stop))
            heard = list(sound_faults(old, new, tune, variation))
            counts["Of those, it plays the new notes and no other difference"] += not heard
            faults += heard
        fresh = formats.render(replace(variation, source=None), "abc").decode("latin-1")
        counts["Written afresh: no other difference in the text"] += (
            changed_bars(text[first:stop], fresh) is not None
        )
        if faults:
            yield f"{path} #{number}, bars {bars[0]}-{bars[1]}, seed {counts['seen']}: {faults}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth tune")
    arguments = parser.parse_args()
    table: dict[str, Counter[str]] = {}
    failures = 0
    for folder in arguments.folders:
        counts = table[folder.name] = Counter()
        for path in sorted([*folder.rglob("*.abc"), *folder.glob("*_All.txt")]):
            with remarks.collect():
                for failure in check(path, arguments.every, counts):
                    print(failure, flush=True)
                    failures += 1
    print("| |", " | ".join(table), "|\n|---|" + "---|" * len(table))
    for row in dict.fromkeys(row for counts in table.values() for row in counts if row != "seen"):
        print(f"| {row} |", " | ".join(f"{counts[row]:,}" for counts in table.values()), "|")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
