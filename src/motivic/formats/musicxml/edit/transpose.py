"""Transposing a whole score, and moving single notes of its other parts to another mode."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import replace
from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import Head, has_pitch, read_head
from motivic.formats.musicxml.edit.notes import set_pitch
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.edit.score import OpenScore, Part, Setup, StaffSetup
from motivic.formats.musicxml.harmony import read_harmony
from motivic.formats.musicxml.markup import element
from motivic.formats.musicxml.values import number
from motivic.formats.notation.edits import CannotEditError, RepeatsDifferError
from motivic.harmony.accompaniment import own_tracks
from motivic.music import Key, Tune
from motivic.music.note import Spelling

#: A note's start and end, and the semitones by which it moves.
_Move = tuple[float, float, int]


def transposed(score: OpenScore, semitones: int, preferred: int) -> bytes:
    """The score with all its pitched parts, keys and chord symbols higher or lower.

    Of two key signatures that sound alike, the one with `preferred` sharps or flats is taken.
    """

    def moved(key: Key) -> Key:
        key = key.transposed(semitones)
        return Key(preferred) if (key.fifths - preferred) % 12 == 0 and abs(preferred) <= 7 else key

    patch = score.patch()
    for part in score.parts:
        if part.is_drum:
            continue
        drums = {note for stem in part.reader.drum_stems for note in stem.elements}
        _state_key(patch, part, moved(Key()))
        setup = Setup()
        for child in (child for measure in part.measures for child in measure):
            setup = setup.after([child])
            if child.tag == "note" and has_pitch(child) and child not in drums:
                staff = setup.staff(int(number(child, "staff", 1)))
                _note(patch, child, staff, moved(staff.key), semitones)
            elif child.tag == "harmony" and semitones % 12:
                _chord(patch, child, moved(setup.staff(1).key), semitones)
            elif child.tag == "attributes":
                patch.remove(*child.findall("key/cancel") if semitones % 12 else ())
                for key in child.findall("key[fifths]"):
                    fifths = moved(Key(int(number(key, "fifths", 0)))).fifths
                    patch.put(key, "fifths", element("fifths", fifths))
    return patch.result()


def _state_key(patch: Patch, part: Part, new: Key) -> None:
    """A part with no key signature is in C, and needs one in its new key."""
    if new.fifths and part.measures and not len(part.setups[1].find("key", 1)):
        key = element("key", element("fifths", new.fifths))
        if (attributes := part.measures[0].find("attributes")) is None:
            patch.prepend(part.measures[0], element("attributes", key))
        else:
            patch.add(attributes, "key", key)


def _note(patch: Patch, note: Element, staff: StaffSetup, key: Key, semitones: int) -> None:
    old = read_head(note)
    fifths = old.name.fifths + key.fifths - staff.key.fifths
    name = Spelling(fifths + 12 * ((fifths < -15) - (fifths > 19)))
    set_pitch(patch, note, Head(name, old.pitch + semitones), staff)
    if (accidental := note.find("accidental")) is not None:
        patch.set_text(accidental, markup.ACCIDENTALS[name.alter])
    elif name.fifths != fifths:
        patch.add(note, "accidental", markup.accidental(name))


def _chord(patch: Patch, harmony: Element, key: Key, semitones: int) -> None:
    """Rename a chord's root and bass. Its fretboard diagram goes."""
    chord = read_harmony(harmony, Fraction(0), None)
    moved = chord and chord.transposed(semitones).in_key(key)
    for tag, name in (
        ("root", moved and moved.root),
        ("bass", moved and (moved.bass or moved.root)),
    ):
        if isinstance(name, Spelling) and (old := harmony.find(tag)) is not None:
            patch.set_text(old, markup.step(name, f"{tag}-"))
    patch.remove(*harmony.findall("frame"))


def with_other_pitches(score: OpenScore, reading: Tune, tune: Tune) -> bytes:
    """The score with the pitches that the tune's other parts have. Their accidentals go."""
    moves, usual = _moves(reading, tune)
    passes = defaultdict(list)
    for measure in reading.measures:
        passes[measure.written].append(float(measure.start))
    shifts: dict[Element, int] = {}
    for line in score.written.lines:
        siblings = [each.voice.name for each in score.written.lines if each.part is line.part]
        for stem in line.stems:
            for note, written in zip(stem.elements, stem.notes, strict=True):
                # A tie may come from another of the part's lines.
                names = siblings if written.ends_tie else [line.voice.name]
                own = [moves.get((name, written.pitch), []) for name in names]
                times = (start + float(stem.start) for start in passes[stem.measure])
                found = {max((_shift(each, time) for each in own), key=abs) for time in times}
                if len(found) > 1:
                    raise RepeatsDifferError("another part differs when it is repeated")
                shifts[note] = sum(found)
    patch = score.patch()
    for part in score.parts:
        for event in (event for i in range(len(part.measures)) for event in part.events(i)):
            staff = event.setup.staff(event.staff)
            for note in filter(has_pitch, (*event.graces, *event.notes)):
                old = part.head(note)
                # Grace notes and cue notes move as the notes of their pitch class mostly do.
                if shift := shifts.get(note, usual.get((old.pitch + staff.semitones) % 12, 0)):
                    name, pitch = Spelling(old.name.fifths + 7 * shift), old.pitch + shift
                    if abs(shift) > 1 or abs(name.alter) > 2:
                        name = staff.key.spell(pitch)
                    set_pitch(patch, note, Head(name, pitch), staff)
                    patch.put(note, "accidental", "")
    return patch.result()


def _moves(reading: Tune, tune: Tune) -> tuple[dict[tuple[str, int], list[_Move]], dict[int, int]]:
    """How the other parts' notes move, by track and pitch, and how each pitch class mostly does."""
    before, after = own_tracks(reading), own_tracks(tune)
    shapes = [
        [(replace(t, notes=()), t.notes if t.is_drum else [n[1:] for n in t.notes]) for t in tracks]
        for tracks in (before, after)
    ]
    if shapes[0] != shapes[1]:
        raise CannotEditError("its other parts have changed")
    moves, counts = defaultdict(list), Counter[tuple[int, int]]()
    for was, now in zip(before, after, strict=True):
        for old, new in zip(was.notes, now.notes, strict=True) if not was.is_drum else ():
            counts[old.pitch % 12, shift := new.pitch - old.pitch] += 1
            if shift:
                moves[was.name, old.pitch].append((float(old.start), float(old.end), shift))
    usual = dict(pair for pair, _ in reversed(counts.most_common()))
    return {place: sorted(own) for place, own in moves.items()}, usual


def _shift(moves: list[_Move], time: float) -> int:
    begun = bisect_right(moves, (time + 1e-9,))
    return moves[begun - 1][2] if begun and time + 1e-9 < moves[begun - 1][1] else 0
