"""Runs each recipe from its command line, on the made-up corpora of `recipe_data`.

The recipes' constants are patched so that networks are small and train for a few steps.
"""

import json
import math
import re
import shutil
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from importlib import import_module
from io import StringIO
from pathlib import Path

import joblib
import pytest
from recipe_data import TITLES, write_corpora

torch = pytest.importorskip("torch")

import numpy as np
from scipy.io import savemat

import motivic
from motivic.analysis.timing import network
from motivic.chords.harmonization.model import Harmonizer
from motivic.chords.language.model import RERANKER_FILE, ChordModel
from motivic.corpus.beats import Corpus
from motivic.corpus.split import SPLITS
from motivic.evaluation.melody import variations
from motivic.melody.vae.model import Model
from motivic.papers.extres.evaluate import Evaluation, Sizes
from motivic.training.checkpoint import ValidationMetrics

RECIPES = Path(__file__).parent.parent / "recipes"
SIZES = Sizes(fragments=8, sequences=2, melodies=2, phrases=3)


@pytest.fixture(scope="module", autouse=True)
def recipes_in_this_process():
    threads = torch.get_num_threads()
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config("sequential"):
        patch.syspath_prepend(RECIPES)
        yield
    torch.set_num_threads(threads)


def run_recipe(name, *arguments, **constants):
    """Run a recipe with some of its globals replaced, and return what it prints."""
    recipe = import_module(name)
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(StringIO()) as printed:
        patch.setattr(sys, "argv", [name, *map(str, arguments)])
        for constant, value in constants.items():
            patch.setattr(recipe, constant, value)
        assert not recipe.main()
    return printed.getvalue()


def tables_in(printed):
    """The Markdown tables in some text, as their cells by title, row and column."""
    tables, printed = {}, re.sub(r" \([-0-9.]+ to [-0-9.]+\)", "", printed)  # without intervals
    for block in printed.split("\n\n"):
        lines = [line for line in block.splitlines() if line.startswith("|")]
        if lines:
            (title, *columns), _, *rows = ([c.strip() for c in x.split("|")[1:-1]] for x in lines)
            tables[title] = {name: dict(zip(columns, row, strict=True)) for name, *row in rows}
    return tables


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    write_corpora(root := tmp_path_factory.mktemp("data"))
    return root


@pytest.fixture(scope="module")
def corpus(data, tmp_path_factory, recipes_in_this_process):
    """The output of corpora.py and chord_corpora.py, split as four, two and two songs."""
    out = tmp_path_factory.mktemp("corpus")
    with pytest.MonkeyPatch.context() as patch:
        for name, share in zip(SPLITS, (0.5, 0.25, 0.25), strict=True):
            patch.setitem(SPLITS, name, share)
        patch.setattr(import_module("corpora"), "files", lambda package: data / package)
        printed = run_recipe("corpora", data, out) + run_recipe("chord_corpora", data, out)
    assert "skipped" not in printed
    return out


@pytest.mark.parametrize("name", sorted(path.stem for path in RECIPES.glob("*.py")))
def test_a_recipe_imports(name):
    assert Path(import_module(name).__file__).parent == RECIPES


def test_corpora_reads_every_source_and_keeps_a_songs_versions_in_one_split(corpus):
    recipe, melodies = import_module("corpora"), []
    for name, songs in zip(SPLITS, (4, 2, 2), strict=True):
        sources = recipe.load_split(corpus, name)
        counts = {source: len(tunes) for source, tunes in sources.items()}
        assert counts == dict.fromkeys(recipe.SHARES, songs)
        melodies += {tuple(n.pitch for n in t.notes) for tunes in sources.values() for t in tunes}
        assert Corpus.load(corpus / f"{name}.npz").weights.sum() == pytest.approx(1)
    assert len(melodies) == len(set(melodies)) == len(TITLES)


