from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from melodies import HARBOUR, LANTERNS, abc, rhythm

import motivic
from motivic.concepts import CONCEPTS
from motivic.concepts.cues import SCALE
from motivic.concepts.symbols import PITCH, last_pitches
from motivic.evaluation.likeness import note_f1
from motivic.training.corpus import SPLITS, Corpus, families, split

CORPUS = Corpus.of({"examples": [LANTERNS, HARBOUR]}, {"examples": 1.0})


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_versions_of_a_tune_are_one_family():
    slower = tuple(n._replace(start=2 * n.start, duration=2 * n.duration) for n in LANTERNS.notes)
    version = replace(LANTERNS, notes=slower[:-3], title="Other").transposed(5)
    namesake = replace(abc("C2 G2 E2 C2|"), title="The Harbour Wall")
    assert families([LANTERNS, HARBOUR, version, namesake]) == [0, 1, 0, 1]


def test_the_split_has_the_papers_shares_and_keeps_families_together():
    random = np.random.default_rng(0)
    tunes = {
        f"tune {index}": motivic.Tune(
            tuple(
                motivic.Note(int(p), F(i), F(1)) for i, p in enumerate(random.integers(55, 80, 16))
            )
        )
        for index in range(1000)
    }
    splits = split(tunes | {f"{name} again": tune.transposed(2) for name, tune in tunes.items()})
    assert all(splits[name] == splits[f"{name} again"] for name in tunes)
    for name, share in SPLITS.items():
        assert list(splits.values()).count(name) / 2000 == pytest.approx(share, abs=0.03)


def test_a_corpus_drops_introductions_and_shortens_interludes():
    corpus = Corpus.of({"song": [abc("z8|z8|C8|z8|z8|z8|D8|")]}, {"song": 1.0})
    assert corpus.symbols[::4, 0].tolist() == [PITCH + 60, 1, PITCH + 62]


def test_batches_are_transposed_with_their_keys(torch):
    from motivic.training.batches import Batches

    torch.manual_seed(0)
    tokens, labels, cues = Batches(CORPUS, CONCEPTS["contour"], "residual", "cpu").draw(200, 16)
    assert (
        CONCEPTS["contour"].extract(tokens.flatten(1).numpy()) == labels.flatten(1).numpy()
    ).all()
    scales = cues[:, 0, SCALE]
    assert len(scales.unique(dim=0)) == 13  # twelve keys, and none
    for row, scale in zip(tokens, scales, strict=True):
        assert not scale.any() or scale[(row[row >= PITCH] - PITCH) % 12].all()


def test_training_sees_the_last_pitches_that_inference_does(torch):
    from motivic.training.network import recent_pitches

    tokens = torch.tensor([[[1, 0, 7, 0, 9, 1], [0, 9, 4, 0, 0, 5]]])
    recent = recent_pitches(tokens).flatten(1, 2)[0]
    assert recent[:, 0].tolist() == last_pitches(tokens.flatten().numpy()).tolist()
    assert recent[-1].tolist() == [4, 9, 9]


def test_a_trained_and_exported_model_holds_its_tunes_and_training_resumes(torch, tmp_path):
    from motivic.training.export import export
    from motivic.training.fit import Settings, fit

    settings = Settings(
        steps=150,
        beats_per_step=256,
        width=48,
        dropout=0,
        beta=0.005,
        anchor=1,
        learning_rate=0.015,
        checkpoints=1,
    )
    networks = {
        f"rhythm-{space}": fit(CONCEPTS["rhythm"], space, CORPUS, CORPUS, settings, tmp_path)
        for space in ("extraction", "residual")
    }
    export(networks, tmp_path / "model")
    assert note_f1(motivic.reconstruct(HARBOUR, model=tmp_path / "model"), HARBOUR) > 0.8
    assert rhythm(motivic.vary(HARBOUR, model=tmp_path / "model", seed=1)[0]) == rhythm(HARBOUR)

    resumed = fit(
        CONCEPTS["rhythm"], "residual", CORPUS, CORPUS, replace(settings, seed=1), tmp_path
    )
    assert torch.equal(resumed.head.hidden.weight, networks["rhythm-residual"].head.hidden.weight)
