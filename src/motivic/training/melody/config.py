"""The architecture of one VAE, as a model folder's manifest records it."""

from dataclasses import dataclass

from motivic.concepts.symbols import SLOTS

EMBEDDING_SIZE = 32


@dataclass(frozen=True)
class VaeConfig:
    #: The size of the vocabulary that the VAE reconstructs.
    tokens: int
    #: The size of the vocabulary of labels that it is conditioned on, or 1 if there are none.
    labels: int
    #: What `beatwise.AuxiliaryHead` predicts from the latent: "pitch", "rhythm" or "nothing".
    auxiliary_target: str = "nothing"
    #: The hidden sizes of the LSTMs and of the output head.
    width: int = 192
    head: int = 128
    #: The dimensions of one latent.
    latent: int = 8
    dropout: float = 0.1
    #: In the paper's network, the beats that share one latent. At 0, each beat has its own.
    fragment: int = 0
    #: Whether the paper's network has a decoder that steps once a beat.
    per_beat: bool = False

    @property
    def stride(self) -> int:
        """The symbols in one step of the decoder's LSTM."""
        return 1 if self.fragment and not self.per_beat else SLOTS

    @property
    def label_embedding_size(self) -> int:
        """The size of the paper's E(a). Its extraction VAE and its baseline have no labels."""
        return EMBEDDING_SIZE if self.labels > 1 else 0

    @property
    def context_size(self) -> int:
        """The size of the condition encoder's output for one step."""
        return self.label_embedding_size + self.latent if self.stride == 1 else self.width
