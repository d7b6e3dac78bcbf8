"""The paper's data (ExtRes section 4.1) and training settings (section 4.2), as presets."""

from dataclasses import replace

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import in_common_time
from motivic.concepts.pitch_window import PAPER_RANGE, PAPER_WINDOW
from motivic.concepts.symbols import PITCH, SYMBOLS
from motivic.corpus.beats import Corpus
from motivic.errors import RequestError
from motivic.training.melody.batches import BatchSampler
from motivic.training.melody.config import VaeConfig
from motivic.training.melody.fit import VaeSettings
from motivic.training.melody.presets import Preset

#: The paper's β2, for every extraction VAE, and its β1 for the rhythm's residual VAE.
_BETA = 0.7
#: Its β1 for the other residual VAEs.
_RESIDUAL_BETAS = {"contour": 1.0, "skeleton": 0.9}


class PaperBatchSampler(BatchSampler):
    """Samples whole bars of 4/4, in every key that keeps them in the paper's pitch range."""

    def __init__(self, corpus: Corpus, concept: Concept, space: str, beats: int) -> None:
        super().__init__(corpus, concept, space)
        self.lengths = (beats,)
        bar_start, _, tune_end = corpus.bounds.T
        on_barline = bar_start == np.arange(len(bar_start))
        starts = np.flatnonzero(on_barline & (bar_start + beats <= tune_end))
        indices = starts[:, None] + np.arange(beats)
        symbols = corpus.symbols[indices]
        high = symbols.max((1, 2)).astype(np.int64)
        ranges = high - np.where(symbols >= PITCH, symbols, SYMBOLS).min((1, 2))
        usable = in_common_time(corpus.conditioning)[indices].all(1) & (high >= PITCH)
        self._usable_starts = starts[usable & (ranges < len(PAPER_RANGE))]
        if not len(self._usable_starts):
            raise RequestError(
                f"the paper's model needs stretches of {beats} beats in 4/4, "
                "and the training or validation tunes have none"
            )
        self._cumulative[beats] = np.cumsum(corpus.weights[self._usable_starts], dtype=float)

    def _starts(self, random: np.random.Generator, rows: int, beats: int) -> Ints:
        return self._usable_starts[self._weighted_choice(random, rows, beats)]

    def _transpositions(
        self, random: np.random.Generator, low: Ints, high: Ints
    ) -> tuple[Ints, Ints]:
        shift = random.integers(PITCH + PAPER_RANGE.start - low, PITCH + PAPER_RANGE.stop - high)
        return shift - PAPER_WINDOW.lowest, np.full_like(low, PAPER_WINDOW.lowest)

    def _noise_levels(self, random: np.random.Generator, rows: int, beats: int) -> Floats:
        return np.zeros((rows, beats))


class PaperPreset(Preset):
    """The network in `symbolwise`, with no auxiliary loss, latent noise or teacher forcing."""

    def config(self, concept: Concept, space: str) -> VaeConfig:
        return replace(super().config(concept, space), auxiliary_target="nothing")

    def sampler(self, corpus: Corpus, concept: Concept, space: str) -> BatchSampler:
        return PaperBatchSampler(corpus, concept, space, self.fragment)

    def settings(self, concept: Concept, space: str) -> VaeSettings:
        return VaeSettings(
            beta=_RESIDUAL_BETAS.get(concept.name, _BETA) if space == "residual" else _BETA,
            teacher_forcing=False,
            # The paper gives none of these. With quicker annealing, the posterior collapses.
            annealing=0.9,
            beats_per_step=512,
            learning_rate=0.01,
            weight_decay=0.02,
        )


class PerBeatPreset(PaperPreset):
    """The network in `per_beat`, trained with teacher forcing."""

    def config(self, concept: Concept, space: str) -> VaeConfig:
        return replace(super().config(concept, space), per_beat=True)

    def settings(self, concept: Concept, space: str) -> VaeSettings:
        return VaeSettings(
            beta=0.05, annealing=0.5, beats_per_step=512, learning_rate=0.012, weight_decay=0.02
        )


#: Named for the paper's T, the symbols in a fragment: one bar, and four.
PAPER_PRESETS = {
    "paper-24": PaperPreset(fragment=4, latent=16, dropout=0),
    "paper-96": PaperPreset(fragment=16, latent=32, dropout=0),
    "beat-24": PerBeatPreset(fragment=4, latent=16, width=64, dropout=0),
    "beat-96": PerBeatPreset(fragment=16, latent=32, width=64, dropout=0),
}
