"""Writes a section of new material with the melody language model, between its neighbours."""

from collections.abc import Callable
from dataclasses import replace
from statistics import fmean, mode

import numpy as np

from motivic import remarks
from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH
from motivic.form.band import looped_drums
from motivic.form.joining import SINGABLE, Placed
from motivic.melody.decoding.biases import Choices, LogitBias
from motivic.melody.decoding.rules import Priority, only_pitches, pitch_set
from motivic.melody.extend import continuation
from motivic.melody.language.controls import REGISTER_SEMITONES, Controls
from motivic.melody.language.draft import Draft, bars_after
from motivic.melody.language.plan import Plan
from motivic.melody.language.writing import write
from motivic.music import Bar, Meter, Note, Tune
from motivic.music.tune import ZERO, tidy
from motivic.runtime.folder import Folder

CANDIDATES = 12
#: How many semitones a chorus's mean pitch lies above the verse's, as in pop songs.
LIFT = 3
#: The model is shown this many bars of the section that follows.
_BARS_AHEAD = 2
_JOIN_NATS = 30.0


def candidates(
    before: Placed,
    after: Placed | None,
    motif: Placed,
    *,
    bars: int,
    role: str | None,
    ending: str,
    mean_pitch: float | None,
    random: np.random.Generator,
    model: Folder,
) -> list[Tune]:
    """Melodies of `bars` bars to go between two sections, each as a tune of its own.

    They have no chords yet, and the motif's drums.
    """
    draft = _draft(before, after, _meters(motif, bars))
    first = int(draft.written.argmax())
    register = None
    if mean_pitch is not None:
        offset = (mean_pitch - fmean(n.pitch for n in draft.tune.notes)) / REGISTER_SEMITONES
        register = min(max(offset, -1), 1)
    controls = Controls(register=register, ending=ending, role=role)
    plan = Plan.of(draft, controls)
    constraints = plan.constraints
    if after is not None:
        last_bar = slice(*draft.timeline.barlines[first + bars - 1 :][:2])
        leads_on = only_pitches(_singable(after.tune.notes[0]), Priority.JOINS, last_bar)
        constraints = replace(constraints, rules=(*constraints.rules, leads_on))
    if role == "chorus":
        constraints = replace(constraints, ties=_hook(draft, first, bars))
    follows_on = _FirstNoteBias(draft.free, _singable(before.tune.notes[-1]))
    plan = replace(plan, constraints=constraints, biases=(*plan.biases, follows_on))
    with remarks.collect():  # One candidate is enough, so that some are alike doesn't matter.
        found = write(plan, _count(bars), random, model)
    return [_cut_out(tune, draft, first, bars, motif) for tune in found]


def lengthened(
    section: Placed,
    bars: int,
    random: np.random.Generator,
    model: Folder,
    cost: Callable[[Tune], float],
) -> Tune:
    """A section continued to `bars` bars, with the ending that has the least `cost`."""
    tune = section.tune
    more = bars + section.opening_bar + section.has_pickup - len(tune.bars)
    if more <= 0:
        return tune
    with remarks.collect():
        found = write(Plan.of(continuation(tune, more), Controls()), _count(more), random, model)
    return min(found, key=cost)


class _FirstNoteBias(LogitBias):
    """Holds each row's first new note to some MIDI pitches. `free` marks the slots to write."""

    def __init__(self, free: Bools, pitches: Bools) -> None:
        self.free, self.pitches = free, pitches

    def start(self, choices: Choices) -> None:
        self._is_note = choices.values >= PITCH
        self._logits = -_JOIN_NATS * (self._is_note & ~self.pitches[choices.values - PITCH])
        self._waiting = np.ones(choices.rows, bool)

    def logits(self, slot: int) -> Floats:
        return self._waiting[:, None] * self._logits

    def advance(self, slot: int, chosen: Ints) -> None:
        self._waiting &= ~(self._is_note[chosen] & self.free[slot])


def _count(bars: int) -> int:
    """Long candidates are slow to write, and differ little on the whole, so there are fewer."""
    return min(max(CANDIDATES * 16 // bars, 1), CANDIDATES)


def _singable(note: Note) -> Bools:
    return pitch_set([note.pitch + interval for interval in SINGABLE])


def _meters(motif: Placed, bars: int) -> list[Meter]:
    """A section as long as the motif has its meters, and any other has its usual one."""
    own = [bar.meter for bar in motif.root.bars[motif.opening_bar + motif.has_pickup :]]
    return own + own[-1:] * (bars - len(own)) if bars == motif.bars else [mode(own)] * bars


def _draft(before: Placed, after: Placed | None, meters: list[Meter]) -> Draft:
    """The melody of the section before, a gap in some meters, and the start of the one after."""
    melody = _melody(before)
    first = before.has_pickup + before.bars
    bars = bars_after(melody, count=first - len(melody.bars))[:first]
    room = max(bars[-1].end - melody.notes[-1].end, ZERO)
    lead_in = min(bars[0].end - melody.notes[0].start, room) if before.has_pickup else ZERO
    gap = range(first, first + len(meters))
    ahead: tuple[Note, ...] = ()
    if after is not None:
        opening = _melody(after).excerpt(0, after.has_pickup + _BARS_AHEAD)
        shift = bars[-1].end + sum(meter.length for meter in meters)
        shift -= opening.bars[0].end if after.has_pickup else 0
        ahead = tuple(note._replace(start=note.start + shift) for note in opening.notes)
        meters = [*meters, *(bar.meter for bar in opening.bars[after.has_pickup :])]
    for meter in meters:
        bars.append(Bar(bars[-1].end, meter))
    melody = replace(melody, notes=melody.notes + ahead, meters=tidy(bars, melody.meter))
    return Draft(melody, bars, gap, ahead, lead_in)


def _melody(section: Placed) -> Tune:
    """A section's notes alone, without any introduction."""
    tune = section.tune.excerpt(section.opening_bar, len(section.root.bars))
    return replace(tune, chords=(), lyrics=(), written_pickup=section.has_pickup)


def _hook(draft: Draft, first: int, bars: int) -> Repeats | None:
    """Ties that bring a section's opening quarter back as its second half starts."""
    if bars < 4 or len({bar.meter for bar in draft.bars[first : first + bars]}) > 1:
        return None
    barlines, slots = draft.timeline.barlines, np.arange(len(draft.free))
    start, stop = barlines[first], barlines[first + bars // 4]
    again = barlines[first + (bars + 1) // 2]
    slots[again : again + stop - start] = slots[start:stop]
    return Repeats(slots)


def _cut_out(tune: Tune, draft: Draft, first: int, bars: int, motif: Placed) -> Tune:
    """The new notes of a draft's result."""
    kept = {*draft.kept}
    new = replace(tune, notes=tuple(note for note in tune.notes if note not in kept))
    has_pickup = new.notes[0].start < draft.bars[first].start
    section = new.excerpt(first - has_pickup, first + bars)
    downbeat = section.bars[0].end if has_pickup else ZERO
    drums = looped_drums(motif.tune, motif.downbeat, motif.end, (downbeat, section.bars[-1].end))
    return replace(section, written_pickup=has_pickup, accompaniment=drums)
