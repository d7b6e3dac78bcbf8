"""`harmonize`: several progressions for a melody.

The first is the best path through `ChordScores`. Each further one is the best path once the
earlier results' chords are penalized and a little noise is added.
"""

from dataclasses import replace

import numpy as np

from motivic import arguments, remarks
from motivic.chords.harmonization.features import DIMINISHED, SAME_TRIAD, TRIADS, HarmonizerInput
from motivic.chords.harmonization.reharmonization import Reharmonizer
from motivic.chords.harmonization.scores import ChordScores
from motivic.chords.harmonization.symbols import symbols
from motivic.chords.language.model import ChordModel
from motivic.errors import RequestError
from motivic.harmony.accompaniment import chord_tracks, own_tracks
from motivic.harmony.chord_ids import NO_CHORD
from motivic.music import Chord, Tune
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

MOST_RESULTS = 100
MOST_BEATS = 100_000
#: The attempts for each result that is asked for.
_TRIES = 6

# These biases are in nats a beat.
#: Against a triad, for each earlier result that has it there. Other tracks narrow the choice, so
#: where they play it takes more to find another chord.
_REUSE_PENALTY, _REUSE_PENALTY_WITH_BAND = 0.35, 1.0
_NOISE = 0.15


def harmonize(
    tune: Tune,
    *,
    n: int = 4,
    amount: float | None = None,
    style: str | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """The tune with `n` different progressions, the likeliest first.

    Each keeps the tune's other tracks, whose notes its chords are chosen to fit, and gains two
    that play the chords. A phrase that returns has the same chords each time.

    Args:
        amount: Reharmonize: replace the tune's own chords for about this share of its length,
            more boldly the larger it is. Without it, any chords that the tune has are ignored.
        style: `"pop"` or `"standards"`. By default it is judged from the melody.
        model: A chord model of your own, for which chords follow which.

    >>> import motivic
    >>> first = motivic.harmonize(motivic.read("examples/harbour.abc"), n=2, seed=1)[0]
    >>> len(first.chords) > 2
    True
    """
    arguments.melody(tune)
    n = arguments.whole("n", n, 1, MOST_RESULTS)
    melody = HarmonizerInput(replace(tune, accompaniment=own_tracks(tune), change=None))
    grid, random = melody.grid, arguments.generator(seed)
    if grid.beats > MOST_BEATS:
        raise RequestError(f"the tune has {grid.beats:,} beats: the limit is {MOST_BEATS:,}")
    arguments.check_size(n, grid.beats)
    if amount is not None:
        amount = arguments.share("amount", amount)
        if (melody.labels == NO_CHORD).all():
            raise RequestError("an amount goes with chord symbols under the melody: it has none")
    chord_model = ChordModel.open(model)
    scores = ChordScores(melody, style, amount, chord_model)
    reharmonizer = None if amount is None else Reharmonizer(melody, scores, amount)

    found: list[tuple[Chord, ...]] = []
    used, bars = np.zeros_like(scores.emissions), grid.bar[scores.beats]
    with_band = scores.with_band[scores.beats, None]
    reuse_penalty = np.where(with_band, _REUSE_PENALTY_WITH_BAND, _REUSE_PENALTY)
    for attempt in range(_TRIES * n):
        noise = random.gumbel(size=(bars[-1] + 1, TRIADS.max() + 1))[:, TRIADS]
        # The first result has no noise. Each attempt that finds nothing new adds more.
        noise_level = 1 + attempt - len(found) if attempt else 0
        biases = _NOISE * noise[bars] * noise_level - reuse_penalty * used
        emissions = scores.emissions + scores.lengths[:, None] * biases[scores.origin]
        path = reharmonizer.path(emissions) if reharmonizer else scores.best_path(emissions)
        kept = reharmonizer.kept(path) if reharmonizer else None
        # Diminished chords fit most notes, and would otherwise stand in for every used chord.
        used += SAME_TRIAD[path] | DIMINISHED
        chords = symbols(melody, scores, path, kept, chord_model, style)
        if chords not in found and (amount is None or chords != tune.chords):
            found.append(chords)
        if len(found) == n:
            break
    else:
        message = f"found only {len(found)} of the {n} progressions asked for: the tune is short"
        remarks.warn(message)
    tunes = (replace(melody.tune, chords=chords) for chords in found)
    return Tunes(replace(t, accompaniment=t.accompaniment + chord_tracks(t)) for t in tunes)
