"""What every training command reports: the data that it used, and a plot of its losses."""

import io
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from motivic.training.checkpoint import ValidationMetrics, best_metrics

PLOT = "loss.png"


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


def loss_plot(histories: Mapping[str, Sequence[ValidationMetrics]], unit: str) -> bytes:
    """A PNG of the training and validation loss, with a panel for each network."""
    columns = min(len(histories), 2)
    rows = math.ceil(len(histories) / columns)
    figure = Figure(figsize=(5 * columns, 2.8 * rows), layout="constrained")
    for index, (name, history) in enumerate(histories.items(), 1):
        axes, best = figure.add_subplot(rows, columns, index), best_metrics(history)
        training = {each.step: each.train_loss for each in history if each.train_loss is not None}
        validation = {each.step: each.loss for each in history}
        for label, losses in (("training", training), ("validation", validation)):
            axes.plot([*losses], [*losses.values()], label=label)
        axes.plot(best.step, best.loss, "ko", label=f"kept: {best.accuracy:.1%} right")
        axes.set(title=name, xlabel="step", ylabel=unit)
        axes.legend(frameon=False)
    figure.savefig(png := io.BytesIO(), format="png", dpi=100)
    return png.getvalue()
