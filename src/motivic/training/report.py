"""What every training command reports."""

from dataclasses import dataclass
from pathlib import Path

from motivic.training.plot import PLOT


@dataclass(frozen=True)
class Report:
    model: Path
    #: How many tunes there were for training, validation and testing.
    tunes: dict[str, int]
    #: The files that were left out, each with the reason.
    skipped: dict[str, str]

    @property
    def plot(self) -> Path:
        return self.model / PLOT
