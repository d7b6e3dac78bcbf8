"""Setting a melody's accompaniment on staves of its own, bar for bar with the melody."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from motivic.formats.notation.layout import (
    Notehead,
    WrittenBar,
    lay_out,
    lay_out_spans,
    uses_bass_clef,
)
from motivic.formats.notation.spelling import Accidentals
from motivic.harmony.accompaniment import own_tracks
from motivic.music import Key, Meter, Note, Track, Tune, value_at
from motivic.music.note import DEFAULT_VELOCITY
from motivic.music.tune import ZERO

_MIDDLE_C = 60
_MOST_VOICES = 4
#: Played times are counted in twelfths of a quarter note, which hold sixteenths and triplets.
_TWELFTHS = 12
_SIXTEENTH = Fraction(1, 4)
#: How the readers name the lines of one instrument.
_LINE_NAME = re.compile(r"(.*?)(?:(?:^|, )staff ([0-9]+))?((?:^|, )voice [0-9]+)?", re.DOTALL)


class Staff(NamedTuple):
    is_bass: bool
    #: Each voice has as many bars as the melody. Its chords are in `Item.beneath`.
    voices: list[list[WrittenBar]]


class WrittenPart(NamedTuple):
    name: str
    program: int
    staves: list[Staff]


class FullScore(NamedTuple):
    melody: list[WrittenBar]
    #: These are shared between a tune's variations, and must not be changed.
    parts: Sequence[WrittenPart]
    #: What notation doesn't hold, as nouns for a remark.
    left_out: list[str]


def lay_out_score(tune: Tune, *, breaks: Sequence[Fraction] = ()) -> FullScore:
    """The melody as `lay_out` sets it, and the user's other pitched parts in the same bars."""
    tracks = [track for track in own_tracks(tune) if track.notes]
    pitched = tuple(track for track in tracks if not track.is_drum)
    left_out = ["the drums"] * (len(pitched) < len(tracks))
    if not pitched:
        return FullScore(lay_out(tune, breaks=breaks), (), left_out)
    written, first, last = _in_written_time(pitched, is_played=not tune.measures)
    if written != pitched:
        left_out.append("the played timing of the other parts")
    melody = lay_out(tune, breaks=breaks, covering=(first, last))
    closing = melody[-1].items[-1]
    span = melody[0].items[0].start, closing.barline + closing.meter.length
    parts = _parts(written, tuple(tune.meters), tuple(tune.keys), span, melody[0].number)
    return FullScore(melody, parts, left_out)


@lru_cache(maxsize=2)  # A tune's variations have the same accompaniment.
def _in_written_time(
    tracks: tuple[Track, ...], *, is_played: bool
) -> tuple[tuple[Track, ...], Fraction, Fraction]:
    """The tracks with times that can be written, their first onset and their last end."""
    if is_played:
        tracks = tuple(replace(track, notes=_as_written(track.notes)) for track in tracks)
    notes = [note for track in tracks for note in track.notes]
    return tracks, min(note.start for note in notes), max(note.end for note in notes)


def _as_written(notes: tuple[Note, ...]) -> tuple[Note, ...]:
    """Played notes as one line of chords on each staff. Those that lie on the grid stay."""
    if (quantized := _quantized(notes)) == notes:
        return notes
    found = []
    for staff in _by_staff(quantized):
        ordered = sorted(staff, key=lambda note: float(note.start))
        chords = [[*chord] for _, chord in groupby(ordered, attrgetter("start"))]
        for chord, following in zip(chords, [*chords[1:], None], strict=True):
            length = max(note.duration for note in chord)
            # Held notes are cut at the next chord, and a short silence before it is closed.
            if following and (room := following[0].start - chord[0].start) <= length + _SIXTEENTH:
                length = room
            found += [note._replace(duration=length) for note in chord]
    return tuple(found)


