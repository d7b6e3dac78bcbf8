import pytest
from hypothesis import given, settings
from melodies import CONCEPTS, HARBOUR, LANTERNS, abc, is_melody, pitches, tunes

import motivic
from motivic.errors import RequestError
from motivic.evaluation.melody.likeness import note_f1

every_concept = pytest.mark.parametrize("concept", CONCEPTS)


@pytest.mark.parametrize("concept", [None, *CONCEPTS])
@pytest.mark.parametrize(("meter", "bars"), [("4/4", 4), ("6/8", 8), ("7/8", 3), ("3/8", 1)])
def test_samples_have_the_key_meter_range_and_length_asked_for(concept, meter, bars):
    samples = motivic.sample(
        bars=bars, key="F#m", meter=meter, pitch_range="C4-F#5", concept=concept, seed=1
    )
    assert len(samples) == 8
    for tune in samples:
        assert is_melody(tune)
        assert (len(tune.bars), str(tune.meter), str(tune.key)) == (bars, meter, "F# minor")
        assert {pitch % 12 for pitch in pitches(tune)} <= tune.key.scale | {5}  # and E sharp
        assert 60 <= min(pitches(tune)) <= max(pitches(tune)) <= 78
        assert tune.notes[-1].pitch % 12 == 6


def test_samples_differ_and_follow_their_seed():
    assert len({tune.notes for tune in motivic.sample(seed=1)}) == 8
    assert motivic.sample(seed=1) == motivic.sample(seed=1) != motivic.sample(seed=2)


def test_a_range_without_the_tonic_is_named():
    with pytest.raises(RequestError, match="doesn't hold the tonic"):
        motivic.sample(pitch_range="D4-G4")


@every_concept
@pytest.mark.parametrize(
    "tune",
    [
        LANTERNS,
        HARBOUR.transposed(-29),
        HARBOUR.transposed(31),
        abc("A|d2e f2d|e3 d2B|A2F D2F|E3 D2|", "6/8", "D"),
    ],
)
def test_a_tune_comes_back_from_its_latents(concept, tune):
    assert note_f1(motivic.reconstruct(tune, concept=concept), tune) >= 0.95


@every_concept
@settings(derandomize=True, deadline=None, max_examples=20)
@given(tunes())
def test_any_tune_reconstructs_to_a_melody(concept, tune):
    assert is_melody(motivic.reconstruct(tune, concept=concept))


def test_a_minor_sample_has_its_leading_note_at_the_cadence():
    samples = motivic.sample(key="Am", concept="contour", n=40, seed=1)
    last_but_one = {n.pitch % 12 for tune in samples for n in tune.notes if 8 <= n.start < 12}
    assert 8 in last_but_one
    assert 7 not in last_but_one
