import json
import shutil
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

import motivic
from motivic import Chord, chords
from motivic.chords.language.context import build_context, window_between
from motivic.chords.language.model import RERANKER_FILE, ChordModel
from motivic.chords.language.vocabulary import Vocabulary
from motivic.evaluation.chords.ngram import CachedFourGram, FourGram
from motivic.harmony import chord_ids
from motivic.runtime.folder import UNFINISHED
from motivic.training import loop
from motivic.training.chords.export import load_network


@pytest.fixture(scope="module")
def charts(tmp_path_factory):
    """Songs in which a 7 chord always goes up a tritone, to a kind of chord that is new."""
    folder, random = tmp_path_factory.mktemp("charts"), np.random.default_rng(0)
    for index in range(40):
        cells = [("C7 F#m(maj9)", "Cm", "C")[kind] for kind in random.integers(3, size=12)]
        steps = random.integers(12, size=12).tolist()
        song = [
            Chord.parse(s).transposed(n)
            for c, n in zip(cells, steps, strict=True)
            for s in c.split()
        ]
        (folder / f"{index}.txt").write_text(" | ".join(map(str, song)))
    (folder / "short.txt").write_text("C | F")
    return folder


def ids_of(text):
    return np.array([*map(chord_ids.of_symbol, text.split())])


def test_fine_tuning_learns_a_folders_habit_and_its_new_chord(run, charts):
    done = json.loads(run("train", "chords", charts, "-o", "mine", "--steps", 140, "--json"))
    assert done["tunes"] == {"train": 34, "validation": 4, "test": 2}
    assert "too short" in done["skipped"]["short.txt"]
    assert done["prediction"]["model"]["perplexity"] < 100
    assert Path("mine/loss.png").read_bytes().startswith(b"\x89PNG")
    assert RERANKER_FILE in ChordModel.open("mine").files
    assert not Path("mine", UNFINISHED).exists()
    assert run("chords", "next", "Am", "D7", "--model", "mine").startswith("G#m(maj9)")
    assert "it has none" in run(
        "chords", "next", "C", "--style", "pop", "--model", "mine", status=1
    )
    assert "not empty" in run("train", "chords", charts, "-o", "mine", status=1)
    assert "not a melody model" in run("sample", "--model", "mine", status=1)


def test_an_interrupted_run_from_scratch_resumes_to_the_same_model(charts, tmp_path, monkeypatch):
    options = {"scratch": True, "steps": 24, "quiet": True}
    motivic.train_chords(charts, tmp_path / "whole", **options)

    def save_and_stop(*arguments, save=loop.save, **more):
        save(*arguments, **more)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save", save_and_stop)
        motivic.train_chords(charts, tmp_path / "broken", **options)
    with pytest.raises(motivic.MotivicError, match="run the training again"):
        chords.next("C", model=tmp_path / "broken")
    motivic.train_chords(charts, tmp_path / "broken", **options)
    whole, broken = (ChordModel.open(tmp_path / name) for name in ("whole", "broken"))
    assert whole.identity == broken.identity


@torch.no_grad()
def test_the_exported_model_gives_pytorchs_figures_and_they_sum_to_one():
    model = ChordModel.open()
    network = load_network(model, model.vocabulary).eval()
    sides = window_between(ids_of("C Am F G7 C Am"), ids_of("G7 C"))
    inputs, _ = build_context(*sides, model.vocabulary, np.array([0]))
    probabilities = model.probabilities(*sides)[0]
    np.testing.assert_allclose(
        network.context(*map(torch.from_numpy, inputs)), probabilities, atol=1e-5
    )
    assert probabilities.sum() == pytest.approx(1, abs=1e-5)
    features = torch.from_numpy(chord_ids.features(ids_of("F#m7b5")))
    np.testing.assert_allclose(network.context.encoder(features)[0], chords.embed("F#ø"), atol=1e-5)


@pytest.mark.parametrize("file", ["vocabulary.json", "chords-context.onnx", "model.json"])
def test_a_damaged_model_file_is_named(file, tmp_path):
    folder = shutil.copytree(ChordModel.shipped, tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(motivic.MotivicError, match=f"{file} is missing or damaged"):
        chords.next("C", model=folder)


def test_the_four_gram_model_is_a_distribution_that_holds_in_every_key():
    songs = [ids_of("C Am F G7 C Am F G7 C"), ids_of("D Bm Em A7 D")]
    vocabulary = Vocabulary.of(songs)
    model = FourGram(songs, vocabulary, once=False)
    for context in [*model.following, (5, 30, 0)]:
        if len(context) == 3:
            assert model.probabilities(context).sum() == pytest.approx(1)
    here, ranks = model.nll(ids_of("C Am F G7 C"))
    np.testing.assert_allclose(model.nll(ids_of("Eb Cm Ab Bb7 Eb"))[0], here)
    assert ranks[-2:].tolist() == [1, 1]
    assert model.nll(ids_of("C Am F Db"))[0][-1] > here[2] + 3


def test_the_cache_is_a_distribution_that_learns_a_songs_own_loop():
    songs = [ids_of("C Am F G7 C Am F G7 C"), ids_of("D Bm Em A7 D")]
    vocabulary = Vocabulary.of(songs)
    plain = FourGram(songs, vocabulary, once=False)
    loop = ids_of("C Eb F#m A7 " * 4)
    cached = CachedFourGram.tuned(plain, [loop])
    assert cached.nll(loop)[0][8:].max() < 0.5 < plain.nll(loop)[0][8:].min()
    others = vocabulary.ids[vocabulary.ids != loop[5]]
    chances = [np.exp(-cached.nll(np.append(loop[:6], each))[0][-1]) for each in others]
    assert sum(chances) == pytest.approx(1)


def test_the_reranker_follows_a_passage_into_another_key_and_a_model_need_not_have_one(tmp_path):
    shipped = ChordModel.open()
    files = {name: shipped.read(name) for name in shipped.files if name != RERANKER_FILE}
    ChordModel.write(tmp_path, shipped.shapes, files)
    song = "C Eb F#m A7 Dm Ab B7 Em D F G#m B7 Em Bb C#7 F#m"
    with_it, without = (sum(chords.score(song, model=each)[-4:]) for each in (None, tmp_path))
    assert with_it < without - 2


def test_a_prediction_depends_only_on_the_chords_before_it():
    model, song = ChordModel.open(), ids_of("C Am F G7 C Am Dm G7 Em A7 " * 30)
    together = model.nll(song)[0]
    for length in (2, 3, 9, 70, 280):
        assert model.nll(song[:length])[0][-1] == pytest.approx(together[length - 2], abs=1e-4)
