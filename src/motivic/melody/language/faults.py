"""What a musician would hold against a few new bars."""

from itertools import compress, pairwise

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.symbols import PITCH
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import onsets_of

_ENOUGH_PITCHES = 5


def faults(symbols: Ints, draft: Draft) -> int:
    """How many faults one row of symbols has. What the tune itself does is no fault."""
    onsets = onsets_of(symbols)
    pitches, new = symbols[onsets], draft.free[onsets]
    if not new.any():
        return 5
    leaps, joined = abs(np.diff(pitches)), new[1:] | new[:-1]
    own = leaps[~joined]
    widest = own.max(initial=0)
    bars = _bars(symbols, draft)
    written = [*compress(bars, draft.written)]
    # A given bar counts both with and without a new pickup at its end.
    kept = {*compress(bars, ~draft.written), *_bars(draft.grid.symbols, draft)}
    stutters = np.array([a == b and any(a) for a, b in pairwise(bars)], bool)
    beside = draft.written[1:] | draft.written[:-1]
    ends, on_barline = draft.written[-1] and new[-1], draft.timeline.position[onsets[-1]] == 0
    found = {
        "a leap of a seventh, or past an octave": bool(
            ((leaps > max(widest, 9)) & (leaps != 12) & joined).any()
        ),
        "an awkward join": bool((leaps[new[1:] != new[:-1]] > max(widest, 9)).any()),
        "a leap to the last note": ends and leaps[-1:].sum() > (5 if on_barline else 4),
        "too few notes": not draft.kept and new.sum() < 2 * len(written),
        "a bar three times, every other bar": any(
            any(bar) and bar == bars[i + 2] == bars[i + 4] and draft.written[i : i + 5 : 2].any()
            for i, bar in enumerate(bars[:-4])
        ),
        "too few pitches": len({*pitches[new].tolist()}) < min(new.sum() // 3, _ENOUGH_PITCHES),
        "nothing new at the end": len(written) > 1 and draft.written[-1] and kept >= {*written},
        "a bar that stutters": bool((stutters & beside).any() and not (stutters & ~beside).any()),
        "a loop": len(written) >= 4 and 2 * len({*written}) <= len(written),
    }
    return sum(map(bool, found.values()))


def _bars(symbols: Ints, draft: Draft) -> list[bytes]:
    """The onsets and pitches of each bar."""
    notes = symbols * (symbols >= PITCH)
    return [notes[start:stop].tobytes() for start, stop in pairwise(draft.timeline.barlines)]
