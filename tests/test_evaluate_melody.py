import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from melodies import LANTERNS, abc, pitches

pytest.importorskip("torch")

import motivic
from motivic.corpus.folder import read_folder
from motivic.corpus.piece import Piece
from motivic.corpus.seen import Seen, fingerprints
from motivic.evaluation import intervals
from motivic.evaluation.melody.features import Features
from motivic.evaluation.melody.heldout import HeldOut
from motivic.melody.vae.model import Model, load
from motivic.papers.extres import decoupling
from motivic.papers.extres.evaluate import Sizes, Study


@pytest.fixture(scope="module")
def untrained(songs, tmp_path_factory):
    """The paper's rhythm pair and its baseline, after one step."""
    folder = tmp_path_factory.mktemp("paper")
    for name in ("rhythm", "baseline"):
        options = {"concepts": name, "preset": "paper-24", "width": 16, "steps": 1}
        motivic.train_melody(songs, folder / name, **options)
    return folder


def test_the_command_makes_the_tables_and_pictures(run, songs):
    printed = json.loads(
        run("evaluate", "melody", songs, "--quick", "--concept", "contour", "--json")
    )
    tables = printed["tables"]
    assert tables == json.loads(Path("melody-results/results.json").read_text())
    assert [Path(name).name for name in printed["pictures"]] == [
        "figure-2.png",
        *(f"figure-{number}-contour.png" for number in (3, 4, 5)),
    ]
    assert len(tables["Table 1"]) == 4
    about = {name: row["value"] for name, row in tables["run"].items()}
    assert (about["seed"], about["model"], about["corpus"]) == (0, "shipped", str(songs))
    kept = tables["naturalness"]["keep contour"]
    low, high = kept["cost, 95% interval"]
    assert (
        low < kept["cost"] < high
        and f"({low:.3f} to {high:.3f})" in Path("melody-results/results.md").read_text()
    )
    assert tables["Figure 2"]["contour, masks off, T=96"]["perfect"] > 0.69
    assert tables["Figure 2"]["contour, masks on, T=96"]["perfect"] == 1
    costs = {row: cells["cost"] for row, cells in tables["naturalness"].items()}
    assert costs["random in-key changes"] > 1.15 * costs["keep contour"]
    assert 0.8 < costs["keep contour"] < 1.2
    assert "copies of training bars" not in tables  # The model has seen none of this folder.
    assert "not empty" in run("evaluate", "melody", songs, "-o", "melody-results", status=1)


def test_random_changes_cost_more_than_the_real_phrase_that_they_start_from():
    phrase = abc("C2 D2 E2 F2|G2 G2 c2 B2|A2 G2 F2 E2|D2 G,2 C4|")
    held_out = HeldOut({"scales": [phrase]}, [Piece.of(phrase)])
    table = Features(held_out, None, 1, np.random.default_rng(0)).finish()["naturalness"]
    real = table["real phrases"]
    assert (real["repeats"], real["leaps"]) == pytest.approx((1 / 14, 3 / 14))
    assert table["random in-key changes"]["cost"] > 1.5


def test_the_shipped_model_reconstructs_tunes_that_it_did_not_write():
    examples = sorted((Path(motivic.__file__).parent / "studio" / "examples").iterdir())
    table = Study(None).table_1([motivic.read(path) for path in examples])
    assert len(table) == 12
    assert min(row["fragments"] for row in table.values()) >= 5
    assert min(row["accuracy"] for row in table.values()) > 0.987
    assert min(row["notes"] for row in table.values()) > 0.9


