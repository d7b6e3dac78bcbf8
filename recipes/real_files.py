"""Read, vary, write and read back every tune under some folders.

    python recipes/real_files.py FOLDER... [--every N]

Prints each refusal and each fault as it is found, and then a table. A fault is a crash, a note
of the score that is in neither the melody nor its accompaniment, or a variation that does not
read back as it was written. The exit status says whether there were any.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import motivic
from motivic import formats, remarks
from motivic.analysis.extract import to_tune
from motivic.harmony.accompaniment import audible_tracks
from motivic.library.files import files_under, pieces_in
from motivic.music.score import Score

ENDINGS = {".mid", ".midi", ".musicxml", ".xml", ".mxl", ".abc"}
COLUMNS = ("Files", "Tunes", "Melody notes", "Refused", "Faults")


def count_notes(score: Score) -> int:
    return sum(len(part.track.notes) for part in score.parts)


def faults(data: bytes, counts: Counter[str]) -> Iterator[str]:
    score, _ = formats.parse_score(data, None)
    tune = to_tune(score)
    counts["Melody notes"] += len(tune.notes)
    backing = sum(len(track.notes) for track in tune.accompaniment)
    if lost := count_notes(score) - len(tune.notes) - backing:
        yield f"{lost} notes are lost in reading"
    # The tune has no source, so each format is written anew. The edited_*.py recipes check edits.
    for varied in motivic.vary(tune, keep="skeleton", n=1, seed=1):
        backing = sum(len(track.notes) for track in audible_tracks(varied))
        for format in ("mid", "musicxml", "abc"):
            written, _ = formats.parse_score(formats.render(varied, format), None)
            back = to_tune(written)
            if [note[:3] for note in back.notes] != [note[:3] for note in varied.notes]:
                yield f"the melody changes in {format}"
            if format == "mid" and count_notes(written) != len(varied.notes) + backing:
                yield "notes of the accompaniment are lost in mid"
            if list(map(str, back.chords)) != list(map(str, varied.chords)):
                yield f"the chords change in {format}"


def check(path: Path, counts: Counter[str]) -> None:
    counts["Files"] += 1
    try:
        pieces = pieces_in(path.read_bytes())
    except motivic.MotivicError:
        pieces = [path.read_bytes()]  # Reading it will say why.
    for number, piece in enumerate(pieces, 1):
        counts["Tunes"] += 1
        try:
            kind, found = "Faults", list(faults(piece, counts))
        except motivic.MotivicError as error:
            kind, found = "Refused", [str(error)]
        except Exception as error:
            kind, found = "Faults", [repr(error)]
        if found:
            counts[kind] += 1
            print(f"{kind}: {path} #{number}: {'; '.join(found)}", flush=True)


@remarks.collect()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    options = parser.parse_args()
    table = {folder: Counter[str]() for folder in options.folders}
    for folder, counts in table.items():
        paths = [path for path in files_under(folder) if path.suffix.lower() in ENDINGS]
        for path in paths[:: options.every]:
            check(path, counts)
    print("| Folder |", " | ".join(COLUMNS), "|\n|---|" + "---|" * len(COLUMNS))
    for folder, counts in table.items():
        print(f"| {folder.name} |", " | ".join(f"{counts[name]:,}" for name in COLUMNS), "|")
    return int(any(counts["Faults"] for counts in table.values()))


if __name__ == "__main__":
    sys.exit(main())
