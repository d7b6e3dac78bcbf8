"""A user's tune, made ready for the networks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from motivic import arguments
from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import beat_conditioning, key_conditioning, meter_conditioning
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.harmony import recognition
from motivic.melody.vae.network import Network, Posterior
from motivic.music import Chord, Note, Tune, value_at
from motivic.music.track import pitched

#: Free eighths in a tune that make sixteenths needless.
_ROOM = 8
_FIFTHS, _FOURTHS = (np.arange(12) + 7) % 12, (np.arange(12) + 5) % 12


class Source:
    """A tune's grid, and what follows from it slot by slot and beat by beat."""

    def __init__(self, tune: Tune) -> None:
        self.tune = arguments.melody(tune)
        self.grid = Grid.of(tune.bars, tune.notes)
        self.symbols = self.grid.symbols
        self.onsets = (self.symbols >= PITCH).nonzero()[0]
        self.pitches = self.symbols[self.onsets] - PITCH
        self.low, self.high = min(pitches := self.pitches.tolist()), max(pitches)
        self._labels: dict[Concept, Ints] = {}
        self.view = PitchWindow((self.low + self.high) / 2)

    @cached_property
    def note(self) -> Ints:
        """(slots,) The index of the latest note, or 0 before the first."""
        return np.maximum((self.symbols >= PITCH).cumsum() - 1, 0)

    @cached_property
    def velocities(self) -> Ints:
        """(slots,) The velocity of the latest note."""
        return np.array([note.velocity for note in self.tune.notes])[self.note]

    @cached_property
    def resting(self) -> Bools:
        """(slots,) Whether nothing sounds."""
        starts = self.symbols != HOLD
        return self.symbols[starts][starts.cumsum() - 1] == REST

    @cached_property
    def too_fine(self) -> Bools:
        """(slots,) Where a new onset would be out of character.

        That is on triplets if the tune has none, and on sixteenths if it has none and leaves
        room enough without them.
        """
        grid, silent = self.grid, self.symbols == HOLD
        roomy = (silent & ~self.resting & ~grid.triplets & ~grid.sixteenths).sum() >= _ROOM
        no_triplets, no_sixteenths = silent[grid.triplets].all(), silent[grid.sixteenths].all()
        return (grid.triplets & no_triplets) | (grid.sixteenths & (no_sixteenths and roomy))

    @cached_property
    def chords(self) -> Sequence[Chord]:
        """The chord symbols, or else the chords that the other tracks sound."""
        tune = self.tune
        if any(chord.root for chord in tune.chords) or not pitched(tune.accompaniment):
            return tune.chords
        return recognition.recognize(tune)[0]

    @cached_property
    def cues(self) -> Floats:
        """(beats, CONDITIONING_SIZE) Meter, key and chords."""
        return beat_conditioning(self.grid, self.tune.keys, self.chords)

    @cached_property
    def palette(self) -> Bools:
        """(beats, 12) The pitch classes of the key, and the tune's chromatic ones nearby."""
        bar = self.grid.bar
        beats, classes = self.onsets // SLOTS, self.pitches % 12
        scale = key_conditioning(self.grid, self.tune.keys)[:, :12] > 0
        if self.tune.key_estimated:
            # The neighbouring keys differ in a scale's fourth or seventh. Unless the tune
            # sounds one of those, the estimate can't vouch for it.
            doubtful = ~(scale.take(_FIFTHS, 1) & scale.take(_FOURTHS, 1))
            scale &= ~doubtful | (np.bincount(classes, minlength=12) > 0)
        chromatic = ~scale[beats, classes]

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

    def _unaltered(self, note: Note) -> int:
        """The pitch class of the scale that a chromatic note stands in for."""
        key = value_at(self.tune.keys, note.start)
        return (note.pitch + (1 if key.spell(note.pitch).fifths < key.fifths else -1)) % 12

    def labels(self, concept: Concept) -> Ints:
        if concept not in self._labels:
            self._labels[concept] = concept.extract(self.symbols)
        return self._labels[concept]

    def tokens(self, view: PitchWindow, concept: Concept, *, rest: bool) -> tuple[Ints, Ints]:
        """What a VAE models and is given: labels and nothing or, with `rest`, notes and labels."""
        labels = view.label_tokens(concept)[self.labels(concept)]
        return (view.tokens[self.symbols], labels) if rest else (labels, 0 * labels)

    def encode(
        self, network: Network, view: PitchWindow, concept: Concept, *, rest: bool
    ) -> Posterior:
        return encode([self], network, view, concept, rest)[0]


def encode(
    sources: Sequence[Source], network: Network, view: PitchWindow, concept: Concept, rest: bool
) -> list[Posterior]:
    """Each source's posterior, from one run of the network if they are equally long."""
    if len({source.grid.beats for source in sources}) > 1:
        return [source.encode(network, view, concept, rest=rest) for source in sources]
    tokens, given = np.array([s.tokens(view, concept, rest=rest) for s in sources]).swapaxes(0, 1)
    cues = np.array([meter_conditioning(source.grid) for source in sources])
    means, log_variances, span = network.encode(tokens, given, cues)
    return [Posterior(mean, log_variances[row], span) for row, mean in enumerate(means)]
