"""Reading a MusicXML score: its parts, side by side."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from motivic.errors import ReadError
from motivic.formats.musicxml.document import load
from motivic.formats.musicxml.part import PartReader
from motivic.formats.musicxml.values import number
from motivic.formats.musicxml.voices import separate
from motivic.formats.notation.assemble import assemble
from motivic.formats.notation.measures import MAX_PARTS, Measure, Voice, check_limit
from motivic.formats.notation.repeats import playing_order
from motivic.io.text import one_line
from motivic.music import Meter
from motivic.music.score import MAX_BARS, Score


def parse(data: bytes) -> Score:
    """Read a score, with a part for each line of music on each staff."""
    root = load(data)
    parts = _parts(root)
    if not parts:
        raise ReadError("the MusicXML score has no parts")
    readers = [_read_part(listing, elements) for listing, elements in parts]
    measures = _side_by_side(readers)

    voices: list[Voice] = []
    for position, ((listing, _), reader) in enumerate(zip(parts, readers, strict=True), 1):
        name = _first_text(listing, "part-name", "score-instrument/instrument-name")
        program = (int(number(listing, "midi-instrument/midi-program", 1)) or 1) - 1
        lines = separate(reader.stems)
        if reader.drum_stems:
            lines["percussion" if any(lines.values()) else ""] = reader.drum_stems
        if not name and len(parts) > 1:
            name = f"part {position}"
        for label, stems in lines.items():
            for stem in stems:
                for note in stem.notes:
                    note.voice = len(voices)
                measures[stem.measure].notes += stem.notes
            full_name = ", ".join(filter(None, (name, label)))
            sung = any(stem.has_lyrics for stem in stems)
            voices.append(Voice(full_name, program % 128, sung, stems is reader.drum_stems))
        check_limit(len(voices), MAX_PARTS, "voices")

    score = assemble(measures, playing_order(measures), voices)
    titles = ("movement-title", "work/work-title", "credit[credit-type='title']/credit-words")
    score.title = _first_text(root, *titles)
    return score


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
