"""Continues a tune."""

from collections.abc import Sequence

from motivic import arguments
from motivic.melody.language.controls import Controls
from motivic.melody.language.draft import MOST_BARS, Draft, bars_after
from motivic.melody.language.plan import Plan
from motivic.melody.lyrics.writing import write_to_lyrics
from motivic.music import Key, Tune
from motivic.music.tune import ZERO
from motivic.runtime.folder import Folder


def extend(
    tune: Tune,
    *,
    bars: int = 4,
    n: int = 8,
    lyrics: str | None = None,
    density: float | None = None,
    register: float | None = None,
    ending: str | None = None,
    style: str | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """`n` tunes, each the whole of `tune` and then `bars` new bars. The best comes first.

    The new bars follow any chords that run on past the melody. `density` and `register` go from
    -1 to 1, where 0 is like the tune. `ending` is "closed", on the tonic, or "open". By default
    most results come to rest or run on, as the tune does. `lyrics` are words for the new
    notes, with a line of text for each sung line.

    >>> import motivic
    >>> opening = motivic.Tune([motivic.Note(p, t, 1) for t, p in enumerate([60, 64, 67, 65])])
    >>> longer = motivic.extend(opening, bars=3, key="C", ending="closed", seed=1)[0]
    >>> len(longer.bars), longer.notes[:4] == opening.notes, longer.notes[-1].pitch % 12
    (4, True, 0)
    """
    controls = Controls(density, register, ending, style, rests=lyrics is not None)
    plan = Plan.of(continuation(tune, bars), controls, key, pitch_range)
    return write_to_lyrics(plan, lyrics, density, n, seed, model)


def continuation(tune: Tune, bars: int) -> Draft:
    """The tune with more bars to write. If it has a pickup, so may they, where there is room."""
    count = arguments.whole("bars", bars, 1, MOST_BARS)
    given = len(arguments.melody(tune).bars)
    pickup = tune.bars[0].end - tune.notes[0].start if tune.has_pickup else ZERO
    end, measures = tune.notes[-1].end, tune.measures
    if sum(each.written == measures[-1].written for each in measures) > 1:
        end = max(end, measures[-1].end)  # A repeated bar stays the same on every pass.
    lead_in = max(min(pickup, tune.bars[-1].end - end), ZERO)
    return Draft(tune, bars_after(tune, count=count), range(given, given + count), lead_in=lead_in)
