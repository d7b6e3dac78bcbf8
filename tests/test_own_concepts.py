"""Concepts that users define: their labels, the exact guarantee, and training one end to end."""

import json
import re
import runpy
import shutil
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from melodies import EXAMPLES, HARBOUR, LANTERNS, abc, is_melody, pitches, rhythm, tunes

import motivic
from motivic import Concept
from motivic.concepts import stored
from motivic.concepts.grid import Grid
from motivic.concepts.named import NAMED
from motivic.errors import ModelError, RequestError
from motivic.evaluation.melody.likeness import note_f1
from motivic.melody.vae import model as models
from motivic.melody.vae.model import VaePair

FILE = EXAMPLES / "concepts.py"
STRIDE, PEAKS = map(runpy.run_path(FILE).get, ("STRIDE", "PEAKS"))


def events(concept, tune):
    return " ".join(label for label in concept.of(tune) if label != "_")


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("step-leap", "x + = ++ r - -- -"),
        ("chromatic-interval", "x 2 0 5 r -1 -5 -1"),
        ("diatonic-interval", "x 1 0 3 r -1 -3 0"),
        ("diatonic-pitch", "0 1 1 4 r 3 0 0"),
    ],
)
def test_the_papers_other_concepts(name, labels):
    tune = abc("DE EA z^G ^D=D|", key="D")
    assert events(NAMED[name], tune) == labels
    assert events(NAMED[name], tune.transposed(3)) == labels


def test_a_function_of_the_whole_sequence():
    assert events(PEAKS, abc("CE DG z2 FG|")) == "note peak note peak r note note"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Concept("../up", list), "can't name a concept"),
        (lambda: Concept("short", lambda symbols: symbols[1:]), "one label for each symbol"),
        (lambda: Concept("none", lambda symbols: None), "failed with TypeError"),
        (lambda: Concept.stepwise("up", lambda last, s: s - last), "TypeError.*last=None, s='_'"),
        (lambda: Concept.stepwise("pairs", lambda last, s: (last, s)), "the limit is 512"),
    ],
)
def test_a_faulty_concept_is_named(make, message):
    with pytest.raises(RequestError, match=message):
        make().of(LANTERNS)


