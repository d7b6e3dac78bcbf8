"""Makes the ExtRes paper's results, and Motivic's own measures, for any melody model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from motivic import arguments, remarks
from motivic.arrays import Floats, Ints
from motivic.concepts.concept import NOTHING, Concept, to_c_major
from motivic.concepts.named import CONCEPTS
from motivic.concepts.symbols import SLOTS
from motivic.corpus.folder import read_folder
from motivic.corpus.piece import Piece
from motivic.corpus.seen import Seen
from motivic.errors import ModelError, RequestError
from motivic.evaluation import intervals
from motivic.evaluation.melody.features import REFERENCE_ROWS, Features
from motivic.evaluation.melody.heldout import HeldOut
from motivic.evaluation.melody.phrases import phrases
from motivic.evaluation.results import Table, as_files, as_text
from motivic.io.files import PathLike, check_empty, expanded, save_together
from motivic.io.files import shown as shown_path
from motivic.melody.source import Source
from motivic.melody.vae.extres import SPACES, Space
from motivic.melody.vae.model import Model, VaePair
from motivic.melody.vae.network import Network
from motivic.music import Meter, Tune
from motivic.papers.extres import decoupling
from motivic.papers.extres.figures import figures
from motivic.papers.extres.fragments import LENGTHS, fragments, lengths_for, rows_for
from motivic.papers.extres.pictures import decoupling_picture
from motivic.papers.extres.reconstruction import reconstruction
from motivic.runtime.folder import Folder


class Sizes(NamedTuple):
    #: The most fragments of each length, for Table 1.
    fragments: int = 2000
    #: The paper's I and J, for Figure 2.
    sequences: int = 1000
    melodies: int = 100
    #: The most phrases to vary and blend.
    phrases: int = 600


QUICK = Sizes(200, 40, 10, 24)


@dataclass
class Evaluation:
    tables: dict[str, dict[str, dict[str, Any]]] = field(default_factory=dict)
    #: PNG files by name.
    pictures: dict[str, bytes] = field(default_factory=dict)
    #: The files that were left out, each with the reason.
    skipped: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return "\n".join(as_text(self.tables))

    def save(self, folder: Path) -> None:
        save_together(as_files(self.tables) | self.pictures, folder)


def evaluate_melody(
    folder: PathLike | None = None,
    out: PathLike | None = None,
    *,
    model: Folder = None,
    concepts: str | Concept | Sequence[str | Concept] = (),
    baselines: PathLike | Sequence[PathLike] = (),
    quick: bool = False,
    seed: int = 0,
    force: bool = False,
    quiet: bool = False,
) -> Evaluation:
    """Measure a model on those tunes under `folder` that it has not seen.

    Beside another model's figures stand the shipped one's, on the same tunes.

    Args:
        folder: Without it, music21's tune books.
        out: A folder for the tables and pictures.
        model: A model folder instead of the shipped one.
        concepts: By default, all that the model has.
        baselines: Models trained for the concept `"baseline"`, to set beside it.
        quick: Use a small share of the paper's numbers of fragments and samples.
        force: Replace files in `out`.
    """
    study = Study(model, concepts, baselines, QUICK if quick else Sizes(), seed)
    if out is not None:
        check_empty(expanded(out), force=force)
    library = read_folder(folder, quiet=quiet)
    seen = frozenset().union(
        *(Model.open(each).seen for each in (model, *arguments.several(baselines)))
    )
    held = HeldOut.of(library, seen, arguments.generator(seed))
    evaluation = study.run(held, quiet=quiet)
    corpus = "music21's tune books" if folder is None else shown_path(folder)
    evaluation.tables = study.about(corpus, held) | evaluation.tables
    study.add_shipped(evaluation, held, quiet=quiet)
    evaluation.skipped = library.skipped
    if out is not None:
        evaluation.save(expanded(out))
    return evaluation


class Study:
    """Each part draws its own random numbers, so that all models meet the same fragments."""

    def __init__(
        self,
        model: Folder,
        concepts: str | Concept | Sequence[str | Concept] = (),
        baselines: PathLike | Sequence[PathLike] = (),
        sizes: Sizes = Sizes(),  # noqa: B008 (a tuple)
        seed: int = 0,
    ) -> None:
        self.model, self.sizes, self.seed = model, sizes, seed
        opened = Model.open(model)
        wanted = arguments.several(concepts) or opened.usable()
        self.pairs = [opened.pair(concept) for concept in wanted]
        self.baselines = {"baseline": opened.baseline} if opened.baseline else {}
        for folder in arguments.several(baselines):
            if not (network := Model.open(folder).baseline):
                raise ModelError(f"the model in {folder} has no baseline VAE")
            self.baselines[f"baseline in {folder}"] = network

    def about(self, corpus: str, held: HeldOut) -> dict[str, dict[str, dict[str, Any]]]:
        """A table of what it takes to repeat a run."""
        model = Model.open(self.model)
        facts = {
            "seed": self.seed,
            "model": "shipped" if self.model is None else shown_path(self.model),
            "model's SHA-256": model.identity[:12],
            "corpus": corpus,
            "held-out tunes": len(held.tunes),
            "most fragments": self.sizes.fragments,
            "most phrases": self.sizes.phrases,
            "Motivic": version("motivic"),
        }
        return {"run": {name: {"value": value} for name, value in facts.items()}}

    def add_shipped(self, evaluation: Evaluation, held: HeldOut, *, quiet: bool = True) -> None:
        """Put the shipped model's figure after each of this one's, for the concepts that it has."""
        shipped = Model.open(None)
        concepts = [pair.concept.name for pair in self.pairs if pair.concept.name in CONCEPTS]
        if not concepts or Model.open(self.model).identity == shipped.identity:
            return
        study = Study(None, concepts, sizes=self.sizes, seed=self.seed)
        with remarks.collect():
            theirs = study.run(held, pictures=False, quiet=quiet).tables
        for title, table in evaluation.tables.items():
            for name in table.keys() - REFERENCE_ROWS:
                table[name] = dict(_side_by_side(table[name], theirs.get(title, {}).get(name, {})))
        seen = Seen(shipped.seen)
        if count := sum(Piece.of(tune) in seen for tune in held.tunes):
            run = evaluation.tables.setdefault("run", {})
            run["of those tunes, seen by the shipped model"] = {"value": count}
            remarks.warn(
                f"the shipped model's figures flatter it: it has seen {count} of the tunes"
            )

    def run(
        self,
        held: HeldOut,
        *,
        shown: Sequence[Tune] = (),
        pictures: bool = True,
        quiet: bool = True,
    ) -> Evaluation:
        """The pictures start from `shown`, two tunes in 4/4, or else from held-out ones."""
        evaluation = Evaluation()
        stages = len(self.pairs) * 3 + 1
        with remarks.collect():
            work = self._stages(evaluation, held, shown or held.tunes, pictures)
            for _ in tqdm(work, "measuring", stages, leave=False, disable=quiet):
                pass
        evaluation.tables = {name: table for name, table in evaluation.tables.items() if table}
        if "Table 1" not in evaluation.tables:
            message = "Table 1 and Figures 3 to 5 need bars of 4/4, and the tunes have none"
            remarks.warn(message)
        return evaluation

    def table_1(self, tunes: Sequence[Tune]) -> Table:
        networks: list[tuple[str, Concept, Network, Space]] = [
            (f"{pair.concept.name} {space}", pair.concept, network, space)
            for pair in self.pairs
            for space, network in zip(SPACES[::-1], (pair.residual, pair.extraction), strict=True)
        ]
        networks += [
            (name, NOTHING, network, "residual") for name, network in self.baselines.items()
        ]
        table: Table = {}
        for length in sorted({n for _, _, network, _ in networks for n in lengths_for(network)}):
            sources = fragments(tunes, length, self.sizes.fragments, self._random())
            for name, concept, network, space in networks:
                if sources and length in lengths_for(network):
                    rows = rows_for(network, concept, sources, space)
                    figures = reconstruction(network, rows, self._random())
                    table[f"{name}, T={length}"] = {"fragments": len(sources), **figures}
        return table

    def _stages(
        self, evaluation: Evaluation, held: HeldOut, shown: Sequence[Tune], pictures: bool
    ) -> Iterator[None]:
        tables = evaluation.tables
        tables["Table 1"], tables["Figure 2"] = self.table_1(held.tunes), {}
        yield
        if not self.pairs:
            if not tables["Table 1"]:
                raise RequestError("a baseline is measured on bars of 4/4, and the tunes have none")
            return
        features = Features(held, self.model, self.sizes.phrases, self._random())
        inputs = {length: self._inputs(shown, length) for length in LENGTHS}
        curves: dict[int, dict[str, Floats]] = {}
        for pair in self.pairs:
            for length, name, counts in self._decoupling(pair):
                curves.setdefault(length, {})[name] = decoupling.cumulative(counts, length)
                tables["Figure 2"][f"{name}, T={length}"] = {
                    f"within {most}" if most else "perfect": intervals.mean(
                        enumerate((counts <= most).mean(1))
                    )
                    for most in (0, 1, 2, 4)
                }
            yield
            features.measure(pair.concept)
            yield
            if pictures:
                baselines = list(self.baselines.values())
                evaluation.pictures.update(figures(pair, self.model, inputs, baselines, self.seed))
            yield
        if pictures:
            evaluation.pictures["figure-2.png"] = decoupling_picture(curves)
        tables |= features.finish()

    def _decoupling(self, pair: VaePair) -> Iterator[tuple[int, str, Ints]]:
        sizes = (self.sizes.sequences, self.sizes.melodies)
        for length in lengths_for(pair.residual):
            for masks in (False, True):
                counts = decoupling.mistakes(pair, length, *sizes, self._random(), masks=masks)
                name = f"{pair.concept.name}, masks {'on' if masks else 'off'}"
                yield length, name, counts

    def _random(self) -> np.random.Generator:
        return arguments.generator(self.seed)

    def _inputs(self, tunes: Sequence[Tune], length: int) -> list[Tune]:
        """A phrase of each of the first two tunes that have one of some substance, in C."""
        found: list[Tune] = []
        for tune in tunes:
            sources = (
                Source(phrase.transposed(to_c_major(phrase.key)))
                for phrase in phrases(tune, LENGTHS[length])
                if phrase.meter == Meter() and len({note.pitch for note in phrase.notes}) >= 4
            )
            found += islice((s.tune for s in sources if s.grid.beats * SLOTS == length), 1)
            if len(found) == 2:
                break
        return found


def _side_by_side(ours: dict[str, Any], theirs: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Counts of tunes and fragments are the same for both models, and stand once."""
    for column, value in ours.items():
        yield column, value
        if isinstance(theirs.get(column), float):
            yield f"{column}, shipped", theirs[column]
