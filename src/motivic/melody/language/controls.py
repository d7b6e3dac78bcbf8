"""What a musician asks of new notes, and the phrases that tell the model so."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from motivic.errors import RequestError
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import EITHER, ENDINGS, ROLES, STYLES, Phrase
from motivic.melody.language.timeline import NO_ROOT, QUARTER

#: A `density` of 1 multiplies the number of notes by this, and -1 divides it.
DENSITY_FACTOR = 2.0
#: A `register` of 1 raises the mean pitch by this many semitones, and -1 lowers it.
REGISTER_SEMITONES = 5
#: Notes in a quarter note, where there is no melody to go by.
_USUAL_DENSITY = 1.1
_PHRASE_BARS = 8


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
    return [*_with_endings(draft, controls.ending), *gaps]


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


def _density(draft: Draft) -> float:
    """Of the bars in which the tune has notes."""
    if not (notes := draft.tune.notes):
        return _USUAL_DENSITY
    line = draft.timeline
    slots = line.time.searchsorted([float(note.start) * QUARTER for note in notes], "right") - 1
    lengths = np.diff(line.time[line.barlines[:-1]], append=line.end)
    lengths[0] = draft.pickup or lengths[0]
    return float(len(notes) * QUARTER / lengths[np.unique(line.bar[slots])].sum())


def _with_endings(draft: Draft, ending: str | None) -> list[Phrase]:
    """Phrases of eight bars. Where a tune's length doesn't suggest those, its phrases go untold."""
    line, count, first = draft.timeline, len(draft.bars), int(draft.pickup > 0)
    last_written = int(np.flatnonzero(draft.written)[-1]) + 1
    asked = last_written if ending else count
    square = (count - first) % 4 == 0
    if not (square or ending or draft.written[-1]):
        return []
    inner = [
        bar for bar in range(first + _PHRASE_BARS, count - 2, _PHRASE_BARS) if abs(bar - asked) > 2
    ]
    ends, barlines = sorted({*inner, asked, count}), line.barlines
    stops = [_before_pickup(draft, barlines[bar - 1], barlines[bar]) for bar in ends]
    found = []
    for index, (bar, (start, stop)) in enumerate(zip(ends, pairwise([0, *stops]), strict=True)):
        closed = ending == "closed" if bar == asked and ending else _closes(draft, bar - 1, stop)
        if closed is None and bar == count:
            found.append(Phrase(start, stop, EITHER))
        elif square or draft.written[bar - 1]:
            closed = (len(ends) - index) % 2 == 1 if closed is None else closed
            found.append(Phrase(start, stop, ENDINGS[closed * (1 + (bar == count))]))
    return found


def _before_pickup(draft: Draft, barline: int, end: int) -> int:
    """The slot at which a phrase ends in a bar, leaving room for a pickup like the tune's."""
    line = draft.timeline
    length = line.time_at(end) - line.time[barline]
    room = draft.pickup if 2 * draft.pickup <= length else 0
    return int(line.time.searchsorted(line.time_at(end) - room)) if room else int(end)


def _closes(draft: Draft, bar: int, stop: int) -> bool | None:
    """Whether a phrase ends on the tonic, if its last chord or the tune's own notes tell."""
    line, notes = draft.timeline, draft.tune.notes
    tonic, root = line.tonic[stop - 1], line.root[stop - 1]
    if draft.written[bar] and root != NO_ROOT:
        return bool(root == tonic)
    time = line.time_at(stop) / QUARTER
    last = next((note for note in reversed(notes) if note.start < time), None)
    if last is None or last.end <= draft.bars[bar].start:
        return None
    return bool(last.pitch % 12 == tonic)
