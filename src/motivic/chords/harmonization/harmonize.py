"""Chords for a melody.

A progression's score adds up, beat by beat, how well the harmonizer finds each chord to suit the
melody and each change to be timed, and how likely the chord model finds each chord after the one
before. The best is found by Viterbi's algorithm. Further ones are the best that remain once the
earlier answers' chords are held against them.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from motivic import arguments, remarks
from motivic.arrays import Bools, Floats, Ints
from motivic.chords.harmonization.features import CHORDS, SOUNDS, TRIADS, HarmonizerInput, triad
from motivic.chords.harmonization.model import Harmonizer
from motivic.chords.language.context import AFTER, BEFORE
from motivic.chords.language.model import ChordModel
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.errors import RequestError
from motivic.harmony import chord_ids
from motivic.harmony.accompaniment import accompanied, own_tracks
from motivic.harmony.chord_ids import NO_CHORD
from motivic.harmony.spelling import spelled, tonic_chord
from motivic.music import Chord, Key, Tune, value_at
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

MOST_RESULTS = 100
MOST_BEATS = 100_000
#: The weights, beside a triad's log-probability, of its quality's, the timing's and the sequence's.
_QUALITY, _TIMING, _SEQUENCE = 0.5, 1.0, 0.4
#: Nats for each beat on which the melody has a chord tone. The likeliest chords have more of those
#: than written ones do.
_FIT = -0.45
#: Each later answer gets this much of it back, since avoiding the earlier ones costs chord tones.
_LATER = 0.1
#: Nats a beat: against a triad for each earlier answer that has it, and of noise.
_USED, _NOISE = 0.35, 0.15
#: Nats a beat for a written chord that is to stay, and against one that is to go.
_STAY, _GO = 1e3, 4.0
#: Nats a beat for the tonic chord under a last note that is the tonic, and against a chord that
#: leaves a mode.
_HOME, _OUT_OF_MODE = 2.5, 4.0
_TRIES = 6
#: A change to a chord that has one chance in so many neither gains nor costs.
_USUAL_CHOICES = 10

_SAME_TRIAD = TRIADS[:, None] == TRIADS


def harmonize(
    tune: Tune,
    *,
    n: int = 4,
    amount: float | None = None,
    style: str | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """The tune with `n` different progressions, the likeliest first, each with an accompaniment.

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
    view, random = HarmonizerInput(tune), arguments.generator(seed)
    if (beats := view.grid.beats) > MOST_BEATS:
        raise RequestError(f"the tune has {beats:,} beats: the limit is {MOST_BEATS:,}")
    arguments.check_size(n, beats)
    if amount is not None:
        amount = arguments.share("amount", amount)
        if (view.labels == NO_CHORD).all():
            raise RequestError("an amount goes with chord symbols under the melody: it has none")
    chart = _Chart(view, style, ChordModel.open(model))

    found: list[tuple[Chord, ...]] = []
    used = np.zeros_like(chart.fits)
    for attempt in range(_TRIES * n):
        noise = random.gumbel(size=(view.grid.bar[-1] + 1, TRIADS.max() + 1))[:, TRIADS]
        # The first answer has no noise. Each attempt that finds nothing new adds more.
        boldness = 1 + attempt - len(found) if attempt else 0
        leans = _NOISE * noise[view.grid.bar] * boldness - _USED * used
        leans += _LATER * min(attempt, 3) * chart.tones
        kept = np.zeros(len(used), bool)
        if amount is not None:
            kept = chart.kept(amount, random)
            leans += chart.toward_written(kept)
        path = chart.best(leans[chart.origin])
        used += _SAME_TRIAD[path]
        chords = chart.chords(path, kept)
        if chords not in found and (amount is None or chords != tune.chords):
            found.append(chords)
        if len(found) == n:
            break
    else:
        message = f"found only {len(found)} of the {n} progressions asked for: the tune is short"
        remarks.warn(message)
    bare = replace(tune, accompaniment=own_tracks(tune), change=None)
    return Tunes(accompanied(replace(bare, chords=chords)) for chords in found)


