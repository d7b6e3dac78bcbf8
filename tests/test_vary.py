from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from melodies import (
    CONCEPTS,
    HARBOUR,
    LANTERNS,
    abc,
    between,
    concept_of,
    is_melody,
    pitches,
    rests,
    rhythm,
    some_variations,
    tunes,
)

import motivic
from motivic import MotivicWarning, remarks
from motivic.concepts.motifs import Motifs
from motivic.errors import RequestError
from motivic.evaluation.melody.likeness import (
    note_f1,
    pitch_order_distance,
    pitch_set_distance,
    rhythm_distance,
)
from motivic.evaluation.melody.phrases import phrases
from motivic.melody.variation.sampler import VariationSampler

every_concept = pytest.mark.parametrize("concept", CONCEPTS)
every_way = pytest.mark.parametrize("way", ["keep", "change", "concept"])
seeded = settings(derandomize=True, deadline=None, max_examples=40)


def own_notes(tune):
    """The pitch classes of the key and of the tune, and a minor key's leading note."""
    leading = [tune.key.tonic.pitch_class - 1] * (tune.key.mode == "minor")
    return tune.key.scale | {pitch % 12 for pitch in (*pitches(tune), *leading)}


@every_concept
@seeded
@given(tunes(), st.sampled_from([0.1, 0.5, 1]))
def test_a_kept_concept_is_exact_for_any_tune(concept, tune, amount):
    allowed = own_notes(tune)
    for variation in some_variations(tune, keep=concept, n=3, amount=amount):
        assert concept_of(concept, variation) == concept_of(concept, tune)
        assert rests(variation) == rests(tune)
        assert {pitch % 12 for pitch in pitches(variation)} <= allowed
        assert min(pitches(tune)) - 5 <= min(pitches(variation))
        assert max(pitches(variation)) <= max(pitches(tune)) + 5
        assert variation.notes[-1].pitch == tune.notes[-1].pitch
        assert variation.notes != tune.notes


@every_concept
@seeded
@given(tunes())
def test_a_changed_concept_changes_for_any_tune(concept, tune):
    allowed = own_notes(tune)
    for variation in some_variations(tune, change=concept, n=3):
        assert is_melody(variation)
        assert concept_of(concept, variation) != concept_of(concept, tune)
        assert {pitch % 12 for pitch in pitches(variation)} <= allowed
        assert variation.notes[-1].pitch == tune.notes[-1].pitch
        assert len(variation.bars) <= len(tune.bars)


@every_concept
@every_way
@settings(seeded, max_examples=20)
@given(tunes(), st.data())
def test_other_bars_never_change(concept, way, tune, data):
    note = data.draw(st.sampled_from(tune.notes))
    index, bar = next((i, bar) for i, bar in enumerate(tune.bars) if note.start < bar.end)

    def outside(tune):
        return [n for n in tune.notes if n.start < bar.start or n.end > bar.end]

    for variation in some_variations(tune, **{way: concept}, bars=tune.first_bar + index, n=2):
        assert outside(variation) == outside(tune)


@every_concept
@every_way
def test_variations_are_distinct_and_least_changed_first(concept, way):
    variations = motivic.vary(LANTERNS, **{way: concept}, seed=3)
    assert len({tune.notes for tune in (LANTERNS, *variations)}) == 9
    shares = [variation.change.share for variation in variations]
    assert shares == sorted(shares)
    for variation in variations:
        common = {note[:3] for note in variation.notes} & {note[:3] for note in LANTERNS.notes}
        most = max(len(variation.notes), len(LANTERNS.notes))
        assert variation.change.share == pytest.approx(1 - len(common) / most)
        assert (variation.change.concept_distance > 0) == (way != "keep")
        assert (variation.change.residual_distance > 0) == (way != "change")


def test_ordering_by_mahalanobis_distance():
    variations = motivic.vary(LANTERNS, seed=1, order="distance")
    distances = [variation.change.residual_distance for variation in variations]
    assert distances == sorted(distances)
    assert {v.notes for v in variations} == {v.notes for v in motivic.vary(LANTERNS, seed=1)}


def test_one_seed_gives_one_result():
    assert motivic.vary(HARBOUR, seed=5) == motivic.vary(HARBOUR, seed=5)
    assert motivic.vary(HARBOUR, seed=5) != motivic.vary(HARBOUR, seed=6)
    assert motivic.vary(HARBOUR) != motivic.vary(HARBOUR)


@every_concept
@pytest.mark.parametrize("way", ["keep", "change"])
def test_a_larger_amount_changes_more(concept, way):
    shares = [
        np.mean([v.change.share for v in motivic.vary(HARBOUR, **{way: concept}, amount=a, seed=1)])
        for a in (0.1, 0.5, 1)
    ]
    assert shares[0] < shares[1] < shares[2]