def _quantized(notes: Sequence[Note]) -> tuple[Note, ...]:
    """Notes on sixteenths, or on triplets in each beat whose onsets fit those far better."""
    onsets = [max(float(note.start), 0) * _TWELFTHS for note in notes]
    misfit: dict[int, float] = defaultdict(float)
    for onset in onsets:
        plain, triplet = (abs(onset - step * round(onset / step)) for step in (3, 4))
        misfit[int(onset // _TWELFTHS)] += plain - 2 * triplet - 0.3

    def nearest(time: float) -> int:
        step = 4 if misfit.get(int(time // _TWELFTHS), 0) > 0 else 3
        return step * round(time / step)

    found = []
    for note, onset in zip(notes, onsets, strict=True):
        # Players let go a little early.
        start, length = nearest(onset), float(note.duration) * _TWELFTHS
        end = max(nearest(onset + length + min(0.1 * length, 1.4)), nearest(start + 3))
        found.append(
            note._replace(
                start=Fraction(start, _TWELFTHS), duration=Fraction(end - start, _TWELFTHS)
            )
        )
    return tuple(found)


@lru_cache(maxsize=2)
def _parts(
    tracks: tuple[Track, ...],
    meters: tuple[tuple[Fraction, Meter], ...],
    keys: tuple[tuple[Fraction, Key], ...],
    span: tuple[Fraction, Fraction],
    first_bar: int,
) -> list[WrittenPart]:
    def staff(lines: Sequence[Sequence[Note]]) -> Staff:
        chords = [voice for line in lines for voice in _voices(line)]
        notes = [note for line in lines for note in line]
        if len(chords) > _MOST_VOICES:
            chords = _voices(notes)
        voices = [_bars(voice, meters, keys, span, first_bar) for voice in chords]
        _mark_accidentals(voices, keys)
        return Staff(uses_bass_clef(notes), voices)

    parts = []
    for name, program, staves in _instruments(tracks):
        if len(staves) == len(staves[0]) == 1:
            staves = [[notes] for notes in _by_staff(staves[0][0])]
        parts.append(WrittenPart(name, program, [*map(staff, staves)]))
    return parts


def _instruments(tracks: Sequence[Track]) -> list[tuple[str, int, list[list[Sequence[Note]]]]]:
    """Each instrument's name, program and lines by staff. `Piano, staff 2, voice 1` is a line."""
    found: dict[tuple[str, int, int], dict[str, list[Sequence[Note]]]] = {}
    for position, track in enumerate(tracks):
        match = _LINE_NAME.fullmatch(track.name)
        assert match
        name, staff, voice = match.groups("")
        staves = found.setdefault((name, track.program, -1 if staff or voice else position), {})
        staves.setdefault(staff, []).append(track.notes)
    return [(name, program, [*staves.values()]) for (name, program, _), staves in found.items()]


def _by_staff(notes: Sequence[Note]) -> list[Sequence[Note]]:
    """One staff's notes, or two staves' if they range widely on both sides of middle C."""
    pitches = sorted(note.pitch for note in notes)
    low, high = pitches[len(pitches) // 20], pitches[-1 - len(pitches) // 20]
    if high - low <= 17 or low > _MIDDLE_C - 7 or high < _MIDDLE_C + 4:
        return [notes]
    return [[n for n in notes if n.pitch >= _MIDDLE_C], [n for n in notes if n.pitch < _MIDDLE_C]]


def _voices(notes: Sequence[Note]) -> list[list[list[Note]]]:
    """Each voice's chords, with their notes from the top down.

    A chord takes the first voice that is silent. If none is, the note that ends soonest is cut.
    """
    voices: list[list[list[Note]]] = []
    ordered = sorted(
        notes, key=lambda note: (float(note.start), -float(note.duration), -note.pitch)
    )
    for (start, _), group in groupby(ordered, lambda note: note[1:3]):
        chord = [*{note.pitch: note for note in group}.values()]
        if voice := next((each for each in voices if each[-1][0].end <= start), None):
            voice.append(chord)
        elif len(voices) < _MOST_VOICES:
            voices.append([chord])
        elif (voice := min(voices, key=lambda each: each[-1][0].end))[-1][0].start < start:
            voice[-1] = [note._replace(duration=start - note.start) for note in voice[-1]]
            voice.append(chord)
        else:
            joined = {n.pitch: voice[-1][0]._replace(pitch=n.pitch) for n in voice[-1] + chord}
            voice[-1] = sorted(joined.values(), reverse=True)
    return voices


def _bars(
    chords: Sequence[list[Note]],
    meters: tuple[tuple[Fraction, Meter], ...],
    keys: tuple[tuple[Fraction, Key], ...],
    span: tuple[Fraction, Fraction],
    first_bar: int,
) -> list[WrittenBar]:
    tops = tuple(chord[0]._replace(velocity=DEFAULT_VELOCITY) for chord in chords)
    (bars,) = lay_out_spans(Tune(tops, meters=meters, keys=keys), [span])
    lower = {id(top): chord[1:] for top, chord in zip(tops, chords, strict=True)}
    key = bars[0].items[0].key = value_at(keys, span[0])
    bars[0].shows_meter = True
    for number, bar in enumerate(bars, first_bar):
        bar.number = number
        bar.is_empty &= bar.items[0].piece.start == ZERO
        for item in bar.items:
            key, item.tempos = item.key or key, []
            if item.note:
                pitches = (note.pitch for note in lower[id(item.note)])
                item.beneath = [Notehead(pitch, key.spell(pitch)) for pitch in pitches]
    return bars


def _mark_accidentals(
    voices: Sequence[list[WrittenBar]], keys: Sequence[tuple[Fraction, Key]]
) -> None:
    """Decide the accidentals of all the notes on a staff, which its voices share."""
    key = keys[0][1]
    for bars in zip(*voices, strict=True):
        accidentals = Accidentals()
        items = (item for bar in bars for item in bar.items)
        for item in sorted(items, key=lambda item: item.tick / item.division):
            if item.key and item.key != key:
                key = item.key
                accidentals.change_key()
            if item.note:
                top, *item.beneath = [
                    Notehead(
                        pitch,
                        name,
                        accidentals.needed(name, name.octave(pitch), key, tied=item.ends_tie),
                    )
                    for pitch, name, _ in (Notehead(item.note.pitch, item.name), *item.beneath)
                ]
                item.shows_accidental = top.shows_accidental
