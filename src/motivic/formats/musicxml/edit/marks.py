"""Changing what is not a note: chords, keys, tempos, sections, the title and the credits."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.edit.score import OpenScore, Part
from motivic.formats.musicxml.harmony import read_harmony
from motivic.formats.musicxml.markup import element
from motivic.formats.musicxml.read import TITLES
from motivic.formats.musicxml.values import number
from motivic.formats.notation.edits import MeasureEdit
from motivic.io.text import one_line
from motivic.music import Chord, Key, Meter, Tune

#: Something to write at a time in a measure, as a function of the count for its `<offset>`.
_Mark = tuple[Fraction, Callable[[int], str]]


def edit_marks(
    score: OpenScore, patch: Patch, melody: Part, tune: Tune, edits: Mapping[int, MeasureEdit]
) -> None:
    """Write the chords, keys, tempos and sections that have changed."""
    marks: dict[Part, dict[int, list[_Mark]]] = defaultdict(lambda: defaultdict(list))
    chords = next((p for p in score.parts if any(m.chords for m in p.reader.measures)), melody)
    top = score.parts[0]
    for index, edit in edits.items():
        for part in (part for part in score.parts if index < len(part.measures)):
            if edit.chords is not None:
                wanted = edit.chords if part is chords else []
                marks[part][index] += _chords(patch, part, index, wanted)
            if edit.keys is not None and not part.is_drum:
                marks[part][index] += _keys(patch, part, index, edit.keys)
            if edit.tempos is not None:
                _remove_tempos(patch, part.measures[index])
        if edit.tempos and index < len(top.measures):
            meter = score.written.measures[index].meter or Meter()
            marks[top][index] += [(at, partial(_tempo, tempo, meter)) for at, tempo in edit.tempos]
    for start, name in tune.sections:
        played = tune.measures[
            max(bisect_right(tune.measures, start, key=lambda m: m.start) - 1, 0)
        ]
        offset = max(start - played.start, Fraction(0))
        marks[melody][played.written].append((offset, partial(_rehearsal, name)))
    for part, by_measure in marks.items():
        _place(patch, part, by_measure)


def _place(patch: Patch, part: Part, marks: Mapping[int, list[_Mark]]) -> None:
    """Write each mark before the first event that is sounding at its time."""
    factors = {i: part.finer_divisions([(i, (at for at, _ in own))]) for i, own in marks.items()}
    finer = [index for index, factor in factors.items() if factor > 1]
    factor = part.finer_divisions((index, (at for at, _ in marks[index])) for index in finer)
    for index, own in marks.items():
        unit = part.setups[index + 1].divisions * (factor if factors[index] > 1 else 1)
        for time, text in own:
            if event := next((e for e in part.events(index) if e.start <= time < e.end), None):
                patch.before(
                    [*event.graces, *event.notes][0], text(int((time - event.start) * unit))
                )
            else:
                late = time - part.reader.cursors[index][-1]
                part.add_at_end(patch, index, text(int(late * unit)))
    part.rescale(patch, finer, factor)


def _chords(patch: Patch, part: Part, index: int, chords: list[Chord]) -> list[_Mark]:
    """Remove the symbols that are no longer meant, and give those that are missing."""
    setup = part.setups[index + 1]
    staff = setup.staff(1)
    missing = [*chords]
    if staff.semitones % 12:
        missing = [chord.transposed(-staff.semitones).in_key(staff.key) for chord in chords]
    for child, time, _ in part.timed(index):
        if child.tag == "harmony":
            start = time + number(child, "offset", 0) / setup.divisions
            chord = read_harmony(child, start, (staff.key.fifths, None))
            if chord in missing:
                missing.remove(chord)
            else:
                patch.remove(child)
    return [(chord.start, partial(_harmony, chord)) for chord in missing]


def _harmony(chord: Chord, offset: int) -> str:
    return markup.harmony(chord, element("offset", offset) if offset else "")


def _rehearsal(name: str, offset: int) -> str:
    late = element("offset", offset) if offset else ""
    return markup.direction(element("rehearsal", markup.text(name)), late)


def _tempo(tempo: float, meter: Meter, offset: int) -> str:
    late = element("offset", offset, sound="yes") if offset else ""
    sound = element("sound", tempo=markup.decimal_text(tempo))
    return markup.direction(markup.metronome(tempo, meter), late, sound)


def _remove_tempos(patch: Patch, measure: Element) -> None:
    """Words such as "Allegro" stay."""
    for sound in measure.iter("sound"):
        if "tempo" in sound.attrib:
            patch.set(sound, "tempo", None)
    for direction in measure.findall("direction"):
        printed = direction.findall("direction-type[metronome]")
        is_all = printed and len(printed) == len(direction.findall("direction-type"))
        patch.remove(*([direction] if is_all else printed))


def _keys(patch: Patch, part: Part, index: int, keys: list[tuple[Fraction, Key]]) -> list[_Mark]:
    semitones = part.setups[index + 1].staff(1).semitones
    missing = {time: markup.key(key.transposed(-semitones)) for time, key in keys}
    for child, time, _ in part.timed(index):
        if child.tag == "attributes":
            patch.put(child, "key", missing.pop(time, ""))
    return [(time, partial(_attributes, text)) for time, text in missing.items()]


def _attributes(text: str, offset: int) -> str:
    return markup.move(offset) + element("attributes", text) + markup.move(-offset)


def with_needed_accidentals(score: OpenScore) -> bytes:
    """The score with the accidentals that a new key signature calls for."""
    patch = score.patch()
    for part in score.parts:
        for index in range(len(part.measures)):
            for *_, head, note in part.placed(index):
                if note is not None and head.shows_accidental and note.find("accidental") is None:
                    patch.add(note, "accidental", markup.accidental(head.name))
    return patch.result()


def edit_header(score: OpenScore, patch: Patch, melody: Part, tune: Tune, reading: Tune) -> None:
    """Write the title, the credits, and the melody's name and instrument, if they have changed."""
    root = score.root
    if tune.title != reading.title:
        titles = {each for path in (*TITLES, "credit/credit-words") for each in root.findall(path)}
        old = [each for each in titles if reading.title == one_line(each.text or "") != ""]
        for each in old:
            patch.set_text(each, markup.text(tune.title))
        if not old:
            patch.put(root, "movement-title", element("movement-title", markup.text(tune.title)))
    if tune.credits != reading.credits:
        credits = markup.credited(tune.credits)
        del credits["encoder"]
        if (identification := root.find("identification")) is None:
            patch.add(root, "identification", element("identification", *credits.values()))
        else:
            for tag, text in credits.items():
                patch.put(identification, tag, text)
    if tune.part != reading.part and (name := melody.listing.find("part-name")) is not None:
        patch.set_text(name, markup.text(tune.part))
    if tune.program != reading.program and len(melody.listing):
        _set_program(patch, melody.listing, element("midi-program", tune.program + 1))


def _set_program(patch: Patch, listing: Element, program: str) -> None:
    if (instrument := listing.find("midi-instrument")) is not None:
        patch.put(instrument, "midi-program", program)
        return
    known = listing.find("score-instrument")
    name = markup.text(f"{listing.get('id')}-I1" if known is None else known.get("id", ""))
    if known is None:
        patch.append(listing, element("score-instrument", element("instrument-name"), id=name))
    patch.append(listing, element("midi-instrument", program, id=name))