class _Chart:
    """The scores of every chord on every beat. All chords are as they would be in C."""

    def __init__(self, view: HarmonizerInput, style: str | None, model: ChordModel) -> None:
        self.view, grid = view, view.grid
        #: The beat that each beat repeats. A phrase that returns is leaned the same way again.
        self.origin = Repeats.find(grid, beat_contents(grid), beat_onsets(grid)).origin
        chords, change = Harmonizer.open().read_melody(view, style)
        triads = np.log(np.exp(chords) @ _SAME_TRIAD + 1e-30)
        #: Whether the note struck on each beat is a tone of each chord.
        self.tones = tones = view.features[:, 24:36] @ chord_ids.features(SOUNDS)[:, 0].T
        self.fits = triads + _QUALITY * (chords - triads) + _FIT * tones + _toward_key(view)
        self.change, self.follows = _TIMING * change, _SEQUENCE * _following(model)
        self.own = view.labels

    def kept(self, amount: float, random: np.random.Generator) -> Bools:
        """(beats,) Where the written chords stay. One at least goes, and N.C. always stays."""
        written, own = self.view.written, self.own
        firsts = np.searchsorted(written, written)
        # A chord shares its lot with the same chord under the same phrase.
        twin = np.where(
            own[self.origin[firsts]] == own[firsts], written[self.origin[firsts]], written
        )
        chords = np.unique(twin[own != NO_CHORD])
        tune, last = self.view.tune, written[-1]
        closes = last >= 0 and tune.chords[last].root == tune.keys[-1][1].tonic and len(chords) > 1
        if closes:  # The closing tonic stays.
            twin = np.where(written == last, -2, twin)
            chords = np.unique(twin[(own != NO_CHORD) & (written != last)])
        chords = random.permutation(chords)
        return ~np.isin(twin, chords[: max(round(amount * len(chords)), 1)]) | (own == NO_CHORD)

    def toward_written(self, kept: Bools) -> Floats:
        own = self.own[:, None]
        stays = _STAY * (np.arange(len(CHORDS)) == own)
        return np.where(kept[:, None], stays, -_GO * _SAME_TRIAD[self.own])

    def best(self, leans: Floats) -> Ints:
        fits, shifts = self.fits + leans, np.diff(self.view.tonics, prepend=self.view.tonics[0])
        totals, every = fits[0], np.arange(len(CHORDS))
        steps = []
        for fit, change, shift in zip(
            fits[1:], self.change[1:].tolist(), shifts[1:].tolist(), strict=True
        ):
            held = totals[chord_ids.transposed(every, shift)] if shift else totals  # in a new key
            # Only the best few chords can be worth leaving from.
            leaders = held.argpartition(-8)[-8:].copy()
            lead = held.take(leaders)
            arrives = (lead[:, None] + self.follows.take(leaders, 0)).max(0) + change
            steps.append((arrives > held, leaders, lead, shift))
            totals = np.maximum(arrives, held) + fit
        path = [chord := int(totals.argmax())]
        for changed, leaders, lead, shift in reversed(steps):
            if changed[chord]:
                chord = int(leaders[(lead + self.follows[leaders, chord]).argmax()])
            path.append(chord := int(chord_ids.transposed(every, shift)[chord]) if shift else chord)
        return np.array(path[::-1])

    def chords(self, path: Ints, kept: Bools) -> tuple[Chord, ...]:
        """A path's symbols, with the tune's own where they are `kept`. A pickup has none."""
        view, tune = self.view, self.view.tune
        numbers = np.where(kept, NO_CHORD, chord_ids.transposed(path, view.tonics))
        if not kept.any():
            first = np.flatnonzero(view.features[:, :12].any(1))[0]
            numbers[view.grid.bar < view.grid.bar[first] + tune.has_pickup] = NO_CHORD
        starts = np.flatnonzero((np.diff(numbers, prepend=NO_CHORD) != 0) & (numbers != NO_CHORD))
        gone = {*view.written[~kept].tolist()}
        own = tune.chords if kept.any() else ()
        found = [chord for index, chord in enumerate(own) if index not in gone]
        for beat in starts.tolist():
            start = view.start(beat)
            if kept.any() and (beat == 0 or view.written[beat] != view.written[beat - 1]):
                start = tune.chords[view.written[beat]].start  # which may be ahead of the beat
            chord = _named(int(numbers[beat]), value_at(tune.keys, start))
            found.append(Chord(start, chord.root, chord.tones, chord.bass))
        found.sort(key=lambda chord: chord.start)
        # A new chord may be the same as its neighbour, and then only goes on.
        written = set(own)
        later = (b for a, b in pairwise(found) if str(a) != str(b) or {a, b} <= written)
        return (*found[:1], *later)


@lru_cache(maxsize=1024)
def _named(number: int, key: Key) -> Chord:
    return spelled(CHORDS[number], key)


def _toward_key(view: HarmonizerInput) -> Floats:
    """(beats, chords) What the key itself asks for."""
    leans, tune = np.zeros((view.grid.beats, len(CHORDS))), view.tune
    for index, (_, key) in enumerate(tune.keys):
        if view.is_modal(key) and (beats := view.key == index).any():
            notes = chord_ids.features(chord_ids.transposed(SOUNDS, view.tonics[beats][0]))[:, 0]
            leans[beats] -= _OUT_OF_MODE * np.delete(notes, [*key.scale], 1).any(1)
    last = min(view.grid.beat_at(tune.notes[-1].start), view.grid.beats - 1)
    home = tonic_chord(tune.keys[view.key[last]][1])
    if tune.notes[-1].pitch % 12 == home.pitch_classes[0]:
        leans[last:, triad(home.transposed(-int(view.tonics[last]))) == TRIADS] += _HOME
    return leans


@lru_cache(maxsize=4)
def _following(model: ChordModel) -> Floats:
    """The log-probability of each of `CHORDS` after each other one."""
    known = model.vocabulary.ids[model.vocabulary.entries(SOUNDS)]
    before, after = (np.full((len(known), size), NO_CHORD) for size in (BEFORE, AFTER))
    before[:, 0] = known
    chances, bass = model.probabilities(before, after)
    entries = model.vocabulary.entries(chord_ids.transposed(known[None], -bass[:, None]))
    chances = np.take_along_axis(chances, entries, 1) + 1e-6
    gains = np.log(_USUAL_CHOICES * chances / chances.sum(1, keepdims=True))
    return gains - 1e4 * np.eye(len(known))  # No chord changes to itself.