def test_chord_corpora_puts_a_song_in_the_split_of_its_melody(corpus):
    for name in SPLITS:
        melodies = import_module("corpora").load_split(corpus, name)["openewld"]
        styles = import_module("chord_corpora").load_songs(corpus, name)
        assert {len(songs) for songs in styles.values()} == {2 * len(melodies)}
        titles = {song.title for song in styles["pop"] if song.name.startswith("billboard")}
        assert titles == {tune.title for tune in melodies}


def test_train_and_decouple_write_a_model_that_varies_a_tune(data, corpus, tmp_path):
    small = {
        name: run._replace(
            preset=replace(run.preset, width=8),
            overrides=run.overrides | {"steps": 1, "beats_per_step": 64},
        )
        for name, run in import_module("train").RUNS.items()
    }
    run_recipe("train", corpus, tmp_path, RUNS=small)
    run_recipe("decouple", corpus, tmp_path / "weights", tmp_path / "final", STEPS=2, ROWS=2)
    before, after = (Model.open(tmp_path / name) for name in ("weights", "final"))
    assert set(after.networks) == set(Model.open().networks)
    assert len(after.seen) == 2 * 6  # Each tune has a hash, and a sketch for other transcriptions.
    graphs = [name for name in after.files if name.endswith(".onnx")]
    assert [n for n in graphs if after.read(n) != before.read(n)] == ["contour-residual-head.onnx"]
    tune = motivic.read(data / "cre/Alder.mid").excerpt(0, 4)
    assert len(motivic.vary(tune, keep="contour", n=2, seed=0, model=tmp_path / "final")) == 2


def test_chords_writes_a_model_with_the_corpus_styles(corpus, tmp_path):
    out, checkpoints = tmp_path / "model", tmp_path / "checkpoints"
    run_recipe("chords", corpus, out, "--minutes", 1e-4, "--checkpoints", checkpoints)
    assert motivic.chords.next("C", style="classical", model=out)
    with pytest.raises(motivic.MotivicError, match="pop, standards"):
        motivic.chords.next("C", style="polka", model=out)


def test_chord_reranker_replaces_only_the_reranker(corpus, tmp_path):
    out = shutil.copytree(ChordModel.shipped, tmp_path / "model")
    run_recipe("chord_reranker", corpus, out, "--steps", 2, "--checkpoints", tmp_path)
    before, after = ChordModel.open(), ChordModel.open(out)
    assert [n for n in after.files if after.read(n) != before.read(n)] == [RERANKER_FILE]
    assert motivic.chords.next("C Am", model=out)


def test_harmony_results_measures_two_versions_alike(data, corpus):
    source = Path(motivic.__file__).parent.parent
    tables = tables_in(
        run_recipe("harmony_results", data, corpus, "--release", source, AMOUNTS=[0.5])
    )
    fit = tables["fit, 2 pop"]
    assert 0 < float(fit["Motivic, first"]["agreement"]) < 1
    assert fit["Motivic, fourth"] == fit["release, fourth"]
    assert float(tables["reharmonizing"]["Motivic, 0.5"]["moved"]) == 0
    band = {name: float(row["first"]) for name, row in tables["band fit"].items()}
    assert band["Motivic, with the band"] >= band["Motivic, melody alone"]


def test_harmonizer_writes_a_model_like_the_shipped_one(corpus, tmp_path):
    out, checkpoints = tmp_path / "model", tmp_path / "checkpoints"
    printed = run_recipe("harmonizer", corpus, out, "--minutes", 1e-4, "--checkpoints", checkpoints)
    assert "step=1," in printed
    assert set(Harmonizer.open(out).files) == set(Harmonizer.open().files)