class Ignorant:
    """A network that says nothing, so that only the masks can keep a concept."""

    fragment, noise_levels = 0, ()

    def encode(self, tokens, labels, conditioning):
        return *np.zeros((2, len(tokens), tokens.shape[1] // 6, 2)), 1

    def start(self, given):
        return SimpleNamespace(
            vocabulary=given.vocabulary,
            groups=given.groups,
            slots=given.labels.shape[1],
            logits=lambda slot: np.zeros((len(given.groups), 512), np.float32),
            advance=lambda slot, tokens: None,
        )


def sounding(last, symbol):
    return symbol % 3 if symbol not in ("_", "r") else "r" if symbol == "r" else last and last % 3


AWKWARD = [
    Concept.stepwise("sounding", sounding),  # even a hold's label depends on the last pitch
    Concept.stepwise("high", lambda last, s: s not in ("_", "r") and s > 70),
    Concept.stepwise("black", lambda last, s: s if s in ("_", "r") or s % 2 else "_"),
    Concept.stepwise("tonic", lambda last, s: s if s in ("_", "r") else s % 12 == 0, in_key=True),
]


@pytest.mark.parametrize("concept", [*list(NAMED.values())[3:], *AWKWARD], ids=repr)
@settings(derandomize=True, deadline=None, max_examples=12)
@given(tunes(), st.sampled_from([-19, 1, 6]))
def test_any_stepwise_concept_is_kept_by_the_masks_alone(concept, tune, shift):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(models, "load", lambda *_: VaePair(concept, Ignorant(), Ignorant()))
        for variation in motivic.vary(tune, keep=concept, n=2, seed=1):
            symbols = on_grid_of(tune, variation)
            assert concept.for_key(tune.key).words(symbols) == concept.of(tune)
        assert all(map(is_melody, motivic.vary(tune, change=concept, n=2, seed=1)))

        grid = motivic.blend(LANTERNS, HARBOUR.transposed(shift), concept=concept, steps=3, seed=1)
        for column in zip(*grid, strict=True):
            assert len({tuple(concept.of(cell)) for cell in column}) == 1


def on_grid_of(tune, variation):
    """A variation's symbols at its source's slots, which for fine rhythms are the source's own."""
    grid = Grid.of(tune.bars, tune.notes)
    starts = {note.end * grid.resolution: 1 for note in variation.notes} | {0: 1}
    starts |= {note.start * grid.resolution: 2 + note.pitch for note in variation.notes}
    return np.array([starts.get(tick, 0) for tick in grid.ticks[:-1]])


@pytest.fixture(scope="module")
def model(songs, tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("own")
    motivic.train_melody(songs, folder, concepts=[STRIDE, PEAKS], steps=40)
    motivic.train_melody(
        songs, folder, concepts="chromatic-interval", model=folder, steps=1, force=True
    )
    return folder


def test_a_stepwise_concept_is_learned_and_kept_exactly(model):
    assert note_f1(motivic.reconstruct(HARBOUR, concept=STRIDE, model=model), HARBOUR) > 0.5
    variations = motivic.vary(LANTERNS, keep=STRIDE, model=model, seed=1)
    assert [STRIDE.of(variation) for variation in variations] == [STRIDE.of(LANTERNS)] * 8
    assert motivic.vary(LANTERNS, keep="stride", model=model, seed=1) == variations
    for variation in motivic.vary(LANTERNS, change=STRIDE, model=model, seed=1):
        assert STRIDE.of(variation) != STRIDE.of(LANTERNS)


def test_training_calibrates_the_amount(model):
    from motivic.melody.vae.hyperparameters import variation_settings
    from motivic.melody.vae.model import load
    from motivic.training.melody.calibration import noise_levels

    pair = load(STRIDE, model)
    levels = variation_settings(pair).residual_noise
    assert levels == pair.residual.noise_levels and [*levels] == sorted(levels) and len(levels) == 5
    # Where a little noise changes many notes, the middle amount needs less of it.
    assert noise_levels([0.1, 0.6, 0.8, 0.9, 0.9])[2] < 0.5 < noise_levels([0, 0, 0.2, 0.6, 0.9])[2]
    for shares in ([0, 0.05, 0.1, 0.2, 0.3], [0.9] * 5, [0] * 5):
        assert len({*noise_levels(shares)}) == 5


def test_a_sequence_concept_is_kept_or_its_slips_are_told(model, recwarn):
    for tune in (abc("C2 E2 D2 G2|F2 D2 C4|"), *motivic.sample(n=1, bars=32, seed=1)):
        recwarn.clear()
        variations = motivic.vary(tune, keep=PEAKS, amount=0.8, model=model, seed=1)
        slipped = sum(PEAKS.of(variation) != PEAKS.of(tune) for variation in variations)
        told = [re.match(r"(\d+) of the .* only nearly", str(w.message)) for w in recwarn]
        assert [int(match[1]) for match in told] == [slipped] * bool(slipped)
        assert (len(variations), bool(slipped)) == (8, len(tune.bars) > 2)
    grid = motivic.blend(LANTERNS, HARBOUR, concept=PEAKS, steps=3, model=model, seed=1)
    assert all(is_melody(cell) for row in grid for cell in row)


def test_keeping_the_intervals_transposes_and_says_so(model):
    with pytest.warns(motivic.MotivicWarning, match="gave way"):
        (variation,) = motivic.vary(HARBOUR, keep="chromatic-interval", n=1, model=model, seed=1)
    (shift,) = set(np.subtract(pitches(variation), pitches(HARBOUR)))
    assert shift
    assert rhythm(variation) == rhythm(HARBOUR)


def test_the_commands_find_a_concept_by_name_or_in_its_file(run, model):
    tune = EXAMPLES / "lanterns.abc"
    run("vary", tune, "--keep", "stride", "--model", model, "-o", "out")
    assert STRIDE.of(motivic.read("out/lanterns-1.abc")) == STRIDE.of(LANTERNS)
    assert "stride" in json.loads(run("inspect", tune, "--model", model, "--json"))["concepts"]
    assert "FILE.py:peaks" in run("vary", tune, "--keep", "peaks", "--model", model, status=1)
    run("blend", tune, tune, "--concept", f"{FILE}:peaks", "--steps", 2, "--model", model)
    assert "but: stride, peaks" in run("vary", tune, "--keep", f"{FILE}:other", status=1)
    assert "not trained for step-leap" in run("vary", tune, "--keep", "step-leap", status=1)


@pytest.mark.parametrize(
    "edited",
    [
        Concept.stepwise("stride", lambda last, symbol: symbol == last),
        Concept("peaks", lambda symbols: [s if s in ("_", "r") else s > 66 for s in symbols]),
    ],
)
def test_an_edited_concept_is_refused_until_it_is_trained_anew(edited, model, songs, tmp_path):
    with pytest.raises(ModelError, match="another definition"):
        motivic.vary(LANTERNS, keep=edited, model=model)
    motivic.train_melody(songs, tmp_path, concepts=edited, model=model, steps=1)
    assert "True" in models.load(edited, tmp_path).concept.label_names


def test_by_default_a_concept_in_code_is_left_out_with_a_warning(model):
    with pytest.warns(motivic.MotivicWarning, match="peaks is left out"):
        usable = models.Model.open(model).usable()
    assert sorted(usable) == ["chromatic-interval", "contour", "rhythm", "skeleton", "stride"]


def test_the_how_to_runs(songs, run):
    pytest.importorskip("torch")
    shutil.copytree(songs, "my-tunes")
    Path("examples").symlink_to(EXAMPLES)
    page = (EXAMPLES.parent / "docs" / "training.md").read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(code.replace("minutes=5", "steps=2"), made := {"__name__": "__main__"})
    assert made["stride"].of(made["variations"][0]) == made["stride"].of(LANTERNS)


def test_the_test_melody_that_stored_models_depend_on_never_changes():
    assert stored.as_data(PEAKS)["sample"].startswith("5eb4a36076ca2072")
