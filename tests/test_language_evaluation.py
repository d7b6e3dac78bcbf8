"""The measures and baselines of the language model."""

from dataclasses import replace

import numpy as np
import pytest
from melodies import HARBOUR, LANTERNS, abc

pytest.importorskip("sklearn")

from motivic.evaluation.language import baselines, measures
from motivic.evaluation.language.detectability import detectability
from motivic.evaluation.language.ppm import Ppm, Settings


def test_ppm_gives_a_distribution_and_learns_a_tunes_repeats():
    predictions = Ppm([LANTERNS]).predict([abc("C2 ^F2 D2 _B2|A2 _E2 G2 B,2|" * 3)])
    bits = predictions.bits(predictions.tuned())
    assert bits[-8:].mean() < 0.3 * bits[:7].mean()
    settings, count = Settings(1, 0, 1, 0, 1, 1.2), len(bits)
    every = [predictions._replace(intervals=np.full(count, i)).bits(settings) for i in range(49)]
    assert np.exp2(-np.array(every)).sum(0) == pytest.approx(1, abs=1e-4)


def test_the_forest_finds_plain_repeats_and_no_tell_between_like_passages():
    random, walk = np.random.default_rng(0), baselines.TrigramWalk([LANTERNS, HARBOUR])
    passage = replace(abc("C2 D2 E2 FG|A2 G2 E4|" * 4), written_pickup=False)
    real, alike = ([walk.redrawn(passage, 2, random) for _ in range(30)] for _ in range(2))
    assert detectability(real, [*map(baselines.repeated, alike)], range(30)) > 0.95
    assert detectability(real, alike, range(30)) < 0.75


def test_chord_tones_are_counted_on_the_beat_and_where_pushed():
    shares = measures.chord_tone_shares([abc('"C"C2 D2 E3 A-|"F"A2 F2 G3 E-|"G"E8|')])
    assert shares == {"on the beat": 0.6, "pushed": 0.5, "pushed notes": 2}


def test_only_bars_that_are_new_are_first_heard():
    assert measures.first_heard(abc("C4 D4|E8|C4 D4|C8|")) == [1, 1, 1, 0, 0, 1]
