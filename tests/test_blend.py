from itertools import chain, pairwise
from operator import ne

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from melodies import (
    CONCEPTS,
    HARBOUR,
    LANTERNS,
    METERS,
    abc,
    between,
    concept_of,
    is_melody,
    pitches,
    tunes,
)

import motivic
from motivic.concepts import named
from motivic.errors import RequestError
from motivic.evaluation.melody import structure
from motivic.evaluation.melody.likeness import backward_steps, note_f1

every_concept = pytest.mark.parametrize("concept", CONCEPTS)
pairs = st.sampled_from(METERS).flatmap(lambda meter: st.tuples(tunes(meter), tunes(meter)))


@every_concept
@settings(derandomize=True, deadline=None, max_examples=40)
@given(pairs)
def test_any_two_tunes_in_one_meter_blend(concept, pair):
    grid = motivic.blend(*pair, concept=concept, steps=4, seed=1)
    assert (grid[0][0], grid[-1][-1]) == pair
    assert all(is_melody(cell) for cell in chain(*grid))
    for column in zip(*grid, strict=True):
        assert all(concept_of(concept, cell) == concept_of(concept, column[0]) for cell in column)


@every_concept
def test_corners_and_centre_are_hybrids_and_the_diagonal_moves_steadily(concept):
    grid = motivic.blend(LANTERNS, HARBOUR, concept=concept, seed=1)
    for cell in (grid[0][-1], grid[-1][0], grid[2][2]):
        assert cell.notes not in (LANTERNS.notes, HARBOUR.notes)
    diagonal = [grid[step][step] for step in range(5)]
    assert backward_steps(diagonal) == 0
    assert note_f1(diagonal[1], LANTERNS) > note_f1(diagonal[1], HARBOUR)
    assert note_f1(diagonal[3], LANTERNS) < note_f1(diagonal[3], HARBOUR)


def test_a_corner_sings_one_tunes_pitches_in_the_others_rhythm():
    up, down = abc("C2 D2 E2 F2|G2 A2 B2 c2|"), abc("c3 B A3 G|F3 E D2 C2|")
    corner = motivic.blend(up, down, concept="rhythm", seed=1)[0][-1]
    assert pitches(corner) == sorted(pitches(corner))


@pytest.mark.parametrize("concept", ["rhythm", "contour"])
def test_each_cell_is_in_the_nearer_key(concept):
    far = HARBOUR.transposed(1)
    grid = motivic.blend(LANTERNS, far, concept=concept, seed=1)
    for row, cells in enumerate(grid):
        for column, cell in enumerate(cells):
            assert row + column == 4 or cell.key == (LANTERNS if row + column < 4 else far).key
            assert {pitch % 12 for pitch in pitches(cell)} <= cell.key.scale


def test_match_key_transposes_the_second_tune():
    grid = motivic.blend(LANTERNS, HARBOUR.transposed(4), match_key=True, steps=3, seed=1)
    assert grid[-1][-1] == HARBOUR


def test_lengths_go_from_one_tunes_to_the_others():
    grid = motivic.blend(abc("C2 E2 G2 E2|D2 F2 C4|"), abc("cBAG FEDE|" * 5 + "C8|"), seed=1)
    assert [len(cell.bars) for cell in grid[2]] == [2, 3, 4, 5, 6]


def test_registers_go_from_one_tunes_to_the_others():
    grid = motivic.blend(LANTERNS.transposed(-24), HARBOUR.transposed(24), seed=1)
    heights = [max(pitches(grid[step][step])) for step in range(5)]
    assert heights == sorted(heights)


def test_what_both_repeat_the_blend_repeats():
    a, b = abc("CDEF G2 E2|F2 D2 C4|" * 2), abc("c3 B A2 G2|AGFE C4|" * 2)
    centre = motivic.blend(a, b, concept="rhythm", seed=1)[2][2]
    assert between(centre, 0, 8) == between(centre, 8, 16)


def test_a_change_of_meter_and_an_equal_meter_blend():
    a, b = abc("CDEF G2 E2|[M:2/4]F2 D2|[M:4/4]E2 D2 C4|"), abc("c4 B4|A4 G4|E4 C4|", "2/2")
    grid = motivic.blend(a, b, steps=3, seed=1)
    assert [cell.meters for cell in grid[1]] == [a.meters, a.meters, b.meters]


def test_meters_that_cannot_blend_are_named():
    with pytest.raises(RequestError, match="can't blend 4/4 with 3/4"):
        motivic.blend(LANTERNS, abc("C2 D2 E2|F6|", "3/4"))


def test_one_place():
    assert motivic.blend_at(LANTERNS, HARBOUR, (1, 1)) == HARBOUR
    cell = motivic.blend_at(LANTERNS, HARBOUR, (0, 0.8), concept="contour", seed=1)
    assert concept_of("contour", cell) == concept_of("contour", LANTERNS)
    assert cell.notes != LANTERNS.notes


def test_one_seed_gives_one_result():
    assert motivic.blend(LANTERNS, HARBOUR, seed=2) == motivic.blend(LANTERNS, HARBOUR, seed=2)
    assert motivic.blend(LANTERNS, HARBOUR, seed=2) != motivic.blend(LANTERNS, HARBOUR, seed=3)


@pytest.mark.parametrize("steps", [1, 1000, 2.5])
def test_bad_steps_are_named(steps):
    with pytest.raises(RequestError, match="steps must be"):
        motivic.blend(LANTERNS, HARBOUR, steps=steps)


