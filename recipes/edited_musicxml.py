"""Vary two bars of every MusicXML file under some folders, and compare the result with the file.

    python recipes/edited_musicxml.py FOLDER... [--schema musicxml.xsd] [--every 10]

The comparison uses ElementTree and none of Motivic's reader. `--schema` also validates with
xmllint. With `--every`, one file in so many is also opened in music21 and in MuseScore (`mscore3`).
Each fault is printed as it is found, and then a table.
"""

import argparse
import io
import os
import random
import re
import subprocess
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import motivic
from motivic import formats, remarks
from motivic.music import Tune

#: The files take these in turn, so that both pitches and rhythms are varied.
CONCEPTS = ("rhythm", "contour", "skeleton")
LENGTHS = {
    name: Fraction(16, 2**index)
    for index, name in enumerate("long breve whole half quarter eighth 16th 32nd 64th".split())
}


def score_text(data: bytes) -> bytes:
    if not data.startswith(b"PK"):
        return data
    archive = zipfile.ZipFile(io.BytesIO(data))
    return archive.read(next(n for n in archive.namelist() if re.fullmatch("[^/]*xml", n)))


def without_equal_parts(*texts: bytes) -> list[Element]:
    """The trees of two files, without the parts that are the same byte for byte."""
    pieces = [re.split(rb"(<part .*?</part>)", text, flags=re.DOTALL) for text in texts]
    equal = {*pieces[0][1::2]} & {*pieces[1][1::2]}
    return [ElementTree.fromstring(b"".join(p for p in each if p not in equal)) for each in pieces]


def flat(element: Element) -> list[object]:
    return [(each.tag, each.attrib, each.text, len(each)) for each in element.iter()]


def outside_changes(old: Element, new: Element, varied: set[int]) -> Iterator[str]:
    """What differs outside the varied measures of one part."""
    parts = [root.findall("part") for root in (old, new)]
    header = [[flat(each) for each in root if each.tag != "part"] for root in (old, new)]
    if header[0] != header[1] or [*map(len, parts[0])] != [*map(len, parts[1])]:
        yield "the header or the number of measures"
        return
    changed_parts = set()
    for place, (before, after) in enumerate(zip(*parts, strict=True)):
        for index, (was, now) in enumerate(zip(before, after, strict=True)):
            if flat(was) == flat(now):
                continue
            changed_parts.add(place)
            if index in varied:
                continue
            rest = [each for each in now if [c.tag for c in each] != ["divisions"]]
            if [*map(flat, was)] == [*map(flat, rest)]:
                yield "divisions restated"
            elif without_links(was) == without_links(now):
                yield "end of a tie, slur or trill"
            else:
                yield f"measure {was.get('number')}"
    if len(changed_parts) > 1:
        yield "a second part"


def without_links(measure: Element) -> list[object]:
    links = "tie tied slur wavy-line ornaments notations accidental attributes divisions".split()
    return [(e.tag, e.attrib, (e.text or "").strip()) for e in measure.iter() if e.tag not in links]


def timed(part: Element) -> Iterator[tuple[int, Element, Fraction, Fraction]]:
    """Each child of a measure, with the measure's index, its start and its length."""
    divisions = Fraction(1)
    for index, measure in enumerate(part):
        time = start = Fraction(0)
        for child in measure:
            divisions = Fraction(child.findtext("divisions") or divisions)
            length = Fraction(child.findtext("duration") or 0) / divisions
            if child.find("chord") is None:
                start, time = time, time + (-length if child.tag == "backup" else length)
            yield index, child, start + Fraction(child.findtext("offset") or 0) / divisions, length


def marks(root: Element) -> Counter[object]:
    """Each chord symbol and direction with its time, and each measure's length."""
    found = Counter[object]()
    for place, part in enumerate(root.findall("part")):
        ends: dict[int, Fraction] = defaultdict(Fraction)
        for index, child, start, length in timed(part):
            if child.tag in ("harmony", "direction"):
                content = [(e.tag, (e.text or "").strip()) for e in child.iter()]
                found[place, index, start, *(e for e in content if e[0] != "offset")] += 1
            elif child.tag in ("note", "forward"):
                ends[index] = max(ends[index], start + length)
        found.update((place, *each) for each in ends.items())
    return found


