"""Tunes in a notebook: notation with a play button. The HTML has no script, and loads nothing."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from html import escape

from motivic.music import Note, Tune
from motivic.music.clock import Clock

#: A notebook keeps its outputs, so only a tune's opening is shown: alone, or among others.
_BARS, _BARS_AMONG = 64, 16
_SECONDS, _SECONDS_IN_ALL = 90, 400
_MOST_TUNES = 49
_DOWNSAMPLING = 4


class Tunes(list[Tune]):
    """A list of tunes that a notebook can show."""

    def _repr_html_(self) -> str:
        return Rows([[tune] for tune in self])._repr_html_()


class Rows(list[list[Tune]]):
    """Rows of tunes that a notebook can show."""

    def _repr_html_(self) -> str:
        across = max(map(len, self), default=1)
        rows = [row[:_MOST_TUNES] for row in self[: max(_MOST_TUNES // across, 1)]]
        seconds = min(_SECONDS, _SECONDS_IN_ALL / max(sum(map(len, rows)), 1))
        width = None if across == 1 else 1000
        cells = "".join(_cell(tune, _BARS_AMONG, seconds, width) for row in rows for tune in row)
        more = f"<p>The first {len(rows)} of {len(self)} rows.</p>" * (len(rows) < len(self))
        style = f"display:grid;grid-template-columns:repeat({across},minmax(0,1fr));gap:8px"
        return f'<div style="{style}">{cells}</div>{more}'


def tune_html(tune: Tune) -> str:
    return _cell(tune, _BARS, _SECONDS, None) if tune.notes else escape(repr(tune))


def _cell(tune: Tune, bars: int, seconds: float, width: int | None) -> str:
    # These are slow to load, and most lists are never shown.
    from motivic.render import svg, wav

    shown = _opening(tune, float(tune.bars[:bars][-1].end))
    played = _opening(shown, Clock(tune.tempos).quarters(seconds))
    picture = svg.render(shown, width=width).decode().partition("?>")[2]
    picture = picture.replace("<svg ", '<svg style="max-width:100%;height:auto" ', 1)
    sound = b64encode(wav.render(played, downsampling=_DOWNSAMPLING)).decode()
    notes = [f"the first {bars} of {len(tune.bars)} bars"] * (len(tune.bars) > bars)
    notes += [f"plays for {seconds:.0f} seconds"] * (len(played.notes) < len(shown.notes))
    return (
        f'<div>{picture}<br><audio controls preload="none" style="max-width:100%;height:32px" '
        f'src="data:audio/wav;base64,{sound}"></audio> <small>{"; ".join(notes)}</small></div>'
    )


def _opening(tune: Tune, end: float) -> Tune:
    def before(notes: Sequence[Note]) -> tuple[Note, ...]:
        return tuple(note for note in notes if note.start < end)

    return replace(
        tune,
        notes=before(tune.notes),
        chords=tuple(chord for chord in tune.chords if chord.start < end),
        accompaniment=tuple(replace(t, notes=before(t.notes)) for t in tune.accompaniment),
    )
