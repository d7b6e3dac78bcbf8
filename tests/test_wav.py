"""The synthesizer, by measuring its sound."""

import io
import tracemalloc
import wave
from fractions import Fraction as F

import numpy as np
import pytest
from midi_files import line

from motivic import formats
from motivic.errors import WriteError
from motivic.harmony.accompaniment import chord_tracks
from motivic.music import Chord, Note, Track, Tune
from motivic.render.wav import RATE


def sound(tune):
    with wave.open(io.BytesIO(formats.render(tune, "wav"))) as file:
        assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (1, 2, RATE)
        return np.frombuffer(file.readframes(file.getnframes()), np.int16) / 2**15


def strengths(samples):
    """The strength of the sound at each MIDI pitch."""
    spectrum = np.abs(np.fft.rfft(samples * np.hanning(len(samples)), 8 * RATE))
    hertz = 440 * 2 ** ((np.arange(128) - 69) / 12)
    return spectrum[np.round(8 * hertz).astype(int)]


@pytest.mark.parametrize("pitch", [33, 60, 69, 96, 120])
def test_a_note_sounds_in_tune(pitch):
    samples = sound(Tune((Note(pitch, F(0), F(4)),)))
    hertz = np.abs(np.fft.rfft(samples, 16 * RATE)).argmax() / 16
    assert 69 + 12 * np.log2(hertz / 440) == pytest.approx(pitch, abs=0.02)


def test_notes_start_on_time_through_a_change_of_tempo():
    notes = line("r:1 60:1/2 r:1/2 62:1/2 r:3/2 64:1/2 r:1/2 65:1")
    samples = sound(Tune(tuple(notes), tempos=((F(0), 120.0), (F(3), 40.0))))
    audible = np.flatnonzero(np.abs(samples) > 0.002)
    onsets = audible[np.diff(audible, prepend=-RATE) > RATE / 20] / RATE
    assert onsets == pytest.approx([0.5, 1.0, 3.0, 4.5], abs=0.003)
    assert audible[-1] / RATE == pytest.approx(6.0, abs=0.03)


def test_velocity_sets_loudness():
    soft, loud = (np.abs(sound(Tune((Note(69, F(0), F(1), v),)))).max() for v in (40, 110))
    assert 0.05 < soft < loud / 2


@pytest.mark.parametrize("kind", ["chords", "accompaniment"])
def test_harmony_sounds_softly_beneath(kind):
    piano = Track(tuple(Note(pitch, F(0), F(4)) for pitch in (53, 57, 60)))
    beneath = {"chords": (Chord.parse("F", F(0)),), "accompaniment": (piano,)}[kind]
    heard = strengths(sound(Tune((Note(79, F(0), F(4)),), **{kind: beneath})))
    assert all(heard[79] / 20 < heard[pitch] < heard[79] / 2 for pitch in (53, 57, 60))
    assert heard[56] < heard[79] / 200


def test_chord_symbols_sound_as_the_tracks_that_play_them():
    tune = Tune(tuple(line("72:4 71:8")), (Chord.parse("Am"), Chord.parse("G7/B", 4)))
    tracks = Tune(tune.notes, accompaniment=chord_tracks(tune))
    assert np.array_equal(sound(tune), sound(tracks))
    assert not np.array_equal(sound(tune), sound(Tune(tune.notes)))


def test_nothing_clicks_at_the_ends_of_notes_or_blocks():
    samples = sound(Tune(tuple(line("48:1/3 50:9 48:1/32 r:1 48:1"))))
    assert samples[0] == samples[-1] == 0
    assert np.abs(np.diff(samples)).max() < 0.03


def test_a_crowd_of_loud_notes_does_not_clip():
    crowd = Track(tuple(Note(pitch, F(0), F(2), 127) for pitch in range(36, 96)))
    assert (
        0.3 < np.abs(sound(Tune((Note(72, F(0), F(2), 127),), accompaniment=(crowd,)))).max() < 0.98
    )


def test_memory_is_little_more_than_the_file():
    tracemalloc.start()
    size = len(formats.render(Tune(tuple(line("60:200 62:200"))), "wav"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.6 * size


def test_hours_of_sound_are_refused():
    with pytest.raises(WriteError, match="limit for WAV is 60"):
        formats.render(Tune(tuple(line("60:1 r:9000 60:1"))), "wav")