A = "E2 G2 c2 BA|G3 F E2 C2|D2 EF G2 AF|E2 D2 G4|"
B = "c2 cB A2 F2|A2 AG G4|F2 FE D2 B,2|C2 D2 D4|"


@every_concept
@every_way
def test_a_phrase_that_repeats_still_does(concept, way):
    tune = abc(A + A + B + A)
    for variation in motivic.vary(tune, **{way: concept}, amount=0.8, seed=1):
        first = between(variation, 0, 16)
        assert first == between(variation, 16, 32) == between(variation, 48, 64)
        assert way != "keep" or concept_of(concept, variation) == concept_of(concept, tune)


@every_concept
def test_a_phrase_with_a_pickup_repeats_whole(concept):
    phrase = "GA|c2 B2 A2 G2|E3 F G2 E2|D2 E2 F2 A2|G6 "
    for variation in motivic.vary(abc(phrase + phrase + "ed|c8|"), keep=concept, seed=1):
        assert between(variation, 3, 19) == between(variation, 19, 35)


def test_a_repeat_over_other_chords_suits_both():
    tune = abc('"C"E2 G2 c2 G2|E2 G2 E4|"Am"E2 G2 c2 G2|E2 G2 E4|"C"C8|')
    for variation in motivic.vary(tune, amount=1, seed=1):
        assert between(variation, 0, 8) == between(variation, 8, 16)
        for new, old in zip(variation.notes, tune.notes, strict=True):
            assert new.pitch == old.pitch or new.pitch % 12 in (0, 4)


def test_bars_are_numbered_as_in_a_score():
    for variation in motivic.vary(LANTERNS, bars="3-4", seed=1):
        assert between(variation, 0, 12) == between(LANTERNS, 0, 12)
        assert between(variation, 12, 20) != between(LANTERNS, 12, 20)
        assert between(variation, 20, 99) == between(LANTERNS, 20, 99)


@every_concept
def test_a_long_tune(concept):
    pieces = motivic.sample(n=1, bars=120, concept="rhythm", seed=2)
    (variation,) = motivic.vary(pieces[0], keep=concept, n=1, seed=1)
    assert concept_of(concept, variation) == concept_of(concept, pieces[0])
    assert 0.3 < note_f1(variation, pieces[0]) < 0.95


def test_a_contour_longer_than_the_scale_has_room():
    tune = abc("C^CD^D EF^FG|^GA^AB c^cd^d|e8|")
    for variation in motivic.vary(tune, keep="contour", amount=1, seed=1):
        assert all(a < b for a, b in pairwise(pitches(variation)))


def test_all_but_the_notes_is_kept():
    tune = replace(
        LANTERNS, notes=tuple(n._replace(velocity=40 + i) for i, n in enumerate(LANTERNS.notes))
    )
    (variation,) = motivic.vary(tune, n=1, seed=1)
    assert replace(variation, notes=tune.notes) == tune
    assert [n.velocity for n in variation.notes] == [n.velocity for n in tune.notes]


def test_each_key_of_a_modulating_tune_holds():
    tune = abc("CDEF GABc|BAGF E2 C2|[K:E]EFGA Bcde|dcBA G2 E2|")
    for variation in motivic.vary(tune, amount=1, seed=1):
        assert {p % 12 for p, *_ in between(variation, 0, 8)} <= tune.keys[0][1].scale
        assert {p % 12 for p, *_ in between(variation, 8, 16)} <= tune.keys[1][1].scale


def test_an_estimated_key_adds_no_note_that_the_tune_leaves_in_doubt():
    tune = replace(abc("G2 AB c3 B|AA G2 E4|"), key_estimated=True)
    for variation in motivic.vary(tune, amount=1, n=30, seed=1):
        assert not {5, 6} & {pitch % 12 for pitch in pitches(variation)}


def test_key_range_and_end_can_be_set():
    for tune in motivic.vary(LANTERNS, key="Gm", pitch_range="G4-G5", end="D5", seed=1):
        assert str(tune.key) == "G minor"
        assert {pitch % 12 for pitch in pitches(tune)} <= tune.key.scale | {4, 6}
        assert 67 <= min(pitches(tune)) <= max(pitches(tune)) <= 79
        assert tune.notes[-1].pitch == 74
        assert tune.chords == LANTERNS.in_key("Gm").chords