def test_a_skeleton_corner_is_no_copy_of_its_input():
    a, b = abc("EDCD EEE2|DDD2 EGG2|"), abc("CDEF GABc|BAGF C4|")
    for pair in ((a, b), (b, abc("c4 G4|E4 C4|"))):
        grid = motivic.blend(*pair, concept="skeleton", seed=1)
        assert not {grid[0][-1].notes, grid[-1][0].notes} & {tune.notes for tune in pair}


@every_concept
def test_the_centre_is_about_as_busy_as_the_inputs(concept):
    centres = [
        motivic.blend_at(LANTERNS, HARBOUR, (0.5, 0.5), concept=concept, seed=s) for s in range(5)
    ]
    assert 26 < sum(len(centre.notes) for centre in centres) / 5 < 40


def test_guiding_a_few_rows_at_a_time_changes_only_the_rounding(monkeypatch):
    def cells():
        return [*chain(*motivic.blend(LANTERNS, HARBOUR, seed=1))]

    at_once = cells()
    monkeypatch.setattr("motivic.melody.vae.network._BATCH_BEATS", 50)
    same = [a.notes == b.notes for a, b in zip(at_once, cells(), strict=True)]
    assert sum(same) >= 15


def test_each_cell_has_the_nearer_tunes_chords():
    a = abc('"C"C2E2 G2E2|"F"F2A2 "G"G4|"C"E2D2 C4|')
    b = abc('"Dm"D3E F2A2|d2c2 A4|"A7"G2E2 "Dm"D4|', key="Dm")
    grid = motivic.blend(a, b, steps=4, seed=1)
    assert grid[0][1].chords == grid[1][1].chords == a.chords
    assert grid[3][2].chords == grid[2][2].chords == b.chords


@every_concept
def test_each_column_is_a_step_from_the_last(concept):
    sizes = []
    for seed in range(3):
        grid = motivic.blend(LANTERNS, HARBOUR, concept=concept, seed=seed)
        labels = [named.CONCEPTS[concept].of(cell) for cell in grid[2]]
        sizes.append([sum(map(ne, *pair)) for pair in (*pairwise(labels), labels[::4])])
    *steps, across = map(sum, zip(*sizes, strict=True))
    assert min(steps[0], steps[-1]) > 0.15 * across
    assert min(steps) > 0


SEQUENCE = abc('"Am"A2 cB A2 E2|"G"G2 BA G2 D2|"F"F2 AG F2 C2|"E"E2 ^G2 B4|', key="Am")
BREATHING = abc('"C"zE EE ED CD-|"G"D2 z2 z4|"Am"zE EG A2 GE|"F"F4 z4|')
RUNNING = abc("CDEF GABc|d2 BG c3 A|GEGc e2 dc|B2 d2 c4|")


@every_concept
def test_a_blend_keeps_the_nearer_tunes_sequence(concept):
    made = (
        motivic.blend_at(SEQUENCE, RUNNING, (0.5, 0.5), concept=concept, seed=s) for s in range(5)
    )
    kept = [alike for each in made for _, alike in structure.motifs_kept(SEQUENCE, each)]
    assert sum(kept) >= 0.85 * len(kept) > 0


@every_concept
def test_a_blend_keeps_the_nearer_tunes_breaths_and_no_bar_falls_silent(concept):
    for row in motivic.blend(BREATHING, RUNNING, concept=concept, seed=1):
        assert all(all(structure.breaths_kept(BREATHING, cell)) for cell in row[:3])
        assert not any(any(structure.bars_silenced(RUNNING, cell)) for cell in row[3:])


@every_concept
def test_a_blend_contradicts_no_chord(concept):
    minor = abc('"Dm"D3E F2A2|"A7"G2E2 ^C2E2|"A7"A2G2 F2E2|"Dm"D8|', key="Dm")
    for row in motivic.blend(minor, RUNNING, concept=concept, seed=1)[:3]:
        assert not any(any(structure.contradictions(cell)) for cell in row[:3])


@every_concept
@pytest.mark.parametrize(
    ("short", "long"),
    [
        (abc("C2 C2|G2 G2|A2 A2|G4|F2 F2|E2 E2|D2 D2|C4|", "2/4"), RUNNING),
        (abc("G|c/d/e/f/ ge|f/e/d/c/ BG|A/B/c/d/ e/d/c/B/|c3|", "2/4"), RUNNING),
        (abc("G|c2 G2|E2 C2|D3|", "2/4"), LANTERNS),
        (abc("CEG|c2G|AFD|C3|", "3/8"), abc("G2E C2E|FGA G3|", "6/8")),
    ],
)
def test_short_bars_blend_with_long_ones_and_a_column_has_the_nearer_meter(concept, short, long):
    for a, b in ((short, long), (long, short)):
        grid = motivic.blend(a, b, concept=concept, steps=4, seed=1)
        assert (grid[0][0], grid[-1][-1]) == (a, b)
        assert all(is_melody(cell) for cell in chain(*grid))
        for row in grid:
            assert [cell.meter for cell in row] == [a.meter, a.meter, b.meter, b.meter]
            assert concept_of(concept, row[0]) == concept_of(concept, a)
            assert concept_of(concept, row[-1]) == concept_of(concept, b)


@every_concept
def test_the_second_tunes_key_changes_only_the_keys_of_the_cells_near_it(concept):
    near, far = (
        motivic.blend(RUNNING, other, concept=concept, steps=3, seed=1)
        for other in (BREATHING, BREATHING.transposed(2))
    )
    assert near[1][1].notes == far[1][1].notes
    assert near[1][2].transposed(2).notes == far[1][2].notes
