"""A chord model: an encoder of chords, a network that fills a gap among them, and a vocabulary."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.chords.language.context import AFTER, BEFORE, build_context
from motivic.chords.language.reranking import candidates, histories
from motivic.chords.language.vocabulary import Vocabulary
from motivic.errors import RequestError
from motivic.harmony import chord_ids
from motivic.harmony.chord_ids import NO_CHORD
from motivic.runtime.folder import MANIFEST, ModelFolder
from motivic.runtime.graph import Graph

#: The name of the network in the manifest.
NETWORK = "chords"
#: Holds the vocabulary's shapes with their counts, and the names of the styles.
VOCABULARY_FILE = "vocabulary.json"
#: Corrects the probabilities of the next chord. A model need not have one.
RERANKER_FILE = f"{NETWORK}-reranker.onnx"
#: Fewer chords than this are not reranked. After Dm7 G7b9 the reranker would expect a vamp and
#: put Dm7 first, as songs often have it, but whoever asks wants the way onward.
_FEWEST_RERANKED = 3
#: The positions that go through the network at once.
_BATCH = 64


def graph_file(part: str) -> str:
    return f"{NETWORK}-{part}.onnx"


class ChordModel(ModelFolder):
    kind = "chord"
    shipped = Path(__file__).parent / "weights"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        with self._reading(MANIFEST):
            self.shape = self.shapes[NETWORK]
        with self._reading(VOCABULARY_FILE):
            words = json.loads(self.read(VOCABULARY_FILE))
            self.vocabulary = Vocabulary(dict(words["shapes"]))
            self.styles = [str(style) for style in words["styles"]]

    def embed(self, ids: Ints) -> Floats:
        """A unit vector for each chord id, and zeros for N.C..

        A vector is twelve equal parts, one for each pitch class, so transposing a chord rotates
        it. Only each shape over C goes through the network, which makes that exact.
        """
        shapes, which = np.unique(np.append(ids, 0) // 12, return_inverse=True)
        (over_c,) = self._encoder(features=chord_ids.features(np.maximum(12 * shapes, NO_CHORD)))
        parts = np.where(shapes[:, None] < 0, 0, over_c).reshape(len(shapes), 12, -1)
        turned = parts[which[:-1, None], (np.arange(12) - ids[:, None]) % 12]
        return turned.reshape(len(ids), over_c.shape[1])

    @cached_property
    def vectors(self) -> Floats:
        """The embeddings of the vocabulary."""
        return self.embed(self.vocabulary.ids)

    def style_number(self, style: str | None) -> int:
        if style is not None and style not in self.styles:
            choices = f"choose from {', '.join(self.styles)}" if self.styles else "it has none"
            raise RequestError(f"{style!r} is not a style of {self.name}: {choices}")
        return 0 if style is None else 1 + self.styles.index(style)

    def probabilities(
        self, before: Ints, after: Ints, style: str | None = None
    ) -> tuple[Floats, Ints]:
        """For context windows: the probability of each entry, relative to each row's bass."""
        number = np.full(len(before), self.style_number(style))
        inputs, bass = build_context(before, after, self.vocabulary, number)
        return self._context(**inputs._asdict())[0], bass

    def before_reranking(self, history: Ints, style: str | None = None) -> Floats:
        """The context network's `probabilities` of the next chord, after rows of `histories`."""
        before = np.full((len(history), BEFORE), NO_CHORD)
        before[:, : history.shape[1]] = history[:, :BEFORE]
        return self.probabilities(before, np.full((len(history), AFTER), NO_CHORD), style)[0]

    def next_probabilities(self, changes: Ints, positions: Ints, style: str | None) -> Floats:
        """For indices into a song's changes: each entry's probability, from the bass before."""
        history = histories(changes, positions)
        probabilities = self.before_reranking(history, style)
        if RERANKER_FILE not in self.files:
            return probabilities
        entries, features = candidates(history, probabilities, self.vocabulary)
        (scores,) = self._reranker(features=features)
        scores *= positions[:, None] >= _FEWEST_RERANKED
        probabilities[np.arange(len(entries))[:, None], entries] *= np.exp(scores)
        return probabilities / probabilities.sum(1, keepdims=True)

    def nll(self, changes: Ints, *, style: str | None = None) -> tuple[Floats, Ints]:
        """For each of the vocabulary's changes but the first: -log p, and its rank from 1."""
        nlls, ranks = [np.zeros(0)], [np.zeros(0, np.int64)]
        for start in range(1, len(changes), _BATCH):
            positions = np.arange(start, min(start + _BATCH, len(changes)))
            probabilities = self.next_probabilities(changes, positions, style)
            relative = chord_ids.transposed(changes[positions], -changes[positions - 1])
            entries = self.vocabulary.entries(relative)
            target = np.take_along_axis(probabilities, entries[:, None], 1)
            nlls.append(-np.log(target[:, 0] + 1e-30))
            ranks.append((probabilities >= target).sum(1))
        return np.concatenate(nlls), np.concatenate(ranks)

    @cached_property
    def _encoder(self) -> Graph:
        return Graph(self.read(file := graph_file("encoder")), file)

    @cached_property
    def _context(self) -> Graph:
        return Graph(self.read(file := graph_file("context")), file)

    @cached_property
    def _reranker(self) -> Graph:
        return Graph(self.read(RERANKER_FILE), RERANKER_FILE)
