"""The routes that tell the page how meters are counted and how chords are played."""

from fastapi import APIRouter

from motivic.harmony.accompaniment import chord_tracks
from motivic.music.track import pitched
from motivic.studio.fields import Text
from motivic.studio.tunes import TuneData, parse_meter, plain_notes

router = APIRouter(prefix="/api")


@router.get("/beats")
def beats(meter: Text) -> list[float]:
    """The length of each of a meter's beats, in quarter notes."""
    return [*map(float, parse_meter(meter).beats)]


@router.post("/chords/notes")
def chord_notes(tune: TuneData) -> list[tuple[int, float, float, int]]:
    """The notes that play a tune's chord symbols: pitch, start, length and velocity."""
    return plain_notes(tuple(pitched(chord_tracks(tune.melody()))))
