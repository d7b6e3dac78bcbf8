"""The language model's cache, its folder, `surprise`, and fine-tuning."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from melodies import HARBOUR, LANTERNS, abc

import motivic
from motivic.concepts.grid import Grid
from motivic.corpus.folder import read_folder
from motivic.errors import ModelError
from motivic.melody.language.copies import hashes_of
from motivic.melody.language.features import Features
from motivic.melody.language.model import LanguageModel, load
from motivic.melody.language.scoring import PITCH_TEMPERATURE, log_probabilities
from motivic.melody.language.state import LanguageState, Prompt, Temperatures
from motivic.melody.language.timeline import Timeline
from motivic.melody.language.tokens import MIDDLE
from motivic.melody.vae.model import Model

PHRASE = abc("C2 E2 G2 z E|F2 A2 G4|")


def test_rows_that_share_a_cache_get_the_likelihoods_of_whole_sequences():
    tunes = [abc(f"C2 E2 G2 z E|{end}|") for end in ("F2 z2 GABc", "C2 E2 G2 z E", "z4 D3 C")]
    grids = [Grid.of(tune.bars, tune.notes) for tune in tunes]
    features = Features(Timeline.of(grids[0], tunes[0].bars, tunes[0].keys))
    rows, first = np.array([grid.symbols for grid in grids]), grids[0].onsets[3] + 1
    prompt = Prompt(features, rows[0] * (np.arange(rows.shape[1]) < first), MIDDLE)
    state = LanguageState(load(), prompt, 3, 0, 127, Temperatures(pitch=PITCH_TEMPERATURE))
    likelihoods = np.zeros(3)
    for slot in range(grids[0].onsets[-1] + 1):
        if slot >= first:
            likelihoods += state.logits(slot)[range(3), rows[:, slot]]
        state.advance(slot, rows[:, slot])
    whole = [log_probabilities(load(), features, row)[4:].sum() for row in rows]
    assert likelihoods == pytest.approx(whole, abs=1e-3)


@pytest.mark.parametrize("estimated", [False, True])
def test_the_chances_of_a_notes_pitches_sum_to_one(estimated):
    def chance(pitch):
        notes = (*PHRASE.notes[:2], PHRASE.notes[2]._replace(pitch=pitch))
        tune = replace(PHRASE, notes=notes, key_estimated=estimated)
        return 2 ** -motivic.surprise(tune)[-1].pitch

    assert sum(map(chance, range(44, 88))) == pytest.approx(1, abs=1e-3)


def test_surprise_knows_nothing_of_later_notes():
    whole = motivic.surprise(motivic.Tune(LANTERNS.notes))
    opening = motivic.surprise(motivic.Tune(LANTERNS.notes[:5]))
    assert [each.note for each in whole] == [*LANTERNS.notes]
    assert np.allclose([each[1:] for each in opening], [each[1:] for each in whole[:5]], atol=1e-3)


def test_a_repeat_costs_little_and_a_wrong_note_much_in_any_key():
    body = "C2 E2 G2 z E|F2 A2 G4|c3 B AG E2|F2 E2 D4|"
    tune = abc(body * 2 + "C2 E2 ^G2 z E|")
    bits = [each.pitch for each in motivic.surprise(tune)]
    assert sum(bits[16:28]) < 0.6 * sum(bits[2:14])
    assert np.argmax(bits[1:]) + 1 == len(bits) - 2
    moved = [each.pitch for each in motivic.surprise(tune.transposed(2))]
    assert moved[8:] == pytest.approx(bits[8:], abs=1)


def test_a_tune_longer_than_the_context_is_scored_to_its_end():
    tune = abc("CDEF GABc|dcBA GFED|" * 45)
    costs = motivic.surprise(tune)
    assert len(costs) == 720
    assert max(each.bits for each in costs[600:]) < 2


def test_a_long_tune_with_no_stated_key_is_followed_into_a_far_key():
    notes = abc("CDEF GABc|dcBA GFED|" * 52).notes
    moved = [note._replace(pitch=note.pitch + (index >= 672)) for index, note in enumerate(notes)]
    costs = [each.pitch for each in motivic.surprise(motivic.Tune(moved))]
    assert np.argmax(costs[100:]) + 100 in (672, 673)
    assert max(costs[-64:]) < 2


def test_a_model_folder_without_a_language_model_uses_the_shipped_one(tmp_path):
    assert motivic.surprise(PHRASE, model=Model.shipped) == motivic.surprise(PHRASE)
    with pytest.raises(ModelError, match="not a model folder"):
        motivic.surprise(PHRASE, model=tmp_path)
    shutil.copytree(LanguageModel.shipped, tmp_path / "language")
    (tmp_path / "language/pitch_head.onnx").write_bytes(b"")
    with pytest.raises(ModelError, match="missing or damaged"):
        motivic.surprise(PHRASE, model=tmp_path)


def test_fine_tuning_learns_a_folders_tunes_and_will_not_copy_them(tmp_path):
    from motivic.training.distributed import Distributed
    from motivic.training.language.fine_tuning import Melodies, carry_over, fine_tune
    from motivic.training.loop import Schedule

    HARBOUR.write(tmp_path / "tune.abc")
    library, out = read_folder(tmp_path, quiet=True), tmp_path / "model"
    melodies = Melodies.of(library, library.pieces, library.pieces)
    fine_tune(load(), melodies, Schedule(steps=10), tmp_path, Distributed(), quiet=True).write(out)
    before, after = (sum(s.bits for s in motivic.surprise(HARBOUR, model=m)) for m in (None, out))
    assert after < 0.9 * before
    assert load(out).copies.holds(hashes_of(HARBOUR.notes)).all()

    carry_over(out, other := tmp_path / "other")
    assert load(other).identity == load(out).identity
    carry_over(None, other)
    assert not [*other.glob("language/*")]
