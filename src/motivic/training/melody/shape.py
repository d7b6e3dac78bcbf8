"""The sizes of one VAE, which a model folder records."""

from dataclasses import dataclass

from motivic.concepts.symbols import SLOTS

EMBEDDING = 32


@dataclass(frozen=True)
class Shape:
    tokens: int
    #: The size of the condition's alphabet: 1 where there is no condition.
    labels: int
    #: What the latent must tell by itself: "pitch", "rhythm" or "nothing". See `beatwise.Anchor`.
    anchor: str = "nothing"
    width: int = 192
    head: int = 128
    latent: int = 8
    dropout: float = 0.1
    #: The paper's T, in beats, which all share one latent. At 0, each beat has its own.
    fragment: int = 0

    @property
    def stride(self) -> int:
        """The symbols in one step of the LSTMs."""
        return 1 if self.fragment else SLOTS

    @property
    def condition_size(self) -> int:
        """The size of the paper's E(a). Its extraction VAE and its baseline have none."""
        return EMBEDDING if self.labels > 1 else 0

    @property
    def guide_size(self) -> int:
        """The size of what each step of the decoder is told."""
        return self.condition_size + self.latent if self.fragment else self.width
