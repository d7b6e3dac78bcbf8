"""Vary two bars of every MIDI file under some folders, and compare the result with the input.

    python recipes/edited_midi.py FOLDER... [--every N]

The files take turns to get new pitches or a new rhythm. mido reads the input and the output. A
fault is any difference but in the notes of those two bars. The exit status says whether there were
any.
"""

import argparse
import io
import sys
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any, NamedTuple

import mido

import motivic
from motivic import formats, remarks
from motivic.library.files import files_under
from motivic.music import Tune

REQUESTS = {"new pitches": {"keep": "rhythm"}, "new rhythm": {"change": "rhythm"}}
#: The text message that marks the melody, where it would otherwise not be found again.
MARK = b"Motivic melody"
COLUMNS = (
    "Files",
    "Variations",
    "Faults",
    "Another track follows",
    "Melody marked",
    "Same part read back",
    "Same notes read back",
)


class Message(NamedTuple):
    track: int
    tick: int
    data: bytes

    @property
    def is_note(self) -> bool:
        return self.data[0] < 0xA0

    @property
    def is_note_on(self) -> bool:
        return 0x90 <= self.data[0] < 0xA0 and self.data[2] > 0


def messages(data: bytes) -> list[Message]:
    header, *chunks = data.split(b"MTrk")
    alone = header[:10] + b"\0\1" + header[12:] + b"MTrk"
    return [m for number, chunk in enumerate(chunks) for m in track_messages(alone + chunk, number)]


@lru_cache(maxsize=32)  # Most tracks of the output have the same bytes as the input's.
def track_messages(data: bytes, number: int) -> list[Message]:
    (track,) = mido.MidiFile(file=io.BytesIO(data)).tracks
    ticks = accumulate(message.time for message in track)
    return [Message(number, tick, bytes(m.bytes())) for tick, m in zip(ticks, track, strict=True)]


def melody_onsets(before: list[Message], tune: Tune) -> list[Message]:
    """The note-ons of the smallest track that holds all the melody's pitches."""
    wanted = Counter(note.pitch for note in tune.notes)
    tracks = [
        [m for m in before if m.track == number and m.is_note_on]
        for number in sorted({m.track for m in before})
    ]
    return min((ons for ons in tracks if wanted <= Counter(m.data[1] for m in ons)), key=len)


def faults(
    before: list[Message], after: list[Message], tune: Tune, varied: Tune, counts: Counter[str]
) -> Iterator[str]:
    """What differs outside the changed notes."""
    old, new = Counter(before), Counter(after)
    gone, come = list((old - new).elements()), list((new - old).elements())
    counts["Melody marked"] += any(MARK in m.data for m in come)
    gone, come = ([m for m in each if MARK not in m.data] for each in (gone, come))
    if not all(message.is_note for message in gone + come):
        yield "a message other than a note differs"
    gone, come = ([m for m in each if m.is_note] for each in (gone, come))

    # The changes must lie between the input's own notes on either side of the changed ones.
    onsets = melody_onsets(before, tune)
    removed, added = set(tune.notes) - set(varied.notes), set(varied.notes) - set(tune.notes)
    first = sum(note.start < min(n.start for n in removed | added) for note in tune.notes)
    stop = sum(note.start <= max(n.start for n in removed | added) for note in tune.notes)
    stop += len(onsets) - len(tune.notes)
    start = onsets[first - 1].tick if first else 0
    end = onsets[stop].tick if stop < len(onsets) else sys.maxsize
    if any(m.tick < start or (m.is_note_on and m.tick > end) for m in gone + come):
        yield "a note outside the changed ones differs"

    track = onsets[0].track
    counts["Another track follows"] += any(m.track != track for m in gone + come)
    shift = Counter(m.data[1] for m in come if m.track == track and m.is_note_on)
    shift.subtract(m.data[1] for m in gone if m.track == track and m.is_note_on)
    wanted = Counter(note.pitch for note in added)
    wanted.subtract(note.pitch for note in removed)
    if len(onsets) == len(tune.notes) and shift != wanted:
        yield "the file's pitches are not the variation's"
    for kind in (True, False):
        changed = sum(m.track == track and m.is_note_on == kind for m in gone)
        if len(onsets) == len(tune.notes) and changed > len(removed):
            yield "an unchanged note of the melody differs"


def check(path: Path, request: dict[str, Any], counts: Counter[str]) -> Iterator[str]:
    data = path.read_bytes()
    tune = formats.parse(data)
    before = messages(data)
    if messages(formats.render(tune, "mid")) != before:
        yield "the unchanged tune gives another file"
    middle = tune.notes[len(tune.notes) // 2].start
    bar = min(sum(bar.end <= middle for bar in tune.bars), len(tune.bars) - 2) + tune.first_bar
    for varied in motivic.vary(tune, bars=f"{bar}-{bar + 1}", n=1, seed=1, **request):
        counts["Variations"] += 1
        written = formats.render(varied, "mid")
        yield from faults(before, messages(written), tune, varied, counts)
        back = formats.parse(written)
        counts["Same part read back"] += back.part == tune.part
        read, wanted = ([note[:3] for note in each.notes] for each in (back, varied))
        counts["Same notes read back"] += read == wanted


@remarks.collect()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    options = parser.parse_args()
    rows, failed = [], False
    for folder in options.folders:
        # POP909 keeps other versions of each song in a folder of that name.
        paths = [p for p in files_under(folder) if p.suffix == ".mid" and "versions" not in p.parts]
        table = {name: Counter[str]() for name in REQUESTS}
        for path, name in zip(paths[:: options.every], cycle(REQUESTS)):
            table[name]["Files"] += 1
            try:
                if found := list(check(path, REQUESTS[name], table[name])):
                    table[name]["Faults"] += 1
                    print(f"{path}, {name}: {'; '.join(found)}", flush=True)
            except motivic.MotivicError as error:
                print(f"{path}: {error}", flush=True)
        for name, counts in table.items():
            rows.append([f"{folder.name}, {name}", *(f"{counts[each]:,}" for each in COLUMNS)])
            failed |= bool(counts["Faults"])
    print("| Folder |", " | ".join(COLUMNS), "|\n|---|" + "---|" * len(COLUMNS))
    for row in rows:
        print("|", " | ".join(row), "|")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
