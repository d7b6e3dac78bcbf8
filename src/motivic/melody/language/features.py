"""The network's inputs, as indices into its embedding tables. Training and decoding share them.

No input or output is an absolute pitch. Each is relative to the key, the chord or another note, so
the model behaves the same in every key and octave.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import PITCH
from motivic.melody.language.timeline import NEVER, NO_ROOT, QUARTER, Timeline

STYLES = ("pop", "jazz", "folk", "dance", "hymn", "lied", "classical")
ROLES = ("verse", "chorus", "bridge")
#: A phrase ends off the tonic, or on it, or on it as the end of the whole tune.
ENDINGS = ("open", "closed", "final")
#: The model is told where the phrase stops, but not how: it may run on into the next.
ANY = "any"
#: The rows of a batch end in different ways. See `Variant`.
BY_ROW = "by row"
#: The kinds of token: the start of a passage, a note, and a given note that is shown ahead of time.
START, NOTE, AHEAD = range(3)
#: Stands for a pitch that isn't given.
NO_PITCH = 128
#: The widest interval in scale steps that is told apart from wider ones.
STEPS = 10

# Times are exact up to two quarter notes, and coarser from there on.
_DURATIONS = np.array([*range(1, 25), *range(27, 49, 3), 54, 60, 66, 72, 84, 96, 144, 192, NEVER])
_DISTANCES = np.array([1, 4, 7, 10, 13, 19, 25, 37, 49, 73, 97, 145, 193, 385, NEVER])
#: Notes in a quarter note.
_DENSITIES = 2 ** np.arange(-1.5, 2, 0.2)
_DEGREES = np.array([0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6])

#: How many values each feature has. The rhythm head sees only the first group, the pitch head the
#: first two, and the Transformer all three.
_RHYTHM = {
    "gap": 42, "rest": 17, "meter": 12, "position": 73, "subdivision": 12, "beats_left": 6,
    "to_chord": 16, "to_target": 16, "to_end": 16, "bars_left": 18, "bar_in_phrase": 9,
    "density": 20, "ending": 4, "role": 4, "style": 8,
}  # fmt: skip
_HARMONY = {
    "mode": 5, "root": 13, "low_tones": 16, "middle_tones": 16, "high_tones": 16, "next_root": 13,
    "next_low_tones": 16, "next_middle_tones": 16, "next_high_tones": 16, "register": 26,
    "target": 26,
}  # fmt: skip
_NOTE = {"kind": 3, "pitch_class": 12, "interval": 34, "height": 34, "above_root": 13, "tone": 2}
_SIZES = _RHYTHM | _HARMONY | _NOTE
_OFFSETS = np.cumsum([0, *_SIZES.values()])
RHYTHM_FEATURES, SLOT_FEATURES, NOTE_FEATURES = len(_RHYTHM), len(_RHYTHM | _HARMONY), len(_SIZES)
RHYTHM_VALUES, SLOT_VALUES, NOTE_VALUES = (
    int(_OFFSETS[count]) for count in (RHYTHM_FEATURES, SLOT_FEATURES, NOTE_FEATURES)
)
GAPS = _RHYTHM["gap"]


class Phrase(NamedTuple):
    """What the model is told of the slots from `start` up to `stop`. None leaves a thing open."""

    start: int
    stop: int
    #: One of `ENDINGS`, `ANY` or `BY_ROW`. With it, the model is also told how much is left.
    ending: str | None = None
    #: Notes in a quarter note.
    density: float | None = None
    #: The mean MIDI pitch.
    register: float | None = None
    #: One of `ROLES`.
    role: str | None = None


class Variant(NamedTuple):
    """What the model is told in some rows of a batch, so that their melodies differ in kind."""

    style: str | None = None
    #: Of the phrase that ends `BY_ROW`.
    ending: str | None = None


class History(NamedTuple):
    """What the features need of the melody so far. Each array has an entry for each row or note."""

    #: The slot and the pitch of the latest note.
    onset: Ints
    pitch: Ints
    #: The slot at which that note gave way to a rest, or -1 if it sounds on.
    release: Ints
    #: The rounded mean of the pitches so far.
    mean: Ints
    #: An index into `Features.variants`.
    variant: Ints


class Features:
    """The inputs for one timeline, under its phrases and for each of some variants.

    `given` holds a symbol at each slot whose note is known ahead of time, and 0 elsewhere. The next
    such note is the target that the melody leads into.
    """

    def __init__(
        self,
        timeline: Timeline,
        phrases: Sequence[Phrase] = (),
        variants: Sequence[Variant] = (Variant(),),
        given: Ints | None = None,
    ) -> None:
        self.timeline = line = timeline
        self.variants = variants
        given = np.zeros(len(line), np.int64) if given is None else given
        target, to_target = line.following(np.flatnonzero(given >= PITCH))
        self._target = np.where(target < 0, NO_PITCH, given[target].astype(np.int64) - PITCH)
        self._register = np.full(len(line), NO_PITCH)
        # A change is looked for from the next slot on, so that it is still to come.
        change, _ = line.following(np.flatnonzero(np.diff(line.tones) | np.diff(line.root)))
        to_chord = np.where(change < 0, NEVER, line.time[change + 1] - line.time)
        next_root = np.where(change < 0, NO_ROOT, line.root[change + 1])
        next_tones = np.where(change < 0, 0, line.tones[change + 1])

        values = np.zeros((SLOT_FEATURES, len(line)), np.int64)
        row = dict(zip(_SIZES, values, strict=False))
        row["meter"][:], row["mode"][:] = line.meter, line.mode
        row["position"][:] = np.minimum(line.position, _SIZES["position"] - 1)
        row["subdivision"][:] = line.subdivision
        row["beats_left"][:] = np.minimum(line.beats_left, _SIZES["beats_left"] - 1)
        row["to_chord"][:], row["to_target"][:] = _distance(to_chord), _distance(to_target)
        row["to_end"][:] = _distance(np.array(NEVER))
        for prefix, root, tones in (("", line.root, line.tones), ("next_", next_root, next_tones)):
            row[f"{prefix}root"][:] = np.where(root == NO_ROOT, root, (root - line.signature) % 12)
            in_key = tones.astype(np.int64) * 0x1001 >> line.signature  # a rotation of 12 bits
            for shift, name in enumerate(("low", "middle", "high")):
                row[f"{prefix}{name}_tones"][:] = in_key >> 4 * shift & 15
        tables = np.tile(values.T, (len(variants), 1, 1))
        for (style, ending), table in zip(variants, tables, strict=True):
            row = dict(zip(_SIZES, table.T, strict=False))
            row["style"][:] = _choice(STYLES, style)
            for each in phrases:
                self._describe(each._replace(ending=ending) if each.ending == BY_ROW else each, row)
        self._slots = tables.reshape(-1, SLOT_FEATURES) + _OFFSETS[:SLOT_FEATURES]
        references = (self._target, self._register, line.signature, line.root, line.tones)
        self._references = np.stack([*references, next_tones], 1) + _RELATION_ROWS[2:8]

    def _describe(self, phrase: Phrase, row: dict[str, Ints]) -> None:
        line, span = self.timeline, slice(phrase.start, phrase.stop)
        if phrase.role is not None:
            row["role"][span] = _choice(ROLES, phrase.role)
        if phrase.density is not None:
            row["density"][span] = 1 + _DENSITIES.searchsorted(phrase.density)
        if phrase.register is not None:
            self._register[span] = round(phrase.register)
        if phrase.ending is not None:
            bars = line.bar[span]
            row["ending"][span] = _choice(ENDINGS, None if phrase.ending == ANY else phrase.ending)
            row["to_end"][span] = _distance(line.time_at(phrase.stop) - line.time[span])
            row["bars_left"][span] = 1 + np.minimum(bars[-1] - bars, _SIZES["bars_left"] - 2)
            first = bars[0] + (line.position[phrase.start] > 0)  # A pickup doesn't count.
            row["bar_in_phrase"][span] = 1 + (bars - first) % 8

    def of_slots(self, slots: Ints, history: History) -> Ints:
        """(n, SLOT_FEATURES) What the heads know at some slots."""
        time = self.timeline.time
        features = self._slots.take(slots + history.variant * len(time), 0)
        now = time.take(slots)
        features[:, 0] += _DURATIONS.searchsorted(now - time.take(history.onset), "right")
        features[:, 1] += (history.release >= 0) * (1 + _distance(now - time.take(history.release)))
        features[:, -2] += _intervals(12)[history.pitch, self._register.take(slots)]
        features[:, -1] += _intervals(12)[history.pitch, self._target.take(slots)]
        return features

    def of_notes(self, slots: Ints, pitches: Ints, history: History, kinds: Ints | int) -> Ints:
        """(n, NOTE_FEATURES) The Transformer's input for notes that start at some slots."""
        line, features = self.timeline, np.empty((len(slots), NOTE_FEATURES), np.int64)
        features[:, :SLOT_FEATURES] = self.of_slots(slots, history)
        own, root = features[:, SLOT_FEATURES:], line.root.take(slots)
        own[:, 0] = kinds
        own[:, 1] = (pitches - line.signature.take(slots)) % 12
        own[:, 2] = _intervals(16)[history.pitch, pitches]
        own[:, 3] = _intervals(16)[history.mean, pitches]
        own[:, 4] = np.where(root == NO_ROOT, root, (pitches - root) % 12)
        own[:, 5] = line.tones.take(slots) >> pitches % 12 & 1
        own += _OFFSETS[SLOT_FEATURES:-1]
        return features

    def references(self, slots: Ints, history: History) -> Ints:
        """(n, RELATIONS + 1) The rows of `relations()` by which to judge pitches at some slots."""
        rows = np.empty((len(slots), len(_RELATION_ROWS)), np.int64)
        rows[:, 0], rows[:, 1] = history.pitch, history.mean + _RELATION_ROWS[1]
        rows[:, 2:8] = self._references.take(slots, 0)
        rows[:, 8] = self._step_rows(slots, history.pitch)
        return rows

    def steps(self, slots: Ints, pitches: Ints, history: History) -> Ints:
        """Each note's interval in scale steps, plus `STEPS`."""
        return relations()[self._step_rows(slots, history.pitch), pitches]

    def _step_rows(self, slots: Ints, previous: Ints) -> Ints:
        return _RELATION_ROWS[8] + 12 * previous + self.timeline.signature.take(slots)


