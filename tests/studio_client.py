"""The studio's application without a process of its own, and songs to send it."""

from fastapi.testclient import TestClient

from motivic import Note, Tune, formats
from motivic.music import Track
from motivic.studio.app import make_app
from motivic.studio.project.opening import read_given
from motivic.studio.tunes import TuneData


def sent(tune, inline=True):
    return TuneData.of(tune, inline=inline).model_dump(mode="json")


def client_of(project, *files, **options):
    """A client with the token, of the studio as `motivic studio FILES` starts it."""
    app = make_app([*map(read_given, files)], project)
    headers = {"authorization": f"Bearer {app.state.tokens.token}"}
    return TestClient(app, base_url="http://127.0.0.1:7433", headers=headers, **options)


def band_song(bars=8, *, doubled=False, title=""):
    """A MIDI file in C major, with a melody, chords, a bass and drums."""
    roots, steps = [0, 5, 7, 0], [4, 2, 0, 2, 4, 7, 4]
    melody, chords, bass, drums = [], [], [], []
    for bar in range(bars):
        start, root = 4 * bar, roots[bar % 4]
        pitches = (72 + root + steps[(bar + beat) % 7] for beat in range(4))
        melody += (Note(pitch, start + beat, 1, 100) for beat, pitch in enumerate(pitches))
        chords += (Note(55 + root + p, start + half, 2, 60) for half in (0, 2) for p in (0, 5, 9))
        bass += (Note(36 + root, start + beat, 1, 70) for beat in range(4))
        drums += (Note((36, 42, 38, 42)[n % 4], start + n / 2, 0.25, 90) for n in range(8))
    tracks = [
        Track(Tune(chords).notes, "Keys", 4),
        Track(Tune(bass).notes, "Low", 33),
        Track(Tune(drums).notes, "Kit", is_drum=True),
    ]
    if doubled:
        tracks.append(Track(Tune(melody).transposed(-12).notes, "Strings", 48))
    tune = Tune(melody, title=title, part="Melody", accompaniment=tuple(tracks))
    return formats.render(tune, "mid")
