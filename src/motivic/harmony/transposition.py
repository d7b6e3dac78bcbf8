"""Moves a tune, its chords and its other tracks to another key or mode, degree by degree."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from motivic.harmony.recognition import chords_of
from motivic.music import Chord, Key, Note, Tune, value_at
from motivic.music.chord import Tone
from motivic.music.note import Spelling
from motivic.music.track import pitched
from motivic.music.tune import tidy

#: For each pitch class from C, the semitones by which it moves.
Shifts = dict[int, int]
#: A note that starts this close before a chord, and is held into it, belongs to that chord.
_ANTICIPATION = Fraction(1, 2)


def in_key(tune: Tune, key: Key) -> Tune:
    """The tune with its opening key replaced. It moves by a tritone at most."""
    semitones = (key.tonic.pitch_class - tune.key.tonic.pitch_class + 5) % 12 - 5
    moved = tune.transposed(semitones)
    if moved.key.mode != key.mode:
        moved = _ModeChange(moved, key).tune()
    # So far the key signatures are the simplest ones, and the key may be spelled the other way.
    keys = tuple((start, key if each == moved.key else each) for start, each in moved.keys)
    chords = moved.chords
    if key.tonic != tune.key.transposed(semitones).tonic:
        chords = tuple(chord.in_key(value_at(keys, chord.start)) for chord in chords)
    return replace(moved, keys=keys, chords=chords, key_estimated=False)


class _ModeChange:
    """From a tune's opening key to another mode on the same tonic. Other keys stay as they are."""

    def __init__(self, tune: Tune, key: Key) -> None:
        self.source, self.old, self.new = tune, tune.key, key
        tonic = key.tonic.pitch_class
        old, new = (sorted((pc - tonic) % 12 for pc in each.scale) for each in (self.old, key))
        self.by_degree = {(tonic + a) % 12: b - a for a, b in zip(old, new, strict=True)}
        self.tonic, self.leading_note = tonic, (tonic - 1) % 12
        self.chords = chords_of(tune)
        self.starts = [chord.start for chord in self.chords]
        if self.chords is not tune.chords:
            self.chords = self._confirmed(self.chords)

    def tune(self) -> Tune:
        tune = self.source
        tracks = (
            track if track.is_drum else replace(track, notes=self._notes(track.notes))
            for track in tune.accompaniment
        )
        keys = ((start, self.new if key == self.old else key) for start, key in tune.keys)
        return replace(
            tune,
            notes=self._melody(),
            chords=tuple(self._chord(c) if self._changes(c.start) else c for c in tune.chords),
            keys=tidy(keys, self.new),
            accompaniment=tuple(tracks),
        )

    def _confirmed(self, chords: Sequence[Chord]) -> list[Chord]:
        """Recognized chords, without those whose notes outside the key are only a guess."""
        played: list[set[int]] = [set() for _ in chords]
        for note in (*self.source.notes, *pitched(self.source.accompaniment)) if chords else ():
            played[max(bisect_right(self.starts, note.start) - 1, 0)].add(note.pitch % 12)
        return [
            chord if (self.old.scale | own).issuperset(chord.pitch_classes) else Chord(chord.start)
            for chord, own in zip(chords, played, strict=True)
        ]

    def _changes(self, time: Fraction) -> bool:
        return value_at(self.source.keys, time) == self.old

    def _chord_shifts(self, chord: Chord) -> Shifts:
        """A chord of the scale follows its degrees, and any other keeps its quality."""
        classes = chord.pitch_classes
        if not self.old.scale.issuperset(classes):
            return dict.fromkeys(classes, self.by_degree.get(classes[0], 0))
        shifts = {pc: self.by_degree[pc] for pc in classes}
        is_dominant = classes[:1] in (((self.tonic + 7) % 12,), (self.leading_note,))
        if is_dominant and self.new.mode == "minor" and self.leading_note in shifts:
            shifts[self.leading_note] = 0
        return shifts

    def _chord(self, chord: Chord) -> Chord:
        if chord.root is None:
            return chord
        shifts, root = self._chord_shifts(chord), chord.root

        def moved(name: Spelling) -> Spelling:
            return Spelling(name.fifths + 7 * shifts[name.pitch_class])

        tones = frozenset(
            Tone(
                tone.degree,
                tone.alter + shifts[tone.above(root).pitch_class] - shifts[root.pitch_class],
            )
            for tone in chord.tones
        )
        return replace(chord, root=moved(root), tones=tones, bass=chord.bass and moved(chord.bass))

    def _chord_under(self, note: Note) -> Chord | None:
        time = min(note.start + _ANTICIPATION, note.start + note.duration * Fraction(99, 100))
        index = bisect_right(self.starts, time) - 1
        return self.chords[index] if index >= 0 and self.chords[index].root else None

    def _notes(self, notes: Sequence[Note]) -> tuple[Note, ...]:
        """A chord tone moves with its chord, and any other note by its degree."""
        moved = []
        for note in notes:
            chord = self._chord_under(note)
            shifts = self.by_degree | (self._chord_shifts(chord) if chord else {})
            shift = shifts.get(note.pitch % 12, 0) if self._changes(note.start) else 0
            moved.append(note._replace(pitch=min(max(note.pitch + shift, 0), 127)))
        return tuple(moved)

    def _melody(self) -> tuple[Note, ...]:
        """In minor, a line that rises to the tonic keeps its leading note, and the sixth below."""
        old, new = self.source.notes, [*self._notes(self.source.notes)]
        if self.new.mode != "minor":
            return tuple(new)
        for index in reversed(range(len(old) - 1)):
            note, after, chord = old[index], new[index + 1], self._chord_under(old[index])
            if chord and note.pitch % 12 in chord.pitch_classes:
                continue
            rise = after.pitch - note.pitch
            to_tonic = rise == 1 and after.pitch % 12 == self.tonic
            if to_tonic or (rise == 2 and after.pitch % 12 == self.leading_note):
                new[index] = note
        return tuple(new)