def test_an_untrained_model_scores_badly_beside_its_baseline(untrained, songs):
    held = HeldOut.of(read_folder(songs), frozenset(), np.random.default_rng(0))
    study = Study(
        untrained / "rhythm", baselines=[untrained / "baseline"], sizes=Sizes(20, 4, 4, 3)
    )
    done = study.run(held)
    study.add_shipped(done, held)
    assert list(done.tables["Table 1"]) == [
        "rhythm residual, T=24",
        "rhythm extraction, T=24",
        f"baseline in {untrained / 'baseline'}, T=24",
    ]
    residual = done.tables["Table 1"]["rhythm residual, T=24"]
    assert residual["nll"] > 0.9 * np.log(50)
    assert residual["notes"] < 0.2 < 0.9 < residual["notes, shipped"]
    assert [row["perfect"] < 1 for row in done.tables["Figure 2"].values()] == [True, False]
    assert sorted(done.pictures) == ["figure-2.png", "figure-4-rhythm.png", "figure-5-rhythm.png"]


def test_a_model_is_never_measured_on_a_version_of_a_tune_that_it_saw(untrained, songs, tmp_path):
    tunes = [motivic.read(path) for path in sorted(songs.iterdir())]
    (tmp_path / "old").mkdir()
    (tmp_path / "new").mkdir()
    LANTERNS.write(tmp_path / "new" / "lanterns.mid")
    for index, tune in enumerate(tunes):
        tune.transposed(2).write(tmp_path / "old" / f"{index}.abc")
        if np.count_nonzero(np.diff(pitches(tune))) > 15:
            replace(tune, notes=tune.notes[:-2]).write(tmp_path / "old" / f"{index} cut.abc")
    seen = Model.open(untrained / "rhythm").seen
    held = HeldOut.of(read_folder(tmp_path), seen, np.random.default_rng(0))
    assert (len(seen), held.learned) == (2 * 23, True)
    (unseen,) = (tune for tune in tunes if Piece.of(tune).fingerprint not in seen)
    openings = {tune.notes[:6] for tune in held.corpora["old"]} - {unseen.notes[:6]}
    assert openings == {unseen.transposed(2).notes[:6]}
    assert held.corpora["new"][0].notes == LANTERNS.notes


def test_another_transcription_is_recognised_without_the_first():
    tunes = motivic.sample(n=20, bars=16, seed=2)
    seen = Seen(fingerprints(map(Piece.of, tunes[:10])))
    for index, tune in enumerate(tunes):
        notes = [*tune.notes[3:]]
        notes[20] = notes[20]._replace(pitch=notes[20].pitch + 1)
        other = replace(tune, notes=tuple(notes)).transposed(3)
        assert (Piece.of(other) in seen) == (index < 10)
    assert Piece.of(LANTERNS) in Seen([Piece.of(LANTERNS).fingerprint])


def test_every_concept_is_reconstructed_on_the_same_tunes(songs, monkeypatch):
    used = {}

    def reconstructed(tune, concept, model):
        used.setdefault(concept.name, []).append(tune.notes)
        return tune.notes

    monkeypatch.setattr("motivic.evaluation.melody.features.reconstructed_notes", reconstructed)
    held = HeldOut.of(read_folder(songs), frozenset(), np.random.default_rng(0))
    features = Features(held, None, 8, np.random.default_rng(0))
    for name in ("rhythm", "contour"):
        features._note_f1(load(name).concept)
    assert used["rhythm"] == used["contour"] and len(used["rhythm"]) < len(held.tunes)


def test_an_interval_counts_tunes_and_not_their_phrases():
    values = np.random.default_rng(0).normal(size=100).tolist()
    once, often = (intervals.mean([*enumerate(values)] * times) for times in (1, 12))
    assert once.interval == pytest.approx(often.interval)
    assert np.diff(once.interval) == pytest.approx(2 * 1.96 * np.std(values) / 10, rel=0.1)
    assert intervals.mean([(0, 1), (0, 2)]).interval is None


def test_mistakes_are_counted_for_every_pair():
    counts = decoupling.mistakes(load("rhythm"), 24, 7, 100, np.random.default_rng(0), masks=False)
    assert counts.shape == (7, 100)
    assert decoupling.cumulative(np.array([[0, 0], [1, 3]]), 4).tolist() == [0.5, 0.75, 0.75, 1, 1]
