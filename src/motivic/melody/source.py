"""The melody that a verb starts from, laid on its grid."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from motivic import arguments
from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import beat_conditioning, key_scales
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, SLOTS
from motivic.harmony import recognition
from motivic.melody.decoding.chord_scales import ChordScales, with_leading_note
from motivic.melody.decoding.constraints import PitchRange
from motivic.melody.decoding.rules import MIDI_PITCHES, Priority, Rule, only_pitches
from motivic.music import Chord, Note, Tune, value_at

#: A tune with this many eighths on which no note starts can change without sixteenths.
_ENOUGH_EIGHTHS = 8
_FIFTHS, _FOURTHS = (np.arange(12) + 7) % 12, (np.arange(12) + 5) % 12


class Source:
    """A tune's grid, and what follows from it slot by slot and beat by beat."""

    def __init__(self, tune: Tune) -> None:
        self.tune = arguments.melody(tune)
        self.grid = Grid.of(tune.bars, tune.notes)
        self.symbols, self.onsets, self.pitches = (
            self.grid.symbols,
            self.grid.onsets,
            self.grid.pitches,
        )
        self.low, self.high = min(pitches := self.pitches.tolist()), max(pitches)
        self.window = PitchWindow((self.low + self.high) / 2)
        self._labels: dict[Concept, Ints] = {}

    def labels(self, concept: Concept) -> Ints:
        """(slots,) The concept's sequence."""
        if concept not in self._labels:
            self._labels[concept] = concept.extract(self.symbols)
        return self._labels[concept]

    @cached_property
    def note_index(self) -> Ints:
        """(slots,) The index of the latest note, or 0 before the first."""
        return np.maximum((self.symbols >= PITCH).cumsum() - 1, 0)

    @cached_property
    def written_repeats(self) -> Repeats:
        """What the score's repeat signs play again."""
        return Repeats.written(self.grid, self.tune.measures)

    @cached_property
    def first_pass(self) -> Ints:
        """(notes,) The index of each note on the first pass through its written bar."""
        return self.onsets.searchsorted(self.written_repeats.slots[self.onsets])

    @cached_property
    def velocities(self) -> Ints:
        """(slots,) The velocity of the latest note."""
        return np.array([note.velocity for note in self.tune.notes])[self.note_index]

    @cached_property
    def unused_subdivisions(self) -> Bools:
        """(slots,) Where a new onset would be out of character.

        That is on triplets if the tune has none, and on sixteenths if it has none and leaves
        room enough without them.
        """
        grid, held = self.grid, self.symbols == HOLD
        free_eighths = (held & ~grid.resting & ~grid.triplets & ~grid.sixteenths).sum()
        no_triplets = held[grid.triplets].all()
        no_sixteenths = held[grid.sixteenths].all() and free_eighths >= _ENOUGH_EIGHTHS
        return (grid.triplets & no_triplets) | (grid.sixteenths & no_sixteenths)

    @cached_property
    def breaths(self) -> Bools:
        """(slots,) The rests of a beat or more, and those before and after the melody."""
        event = (self.symbols != HOLD).cumsum() - 1
        breaths = np.bincount(event) >= SLOTS
        breaths[[0, -1]] = True
        return self.grid.resting & breaths[event]

    @cached_property
    def chords(self) -> Sequence[Chord]:
        return recognition.chords_of(self.tune)

    @cached_property
    def conditioning(self) -> Floats:
        """(beats, CONDITIONING_SIZE) Meter, key and chords."""
        return beat_conditioning(self.grid, self.tune.keys, self.chords)

    @cached_property
    def chord_scales(self) -> ChordScales | None:
        sounding = any(chord.root for chord in self.chords)
        return ChordScales.of(self.grid, self.tune.keys, self.chords) if sounding else None

    @cached_property
    def scale(self) -> Bools:
        """(beats, 12) `key_scale`, with the tones of each beat's chord for what contradicts it."""
        if (chords := self.chord_scales) is None:
            return self.key_scale
        clashes = chords.clashes & (chords.excused == Priority.NONE)
        return self.key_scale & ~clashes[::SLOTS] | chords.tones[::SLOTS]

    @cached_property
    def key_scale(self) -> Bools:
        """(beats, 12) The key's pitch classes, and the tune's chromatic ones within a bar.

        A tune that ends on a minor tonic gets its leading note there, unless it is modal.
        """
        bar = self.grid.bar
        beats, classes = self.onsets // SLOTS, self.pitches % 12
        scale = key_scales(self.grid, self.tune.keys)
        if self.tune.key_estimated:
            # The neighbouring keys differ in a scale's fourth or seventh. Unless the tune
            # has one of those, the estimate can't vouch for it.
            doubtful = ~(scale.take(_FIFTHS, 1) & scale.take(_FOURTHS, 1))
            scale &= ~doubtful | (np.bincount(classes, minlength=12) > 0)
        chromatic = ~scale[beats, classes]
        key = value_at(self.tune.keys, self.tune.notes[-1].start)
        degrees = {*((classes - key.tonic.pitch_class) % 12).tolist()}
        if classes[-1] == key.tonic.pitch_class and (11 in degrees or 10 not in degrees):
            scale = with_leading_note(scale, self.grid, key, beats[-1])
            scale[beats, classes] = True

        def nearby(notes: Bools | slice, pitch_classes: Ints | list[int]) -> Bools:
            found = np.zeros((bar[-1] + 3, 12), bool)
            found[bar[beats[notes]] + 1, pitch_classes] = True
            return (found[:-2] | found[1:-1] | found[2:])[bar]

        if not chromatic.any():
            return scale
        # Where the tune has F# and no F, an F would sound wrong, whatever the signature says.
        replaced = [self._unaltered(self.tune.notes[index]) for index in np.flatnonzero(chromatic)]
        scale &= ~nearby(chromatic, replaced) | nearby(slice(None), classes)
        return scale | nearby(chromatic, classes[chromatic])

    def register_rules(
        self, window: PitchWindow, pitch_range: PitchRange, slots: Ints | slice = slice(None)
    ) -> list[Rule]:
        """Keep to the source's octave, where the pitch window is too narrow to show it.

        `slots` gives the source's slot for each slot of the new melody.
        """
        if not (window.contains(self.low) and window.contains(self.high)):
            sounding = self.pitches[self.note_index[slots], None]
            near = (sounding - 5 <= MIDI_PITCHES) & (sounding + 5 >= MIDI_PITCHES)
            return [only_pitches(near, Priority.RANGE)]
        if not (window.contains(pitch_range.low) and window.contains(pitch_range.high)):
            return [only_pitches(window.contains(MIDI_PITCHES), Priority.REPEATS)]
        return []

    def _unaltered(self, note: Note) -> int:
        """The pitch class of the scale that a chromatic note stands in for."""
        key = value_at(self.tune.keys, note.start)
        return (note.pitch + (1 if key.spell(note.pitch).fifths < key.fifths else -1)) % 12
