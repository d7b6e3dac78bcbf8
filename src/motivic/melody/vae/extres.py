"""The two halves of ExtRes: a melody's labels in one latent space, and its residual in another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import meter_conditioning
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import SLOTS
from motivic.melody.decoding.biases import LogitBias, StaticBias
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.decoder import GREEDY, Sampling, decode
from motivic.melody.source import Source
from motivic.melody.vae.latents import Latents, Posterior
from motivic.melody.vae.model import VaePair
from motivic.melody.vae.network import Network, VaeConditioning
from motivic.music import Key

Space: TypeAlias = Literal["extraction", "residual"]
SPACES: tuple[Space, Space] = ("extraction", "residual")


@dataclass(frozen=True)
class ExtRes:
    """A concept's two VAEs, set up for melodies in one key and one pitch window."""

    concept: Concept
    extraction: Network
    residual: Network
    window: PitchWindow

    @classmethod
    def of(cls, pair: VaePair, key: Key, window: PitchWindow) -> "ExtRes":
        return cls(pair.concept.for_key(key), pair.extraction, pair.residual, window)

    def encode(self, sources: Sequence[Source], space: Space) -> list[Posterior]:
        network = self.residual if space == "residual" else self.extraction
        return encode(network, sources, self.concept, self.window, space)

    def decode_labels(
        self,
        latents: Latents,
        conditioning: Floats,
        constraints: Sequence[Constraints],
        biases: Sequence[LogitBias] = (),
        sampling: Sampling = GREEDY,
    ) -> Ints:
        """(rows, slots) The concept's labels. Conditioning and constraints are shared or by row."""
        rows, beats = latents.noise_level.shape
        no_labels = np.zeros((len(conditioning), beats * SLOTS), np.int64)
        groups = np.arange(rows) % len(conditioning)
        vocabulary = self.window.label_tokens(self.concept)
        given = VaeConditioning(latents, no_labels, conditioning, groups, vocabulary)
        return decode(self.extraction, given, constraints, biases, sampling, labels_of=self.concept)

    def decode_melodies(
        self,
        latents: Latents,
        labels: Ints,
        conditioning: Floats,
        constraints: Sequence[Constraints],
        biases: Sequence[LogitBias | StaticBias] = (),
        sampling: Sampling = GREEDY,
        groups: Ints | None = None,
    ) -> Ints:
        """(rows, slots) Melodies that have the given labels: exactly, for a stepwise concept.

        `labels` has a row for each group, and by default there is one group or one for each row.
        Conditioning and constraints are shared or by group.
        """
        groups = np.arange(len(latents.values)) % len(labels) if groups is None else groups
        kept = (labels * self.concept.exact).reshape(len(constraints), -1, labels.shape[1])
        known = self.concept.known
        constraints = [
            each.keeping(known, own) for each, own in zip(constraints, kept, strict=True)
        ]
        given = VaeConditioning(
            latents,
            self.window.label_tokens(self.concept)[labels],
            conditioning.repeat(len(labels) // len(conditioning), 0),
            groups,
            self.window.tokens,
        )
        return decode(self.residual, given, constraints, biases, sampling)


def encode(
    network: Network, sources: Sequence[Source], concept: Concept, window: PitchWindow, space: Space
) -> list[Posterior]:
    """Each source's posterior, from one run of the network if they are equally long."""
    if len({source.grid.beats for source in sources}) > 1:
        return [encode(network, [source], concept, window, space)[0] for source in sources]
    inputs = [encoder_inputs(source, concept, window, space) for source in sources]
    tokens, labels = np.array(inputs).swapaxes(0, 1)
    conditioning = np.array([meter_conditioning(source.grid) for source in sources])
    means, log_variances, span = network.encode(tokens, labels, conditioning)
    return [Posterior(mean, log_variances[row], span) for row, mean in enumerate(means)]


def encoder_inputs(
    source: Source, concept: Concept, window: PitchWindow, space: Space
) -> tuple[Ints, Ints]:
    """The tokens that a VAE models, and the labels that it is given beside them."""
    labels = window.label_tokens(concept)[source.labels(concept)]
    return (window.tokens[source.symbols], labels) if space == "residual" else (labels, 0 * labels)