def malformations(part: Element) -> Counter[str]:
    """How often a part has each kind of mistake in its notation."""
    found = Counter[str]()
    voices = defaultdict(list)
    for index, child, start, length in timed(part):
        if child.tag != "note":
            continue
        if length and (plain := LENGTHS.get(child.findtext("type", ""))):
            shown = plain * (2 - Fraction(1, 2 ** len(child.findall("dot"))))
            shown *= int(child.findtext("*/normal-notes", "1"))
            found["wrong value"] += shown != length * int(child.findtext("*/actual-notes", "1"))
        if length and child.find("chord") is None:
            voices[child.findtext("voice", "1")].append((index, start, start + length, child))
    for notes in voices.values():
        notes.sort(key=lambda note: note[:2])
        found["overlap"] += sum(a[0] == b[0] and a[2] > b[1] for a, b in pairwise(notes))
        beams = "".join(note.findtext("beam", "-")[0] for *_, note in notes)
        found["broken beam"] += len(re.sub("b[c-]*e|-", "", beams))
    for tag in ("slur", "tuplet"):
        kinds = Counter(mark.get("type") for mark in part.iter(tag))
        found[f"open {tag}"] = abs(kinds["start"] - kinds["stop"])
    return found


def new_malformations(old: Element, new: Element) -> list[str]:
    pairs = zip(old.findall("part"), new.findall("part"), strict=True)
    return [kind for was, now in pairs for kind in malformations(now) - malformations(was)]


def new_onsets(tune: Tune, varied: set[int]) -> set[tuple[int, Fraction, int]]:
    """The measure, offset and pitch of each note that a tune has in the varied measures."""
    return {
        (each.written, note.start - each.start, note.pitch)
        for each in tune.measures
        if each.written in varied
        for note in tune.notes
        if each.start <= note.start < each.end
    }


def written_onsets(part: Element) -> Iterator[tuple[int, Fraction, int]]:
    """The same for each note of a part that is struck, and not tied from another."""
    shift = 0
    for index, child, start, length in timed(part):
        for each in child.findall("transpose"):
            shift = int(each.findtext("chromatic", 0)) + 12 * int(each.findtext("octave-change", 0))
        if length and (pitch := child.find("pitch")) is not None:
            step = "C D EF G A B".index(pitch.findtext("step", "")) + int(
                pitch.findtext("alter", 0)
            )
            if all(tie.get("type") != "stop" for tie in child.findall("tie")):
                yield index, start, 12 * (int(pitch.findtext("octave", 0)) + 1) + step + shift


def schema_errors(text: bytes, schema: Path) -> int:
    command = ["xmllint", "--nonet", "--noout", "--schema", str(schema), "-"]
    return subprocess.run(command, input=text, capture_output=True).stderr.count(b" error ")


def music21_agrees(old: bytes, new: bytes, varied: set[int], tune: Tune) -> bool:
    """Whether music21 finds the old notes outside the varied measures, and the new ones inside."""
    from music21 import converter

    def notes(text: bytes) -> set[tuple[int, int, Fraction, int, Fraction]]:
        score = converter.parseData(text, format="musicxml").toSoundingPitch()
        return {
            (place, index, Fraction(note.offset), pitch.midi, Fraction(note.quarterLength))
            for place, part in enumerate(score.parts)
            for index, measure in enumerate(part.getElementsByClass("Measure"))
            for note in measure.flatten().getElementsByClass(["Note", "Chord"])
            for pitch in note.pitches
            if note.quarterLength
        }

    before, after = notes(old), notes(new)
    wanted = new_onsets(tune, varied)
    return {note[1] for note in before ^ after} <= varied and wanted <= {n[1:4] for n in after}


