"""Moves a tune, its chords and its other tracks to another key or mode, degree by degree."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from motivic.harmony.recognition import chords_of
from motivic.harmony.spelling import spelled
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
            # A secondary dominant stays where it is if the chord that it leads to does.
            is_applied = Tone(3) in chord.tones and self.by_degree.get((classes[0] + 5) % 12) == 0
            return dict.fromkeys(classes, 0 if is_applied else self.by_degree.get(classes[0], 0))
        shifts = {pc: self.by_degree[pc] for pc in classes}
        if classes and not any(tone.degree == 3 for tone in chord.tones):
            # A suspension and its fifth stay perfect.
            root = classes[0]
            shifts |= {pc: shifts[root] for pc in classes if (pc - root) % 12 in (2, 5, 7)}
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
        new = replace(chord, root=moved(root), tones=tones, bass=chord.bass and moved(chord.bass))
        # A chord that was spelled against the key, as Bbm is in F#, could become Bbb.
        is_plain = all(abs(name.alter) < 2 for name in (new.root, new.bass) if name)
        return new if is_plain else spelled(new, self.new)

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
        """Each note by its degree, but for some that depend on the note after."""
        old, new = self.source.notes, [*self._notes(self.source.notes)]
        for index in reversed(range(len(old))):
            note, chord = old[index], self._chord_under(old[index])
            if chord and note.pitch % 12 in chord.pitch_classes:
                continue
            was, after = (notes[index + 1 : index + 2] for notes in (old, new))
            if was and was[0].pitch == note.pitch and chord == self._chord_under(was[0]):
                new[index] = note._replace(pitch=after[0].pitch)
            elif self.new.mode == "minor" and self._stays_raised(note, after, chord):
                new[index] = note
            elif was and abs(gap := note.pitch - was[0].pitch) == 1:
                # A chromatic step stays a step, where its two notes would become one.
                pitch = new[index].pitch + gap * (new[index].pitch == after[0].pitch)
                new[index] = note._replace(pitch=min(max(pitch, 0), 127))
        return tuple(new)

    def _stays_raised(self, note: Note, after: Sequence[Note], chord: Chord | None) -> bool:
        """Whether a note is the leading note of a minor key, or the sixth that rises to it.

        Where no chord says otherwise, the seventh is lowered only on its way down to the sixth.
        """
        rise = after[0].pitch - note.pitch if after else None
        if note.pitch % 12 == self.leading_note:
            return rise == 1 or (chord is None and rise not in (-2, -3))
        return rise == 2 and (note.pitch + 2) % 12 == self.leading_note
