"""Downbeat tracking: which beats start a bar.

In a performance a network hears them, and a hidden Markov model over the position in the bar keeps
the bars regular. In a file that a program made from notation, the velocities may mark them.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import repeat

import numpy as np

from motivic.analysis.timing import network
from motivic.analysis.timing.features import Performance
from motivic.analysis.viterbi import switch, viterbi
from motivic.arrays import Floats, Ints
from motivic.music import Meter, Note

#: The cost of a bar whose length is not the usual one, and of each more of that length in a row.
_ODD_BAR, _ODD_AGAIN = 18.0, 5.0
#: How much less a half bar costs, which is the commonest odd bar.
_HALF_BAR = 2.0
#: The log-odds in favour of four beats in a bar.
_COMMON_TIME = 0.3


class DownbeatTracker:
    """Finds the bars of one performance, given the seconds of its beats."""

    def __init__(self, performance: Performance, beats: Floats) -> None:
        # The network has heard no silence before the first beat with a note, or after the last.
        first, last = np.interp(performance.onsets[[0, -1]], beats, np.arange(len(beats))) + 0.06
        first = min(int(first), len(beats) - 2)
        heard = beats[first : int(last) + 2]
        starts, lengths, kinds = network.predict("beats", performance.beat_features(heard))
        #: For each beat, the log-odds that it is a downbeat.
        self.log_odds = np.zeros(len(beats))
        self.log_odds[first : first + len(heard)] = starts[:, 1] - starts[:, 0]
        votes = lengths.mean(axis=0) + _COMMON_TIME * (np.array(network.BAR_LENGTHS) == 4)
        #: The likeliest number of beats in a bar.
        self.bar_length = network.BAR_LENGTHS[int(votes.argmax())]
        self.is_compound = bool(kinds.mean(axis=0).argmax())

    def track(self, usual: int, *, regular: bool) -> Ints:
        """The numbers of the beats that start a bar.

        Bars have the `usual` number of beats. Unless they are `regular`, a few may differ.
        """
        odd = [] if regular else [n for n in range(2, max(usual + 2, 5)) if n != usual]
        lengths = np.array([usual, *odd])
        ends = np.cumsum(lengths)
        firsts = ends - lengths
        transitions = np.where(np.eye(ends[-1], k=1), 0, -np.inf)
        costs = np.tile(_ODD_BAR - _HALF_BAR * (2 * lengths == usual), (len(lengths), 1))
        np.fill_diagonal(costs, _ODD_AGAIN)
        costs[:, 0] = 0
        transitions[np.ix_(ends - 1, firsts)] = -costs
        is_first = np.isin(np.arange(ends[-1]), firsts)
        emissions = np.outer(self.log_odds, is_first)
        emissions[0, usual:] -= _ODD_BAR
        return np.flatnonzero(is_first[viterbi(emissions, repeat(transitions))])


def accented_barlines(notes: Sequence[Note], meter: Meter) -> list[Fraction]:
    """The barlines that a part's velocities mark, or none if they mark no bars.

    Programs that play ABC start a pickup at time 0. They mark each bar by playing its first note,
    and the first of the piece, at the highest of a few fixed velocities.
    """
    velocities = {note.velocity for note in notes}
    if not 2 <= len(velocities) <= 4:
        return []
    loudest = max(velocities)
    accents = sorted({round(note.start * 8) for note in notes[1:] if note.velocity == loudest})
    bar = max(round(meter.length * 8), 1)
    bars = round(notes[-1].start - notes[0].start) * 8 / bar
    if len(accents) < max(3, 0.6 * bars):
        return []
    if 2 * np.median(np.diff(accents)) == bar and 2 * accents[0] % bar:  # Half bars are marked too.
        accents = [at for at in accents if 2 * ((at - accents[0]) % bar) != bar]
    if len(accents) < 3 or np.mean(np.diff(accents) % bar == 0) < 0.7:
        return []
    # A repeat or a new section may start at another place in the file's bars.
    places, which = np.unique(np.array(accents) % bar, return_inverse=True)
    path = viterbi((np.arange(len(places)) == place for place in which), repeat(switch(1.4)))
    return [Fraction(at, 8) for at, fits in zip(accents, path == which, strict=True) if fits]
