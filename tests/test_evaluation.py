from dataclasses import replace

import numpy as np
import pytest
from melodies import HARBOUR, LANTERNS, abc, pitches

from motivic.corpus.piece import Piece
from motivic.evaluation.melody.copying import copy_rates
from motivic.evaluation.melody.likeness import (
    backward_steps,
    diversity,
    note_f1,
    pitch_order_distance,
    pitch_set_distance,
    rhythm_distance,
)
from motivic.evaluation.melody.naturalness import IntervalTrigrams, in_key_share, nudged
from motivic.evaluation.melody.phrases import phrases
from motivic.papers.extres.reconstruction import notes_right


def test_phrases_start_after_the_pickup_and_carry_their_chords():
    first, second = phrases(LANTERNS)
    assert (pitches(first)[0], first.notes[0].start, len(first.bars)) == (67, 0, 4)
    assert [str(chord) for chord in second.chords] == ["G", "C", "D", "C", "D7", "G"]


def test_a_phrase_with_an_empty_bar_is_left_out():
    assert not list(phrases(abc("C8|z8|D8|E8|")))


def test_wild_leaps_cost_more_than_a_tune():
    model = IntervalTrigrams([pitches(LANTERNS)])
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


def test_the_distances_that_show_whether_the_residual_stayed():
    tune, other = abc("C2 D2 E2 C2|"), abc("C2 E2 G4|")
    assert pitch_order_distance(tune, abc("C3 D E3 C|")) == 0
    assert pitch_order_distance(tune, other) == 0.5
    assert pitch_set_distance(tune, other) == 0.5
    assert rhythm_distance(tune, other) == pytest.approx(0.6)
    assert diversity([tune, tune, abc("B8|")]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("decoded", "share"),
    [
        ([5, 0, 7, 0, 1, 9], 1),
        ([5, 0, 8, 0, 1, 9], 2 / 3),  # a wrong pitch
        ([5, 1, 7, 0, 1, 9], 2 / 3),  # cut short
        ([5, 0, 7, 0, 0, 9], 2 / 3),  # held through the rest
        ([5, 0, 0, 0, 1, 9], 1 / 3),  # held through the next note
        ([0, 0, 0, 0, 0, 0], 0),
    ],
)
def test_a_note_is_right_only_from_its_start_to_its_end(decoded, share):
    symbols = np.array([[5, 0, 7, 0, 1, 9]])
    assert notes_right(symbols, symbols, np.array([decoded])).mean() == pytest.approx(share)


def test_a_copy_is_found_in_any_key_and_with_other_lengths():
    first, _ = phrases(LANTERNS)
    clipped = replace(first, notes=tuple(n._replace(duration=n.duration / 2) for n in first.notes))
    altered = replace(first, notes=(first.notes[0]._replace(pitch=60), *first.notes[1:]))
    suspects = {"copies": [first.transposed(5), clipped], "one in two": [first, altered]}
    assert copy_rates(suspects, [Piece.of(LANTERNS)]) == {"copies": 1, "one in two": 0.5}


def test_random_changes_stay_in_key():
    changed = nudged(LANTERNS, 1, np.random.default_rng(0))
    assert (note_f1(changed, LANTERNS), in_key_share([changed])) == (0, 1)
    assert in_key_share([abc("C2 ^C2 D2 E2|")]) == 0.75
