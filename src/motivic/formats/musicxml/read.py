"""Reading a MusicXML score: its parts, side by side."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.formats.musicxml.document import Document, load
from motivic.formats.musicxml.part import PartReader
from motivic.formats.musicxml.values import number
from motivic.formats.musicxml.voices import Stem, separate
from motivic.formats.notation.assemble import assemble
from motivic.formats.notation.measures import MAX_PARTS, Measure, Voice, check_limit
from motivic.formats.notation.repeats import playing_order
from motivic.io.text import one_line
from motivic.music import Meter
from motivic.music.score import MAX_BARS, Score

#: The places of a title, from the likeliest.
TITLES = ("movement-title", "work/work-title", "credit[credit-type='title']/credit-words")
_PRINTED_ROLES = ("composer", "lyricist", "arranger", "rights")


class WrittenPart(NamedTuple):
    #: Its `<score-part>`, and the elements that hold its measures' music.
    listing: Element
    measures: list[Element]
    reader: PartReader


class Line(NamedTuple):
    """A line of music that has notes, which becomes a part of the `Score`."""

    part: WrittenPart
    voice: Voice
    stems: list[Stem]


class WrittenScore(NamedTuple):
    """A file as it is written, before its repeats are played out."""

    document: Document
    parts: list[WrittenPart]
    lines: list[Line]
    measures: list[Measure]

    def played(self, melody: Line | None = None) -> Score:
        """The score with its repeats played out, between the barlines of the melody if given."""
        measures = self.measures
        if melody:
            lengths = _own_lengths(melody, measures)
            measures = [replace(m, length=lengths.get(i, m.length)) for i, m in enumerate(measures)]
        score = assemble(measures, playing_order(measures), [line.voice for line in self.lines])
        is_own = self.document.root.findtext("identification/encoding/software") == "Motivic"
        if is_own and score.parts and self.lines[0].part is self.parts[0]:
            score.parts[0] = replace(score.parts[0], is_melody=True)
        return score

    def melody(self, score: Score, part: str | int | None) -> Line:
        """The line that `read` takes for the melody of `score`, given its option `part`."""
        from motivic.analysis.melody_choice import choose  # This loads NumPy.

        heard = {each.written for each in score.measures}
        lines = (line for line in self.lines if any(stem.measure in heard for stem in line.stems))
        # A line whose notes are all tied from another's has no part.
        found = [next(e for e in lines if e.voice.name == p.track.name) for p in score.parts]
        return found[choose(score, part)]


#: A file is usually edited right after it is read, so the last one is kept, unless it is huge.
_latest: deque[tuple[bytes, WrittenScore] | None] = deque([None], maxlen=1)
_LARGEST_KEPT = 5_000_000


def parse(data: bytes, part: str | int | None = None) -> Score:
    """Read a score, with a part for each line of music on each staff.

    Where one line has more in a bar than the others, the barlines are those of the melody, which
    `part` may name.
    """
    written = read_written(data)
    _latest.append((data, written) if len(written.document.text) < _LARGEST_KEPT else None)
    score, root = written.played(), written.document.root
    is_overfull = any(m.meter and m.length > m.meter.length for m in written.measures)
    if is_overfull and len(score.parts) > 1 and not all(p.track.is_drum for p in score.parts):
        score = written.played(written.melody(score, part))
    score.title, score.credits = _first_text(root, *TITLES), _credits(root)
    return score


def reread(data: bytes) -> WrittenScore:
    """Like `read_written`, but at no cost if these are the bytes that `parse` was last given."""
    latest = _latest[0]
    return latest[1] if latest and latest[0] is data else read_written(data)


def read_written(data: bytes) -> WrittenScore:
    document = load(data)
    parts = [WrittenPart(*each, _read_part(*each)) for each in _parts(document.root)]
    if not parts:
        raise ReadError("the MusicXML score has no parts")
    measures = _side_by_side([part.reader for part in parts])

    lines: list[Line] = []
    for position, part in enumerate(parts, 1):
        name = _first_text(part.listing, "part-name", "score-instrument/instrument-name")
        program = (int(number(part.listing, "midi-instrument/midi-program", 1)) or 1) - 1
        by_label, drums = separate(part.reader.stems), part.reader.drum_stems
        if drums:
            by_label["percussion" if any(by_label.values()) else ""] = drums
        if not name and len(parts) > 1:
            name = f"part {position}"
        for label, stems in by_label.items():
            for stem in stems:
                for note in stem.notes:
                    note.voice = len(lines)
                measures[stem.measure].notes += stem.notes
            full_name = ", ".join(filter(None, (name, label)))
            sung = any(stem.has_lyrics for stem in stems)
            if stems:
                lines.append(
                    Line(part, Voice(full_name, program % 128, sung, stems is drums), stems)
                )
        check_limit(len(lines), MAX_PARTS, "voices")
    return WrittenScore(document, parts, lines, measures)


def _own_lengths(melody: Line, measures: Sequence[Measure]) -> dict[int, Fraction]:
    """The lengths of the overfull measures, as the melody has them."""
    voices = {(stem.measure, stem.voice) for stem in melody.stems}
    ends: dict[int, Fraction] = {}
    for stem in melody.part.reader.stems:
        if (stem.measure, stem.voice) in voices:
            ends[stem.measure] = max(stem.end, ends.get(stem.measure, stem.end))
    lengths = {}
    for index, (shared, own) in enumerate(zip(measures, melody.part.reader.measures, strict=False)):
        if shared.meter and own.length and shared.length > (full := shared.meter.length):
            lengths[index] = full if ends.get(index) == full else max(own.length, full)
    return lengths


def _credits(root: Element) -> tuple[tuple[str, str], ...]:
    """The people and the rights that the file names, or else those printed on its pages."""
    stated = [(e.get("type") or "composer", e.text) for e in root.findall("identification/creator")]
    for path in ("rights", "encoding/encoder", "source"):
        stated += [(each.tag, each.text) for each in root.findall(f"identification/{path}")]
    found = [(one_line(role), text) for role, given in stated if (text := one_line(given or ""))]
    for role in [role for role in _PRINTED_ROLES if role not in dict(found)]:
        if text := _first_text(root, f"credit[credit-type='{role}']/credit-words"):
            found.append((role, text))
    return tuple(found)


def _first_text(element: Element, *paths: str) -> str:
    return next(filter(None, (one_line(element.findtext(path) or "") for path in paths)), "")


def _parts(root: Element) -> list[tuple[Element, list[Element]]]:
    """Each part's entry in the part list, and the elements that hold its measures' music."""
    if root.tag == "score-partwise":
        music = [(part.get("id"), part.findall("measure")) for part in root.findall("part")]
    else:
        by_id: dict[str | None, list[Element]] = {}
        for measure in root.findall("measure"):
            for part in measure.findall("part"):
                part.attrib.update(measure.attrib | {"id": part.get("id", "")})
                by_id.setdefault(part.get("id"), []).append(part)
        music = list(by_id.items())
    check_limit(len(music), MAX_PARTS, "parts")
    listed = {entry.get("id"): entry for entry in root.findall("part-list/score-part")}
    if len(music) == len(listed) == 1:
        return [(next(iter(listed.values())), music[0][1])]
    places = {part_id: place for place, part_id in enumerate(listed)}
    music.sort(key=lambda part: places.get(part[0], len(places)))
    return [(listed.get(part_id, Element("score-part")), elements) for part_id, elements in music]


def _read_part(listing: Element, elements: list[Element]) -> PartReader:
    check_limit(len(elements), MAX_BARS, "bars")
    drum_pitches = {
        instrument.get("id", ""): (int(number(instrument, "midi-unpitched", 0)) - 1) % 128
        for instrument in listing.findall("midi-instrument[midi-unpitched]")
    }
    reader = PartReader(drum_pitches)
    for position, element in enumerate(elements, 1):
        try:
            reader.read(element)
        except ReadError as error:
            label = one_line(element.get("number", ""))[:10] or position
            raise ReadError(f"measure {label}: {error}") from None
    return reader


def _side_by_side(readers: Sequence[PartReader]) -> list[Measure]:
    """One list of measures for all parts. Repeats and tempos may be marked in any of them."""
    measures: list[Measure] = []
    for reader in readers:
        for index, own in enumerate(reader.measures):
            if index == len(measures):
                measures.append(Measure(number=own.number))
            measure = measures[index]
            measure.length = max(measure.length, own.length)
            measure.meter = measure.meter or own.meter
            measure.tempos = measure.tempos or own.tempos
            measure.chords = measure.chords or own.chords
            measure.take_repeats(own)
    for measure in measures:
        measure.length = measure.length or (measure.meter or Meter()).length

    # Horns and drums are often written without the piece's key.
    keyed = [each for each in readers if any(measure.signatures for measure in each.measures)]
    if keyed:
        clearest = min(keyed, key=lambda reader: (bool(reader.drum_stems), reader.transposes))
        for measure, own in zip(measures, clearest.measures, strict=False):
            measure.signatures = own.signatures
    return measures