def comes_to_rest(onsets: Ints, end: int) -> bool:
    """Whether the last of a phrase's notes is long for that phrase. Times are a timeline's."""
    gaps = np.diff(onsets, append=end)
    return bool(gaps[-1] >= max(QUARTER, 1.5 * np.median(gaps)))


def _choice(names: Sequence[str], name: str | None) -> int:
    return 0 if name is None else 1 + names.index(name)


def _distance(times: Ints) -> Ints:
    return _DISTANCES.searchsorted(times, "right")


@cache
def _intervals(widest: int) -> Ints:
    """(from, to) The interval, clipped and counted from 0. `NO_PITCH` gives one value more."""
    pitches = np.arange(NO_PITCH + 1)
    table = np.clip(pitches - pitches[:, None], -widest, widest) + widest
    table[NO_PITCH] = table[:, NO_PITCH] = 2 * widest + 1
    return table


#: The pitch head scores a pitch by its relation to each of: the last pitch, the mean pitch, the
#: target, the register, the key, the chord's root, the chord's tones and the next chord's.
RELATIONS = 8
_RELATION_SIZES = (50, 50, 26, 34, 12, 13, 2, 2)
RELATION_VALUES = sum(_RELATION_SIZES)
_RELATION_ROWS = np.cumsum([0, 129, 129, 129, 129, 12, 13, 4096, 4096])


