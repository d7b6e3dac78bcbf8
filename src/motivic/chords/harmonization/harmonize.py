"""`harmonize`: several progressions for a melody.

The first is the best path through `ChordScores`. Each further one is the best path once the
earlier results' chords are penalized and a little noise is added.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization.features import CHORDS, TRIADS, HarmonizerInput
from motivic.chords.harmonization.scores import SAME_TRIAD, ChordScores
from motivic.chords.language.model import ChordModel
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.errors import RequestError
from motivic.harmony import chord_ids
from motivic.harmony.accompaniment import chord_tracks, own_tracks
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.spelling import spelled
from motivic.music import Chord, Key, Tune, value_at
from motivic.music.meter import PlayedMeasure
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
#: For a chord that holds the melody's note. Later results need it, as they avoid the best chords.
_CHORD_TONE_BONUS = 0.1
#: For a written chord that is to stay, and against the triad of one that is to be replaced.
_KEEP_BONUS, _REPLACE_PENALTY = 1e3, 4.0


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
    that play the chords. A bar that a score repeats has the same chords each time.

    Args:
        amount: Reharmonize: replace about this share of the tune's own chords, and keep the rest.
            Without it, any chords that the tune has are ignored.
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
    scores = ChordScores(melody, style, ChordModel.open(model))
    # The beat that each beat repeats. A phrase that returns gets the same biases again.
    origin = Repeats.find(grid, beat_contents(grid), beat_onsets(grid)).origin

    found: list[tuple[Chord, ...]] = []
    used = np.zeros_like(scores.emissions)
    reuse_penalty = np.where(scores.with_band, _REUSE_PENALTY_WITH_BAND, _REUSE_PENALTY)
    for attempt in range(_TRIES * n):
        noise = random.gumbel(size=(grid.bar[-1] + 1, TRIADS.max() + 1))[:, TRIADS]
        # The first result has no noise. Each attempt that finds nothing new adds more.
        noise_level = 1 + attempt - len(found) if attempt else 0
        biases = _NOISE * noise[grid.bar] * noise_level - reuse_penalty * used
        biases += _CHORD_TONE_BONUS * min(attempt, 3) * scores.chord_tones
        kept = np.zeros(grid.beats, bool)
        if amount is not None:
            kept = _choose_kept(melody, origin, amount, random)
            biases += _written_chord_biases(melody.labels, kept)
        path = scores.best_path(biases[origin])
        used += SAME_TRIAD[path]
        chords = _same_on_each_pass(_symbols(melody, path, kept), tune.measures)
        if chords not in found and (amount is None or chords != tune.chords):
            found.append(chords)
        if len(found) == n:
            break
    else:
        message = f"found only {len(found)} of the {n} progressions asked for: the tune is short"
        remarks.warn(message)
    tunes = (replace(melody.tune, chords=chords) for chords in found)
    return Tunes(replace(t, accompaniment=t.accompaniment + chord_tracks(t)) for t in tunes)


def _choose_kept(
    melody: HarmonizerInput, origin: Ints, amount: float, random: np.random.Generator
) -> Bools:
    """(beats,) Where the written chords stay. At least one is replaced, and N.C. always stays."""
    tune, written, labels = melody.tune, melody.written, melody.labels
    firsts = np.searchsorted(written, written)
    # The same chord under the same phrase is kept or replaced as one group.
    group = np.where(labels[origin[firsts]] == labels[firsts], written[origin[firsts]], written)
    groups, last = np.unique(group[labels != NO_CHORD]), written[-1]
    if last >= 0 and tune.chords[last].root == tune.keys[-1][1].tonic and len(groups) > 1:
        group = np.where(written == last, -2, group)  # The closing tonic stays.
        groups = np.unique(group[(labels != NO_CHORD) & (written != last)])
    replaced = random.permutation(groups)[: max(round(amount * len(groups)), 1)]
    return ~np.isin(group, replaced) | (labels == NO_CHORD)


def _written_chord_biases(labels: Ints, kept: Bools) -> Floats:
    """(beats, chords) Toward the written chord where it is kept, and away from it elsewhere."""
    stays = _KEEP_BONUS * (np.arange(len(CHORDS)) == labels[:, None])
    return np.where(kept[:, None], stays, -_REPLACE_PENALTY * SAME_TRIAD[labels])


def _symbols(melody: HarmonizerInput, path: Ints, kept: Bools) -> tuple[Chord, ...]:
    """A path's chord symbols, with the tune's own where they are `kept`. A pickup has none."""
    tune, written = melody.tune, melody.written
    labels = np.where(kept, NO_CHORD, chord_ids.transposed(path, melody.tonics))
    if not kept.any():
        first = np.flatnonzero(melody.features[:, :12].any(1))[0]
        labels[melody.grid.bar < melody.grid.bar[first] + tune.has_pickup] = NO_CHORD
    changes = np.flatnonzero((np.diff(labels, prepend=NO_CHORD) != 0) & (labels != NO_CHORD))
    replaced = {*written[~kept].tolist()}
    own = tune.chords if kept.any() else ()
    found = [chord for index, chord in enumerate(own) if index not in replaced]
    for beat in changes.tolist():
        start = melody.start(beat)
        if kept.any() and (beat == 0 or written[beat] != written[beat - 1]):
            start = tune.chords[written[beat]].start  # which may be ahead of the beat
        chord = _named(int(labels[beat]), value_at(tune.keys, start))
        found.append(Chord(start, chord.root, chord.tones, chord.bass))
    found.sort(key=attrgetter("start"))
    # A chord that is the same as the one before it is dropped, unless the user wrote both.
    as_written = set(own)
    later = (b for a, b in pairwise(found) if str(a) != str(b) or {a, b} <= as_written)
    return (*found[:1], *later)


@lru_cache(maxsize=1024)
def _named(label: int, key: Key) -> Chord:
    return spelled(CHORDS[label], key)


def _same_on_each_pass(
    chords: tuple[Chord, ...], measures: Sequence[PlayedMeasure]
) -> tuple[Chord, ...]:
    """The chords with those of each written measure's first pass on every later pass."""
    first_pass = {measure.written: measure for measure in reversed(measures)}
    if len(first_pass) == len(measures):
        return chords
    starts = [chord.start for chord in chords]
    # For each written measure: the chord in force at its start, if any, and then its later ones.
    held = {
        written: chords[max(bisect_right(starts, m.start) - 1, 0) : bisect_left(starts, m.end)]
        for written, m in first_pass.items()
    }
    # A chord that is held into a measure is stated again if any pass arrives from another chord.
    restated = {
        after.written
        for before, after in pairwise(measures)
        if [*map(str, held[before.written][-1:])] != [*map(str, held[after.written][:1])]
    }
    found = [*chords[: bisect_left(starts, measures[0].start)]]
    for measure in measures:
        first = first_pass[measure.written].start
        for chord in held[measure.written]:
            start = measure.start + max(chord.start, first) - first
            if (chord.start >= first or measure.written in restated) and start < measure.end:
                found.append(replace(chord, start=start))
    return (*found, *chords[bisect_left(starts, measures[-1].end) :])