def musescore_errors(text: bytes) -> int:
    """How many errors MuseScore reports as it opens a score. Failing to open it counts as many."""
    with tempfile.TemporaryDirectory() as folder:
        given, saved = Path(folder, "given.musicxml"), Path(folder, "saved.mscx")
        given.write_bytes(text)
        settings = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": folder}
        done = subprocess.run(["mscore3", "-o", saved, given], capture_output=True, env=settings)
        return len(re.findall(b"(?i)error|incomplete", done.stderr)) if saved.exists() else 10**6


def findings(path: Path, concept: str, schema: Path | None, *, is_sampled: bool) -> Iterator[str]:
    """What there is to say about one file. Faults start with an exclamation mark."""
    data = path.read_bytes()
    with remarks.collect():
        tune = formats.parse(data)
        onsets = {float(note.start) for note in tune.notes}
        sung = sorted({m.number for m in tune.measures if float(m.start) in onsets} - {0})
        opening = next(m.number for m in tune.measures if m.end > tune.notes[0].start)
        first = random.Random(path.name).choice([n for n in sung if n + 1 in sung] or [opening])
        bars = f"{first}-{first + 1}"
        varied = motivic.vary(tune, bars=bars, concept=concept, amount=1, n=1, seed=0)[0]
    with remarks.collect() as said:
        text = formats.render(varied, "musicxml")
    yield "Varied"
    if [note[1:3] for note in varied.notes] != [note[1:3] for note in tune.notes]:
        yield "With a new rhythm"
    if said:
        yield f"!Not a plain edit: {said[0]}"
        return
    measures = {each.written for each in tune.measures if each.number in (first, first + 1)}
    original = score_text(data)
    old, new = without_equal_parts(original, text)
    for change in {*outside_changes(old, new, measures)}:
        is_needed = change in ("divisions restated", "end of a tie, slur or trill")
        yield f"Next bar: {change}" if is_needed else f"!Differs elsewhere: {change}"
    if marks(old) != marks(new):
        yield "!A mark or barline has moved"
    if mistakes := new_malformations(old, new):
        yield f"!Malformed: {mistakes}"
    was, now = (
        Counter(n for p in r.findall("part") for n in written_onsets(p)) for r in (old, new)
    )
    before, wanted = new_onsets(tune, measures), new_onsets(varied, measures)
    if ({*(was - now)}, {*(now - was)}) != (before - wanted, wanted - before):
        yield "!Other notes than the variation's"
    if schema and (errors := schema_errors(text, schema)):
        is_new = errors > schema_errors(original, schema)
        yield "!New schema errors" if is_new else "Invalid before and after"
    if is_sampled:
        yield "Opened in music21 and MuseScore"
        if not music21_agrees(original, text, measures, varied):
            yield "!music21 disagrees"
        if (errors := musescore_errors(text)) and errors > musescore_errors(original):
            yield "!New errors in MuseScore"


@remarks.collect()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--schema", type=Path)
    parser.add_argument("--every", type=int, default=0)
    options = parser.parse_args()
    table = {folder: Counter[str]() for folder in options.folders}
    for folder, counts in table.items():
        paths = sorted(p for p in folder.rglob("*") if p.suffix in (".mxl", ".musicxml"))
        for position, path in enumerate(paths):
            counts["Files"] += 1
            is_sampled = bool(options.every) and position % options.every == 0
            try:
                found = [
                    *findings(path, CONCEPTS[position % 3], options.schema, is_sampled=is_sampled)
                ]
            except motivic.MotivicError as error:
                found = [f"!Refused: {error}"]
            counts.update({each.partition(":")[0] if each[0] == "!" else each for each in found})
            if faults := [each[1:] for each in found if each[0] == "!"]:
                print(f"{path}: {'; '.join(faults)}", flush=True)
    print("| |", " | ".join(folder.name for folder in table), "|\n|---|" + "---|" * len(table))
    for row in dict.fromkeys(row for counts in table.values() for row in counts):
        print(f"| {row.lstrip('!')} |", " | ".join(f"{c[row]:,}" for c in table.values()), "|")


if __name__ == "__main__":
    main()