@cache
def relations() -> Ints:
    """(references, MIDI pitches) Which output of the pitch head scores each pitch.

    The last rows give scale steps instead, for the pointer.
    """
    pitches, classes = np.arange(128, dtype=np.int16), np.arange(13, dtype=np.int16)[:, None]
    above = np.where(classes == NO_ROOT, NO_ROOT, (pitches - classes) % 12)
    in_chord = np.arange(4096, dtype=np.int16)[:, None] >> pitches % 12 & 1
    tables = [_intervals(widest)[:, :128] for widest in (24, 24, 12, 16)]
    tables += [above[:12], above, in_chord, in_chord]
    offsets = np.cumsum([0, *_RELATION_SIZES]).tolist()
    octaves, within = np.divmod(pitches - classes[:12], 12)
    degrees = 7 * octaves + _DEGREES[within]  # signatures x pitches
    steps = np.clip(degrees - degrees.T[:, :, None], -STEPS, STEPS).reshape(-1, 128) + STEPS
    shifted = [table + offset for table, offset in zip(tables, offsets, strict=False)]
    return np.concatenate([*shifted, steps], dtype=np.int16, casting="unsafe")


def quarters(timeline: Timeline, start: int, stop: int) -> float:
    """The quarter notes from one slot up to another."""
    return (timeline.time_at(stop) - timeline.time_at(start)) / QUARTER


def onsets_of(symbols: Ints, where: Bools | bool = True) -> Ints:
    """The slots at which notes start."""
    return np.flatnonzero((symbols >= PITCH) & where)
