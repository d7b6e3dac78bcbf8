from fractions import Fraction as F
from pathlib import Path

import pytest
from midi_files import SONG, line

from motivic import formats
from motivic.analysis.extract import to_tune
from motivic.analysis.keys import keys_from_notes
from motivic.harmony.spelling import find_key
from motivic.music import Chord, Key, Track, Tune
from motivic.music.score import Part, Score


def test_chord_symbols_tell_the_mode_that_a_score_leaves_out():
    tune = formats.read(Path(__file__).parent / "faults/mode-from-chords.musicxml")
    assert str(tune.key) == "F major"


@pytest.mark.parametrize(
    ("symbols", "stated", "key"),
    [
        ("F Bb C7 F", None, "F major"),
        ("Dm Gm A7 Dm", None, "D minor"),
        ("F Dm Gm C7 F Dm Gm C7", None, "F major"),
        ("Gm7 C7 Gm7 C7 Gm7", None, "G dorian"),
        ("F Bb C7 F", "minor", "D minor"),
    ],
)
@pytest.mark.parametrize("last", [62, 65])
def test_the_chords_decide_the_mode_whatever_the_last_note(symbols, stated, key, last):
    symbols = symbols.split()
    notes = line("69:1 65:1 62:1 67:1 " * (len(symbols) - 1) + f"{last}:4")
    score = Score(
        [Part(Track(tuple(notes)))],
        chords=[Chord.parse(symbol, 4 * bar) for bar, symbol in enumerate(symbols)],
        signatures=[(F(0), (-1, stated))],
    )
    assert str(to_tune(score).key) == key


def test_keys_from_notes_change_on_the_barline_where_the_scale_does():
    lifted = [note._replace(pitch=note.pitch + 1, start=note.start + 64) for note in SONG]
    assert keys_from_notes(Tune((*SONG, *lifted))) == ((0, Key.parse("G")), (64, Key.parse("Ab")))


@pytest.mark.parametrize(
    ("symbols", "key"),
    [
        ("A7 D7 E7", "A"),
        ("A7 A7 A7 A7 D7 D7 A7 A7 E7 D7 A7 E7", "A"),
        ("Bb7 Eb7 Bb7 Bb7 Eb7 Edim7 Bb7 G7 Cm7 F7 Bb7 F7", "Bb"),
        ("E7 A7 E7 B7", "E"),
        ("C A7 D7 G7 C", "C"),
        ("C E7 A7 D7 G7 C", "C"),
        ("C C7 F G7", "C"),
    ],
)
def test_a_blues_is_in_its_first_chords_key_and_a_chain_of_dominants_in_its_goals(symbols, key):
    assert find_key([*map(Chord.parse, symbols.split())]) == Key.parse(key)
