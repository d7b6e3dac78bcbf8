"""A progression by itself, voiced for a keyboard and written to a file."""

from pathlib import Path

from motivic import formats
from motivic.chords import inputs
from motivic.chords.inputs import ChordsLike
from motivic.chords.progression import Progression
from motivic.chords.suggest import key_at
from motivic.harmony.accompaniment import block_chords
from motivic.harmony.voicing import SOLO, voiced
from motivic.io.files import PathLike
from motivic.music import Track, Tune
from motivic.music.tune import ZERO

_VELOCITY = 72


def voicings(chords: ChordsLike) -> list[tuple[int, ...]]:
    """The MIDI pitches of each chord, from its bass up. N.C. has none.

    >>> [pitches[1:] for pitches in voicings(["C", "F"])]
    [(60, 64, 67), (60, 65, 69)]
    """
    return voiced(inputs.progression(chords), SOLO)


def write(chords: ChordsLike, path: PathLike, *, force: bool = False) -> None:
    """Write a progression, by the path's ending.

    MIDI and WAV play its `voicings`. Notation shows their top line under the chord symbols.
    """
    sounding = formats.format_named(Path(path).suffix) == "mid"
    _as_tune(inputs.progression(chords), 0 if sounding else -1).write(path, force=force)


def _as_tune(progression: Progression, lead: int) -> Tune:
    """One voice is the melody, and a second track has the others."""
    line, others = [], []
    for notes in block_chords(progression, progression.end, SOLO, _VELOCITY):
        line.append(notes.pop(lead))
        others += notes
    return Tune(
        tuple(line),
        progression.chords,
        progression.meters,
        progression.keys or ((ZERO, key_at(progression, 0)),),
        progression.tempos,
        progression.title,
        part="" if lead else "Bass",
        accompaniment=(Track(tuple(others), "Chords"),),
    )
