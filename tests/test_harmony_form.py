"""Harmonizations have form and colour, and never contradict the melody."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

import motivic
from motivic import Chord, Key
from motivic.evaluation.chords import style as measures
from motivic.evaluation.chords.harmony import chords_at
from motivic.harmony.functions import Function, function


def abc(music, key="C", meter="4/4"):
    return motivic.formats.parse(f"X:1\nM:{meter}\nL:1/8\nK:{key}\n{music}".encode())


CLOSE = '"Fmaj7"A3 c "F7"_e2 d2|"Bb"d4 "Bbm"_d2 B2|"Gm7"A2 G2 "C7"D2 E2|"F"F6 z2|'
VERSE = '"Fmaj7"A3 c e2 d2|"Am7"c4 "D7"^F2 A2|"Gm7"B3 d f2 e2|"C7"G6 z2|' + CLOSE
BALLAD = abc(2 * VERSE + '"A7"e2 e2 ^c2 A2|"Dm"d6 A2|"G7"d2 d2 =B2 G2|"C7"c8|' + CLOSE, "F")
GREENSLEEVES = abc(
    'A|"Am"c2d e>fe|"G"d2B G>AB|"F"c2A A>^GA|"E"B2^G E2A|'
    '"Am"c2d e>fe|"G"d2B G>AB|"F"c>BA "E7"^G>^FG|"Am"A3 A2|]',
    "Am",
    "6/8",
)
WALTZ = abc(
    'A2|"D"d4 f2|"G"e2 d2 B2|"D"A4 F2|"A7"E4 A2|"D"d4 f2|"Bm"a2 f2 d2|"E7"e4 ^G2|"A"A4 A2|'
    '"G"B4 d2|"D"A4 F2|"Em"G2 A2 B2|"A7"c4 e2|"D"f4 d2|"G"B2 d2 g2|"A7"f4 e2|"D"d4|]',
    "D",
    "3/4",
)
LANTERNS = motivic.read(Path(__file__).parent.parent / "examples" / "lanterns.abc")
TUNES = [BALLAD, GREENSLEEVES, WALTZ, LANTERNS]
every_style = pytest.mark.parametrize("style", [None, "pop", "standards"])


def results(tunes=TUNES, n=4, **options):
    return [each for tune in tunes for each in motivic.harmonize(tune, n=n, seed=1, **options)]


@every_style
@pytest.mark.parametrize("amount", [None, 0.6])
def test_a_phrase_that_returns_has_its_chords_again(style, amount):
    assert measures.returning_phrases(results([BALLAD], style=style, amount=amount), 4) == 1
    assert measures.returning_phrases(results([GREENSLEEVES], style=style, amount=amount), 2) == 1


def test_a_phrase_that_the_user_harmonized_twice_keeps_both_ways():
    tune = abc('"C"c2 e2 g2 e2|"F"c2 f2 a4|"G"g8|"C"e8|"Am"c2 e2 g2 e2|"Dm"c2 f2 a4|"G"g8|"C"c8|')
    (found,) = motivic.harmonize(tune, n=1, amount=0)
    assert 0 < measures.replacements([found], [tune])["replaced"] <= 1 / 8


@every_style
def test_every_result_ends_on_the_tonic_and_contradicts_no_note(style):
    short_ending = abc("E2 G2 A2 F2|D2 F2 ^F2 G2|A4 G2 FE|D6 zC|")
    found = results([*TUNES, short_ending], n=8, style=style)
    assert measures.tonic_endings(found) == 1
    assert not any(each.chords[-1].bass or each.chords[-1].quality == "7" for each in found)
    assert measures.contradictions(found) == {"false relations": 0, "held clashes": 0}


def test_a_change_of_key_under_the_last_note_leaves_its_chord_alone():
    tune = abc("E2 G2 A2 F2|D2 B,2 C4-|C8|")
    found = results([replace(tune, keys=((0, Key()), (8, Key(5))))])
    assert measures.tonic_endings(found) == 1


@every_style
def test_a_leading_note_that_is_left_by_leap_has_no_natural_under_it(style):
    for found in results([GREENSLEEVES], n=8, style=style):
        (chord,) = chords_at(found, [GREENSLEEVES.bars[4].start + 1])
        assert 7 not in chord.pitch_classes


@every_style
def test_a_raised_note_of_a_whole_beat_has_no_natural_under_it(style):
    for found in results([WALTZ], style=style):
        (chord,) = chords_at(found, [WALTZ.bars[7].start + 2])
        assert 7 not in chord.pitch_classes


def test_standards_have_more_colour_and_it_resolves():
    found = results(style="standards")
    plain, rich = measures.colour(results(style="pop")), measures.colour(found)
    assert all(rich[kind] > plain[kind] for kind in ("diminished", "chromatic", "slash"))
    assert rich["slash"] < 0.15
    assert measures.resolutions(found) > 0.9


def test_the_bass_comes_to_an_inversion_by_step():
    moves = [
        (after.bass.pitch_class - (before.bass or before.root).pitch_class) % 12
        for each in results(n=8, style="standards")
        for before, after in pairwise(each.chords)
        if after.bass
    ]
    assert moves
    assert set(moves) <= {1, 2, 10, 11}


@every_style
def test_a_larger_amount_is_bolder_and_never_moves_a_written_chord(style):
    written, shares, chromatic = [tune for tune in TUNES for _ in range(2)], [], []
    for amount in (0.2, 0.9):
        found = results(n=2, style=style, amount=amount)
        changes = measures.replacements(found, written)
        assert changes["moved"] == 0
        assert measures.tonic_endings(found) == 1
        shares.append(changes["replaced"])
        chromatic.append(measures.colour(found)["chromatic"])
    assert shares == pytest.approx([0.2, 0.85], abs=0.1)
    assert chromatic[1] > chromatic[0] + 0.05


@pytest.mark.parametrize(
    ("key", "symbols", "expected"),
    [
        ("C", "C Dm9 G7b9 Fmaj7/A", Function.DIATONIC),
        ("Am", "E E7 G", Function.DIATONIC),
        ("C", "C7 D E7 A7b9 B7", Function.SECONDARY),
        ("Eb", "Abm Cb Db7 Bbm7", Function.BORROWED),
        ("C", "Bdim F#m7b5 C#dim7", Function.DIMINISHED),
        ("C", "Db7 Eb9 Ab7", Function.TRITONE),
        ("C", "F#m Emaj7", Function.OTHER),
    ],
)
def test_a_chords_function(key, symbols, expected):
    assert {function(Chord.parse(s), Key.parse(key)) for s in symbols.split()} == {expected}


def test_the_measures_see_the_faults():
    tune = abc('"G"^G4 "C"F4|"C/E"E2 G2 "A7"A4|"E"^G4 "F"F4|"C/E"E2 G2 "A7"A4|"Am"c8|')
    assert measures.contradictions([tune]) == {"false relations": 1 / 9, "held clashes": 2 / 7}
    assert measures.returning_phrases([tune], 1) == 1 / 2
    assert measures.tonic_endings([replace(tune, keys=((0, Key()),))]) == 0
    colour = measures.colour([tune])
    assert (colour["slash"], colour["secondary"]) == (2 / 9, 3 / 9)
    late = replace(
        tune, chords=(tune.chords[0], replace(tune.chords[1], start=3), *tune.chords[2:])
    )
    assert measures.replacements([late], [tune]) == {"replaced": 1 / 20, "moved": 1}
    assert measures.band_fit([tune], [tune.notes]) == 14 / 18
