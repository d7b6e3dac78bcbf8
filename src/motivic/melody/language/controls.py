"""What a musician asks of new notes, and the phrases that tell the model so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from motivic.errors import RequestError
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import ANY, BY_ROW, ROLES, STYLES, Phrase, comes_to_rest
from motivic.melody.language.timeline import NO_ROOT, QUARTER
from motivic.music import Meter

#: A `density` of 1 multiplies the number of notes by this, and -1 divides it.
DENSITY_FACTOR = 2.0
#: A `register` of 1 asks for a mean pitch this many semitones higher, and -1 lower.
REGISTER_SEMITONES = 6
#: Notes in a quarter note, where there is no melody to go by.
_USUAL_DENSITY = 1.1
_PHRASE_BARS, _PHRASE_NOTES = 8, 32


@dataclass(frozen=True)
class Controls:
    """None leaves a thing to the model. Density and register go from -1 to 1."""

    density: float | None = None
    register: float | None = None
    #: "closed" on the tonic, or "open" off it.
    ending: str | None = None
    style: str | None = None
    #: The section of a song that the notes are for.
    role: str | None = None
    #: Whether the notes must come to rest even with no `ending`, as those with words must.
    rests: bool = False

    def __post_init__(self) -> None:
        for name in ("density", "register"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and -1 <= float(value) <= 1):
                raise RequestError(f"{name} must be a number from -1 to 1, not {value!r}")
        for name, known in (("ending", ("open", "closed")), ("style", STYLES), ("role", ROLES)):
            if (value := getattr(self, name)) not in (None, *known):
                choices = f"{', '.join(known[:-1])} or {known[-1]}"
                raise RequestError(f"{name} must be {choices}, not {value!r}")


def phrases(draft: Draft, controls: Controls, centre: float) -> list[Phrase]:
    """The tune's phrases with their endings, and then each gap with its controls.

    `centre` is the mean pitch that a `register` of 0 stands for.
    """
    density = register = None
    if controls.density is not None:
        density = _density(draft) * DENSITY_FACTOR**controls.density
    if controls.register is not None:
        register = min(max(centre + REGISTER_SEMITONES * controls.register, 0), 127)
    gaps = [
        Phrase(start, stop, None, density, register, controls.role) for start, stop in draft.gaps
    ]
    return [*_with_endings(draft, controls), *gaps]


def cadence(draft: Draft, controls: Controls, planned: Sequence[Phrase]) -> Phrase | None:
    """The phrase that ends the new notes, if they end the tune or an ending was asked for.

    Where its last bar is played more than once, this is the phrase of the first pass.
    """
    if not (draft.written[-1] or controls.ending):
        return None
    line, last = draft.timeline, np.flatnonzero(draft.written)[-1]
    phrase = next(p for p in planned if p.ending and line.bar[p.stop - 1] == last)
    before = [note for note in draft.tune.notes if note.start * QUARTER < line.time_at(phrase.stop)]
    if before and before[-1].end > draft.bars[last].start and before[-1] in draft.kept:
        if controls.ending:
            raise RequestError("the last note is locked or tied on, so no ending can be chosen")
        return None
    delay = phrase.stop - 1 - int(draft.ties.slots[phrase.stop - 1]) if draft.ties else 0
    return phrase._replace(start=max(phrase.start - delay, 0), stop=phrase.stop - delay)


def row_endings(draft: Draft, controls: Controls, phrase: Phrase) -> tuple[str | None, ...]:
    """The endings that the rows take in turn for the `cadence`. With None, a row just runs on.

    Most real phrases end as the one before them did: at rest, or running on into the next.
    """
    if phrase.ending != BY_ROW:
        return (phrase.ending,)
    line, last = draft.timeline, phrase.stop - 1
    resting = ("final", "open", "final")
    if line.root[last] != NO_ROOT:
        resting = ("final" if line.root[last] == line.tonic[last] else "open",) * 3
    if controls.rests or not runs_on(draft):
        return resting if controls.rests or draft.pickup or not draft.kept else (*resting[:2], ANY)
    return (resting[0], None, ANY, None, None, None)


def row_styles(draft: Draft, controls: Controls) -> tuple[str | None, str | None]:
    """The styles that the rows take in turn. With nothing to go by, every other row is a song."""
    if controls.style or draft.kept:
        return controls.style, controls.style
    return "pop" if draft.tune.meter == Meter(4, 4) else "folk", None


def runs_on(draft: Draft) -> bool:
    """Whether the bars before the new ones stop in the middle of a phrase."""
    first = int(draft.written.argmax())
    if not first or (draft.pickup and len(draft.bars) % 2):  # A pickup leaves room for a cadence.
        return False
    return _own_ending(draft, int(draft.timeline.barlines[first])) == ANY


def _density(draft: Draft) -> float:
    """Of the bars in which the tune has notes."""
    if not (notes := draft.tune.notes):
        return _USUAL_DENSITY
    line = draft.timeline
    slots = line.time.searchsorted(draft.onsets, "right") - 1
    lengths = np.diff(line.time[line.barlines[:-1]], append=line.end)
    lengths[0] = draft.pickup or lengths[0]
    return float(len(notes) * QUARTER / lengths[np.unique(line.bar[slots])].sum())


def _with_endings(draft: Draft, controls: Controls) -> list[Phrase]:
    """Phrases of eight bars, or of four in a new melody, which would otherwise seldom breathe.

    Where a tune's length doesn't suggest such phrases, its own go untold.
    """
    line, count, first = draft.timeline, len(draft.bars), int(draft.pickup > 0)
    last_written = int(np.flatnonzero(draft.written)[-1]) + 1
    ending, must_rest = controls.ending, controls.rests or not draft.kept
    asked = last_written if ending else count
    square = (count - first) % 4 == 0
    if not (square or ending or draft.written[-1]):
        return []
    length = _PHRASE_BARS if draft.kept else _PHRASE_BARS // 2
    inner = [bar for bar in range(first + length, count - 2, length) if abs(bar - asked) > 2]
    ends, barlines = sorted({*inner, asked, count}), line.barlines
    stops = [_before_pickup(draft, barlines[bar - 1], barlines[bar]) for bar in ends]
    found = []
    for index, (bar, (start, stop)) in enumerate(zip(ends, pairwise([0, *stops]), strict=True)):
        told = _own_ending(draft, stop)
        if told == ANY and draft.written[bar - 1] and must_rest:
            told = None
        if bar == asked and ending:
            told = ending
        elif draft.written[bar - 1] and (root := line.root[stop - 1]) != NO_ROOT and told != ANY:
            told = None if bar == count else "closed" if root == line.tonic[stop - 1] else "open"
        if told is None and bar == count:
            told = BY_ROW
        elif told is None:
            told = "closed" if (len(ends) - index) % 2 else "open"
        if square or draft.written[bar - 1]:
            found.append(
                Phrase(start, stop, "final" if told == "closed" and bar == count else told)
            )
    return found


def _before_pickup(draft: Draft, barline: int, end: int) -> int:
    """The slot at which a phrase ends in a bar, leaving room for a pickup like the tune's."""
    line = draft.timeline
    length = line.time_at(end) - line.time[barline]
    room = draft.pickup if 2 * draft.pickup <= length else 0
    return int(line.time.searchsorted(line.time_at(end) - room)) if room else int(end)


def _own_ending(draft: Draft, stop: int) -> str | None:
    """How the tune's own notes end at a slot, or None if it has none in that bar."""
    line, end = draft.timeline, draft.timeline.time_at(stop)
    count = int(draft.onsets.searchsorted(end))
    if (
        not count
        or (last := draft.tune.notes[count - 1]).end <= draft.bars[line.bar[stop - 1]].start
    ):
        return None
    if not comes_to_rest(draft.onsets[:count][-_PHRASE_NOTES:], end):
        return ANY
    return "closed" if last.pitch % 12 == line.tonic[stop - 1] else "open"
