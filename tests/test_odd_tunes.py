"""Tunes at the edges of what people write get a sensible answer from every feature."""

from fractions import Fraction

import numpy as np
import pytest
from melodies import CONCEPTS, HARBOUR, abc, concept_of, is_melody, pitches

import motivic
from motivic import MotivicError, Note, Tune, formats
from motivic.music import value_at

pytestmark = pytest.mark.filterwarnings("ignore::motivic.MotivicWarning")

TUNES = {
    "one note": abc("G2"),
    "leap": abc("C,,2 c'2 B2 A2|G2 E,,2 e'4|d2 c2 B2 G2|c8|"),
    "5/4": abc("C2 E2 G2 A2G2|F3E D2 E4|D2 F2 A2 G2F2|E2 D2 C6|", "5/4"),
    "7/8": abc("CD EF G2A|G2 E2 CDE|F2 A2 GFD|E2 D2 C3|", "7/8"),
    "meters": abc("C2 E2 G2 AG|[M:3/4]F3E D2|[M:6/8]DEF GAB|[M:4/4]c2 G2 C4|"),
    "keys": abc("C2 E2 G2 AG|F2 D2 C4|[K:E]E2 G2 B2 cB|A2 D2 E4|"),
}
each_tune = pytest.mark.parametrize("tune", TUNES.values(), ids=TUNES)


@each_tune
@pytest.mark.parametrize("concept", CONCEPTS)
def test_variations_and_blends_stay_in_the_bars_and_keys(tune, concept):
    made = [
        variation
        for way in ("keep", "change", "concept")
        for variation in motivic.vary(tune, **{way: concept}, n=2, seed=1)
    ]
    assert made or len(tune.notes) == 1
    made.append(motivic.blend(tune, tune, concept=concept, steps=3, seed=1)[1][1])
    for each in made:
        assert is_melody(each)
        assert (each.meters, each.keys) == (tune.meters, tune.keys)
        assert each.notes[-1].end <= tune.bars[-1].end
    for each in motivic.vary(tune, keep=concept, n=2, seed=1):
        assert concept_of(concept, each) == concept_of(concept, tune)
    assert is_melody(motivic.reconstruct(tune, concept=concept))


@each_tune
def test_a_piece_has_the_motifs_bars_and_ends_at_home(tune):
    if len(tune.notes) == 1:
        with pytest.raises(MotivicError, match="too short"):
            motivic.compose(tune, seed=1)
        return
    piece = motivic.compose(tune, seed=1)
    assert [bar.meter for bar in piece.bars] == [bar.meter for bar in tune.bars] * 4
    assert pitches(piece)[-1] % 12 == tune.keys[-1][1].tonic.pitch_class
    first, *_, last = motivic.motifs(piece, bars=4)[0].occurrences
    assert (first.bars, last.bars, last.changes) == ((1, 4), (13, 16), [])


@each_tune
def test_chords_are_in_the_key_and_hold_the_last_note(tune):
    chords = motivic.harmonize(tune, n=1)[0].chords
    assert all({*c.pitch_classes} <= {*value_at(tune.keys, c.start).scale} for c in chords)
    assert pitches(tune)[-1] % 12 in chords[-1].pitch_classes


@each_tune
def test_a_tune_is_shown_and_is_nearest_to_itself(run, tmp_path, tune):
    tune.write("tune.abc")
    HARBOUR.write("other.abc")
    assert f"bar {len(tune.bars)}\n" in run("inspect", "tune.abc")
    assert "tune-motifs.svg" in run("motifs", "tune.abc")
    for concept in CONCEPTS:
        found = motivic.Index(tmp_path, concept=concept).search(tune)[0]
        assert (found.path.name, found.distance) == ("tune.abc", pytest.approx(0, abs=0.02))
        apart = [motivic.distance(tune, other, concept=concept) for other in (tune, HARBOUR)]
        assert apart[0] == 0 < apart[1]


def test_unlike_meters_are_named():
    with pytest.raises(MotivicError, match="can't blend 7/8 with 4/4"):
        motivic.blend(TUNES["7/8"], HARBOUR)


@pytest.mark.parametrize(
    "command", ["vary", "blend rests.abc", "compose", "harmonize", "motifs", "inspect"]
)
def test_only_rests_are_refused(run, tmp_path, command):
    (tmp_path / "rests.abc").write_text("X:1\nK:C\nz8|z8|")
    assert "only rests" in run(*command.split(), "rests.abc", status=1)


@pytest.mark.parametrize("format", ["mid", "musicxml", "abc"])
def test_a_tune_made_by_hand_from_floats_has_exact_times(format):
    notes = zip(np.arange(60, 72), np.arange(12) / 3, strict=True)
    tune = Tune([Note(pitch, start, 1 / 3) for pitch, start in notes][::-1], tempos=((0, 90),))
    assert tune.notes[4] == Note(64, Fraction(4, 3), Fraction(1, 3))
    variation = motivic.vary(tune, n=1, seed=1)[0]
    again = formats.parse(formats.render(variation, format))
    assert (again.notes, again.tempo) == (variation.notes, 90)


def test_a_tune_made_by_hand_varies_in_its_own_key():
    tune = Tune([(pitch, at, 1) for at, pitch in enumerate([66, 68, 70, 71, 73, 70, 68, 66])])
    assert str(tune.key) == "F# major"
    for variation in motivic.vary(tune, seed=1):
        assert {pitch % 12 for pitch in pitches(variation)} <= tune.key.scale


@pytest.mark.parametrize("format", ["musicxml", "abc"])
@pytest.mark.parametrize("starts", [(1, 0), (-1, 1), (0, 0)])
def test_notes_that_notation_would_lose_are_refused(format, starts):
    with pytest.raises(MotivicError, match="out of place"):
        formats.render(Tune(tuple(Note(60, start, 1) for start in starts)), format)
