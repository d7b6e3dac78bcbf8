"""A preset says how to build and train the VAEs of a concept. This is the default one."""

from dataclasses import dataclass

import torch

from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.pitch_window import TOKENS
from motivic.corpus.beats import Corpus
from motivic.training.melody.batches import BatchSampler
from motivic.training.melody.config import VaeConfig
from motivic.training.melody.fit import VaeSettings
from motivic.training.melody.network import Vae


def spaces(concept: Concept) -> tuple[str, ...]:
    """The VAEs that a concept needs. The baseline has nothing to extract."""
    return ("residual",) if concept is NOTHING else ("extraction", "residual")


@dataclass(frozen=True)
class Preset:
    """The fields are those of `VaeConfig`."""

    fragment: int = 0
    latent: int = 8
    width: int = 192
    dropout: float = 0.1

    def config(self, concept: Concept, space: str) -> VaeConfig:
        labels_are_pitches = concept.known.names_pitches
        alphabet = TOKENS if labels_are_pitches else len(concept.label_names)
        if space == "extraction":
            tokens, labels, target = alphabet, 1, "pitch" if labels_are_pitches else "nothing"
        else:
            tokens, labels, target = TOKENS, alphabet, "rhythm" if labels_are_pitches else "pitch"
        return VaeConfig(
            tokens,
            labels,
            target,
            width=self.width,
            # The baseline's one latent is as large as the two of an ExtRes model together.
            latent=self.latent * (2 if concept is NOTHING else 1),
            dropout=self.dropout,
            fragment=self.fragment,
        )

    def network(self, concept: Concept, space: str, seed: int = 0) -> Vae:
        """A VAE with random weights."""
        torch.manual_seed(seed)
        return Vae(self.config(concept, space))

    def sampler(self, corpus: Corpus, concept: Concept, space: str) -> BatchSampler:
        return BatchSampler(corpus, concept, space)

    def settings(self, concept: Concept, space: str) -> VaeSettings:
        """The training settings, without a budget."""
        return VaeSettings()
