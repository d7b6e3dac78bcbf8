import pytest
from melodies import HARBOUR, LANTERNS, abc, pitches

from motivic.evaluation.likeness import backward_steps, note_f1
from motivic.evaluation.naturalness import IntervalTrigrams
from motivic.evaluation.phrases import phrases


def test_phrases_start_after_the_pickup_and_carry_their_chords():
    first, second = phrases(LANTERNS)
    assert (pitches(first)[0], first.notes[0].start, len(first.bars)) == (67, 0, 4)
    assert [str(chord) for chord in second.chords] == ["G", "C", "D", "C", "D7", "G"]


def test_a_phrase_with_an_empty_bar_is_left_out():
    assert not list(phrases(abc("C8|z8|D8|E8|")))


def test_wild_leaps_cost_more_than_a_tune():
    model = IntervalTrigrams([LANTERNS])
    assert model.measure([abc("Cb^DaE,g_Ac'|")]).cost > 1.5 * model.measure([HARBOUR]).cost
    measured = model.measure([abc("CCDG G4|")])
    assert (measured.repeats, measured.leaps) == (0.5, 0.25)


def test_note_f1():
    assert note_f1(abc("C2 D2 E4|"), abc("C2 D2 E2 F2|")) == pytest.approx(4 / 7)
    assert note_f1(abc("C2 D2 E4|"), abc("C2 D2 E2 F2|"), lengths=False) == pytest.approx(6 / 7)


def test_backward_steps():
    a, near_a, near_b, b = map(abc, ["CCCC", "CCCG", "CGGG", "GGGG"])
    assert backward_steps([a, near_a, near_b, b]) == 0
    assert backward_steps([a, near_b, near_a, b]) == 1
