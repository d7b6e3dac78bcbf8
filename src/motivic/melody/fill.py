"""Writes some bars of a tune anew."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain, compress

from motivic import arguments
from motivic.arguments import Bars, measures_named
from motivic.errors import RequestError
from motivic.melody.language.controls import Controls
from motivic.melody.language.draft import Draft, bars_after
from motivic.melody.language.plan import Plan
from motivic.melody.lyrics.writing import write_to_lyrics
from motivic.melody.source import Source
from motivic.melody.variation.request import Notes
from motivic.melody.variation.scope import locked_notes
from motivic.music import Key, Note, Tune
from motivic.music.track import pitched
from motivic.runtime.folder import Folder

_MOMENT = Fraction(1, 1000)


def fill(
    tune: Tune,
    *,
    bars: Bars,
    n: int = 8,
    lyrics: str | None = None,
    density: float | None = None,
    register: float | None = None,
    ending: str | None = None,
    style: str | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    lock_bars: Bars | None = None,
    lock_notes: Notes | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """`n` tunes with `bars` written anew, empty or not, to lead into what follows them.

    Every other note stays, and so does a note that is tied into those bars or out of them. The
    options are those of `extend`, and `ending` is about the last of the bars.

    >>> import motivic
    >>> ends = motivic.Tune([motivic.Note(60, 0, 4), motivic.Note(67, 12, 4)])
    >>> whole = motivic.fill(ends, bars="2-3", seed=1)[0]
    >>> (whole.notes[0], whole.notes[-1]) == ends.notes, len(whole.notes) > 3
    (True, True)
    """
    controls = Controls(density, register, ending, style, rests=lyrics is not None)
    draft = with_gaps(arguments.melody(tune), bars, lock_bars, lock_notes)
    plan = Plan.of(draft, controls, key, pitch_range)
    return write_to_lyrics(plan, lyrics, density, n, seed, model)


def with_gaps(
    tune: Tune, bars: Bars | None, lock_bars: Bars | None = None, lock_notes: Notes | None = None
) -> Draft:
    """The tune with some bars to write, or all. They may be empty bars after its last note."""
    numbered = _with_empty_bars(tune)
    measures = numbered.numbered_measures if bars is None else measures_named(bars, numbered)
    if lock_bars is not None:
        measures = sorted({*measures} - {*measures_named(lock_bars, numbered)})
    if not measures:
        raise RequestError("every bar to write is locked")
    locked = []
    if lock_notes is not None:
        locked = [*compress(tune.notes, locked_notes(lock_notes, Source(tune)))]
    every = bars_after(tune, end=measures[-1].end)
    starts = [bar.start for bar in every]
    spans = (range(bisect_right(starts, m.start) - 1, bisect_left(starts, m.end)) for m in measures)
    return Draft(tune, every, {*chain(*spans)}, locked, measures=measures)


def _with_empty_bars(tune: Tune) -> Tune:
    """The tune, with its bars numbered as far as it has chords, other parts or a bar of rest."""
    ends = [
        tune.bars[-1].end + _MOMENT * tune.closing_rest,
        *(chord.start + _MOMENT * bool(chord.root) for chord in tune.chords[-1:]),
        *(note.start + _MOMENT for note in pitched(tune.accompaniment)),
    ]
    last = bars_after(tune, end=min(max(ends), Fraction(arguments.MOST_QUARTERS)))[-1]
    if last == tune.bars[-1]:
        return tune
    placeholder = Note(60, last.start, last.meter.length)
    return replace(tune, notes=(*tune.notes, placeholder), written_pickup=tune.has_pickup)
