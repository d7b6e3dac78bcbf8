"""Writes a melody over chords."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, count, takewhile

from motivic import arguments, formats
from motivic.arguments import Bars
from motivic.chords import inputs
from motivic.chords.inputs import ChordsLike
from motivic.chords.progression import Progression
from motivic.errors import ReadError, RequestError
from motivic.harmony.spelling import find_key
from motivic.melody.fill import with_gaps
from motivic.melody.language.controls import Controls
from motivic.melody.language.draft import MOST_BARS, Draft, bars_after
from motivic.melody.language.plan import Plan
from motivic.melody.lyrics.writing import write_to_lyrics
from motivic.melody.variation.request import Notes
from motivic.music import Key, Meter, Tune
from motivic.music.tune import ZERO
from motivic.runtime.folder import Folder


def topline(
    chords: ChordsLike,
    *,
    n: int = 8,
    bars: int | None = None,
    meter: str | Meter | None = None,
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
    """`n` melodies over chords, which are given in any form that `motivic.chords` takes.

    With `bars`, the chords are repeated or cut to that length. `meter` puts each bar of them into
    another meter. Given a tune or its file, it writes a new melody for it, and the locks keep some
    of the old one. The other options are those of `extend`.

    >>> import motivic
    >>> tune = motivic.topline("Am | Dm | E7 | Am", meter="3/4", seed=1)[0]
    >>> len(tune.bars), str(tune.key), tune.notes[-1].pitch % 12
    (4, 'A minor', 9)
    """
    controls = Controls(density, register, ending, style, rests=lyrics is not None)
    draft = over_chords(chords, bars, meter, lock_bars, lock_notes)
    plan = Plan.of(draft, controls, key, pitch_range)
    return write_to_lyrics(plan, lyrics, density, n, seed, model)


def over_chords(
    chords: ChordsLike,
    bars: int | None = None,
    meter: str | Meter | None = None,
    lock_bars: Bars | None = None,
    lock_notes: Notes | None = None,
) -> Draft:
    """A tune of these chords, with every bar to write."""
    chords = _with_melody(chords) or chords
    progression = inputs.progression(chords)
    if isinstance(chords, Tune) and chords.notes and bars is None and meter is None:
        return with_gaps(chords, None, lock_bars, lock_notes)
    if lock_bars is not None or lock_notes is not None:
        raise RequestError("locks need a tune with a melody, in its own bars and meter")
    if meter is not None:
        progression = _in_meter(progression, Meter.parse(meter))
    keys = progression.keys or ((ZERO, find_key(progression.chords)),)
    tune = Tune(
        (), progression.chords, progression.meters, keys, progression.tempos, progression.title
    )
    if bars is None:
        end = progression.end
        if end > arguments.MOST_QUARTERS:
            raise RequestError(
                f"the chords last over {arguments.MOST_QUARTERS:,} quarter notes, the limit"
            )
        every = bars_after(tune, end=end)
    else:
        every = bars_after(tune, count=arguments.whole("bars", bars, 1, MOST_BARS))
        length = bars_after(tune, end=progression.end)[-1].end
        again = (replace(c, start=c.start + time * length) for time in count() for c in progression)
        tune = replace(tune, chords=tuple(takewhile(lambda c: c.start < every[-1].end, again)))
    return Draft(tune, every, range(len(every)))


def _with_melody(chords: ChordsLike) -> Tune | None:
    """The tune of a file that has a melody of its own, and not just the top notes of its chords."""
    if not (named := inputs.file_of(chords)):
        return None
    try:
        tune = formats.read(named[0], part=named[1])
    except ReadError:
        return None
    beneath = sum(
        len(t.notes) for t in tune.accompaniment if t.name == tune.part and t.channel is None
    )
    return tune if beneath < len(tune.notes) else None


def _in_meter(progression: Progression, meter: Meter) -> Progression:
    """Each chord stays in its bar, on the first beat at or after its share of the bar."""
    if len(progression.meters) > 1:
        raise RequestError("the chords change their meter, so they can't be put into one")
    length, beats = progression.meters[0][1].length, [ZERO, *accumulate(meter.beats)]

    def moved(time: Fraction) -> Fraction:
        bar, share = divmod(time / length, 1)
        exact = share * meter.length
        return bar * meter.length + next((b for b in beats[:-1] if b >= exact), exact)

    starts = [moved(chord.start) for chord in progression]
    if len({*starts}) < len(starts):  # More chords than beats share the bar evenly.
        starts = [chord.start / length * meter.length for chord in progression]
    return replace(
        progression,
        chords=tuple(replace(c, start=s) for c, s in zip(progression, starts, strict=True)),
        end=moved(progression.end),
        meters=((ZERO, meter),),
        keys=tuple((moved(start), key) for start, key in progression.keys),
        tempos=tuple((moved(start), tempo) for start, tempo in progression.tempos),
    )