def test_paper_trains_and_measures_the_presets(corpus, tmp_path):
    models = ["paper-24-baseline-0.5", "converged", "race"]
    run_recipe(
        "paper",
        *(corpus, tmp_path, "--minutes", 1e-4, "--only", *models),
        PRESETS={n: replace(p, width=8) for n, p in import_module("paper").PRESETS.items()},
        CONVERGED={"residual": (1e-3, 0), "extraction": (1e-3, 0)},
        RACE={"residual": 1e-3, "extraction": 1e-3},
        SIZES=SIZES,
    )
    baseline, converged, race = (
        json.loads((tmp_path / "results" / name / "results.json").read_text()) for name in models
    )
    assert list(baseline["Table 1"]) == ["baseline, T=24"]
    assert len(converged["Table 1"]) == 3 and "Figure 2" in converged
    assert race["training"]["rhythm-residual"]["steps"] == 1


def test_paper_searches_for_beta_and_resumes(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("motivic.training.melody.paper.beta_search.BETAS", (0.1, 0.2, 0.3))
    arguments = corpus, tmp_path, "--minutes", 1e-4, "--only", "beat-24", "--concepts", "rhythm"
    presets = {n: replace(p, width=8) for n, p in import_module("paper").PRESETS.items()}
    options = {"PRESETS": presets, "SIZES": SIZES}
    tables = tables_in(run_recipe("paper", *arguments, **options))
    for title in ("Table 1, lead sheets", "Table 1, all corpora"):
        row = tables[title]["rhythm residual, T=24"]
        assert len(tables[title]) == 3 and float(row["kl"]) > 0
        # No β is accurate after one step, so the search ends at the smallest.
        assert (row["beta"], row["paper's accuracy"]) == ("0.100", "0.967")

    checkpoints = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.safetensors")}
    search = import_module("paper_search").search
    folder = tmp_path / "checkpoints/beat-24"
    again = search("rhythm-residual", presets["beat-24"], 30 * 1e-4, 1000, corpus, folder)
    assert [trial.beta for trial in again.trials] == [0.2, 0.3] and again.chosen.beta == 0.3
    assert all(path.stat().st_mtime_ns == time for path, time in checkpoints.items())
    assert len([*tmp_path.rglob("*.safetensors")]) == len(checkpoints) + 1


def test_paper_reports_when_a_network_was_most_accurate():
    history = [
        ValidationMetrics(0, 0, None, 9, 0, 0.1),
        ValidationMetrics(5, 2, 4, 3, 1, 0.8),
        ValidationMetrics(9, 4, 2, 3, 1, 0.7),
    ]
    import_module("paper").add_training(evaluation := Evaluation(), {"rhythm-residual": history})
    assert evaluation.pictures["loss.png"].startswith(b"\x89PNG")
    assert evaluation.tables["training"] == {
        "rhythm-residual": {"steps": 9, "seconds": 4, "best accuracy": 0.8, "reached at": 2}
    }


def test_results_measures_the_shipped_model_on_each_corpus(corpus, tmp_path):
    # The other concepts and the pictures take the same path, and most of the time.
    study = partial(import_module("results").Study, concepts="rhythm")
    tables = tables_in(
        run_recipe("results", corpus, tmp_path, "--part", "study", SIZES=SIZES, Study=study)
    )
    assert list(tables["cost by corpus"]["keep rhythm"]) == list(import_module("corpora").SHARES)
    assert float(tables["note F1"]["all tunes"]["rhythm"]) > 0.9
    assert (tmp_path / "figure-2.png").read_bytes().startswith(b"\x89PNG")


def test_results_measures_variations_on_eight_bars(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(variations, "MODES", {"change contour": {"change": "contour"}})
    sizes = dict.fromkeys(import_module("results").PASSAGES, 2)
    parts = [word for part in sizes for word in ("--part", part)]
    ablations = {"change contour": [{"pitch_set": 0}]}
    printed = run_recipe("results", corpus, tmp_path, *parts, PASSAGES=sizes, ABLATIONS=ablations)
    tables = tables_in(printed)
    assert float(tables["eight bars"]["trigram walk"]["cost"]) > 0
    assert float(tables["kept"]["change contour"]["silent bars"]) == 0
    assert float(tables["chords of standards"]["change contour"]["on the beat"]) > 0
    changed = tables["notes changed"]["change contour"]
    assert float(changed["0.1"]) < float(changed["1"])
    assert list(tables["ablations"]) == ["change contour", "change contour, pitch_set=0"]
    assert (tmp_path / "ablations" / "results.json").exists()


def test_style_measures_before_and_after_fine_tuning(data, tmp_path, monkeypatch):
    movements = sorted((data / "palestrina").iterdir())
    monkeypatch.setattr("music21.corpus.getComposer", lambda name: movements)
    fine_tune = partial(motivic.train_melody, concepts="rhythm", steps=1, quiet=True)
    monkeypatch.setattr(motivic, "train_melody", fine_tune)
    tables = tables_in(run_recipe("style", tmp_path, TUNES=2, SAMPLES=8))
    assert [len(list((tmp_path / name).iterdir())) for name in ("mine", "held-out")] == [2, 2]
    assert 4 <= float(tables["style"]["held-out tunes"]["notes a bar"]) <= 5
    assert list(tables["prior nll"]) == ["shipped", "fine-tuned"]
    assert 0 < float(tables["prior nll"]["fine-tuned"]["rhythm"]) < math.log(50)


def test_song_results_measures_form(corpus):
    (row,) = tables_in(run_recipe("song_results", corpus))["compose"].values()
    assert float(row["notes of A in A'"]) > float(row["in B"])


def test_edit_results_measures_ornaments_simplifications_and_keys(data, corpus):
    tables = tables_in(run_recipe("edit_results", data, corpus, "--size", 1))
    assert tables["simplify"]["simplify"]["downbeats kept"] == "1.000"
    assert tables["another key"]["in_key"]["exact"] == "1.000"


def test_search_results_finds_hooks_and_repeats(data, corpus):
    tables = tables_in(run_recipe("search_results", data, corpus))
    hooks = next(table for title, table in tables.items() if "misremembered" in title)
    assert float(hooks["search"]["in 2/4"]) > float(hooks["latents, rhythm"]["in 2/4"])
    # Each song's A and A' are queries. B's repeat is exact, which doesn't count.
    assert tables["varied repeats"]["distance"]["queries"] == "4"
    distances = tables["distance"]["rhythm, residual"]
    assert float(distances["1 altered"]) < float(distances["unrelated"])


def test_chord_results_finds_other_editions_and_recognizes_block_chords(data, corpus):
    tables = tables_in(run_recipe("chord_results", data, corpus, CONTRAFACTS={"Alder": "Birch"}))
    assert float(tables["another edition"]["pitch classes"]["median rank"]) == 1
    assert float(tables["chord recognition"]["POP909"]["root and third"]) > 0.7
    assert int(tables["substitutes"]["both sides"]["cases"]) > 0


def test_chord2vec_leaves_checkpoints_that_evaluate_chords_only_measures(tmp_path):
    pieces = np.empty((1, 2), object)
    pieces[0] = [np.eye(88, dtype=np.uint8)[40 : 50 + extra] for extra in range(2)]
    splits = dict.fromkeys(("traindata", "validdata", "testdata"), pieces)
    savemat(tmp_path / "JSB_Chorales.mat", splits)
    out = tmp_path / "out"
    run_recipe("chord2vec", tmp_path, out, "--sets", "jsb", "--models", "fast", "--minutes", 1e-4)
    (checkpoint,) = out.glob("*/*")
    trained = checkpoint.read_bytes()
    motivic.evaluate_chords(tmp_path, out, sets="jsb", models="fast", minutes=1e-4, quiet=True)
    assert (list(out.glob("*/*")), checkpoint.read_bytes()) == ([checkpoint], trained)


def test_the_language_recipes_add_no_held_out_tune_and_write_a_model(data, corpus, tmp_path):
    printed = run_recipe("language_corpus", data, corpus, tmp_path)
    # Of the two added copies of each song, only one of each of the four training songs is kept.
    assert "left out 12 of 16" in printed
    tunes = import_module("corpora").load_split(tmp_path, "train")
    assert [name for _, name in tunes["pop909-structure"][0].sections] == ["Verse", "Chorus"] * 2
    run_recipe(
        "language", tmp_path, tmp_path / "model/language", CYCLES=[(1, 0.5)] * 2, EXCERPTS_A_STEP=2
    )
    start = tunes["openewld"][0].excerpt(0, 4)
    (longer,) = motivic.extend(start, bars=2, n=1, seed=0, model=tmp_path / "model")
    assert len(longer.bars) == 6

    options = "--split", "train", "--released", RECIPES.parent / "src"
    sizes = {"SCORED": 1, "TUNING": 1, "PASSAGES": 1, "OPENINGS": 1}
    corpora = {"POP909": ["pop909-structure"]}
    printed = run_recipe("language_results", tmp_path, *options, CORPORA=corpora, **sizes)
    tables = tables_in(printed)
    assert float(tables["Bits per pitch"]["POP909"]["PPM"]) > 0
    assert tables["Control"]["ending closed"]["ends on the tonic"] == "1.000"
    assert tables["Results"]["a plain repeat"]["repeat a bar"] == "1.000"


def test_melody_choice_fits_weights_that_find_a_melody_over_block_chords(data):
    (table,) = tables_in(run_recipe("melody_choice", data, "--fit")).values()
    assert table["POP909"]["Notes alone, all"] == "100.0% of 8"


def test_played_timing_reads_exact_onsets_back(data):
    (table,) = tables_in(run_recipe("played_timing", data, TUNES=1)).values()
    assert table["exact onsets"]["Onset right"] == "100.0%"


def test_downbeats_measures_against_each_set_of_barlines(data):
    for song in (data / "pop909/POP909").iterdir():  # The recording's bars are a beat later.
        np.savetxt(song / "beat_audio.txt", [(n / 2, (n - 1) % 4 + 1) for n in range(65)])
    table = tables_in(run_recipe("downbeats", data, "--only", "POP909"))["7 songs"]
    assert table["Motivic"]["beat_midi.txt"] == table["Motivic"]["Aligned by hand"] == "1.000"
    assert table["Motivic"]["beat_audio.txt"] == "0.000"
    table = tables_in(run_recipe("downbeats", data, "--only", "Lieder with piano"))["Files"]
    assert table["To a click: Lieder with piano"]["Motivic"] == "1.000"


def test_beat_networks_writes_weights_like_the_shipped_ones(data, tmp_path):
    run_recipe("beat_networks", data, "--takes", 20, "--steps", 4, "--out", tmp_path, BATCH=2)
    for name in ("onsets.npz", "beats.npz"):
        new, shipped = np.load(tmp_path / name), np.load(network.WEIGHTS / name)
        assert {key: new[key].shape for key in new} == {key: shipped[key].shape for key in shipped}
        assert new["out 0"].any()


def test_edited_midi_finds_no_difference_outside_the_varied_bars(data):
    (table,) = tables_in(run_recipe("edited_midi", data / "pop909/POP909/001")).values()
    assert [table["001, new pitches"][name] for name in ("Variations", "Faults")] == ["1", "0"]


def test_real_files_finds_no_fault_in_files_that_motivic_wrote(data):
    (table,) = tables_in(run_recipe("real_files", data / "pop909/POP909/001")).values()
    assert [table["001"][name] for name in ("Tunes", "Refused", "Faults")] == ["1", "0", "0"]


def test_edited_musicxml_finds_no_change_outside_the_varied_bars(data):
    (table,) = tables_in(run_recipe("edited_musicxml", data / "openewld/Alder")).values()
    assert table == {row: {"Alder": "1"} for row in ("Files", "Varied", "With a new rhythm")}


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abc2midi")
def test_edited_abc_finds_no_change_outside_the_varied_bars(data):
    (table,) = tables_in(run_recipe("edited_abc", data / "openhymnal")).values()
    assert table["Text: no other difference"] == {"openhymnal": "8"}