def test_key_range_and_end_can_be_freed():
    bare = replace(HARBOUR, chords=())
    free = motivic.vary(bare, key="free", pitch_range="free", end="free", amount=1, n=40, seed=1)
    used = {pitch for tune in free for pitch in pitches(tune)}
    assert {pitch % 12 for pitch in used} - bare.key.scale
    assert min(used) < min(pitches(bare)) - 3 or max(used) > max(pitches(bare)) + 3
    assert len({tune.notes[-1].pitch for tune in free}) > 1


def test_the_concept_outranks_the_key_and_the_user_is_told():
    with pytest.warns(MotivicWarning, match="key asked for had to give way"):
        (variation,) = motivic.vary(LANTERNS, keep="skeleton", key="Ab", bars="1-4", n=1)
    assert concept_of("skeleton", variation) == concept_of("skeleton", LANTERNS)


def test_all_are_found_when_few_exist_and_the_user_is_told():
    with pytest.warns(MotivicWarning, match="only 3 of the 8"):
        variations = motivic.vary(abc("D4 C4|"), pitch_range="C4-F4", seed=1)
    assert sorted(pitches(variation) for variation in variations) == [[60, 60], [64, 60], [65, 60]]


def test_a_transposition_is_no_variation():
    with pytest.warns(MotivicWarning, match="only 0 of the 8"):
        assert motivic.vary(abc("C2 C2 C4|"), keep="contour", end="free", seed=1) == []


def test_a_new_rhythm_keeps_the_pickup_and_the_empty_bars():
    tune = abc("G2|c2 B2 A2 G2|z8|E2 F2 G2 A2|G8|")
    for variation in motivic.vary(tune, change="rhythm", amount=1, seed=1):
        assert variation.notes[0].start >= 3
        assert not [note for note in variation.notes if note.start < 12 and note.end > 8]
        assert all((note.start * 4).denominator == 1 for note in variation.notes)


def test_an_amount_of_zero_holds_that_space():
    for variation in motivic.vary(LANTERNS, concept="rhythm", amount=(0, 0.6), seed=1):
        assert rhythm(variation) == rhythm(LANTERNS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "groove"}, "'groove' is not a concept"),
        ({"keep": "rhythm", "change": "contour"}, "only one of"),
        ({"amount": 0.2, "scale": 4}, "only one of amount and scale"),
        ({"amount": 1.5}, "from 0 to 1"),
        ({"amount": float("nan")}, "from 0 to 1"),
        ({"amount": (0.1, 0.2)}, "goes with concept"),
        ({"n": 0}, "n must be"),
        ({"n": 10**9}, "n must be"),
        ({"seed": -1}, "seed must be"),
        ({"bars": "7-12"}, "has bars 0 to 8"),
        ({"bars": "5-3"}, "names no bars"),
        ({"key": "H"}, "not a key"),
        ({"pitch_range": "G5-C4"}, "lowest pitch first"),
        ({"end": "high"}, "not a pitch"),
        ({"order": "size"}, "order must be"),
    ],
)
def test_bad_requests_are_named(options, message):
    with pytest.raises(RequestError, match=message):
        motivic.vary(LANTERNS, **options)


def test_bad_tunes_are_named():
    first, second = LANTERNS.notes[:2]
    for tune, message in [
        ("tune.mid", "expected a tune"),
        (replace(LANTERNS, notes=()), "no notes"),
        (replace(LANTERNS, notes=(second, first)), "in order"),
        (replace(LANTERNS, notes=(first._replace(duration=F(9)), second)), "one at a time"),
    ]:
        with pytest.raises(RequestError, match=message):
            motivic.vary(tune)


def test_a_note_that_the_tune_alters_does_not_come_back_unaltered():
    for variation in motivic.vary(abc("G2 ^FG A2 D2|^FGAB G4|"), amount=1, n=30, seed=1):
        assert 5 not in {pitch % 12 for pitch in pitches(variation)}


@pytest.mark.parametrize(
    ("options", "last"), [({"key": "Ab"}, 68), ({"key": "E"}, 64), ({"pitch_range": "C3-C4"}, 55)]
)
def test_the_ending_suits_the_key_and_range_asked_for(options, last):
    for variation in motivic.vary(LANTERNS, **options, seed=1):
        assert variation.notes[-1].pitch % 12 == last % 12


def test_a_contour_reaches_a_far_ending():
    for variation in motivic.vary(abc("CCGG AAG2|FFEE DDC2|"), keep="contour", end="G4", seed=1):
        assert variation.notes[-1].pitch == 67


def test_a_long_written_pickup_is_bar_0_and_a_full_bar_is_bar_1():
    assert abc("G2A2B2|c8|d8|").first_bar == 0
    assert abc("z4 G2A2|c8|d8|").first_bar == 1


