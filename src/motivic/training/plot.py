"""Draws the loss curves of a model's networks."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from motivic.training.checkpoint import ValidationMetrics, best_check

PLOT = "loss.png"


def loss_plot(runs: Mapping[str, Sequence[ValidationMetrics]], unit: str) -> bytes:
    """A PNG with a panel for each network."""
    columns = min(len(runs), 2)
    rows = -(-len(runs) // columns)
    figure = Figure(figsize=(5 * columns, 2.8 * rows), layout="constrained")
    for index, (name, checks) in enumerate(runs.items(), 1):
        axes, best = figure.add_subplot(rows, columns, index), best_check(checks)
        trained = [check for check in checks if check.train_loss is not None]
        axes.plot([c.step for c in trained], [c.train_loss or 0 for c in trained], label="training")
        axes.plot([c.step for c in checks], [c.loss for c in checks], label="validation")
        axes.plot(best.step, best.loss, "ko", label=f"kept: {best.accuracy:.1%} right")
        axes.set(title=name, xlabel="step", ylabel=unit)
        axes.legend(frameon=False)
    figure.savefig(written := io.BytesIO(), format="png", dpi=100)
    return written.getvalue()
