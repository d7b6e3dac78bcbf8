"""Transposing a whole score."""

from fractions import Fraction
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.heads import Head, has_pitch, read_head
from motivic.formats.musicxml.edit.notes import set_pitch
from motivic.formats.musicxml.edit.patch import Patch
from motivic.formats.musicxml.edit.score import OpenScore, Part, Setup
from motivic.formats.musicxml.harmony import read_harmony
from motivic.formats.musicxml.markup import element
from motivic.formats.musicxml.values import number
from motivic.music import Key
from motivic.music.note import Spelling


def transposed(score: OpenScore, semitones: int) -> bytes:
    """The score with all its pitched parts, keys and chord symbols higher or lower."""
    patch = score.patch()
    for part in score.parts:
        drums = {note for stem in part.reader.drum_stems for note in stem.elements}
        if drums and not any(stem.notes for stem in part.reader.stems):
            continue
        _state_key(patch, part, semitones)
        setup = Setup()
        for child in (child for measure in part.measures for child in measure):
            setup = setup.after([child])
            if child.tag == "note" and has_pitch(child) and child not in drums:
                _note(patch, child, setup, semitones)
            elif child.tag == "harmony" and semitones % 12:
                _chord(patch, child, setup.staff(1).key.transposed(semitones), semitones)
            elif child.tag == "attributes" and semitones % 12:
                patch.remove(*child.findall("key/cancel"))
                for key in child.findall("key[fifths]"):
                    fifths = Key(int(number(key, "fifths", 0))).transposed(semitones).fifths
                    patch.put(key, "fifths", element("fifths", fifths))
    return patch.result()


def _state_key(patch: Patch, part: Part, semitones: int) -> None:
    """A part with no key signature is in C, and needs one in its new key."""
    if semitones % 12 and part.measures and not len(part.setups[1].find("key", 1)):
        key = element("key", element("fifths", Key().transposed(semitones).fifths))
        if (attributes := part.measures[0].find("attributes")) is None:
            patch.prepend(part.measures[0], element("attributes", key))
        else:
            patch.add(attributes, "key", key)


def _note(patch: Patch, note: Element, setup: Setup, semitones: int) -> None:
    staff, old = setup.staff(int(number(note, "staff", 1))), read_head(note)
    fifths = old.name.fifths + staff.key.transposed(semitones).fifths - staff.key.fifths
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