@every_way
def test_a_phrase_repeats_after_a_rest_and_after_a_tie(way):
    tune = abc("z CEG c2 G2|F2 D2 G3 G-|GCEG c2 G2|F2 D2 C4|")
    for variation in motivic.vary(tune, **{way: "rhythm"}, seed=1):
        assert [n[:2] for n in between(variation, 0, 4)] == [
            n[:2] for n in between(variation, 8, 12)
        ]


def test_a_list_names_single_bars():
    for variation in motivic.vary(HARBOUR, bars=[1, 3], amount=1, seed=1):
        assert between(variation, 8, 12) == between(HARBOUR, 8, 12)


@every_concept
def test_a_concept_can_change_where_a_phrase_returns_out_of_a_tie(concept):
    tune = abc("z2 EG c2 G2|F2 D2 G4-|G2 EG c2 G2|F2 D2 C4|")
    assert len(motivic.vary(tune, change=concept, seed=1)) == 8


@every_concept
def test_a_note_tied_into_a_repeated_phrase_stays_whole(concept):
    tune = abc("F2 D2 G4-|G2 EG c2 G2|F2 D2 C4|z2 EG c2 G2|F2 D2 C4|")
    for variation in motivic.vary(tune, change=concept, bars="2-5", seed=1):
        assert variation.notes[:3] == tune.notes[:3]


@pytest.mark.parametrize(
    ("concept", "distance"),
    [
        ("rhythm", pitch_order_distance),
        ("contour", pitch_set_distance),
        ("skeleton", rhythm_distance),
    ],
)
def test_a_changed_concept_leaves_the_rest_recognisable(concept, distance):
    def mean(**options):
        sources = [*phrases(LANTERNS), *phrases(HARBOUR)]
        made = ((t, motivic.vary(t, n=24, seed=1, **options)) for t in sources)
        return np.mean([distance(tune, v) for tune, variations in made for v in variations])

    assert mean(change=concept) < min(mean(concept=concept, amount=(0.5, 1)) / 2, 0.2)


def test_the_papers_way_samples_from_the_posterior_with_its_covariance_scaled():
    dimensions = 8 * 4 * len(HARBOUR.bars)
    for scale in (9, 36):
        variations = motivic.vary(HARBOUR, concept="contour", scale=(1, scale), seed=1)
        _, concept, rest = np.mean([variation.change for variation in variations], 0)
        assert concept**2 == pytest.approx(dimensions, rel=0.2)
        assert rest**2 == pytest.approx(scale * dimensions, rel=0.2)
    for variation in motivic.vary(HARBOUR, concept="contour", scale=(0, 25), seed=1):
        assert concept_of("contour", variation) == concept_of("contour", HARBOUR)
    with pytest.warns(motivic.MotivicWarning, match="a larger scale gives more"):
        assert len(motivic.vary(HARBOUR, scale=0, seed=1)) < 8


def test_a_new_skeleton_starts_when_the_source_does():
    variations = motivic.vary(abc("c3 d e2 g2|"), change="skeleton", n=30, amount=0.8, seed=1)
    assert {variation.notes[0].start for variation in variations} == {0}


def test_a_new_key_moves_the_chords_and_the_band():
    (backed,) = motivic.harmonize(LANTERNS, n=1, seed=1)
    (variation,), moved = motivic.vary(backed, key="F#m", n=1, seed=1), backed.in_key("F#m")
    assert replace(variation, notes=moved.notes) == moved


def test_a_key_beside_locks_leaves_no_track_in_the_old_one():
    (backed,) = motivic.harmonize(LANTERNS, n=1, seed=1)
    with remarks.collect() as said:
        (variation,) = motivic.vary(backed, key="F#", lock_notes=0, n=1, seed=1)
    assert any("tracks are left out" in remark for remark in said)
    assert variation.accompaniment == ()
    assert variation.notes[0] == backed.notes[0]


def test_a_key_that_drops_the_chords_says_so():
    with pytest.warns(motivic.MotivicWarning, match="the chords are left out"):
        (variation,) = motivic.vary(LANTERNS, key="Ab", bars="0-8", n=1, seed=1)
    assert not variation.chords


def test_a_long_tune_is_not_drawn_again_for_a_broken_motif(monkeypatch):
    draw, rows = VariationSampler._draw, []

    def counted(self, count, *widening):
        rows.append(count)
        return draw(self, count, *widening)

    monkeypatch.setattr(VariationSampler, "_draw", counted)
    monkeypatch.setattr(Motifs, "broken", lambda self, symbols: np.ones(len(symbols), int))
    notes = [n._replace(start=n.start + 36 * turn) for turn in range(8) for n in LANTERNS.notes]
    assert len(motivic.vary(motivic.Tune(notes), amount=0.9, seed=1)) == 8
    assert rows == [8]
