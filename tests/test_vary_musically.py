"""What a variation keeps for the ear: motifs, breaths, chords, cadences and words."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from melodies import LANTERNS, abc, between, pitches

import motivic
from motivic import MotivicWarning
from motivic.concepts.grid import Grid
from motivic.concepts.motifs import Motifs
from motivic.evaluation.melody import structure
from motivic.evaluation.melody.variations import MODES

VERSE, CHORUS = (
    motivic.read(Path(__file__).parent / "faults" / f"{n}.abc") for n in ("verse", "chorus")
)
SEQUENCE = abc('"Am"A2 cB A2 E2|"G"G2 BA G2 D2|"F"F2 AG F2 C2|"E"E2 ^G2 B4|', key="Am")
PUSHED = abc('"C"E2 G2 c G2 A-|"F"A2 c2 A F2 B-|"G"B2 d2 BG2 e-|"C"e2 dc G E3|')
IN_D_MINOR = abc('"Dm"D2 FG A2 F2|"A7"E2 GF E2 A2|"A7"G2 E2 A3 E|"Dm"F2 E2 D4|', key="Dm")

every_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


@every_mode
def test_a_sequence_is_still_a_sequence(mode):
    steps = {
        pitch: step
        for step, pitch in enumerate(p for p in range(128) if p % 12 in SEQUENCE.key.scale)
    }
    variations = motivic.vary(SEQUENCE, **mode, seed=1)
    for variation in variations:
        first, second, third = (
            [
                (steps[pitch] + bar, start)
                for pitch, start, _ in between(variation, 4 * bar, 4 * bar + 4)
            ]
            for bar in range(3)
        )
        assert first == second == third
    assert any(between(each, 0, 4) != between(SEQUENCE, 0, 4) for each in variations)


@every_mode
def test_bars_and_half_bars_that_were_alike_stay_alike(mode):
    tunes = [
        abc("CDEF G3 E|FGAB c3 G|A2 c2 BG E2|D3 E C4|"),  # half bars at another pitch
        abc("E2 GA G2 E2|F3 A d4|E2 GA G2 c2|B3 d c4|"),  # all but the last note
        abc("E2 GA G2 E2|F3 A d4|Ez GA Gz E2|B3 d c4|"),  # all but the lengths
    ]
    made = ((t, new) for t in tunes for new in motivic.vary(t, **mode, amount=0.8, seed=1))
    assert np.mean([alike for pair in made for _, alike in structure.motifs_kept(*pair)]) >= 0.85


def test_note_lengths_alone_do_not_make_two_bars_different():
    tune = abc("E2 GA G2 E2|F3 A d4|Ez GA Gz E2|B3 d c4|")
    ties = Motifs.find(Grid.of(tune.bars, tune.notes), tune.keys).shape
    assert ties.origin[8:12].tolist() == [0, 1, 2, 3]
    variations = motivic.vary(tune, amount=1, seed=1)
    assert all(pitches(each)[:5] == pitches(each)[8:13] for each in variations)
    assert any(pitches(each)[:5] != pitches(tune)[:5] for each in variations)


def test_the_measures_see_a_broken_motif_and_a_lost_breath():
    broken = abc("A2 cB A2 E2|G2 BA G2 D2|F2 GA F2 C2|E2 ^G2 B4|", key="Am")
    assert [*structure.motifs_kept(SEQUENCE, broken)].count(("shape", False)) == 4
    source, filled = abc("C2 D2 E2 z2|F8|G8|"), abc("C2 D2 E3 z|z8|G8|")
    assert [*structure.breaths_kept(source, filled)] == [False]
    assert [*structure.bars_silenced(source, filled)] == [False, True, False]


@every_mode
def test_breaths_stay_and_no_bar_falls_silent(mode):
    tune = replace(VERSE, lyrics=())
    for variation in motivic.vary(tune, **mode, amount=1, seed=1):
        assert all(structure.breaths_kept(tune, variation))
        assert not any(structure.bars_silenced(tune, variation))


@every_mode
def test_a_pushed_note_belongs_to_the_next_chord(mode):
    variations = motivic.vary(PUSHED, **mode, amount=0.8, n=12, seed=1)
    assert np.mean([c for v in variations for c in structure.pushed_chord_tones(v)]) >= 0.9


@pytest.mark.parametrize("mode", ["keep rhythm", "keep contour", "change skeleton"])
def test_a_chords_tones_are_allowed_and_never_contradicted(mode):
    variations = motivic.vary(IN_D_MINOR, **MODES[mode], amount=1, n=30, seed=1)
    under_a7 = {pitch % 12 for each in variations for pitch, *_ in between(each, 4, 12)}
    assert 1 in under_a7
    assert 0 not in under_a7


def test_a_blue_note_of_the_tunes_own_may_stay():
    tune = abc('"C7"G2 _E2 C2 G,2|"F7"A,2 C2 _E2 D2|"C7"C8|')
    assert any(pitches(each)[1] == 63 for each in motivic.vary(tune, amount=0.2, seed=1))


def test_a_minor_cadence_has_its_leading_note_unless_the_tune_is_modal():
    def in_third_bar(body):
        variations = motivic.vary(abc(body, key="Am"), amount=1, n=40, seed=1)
        return {pitch % 12 for each in variations for pitch, *_ in between(each, 8, 12)} & {7, 8}

    assert in_third_bar("A2 Bc e2 d2|c3 B A2 E2|F2 d2 c2 B2|A8|") == {8}
    assert in_third_bar("A2 Bc e2 d2|c3 B A2 G2|F2 d2 c2 B2|A8|") == {7}


@every_mode
@pytest.mark.parametrize("tune", [VERSE, CHORUS], ids=["verse", "chorus"])
def test_every_syllable_keeps_a_note_and_its_stress(mode, tune):
    for variation in motivic.vary(tune, **mode, n=4, seed=1):
        assert [each.text for each in variation.lyrics] == [each.text for each in tune.lyrics]
        assert {each.start for each in variation.lyrics} <= {n.start for n in variation.notes}
        assert all(structure.stresses_kept(tune, variation))


def test_words_that_leave_no_other_rhythm_are_named():
    tune = abc("C8|D8|E8|\nw: one two three")
    with pytest.warns(MotivicWarning, match="words with their stress"):
        assert motivic.vary(tune, change="rhythm", seed=1) == []


@every_mode
def test_each_result_is_new_in_more_than_its_lengths(mode):
    variations = motivic.vary(LANTERNS, **mode, seed=1)
    source, *results = ({note[:2] for note in each.notes} for each in (LANTERNS, *variations))
    assert len({*map(frozenset, results)}) == 8
    assert all(len(each ^ source) >= 2 for each in results)


def test_the_share_counts_only_the_bars_that_may_change():
    for variation in motivic.vary(LANTERNS, bars="3-4", seed=1):
        old, new = (between(each, 12, 20) for each in (LANTERNS, variation))
        assert variation.change.share == pytest.approx(1 - len({*old} & {*new}) / len(old))


def test_keeping_the_skeleton_does_not_stutter():
    for variation in motivic.vary(LANTERNS, keep="skeleton", amount=1, seed=1):
        repeats = [a == b for a, b in pairwise(pitches(variation))]
        assert not any(a and b for a, b in pairwise(repeats))
        assert variation.notes[-1] == LANTERNS.notes[-1]


def test_a_new_skeleton_has_the_same_rhythm():
    for variation in motivic.vary(LANTERNS, change="skeleton", seed=1):
        assert [note[1:3] for note in variation.notes] == [note[1:3] for note in LANTERNS.notes]


def test_a_key_starts_from_the_tune_in_that_key():
    tune = abc('"C"C2 C2|G2 G2|"F"A2 A2|"C"G4|"F"F2 F2|"C"E2 E2|"G7"D2 D2|"C"C4|', meter="2/4")
    variations = motivic.vary(tune, key="Cm", keep="contour", amount=0, seed=1)
    assert variations[0] == tune.in_key("Cm")
    assert between(variations[0], 4, 6) == [(68, 0, 1), (68, F(1), 1)]
    for variation in variations:
        assert [str(chord) for chord in variation.chords] == "Cm Fm Cm Fm Cm G7 Cm".split()


def test_a_key_corrects_an_estimate_without_moving_the_notes():
    tune = replace(abc("G2 AB c3 B|AA G2 E2 G2|"), key_estimated=True)
    (variation,) = motivic.vary(tune, key="G", keep="pitches", n=1, seed=1)
    assert (str(variation.key), pitches(variation)) == ("G major", pitches(tune))


def test_a_bar_full_of_syllables_gets_dotted_rhythms_and_is_not_hurried():
    tune = abc('"C"z E EE ED C D-|D2 z6|z E EE ED C A,-|A,2 z6|\nw: a b c d e f g_ a b c d e f g_')
    results = motivic.vary(tune, change="rhythm", n=4, seed=1)
    assert all(result.notes[0].start == 0.5 for result in results)
    assert sum(any(note.duration == 0.75 for note in result.notes) for result in results) >= 3
