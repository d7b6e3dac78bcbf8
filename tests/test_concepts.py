from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, settings
from melodies import abc, tunes

from motivic.concepts.conditioning import CHORD, SCALE, TONIC, beat_conditioning
from motivic.concepts.describe import describe
from motivic.concepts.grid import Grid
from motivic.concepts.named import CONCEPTS
from motivic.music import Meter


@settings(derandomize=True, deadline=None, max_examples=150)
@given(tunes())
def test_the_grid_loses_nothing(tune):
    grid = Grid.of(tune.bars, tune.notes)
    (notes,) = grid.notes(grid.symbols[None], 80)
    assert [note[:3] for note in notes] == [note[:3] for note in tune.notes]
    usable = [tick for tick, ok in zip(grid.ticks, grid.usable, strict=False) if ok]
    assert usable == sorted(set(usable))


def test_a_beat_has_the_papers_six_onsets():
    grid = Grid.of(abc("C8|").bars)
    assert [F(t, grid.resolution) for t in grid.ticks[:6]] == [
        0,
        *map(F, "1/4 1/3 1/2 2/3 3/4".split()),
    ]


@pytest.mark.parametrize(
    ("meter", "beats"),
    [("2/2", "1 1 1 1"), ("6/8", "3/2 3/2"), ("7/8", "1 1 3/2"), ("3/8", "3/2"), ("1/8", "1/2")],
)
def test_beats(meter, beats):
    assert Meter.parse(meter).beats == tuple(map(F, beats.split()))


def test_the_three_concepts():
    described = describe(abc("C2 EE z2 (3DDG|"))
    assert described["rhythm"] == ["x_____ x__x__ r_____ x_x_x_"]
    assert described["contour"] == ["x_____ +__=__ r_____ -_=_+_"]
    assert described["skeleton"] == ["C4_____ E4_____ ______ D4___G4_"]


def test_only_contour_and_skeleton_look_back():
    assert [name for name, concept in CONCEPTS.items() if concept.stateful] == [
        "contour",
        "skeleton",
    ]


def test_cues_follow_key_and_chord_changes():
    tune = abc('C4 "G7"G4|[K:Dm]"Dm"D8|')
    cues = beat_conditioning(Grid.of(tune.bars, tune.notes), tune.keys, tune.chords)
    chords = [np.flatnonzero(row).tolist() for row in cues[::2, CHORD]]
    assert chords == [[], [2, 5, 7, 11], [2, 5, 9], [2, 5, 9]]
    assert cues[:, TONIC].argmax(1).tolist() == [0] * 4 + [2] * 4
    assert cues[:, SCALE][:, 10].tolist() == [0] * 4 + [1] * 4
