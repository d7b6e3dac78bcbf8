"""The two ways to build and train a VAE: Motivic's own, and the paper's (ExtRes section 4.2)."""

from dataclasses import dataclass, replace

import torch

from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.pitch_window import TOKENS
from motivic.corpus.beats import Corpus
from motivic.training.melody.batches import Batches, PaperBatches
from motivic.training.melody.fit import Settings
from motivic.training.melody.network import Vae
from motivic.training.melody.shape import Shape

#: The paper's β1, for the residual VAE. Its β2, for the extraction VAE, is always 0.7.
_PAPER_BETAS = {"contour": 1.0, "skeleton": 0.9}


def spaces(concept: Concept) -> tuple[str, ...]:
    """The VAEs that a concept needs. The baseline has nothing to extract."""
    return ("residual",) if concept is NOTHING else ("extraction", "residual")


@dataclass(frozen=True)
class Preset:
    #: Beats under one latent, for the paper's model. See `Shape`.
    fragment: int = 0
    latent: int = 8
    width: int = 192
    dropout: float = 0.1

    def shape(self, concept: Concept, space: str) -> Shape:
        pitched = concept.known.names_pitches
        labels = TOKENS if pitched else len(concept.label_names)
        if space == "extraction":
            shape = Shape(labels, 1, "pitch" if pitched else "nothing")
        else:
            shape = Shape(TOKENS, labels, "rhythm" if pitched else "pitch")
        if self.fragment:
            shape = replace(shape, anchor="nothing", fragment=self.fragment)
        latent = self.latent * (2 if concept is NOTHING else 1)
        return replace(shape, latent=latent, width=self.width, dropout=self.dropout)

    def network(self, concept: Concept, space: str, seed: int = 0) -> Vae:
        torch.manual_seed(seed)
        return Vae(self.shape(concept, space))

    def batches(self, corpus: Corpus, concept: Concept, space: str) -> Batches:
        if self.fragment:
            return PaperBatches(corpus, concept, space, self.fragment)
        return Batches(corpus, concept, space)

    def settings(self, concept: Concept, space: str) -> Settings:
        """All but the budget."""
        if not self.fragment:
            return Settings()
        return Settings(
            beta=_PAPER_BETAS.get(concept.name, 0.7) if space == "residual" else 0.7,
            teacher_forcing=False,
            # The paper gives none of these. With quicker annealing, the latent collapses.
            annealing=0.9,
            beats_per_step=512,
            learning_rate=0.01,
            weight_decay=0.02,
        )


PRESETS = {
    "default": Preset(),
    "paper-24": Preset(fragment=4, latent=16, dropout=0),
    "paper-96": Preset(fragment=16, latent=32, dropout=0),
}
