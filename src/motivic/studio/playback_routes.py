"""The routes that tell the page how meters are counted and what plays under a melody."""

from fastapi import APIRouter

from motivic.harmony.backing import every_chord, tracks_under_any_melody
from motivic.studio.fields import Text
from motivic.studio.tracks import TrackData
from motivic.studio.tunes import TuneData, parse_meter

router = APIRouter(prefix="/api")


@router.get("/beats")
def beats(meter: Text) -> list[float]:
    """The length of each of a meter's beats, in quarter notes."""
    return [*map(float, parse_meter(meter).beats)]


@router.post("/tracks")
def tracks(tune: TuneData) -> list[TrackData]:
    """A tune's other tracks, with the pedal applied, and without what doubles the melody."""
    return [*map(TrackData.of, tracks_under_any_melody(tune.tune()))]


@router.post("/chords/tracks")
def chord_tracks(tune: TuneData) -> list[TrackData]:
    """The tracks that play a tune's chord symbols: "Chords" and "Bass"."""
    return [*map(TrackData.of, every_chord(tune.tune()))]
