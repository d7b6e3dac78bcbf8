"""The Chord2Vec paper's Table 1, with the models of its future work."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from torch import nn

from motivic import arguments, formats
from motivic.arrays import Floats
from motivic.chords.embeddings import structure
from motivic.chords.embeddings.projection import ChordMap
from motivic.errors import RequestError
from motivic.evaluation.results import SUMMARY, Table, as_files, as_text
from motivic.io.files import PathLike, expanded, save_together
from motivic.music import Note, Track, Tune
from motivic.papers.chord2vec.pairs import CONTEXTS
from motivic.papers.chord2vec.piano_rolls import LOWEST, NOTES, SETS, Roll, read_set
from motivic.papers.chord2vec.presets import PRESETS
from motivic.papers.chord2vec.study import MODELS, Study
from motivic.papers.chord2vec.temporal import Temporal
from motivic.runtime.folder import UNFINISHED
from motivic.training.preparation import check_output_folder, checked_seed, parse_budget

#: Table 1 as printed, in the order of `SETS`. Its last row is per token, and the rest per chord.
PAPER = {
    "random": (61.00, 60.99, 60.99, 60.99, 60.99),
    "marginal": (12.23, 10.44, 23.75, 17.36, 15.26),
    "bilinear": (9.77, 5.76, 15.41, 12.68, 12.17),
    "autoregressive": (6.18, 3.98, 14.49, 10.18, 7.42),
    "seq2seq": (1.11, 0.50, 1.52, 1.78, 1.22),
}
_PER_CHORD, _PER_TOKEN, _PER_STEP = "nats per chord", "nats per token", "nats per step"
_SECONDS = "seconds of training"
_SAMPLE_STEPS = 64


@dataclass
class ChordResults:
    tables: dict[str, Table] = field(default_factory=dict)
    #: The trained PyTorch modules, by data set and model. A temporal one has `score` and `sample`.
    networks: dict[str, dict[str, nn.Module]] = field(default_factory=dict)
    #: The maps, the sampled pieces and the tables, by file name.
    files: dict[str, bytes] = field(default_factory=dict, repr=False)

    def __str__(self) -> str:
        return "\n".join(as_text(self.tables))


def evaluate_chords(
    folder: PathLike | None,
    out: PathLike,
    *,
    sets: str | Sequence[str] = (),
    models: str | Sequence[str] = (),
    context: str = "alone",
    preset: str = "default",
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    force: bool = False,
    quiet: bool = False,
) -> ChordResults:
    """Train the Chord2Vec models on the piano rolls in `folder`, and measure them on the test sets.

    With None for `folder`, the data is downloaded. Checkpoints stay in `out`, so the same call
    resumes an interrupted run, and after a finished one only measures.

    Args:
        sets: Some of `jsb`, `nottingham`, `musedata`, `piano-midi` and `mix`. By default, all.
        models: Some of the tables' rows. By default, all.
        context: Predict each neighbour `"alone"`, or the two `"joined"`.
        preset: `"paper"` for the paper's sizes, optimizer and 200 epochs.
        minutes: For each seq2seq and temporal run. The other models get a fifth or a tenth.
        steps: For each run, instead of a time.
        force: Replace results that are in `out`.
    """
    out = expanded(out)
    sets, models = _chosen("data set", sets, SETS), _chosen("model", models, MODELS)
    (context,) = _chosen("context", [context], [*CONTEXTS])
    (preset,) = _chosen("preset", [preset], PRESETS)
    seconds, max_steps = parse_budget(minutes, steps)
    seed = checked_seed(seed)
    check_output_folder(out, force=force, last=SUMMARY)
    data = {name: read_set(name, folder) for name in sets}

    results = ChordResults({title: {} for title in (_PER_CHORD, _PER_TOKEN, _PER_STEP, _SECONDS)})
    for name in sets:
        study = Study(
            name, data[name], out / UNFINISHED, context, preset, seconds, max_steps, seed, quiet
        )
        results.networks[name] = {model: study.network(model) for model in models}
        for model in models:
            _measure(study, model, results)
        _add_maps_and_samples(study, results)
    results.tables = {title: table for title, table in results.tables.items() if table}
    results.files |= as_files(results.tables)
    save_together(results.files, out)
    return results


def _chosen(what: str, given: str | Sequence[str], known: Sequence[str]) -> list[str]:
    wanted = arguments.several(given)
    for name in wanted:
        if name not in known:
            raise RequestError(f"{name!r} is not a {what}: choose from {', '.join(known)}")
    return [name for name in known if name in wanted or not wanted]


def _measure(study: Study, model: str, results: ChordResults) -> None:
    def put(title: str, row: str, value: float) -> None:
        results.tables[title].setdefault(row, {})[study.name] = value

    per_chord, per_token = study.measure(model)
    put(_PER_STEP if model == "temporal" else _PER_CHORD, model, per_chord)
    if by_token := model in ("seq2seq", "per-token"):
        put(_PER_TOKEN, model, per_token)
    if model in PAPER:
        printed = PAPER[model][SETS.index(study.name)]
        put(_PER_TOKEN if by_token else _PER_CHORD, f"{model}, the paper's", printed)
    if model in study.history:
        put(_SECONDS, model, round(study.history[model][-1].seconds))


def _add_maps_and_samples(study: Study, results: ChordResults) -> None:
    """Map and measure the embeddings, and sample a piece."""
    for model, network in results.networks[study.name].items():
        if isinstance(network, Temporal):
            roll = network.sample(_SAMPLE_STEPS, seed=study.seed)
            results.files[f"{study.name}-sample.mid"] = _as_midi(roll)
        elif model in ("seq2seq", "fast"):
            chord_map = ChordMap.of(_embedder(network))
            captured = results.tables.setdefault("what embeddings capture", {})
            captured.setdefault("pitch classes", structure.measure(structure.pitch_class_vectors))
            captured[f"{study.name}, {model}"] = chord_map.captures
            results.files[f"{study.name}-{model}-map.svg"] = chord_map.svg().encode()


def _embedder(network: Any) -> structure.Embed:
    @torch.no_grad()
    def embed(chords: list[list[int]]) -> Floats:
        rows = np.array([np.isin(np.arange(NOTES) + LOWEST, pitches) for pitches in chords])
        return network.embed(torch.from_numpy(rows).float()).numpy()

    return embed


def _as_midi(roll: Roll) -> bytes:
    """A quarter note for each step. A pitch that stays on is one note."""
    edges = np.diff(roll.T.astype(int), prepend=0, append=0)
    (pitches, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    each = sorted(zip(starts.tolist(), pitches.tolist(), ends.tolist(), strict=True))
    notes = tuple(
        Note(LOWEST + p, Fraction(start), Fraction(end - start)) for start, p, end in each
    )
    return formats.render(Tune((), accompaniment=(Track(notes),)), "mid")
