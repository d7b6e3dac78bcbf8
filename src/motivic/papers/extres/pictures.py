"""Figures 2 to 5 of the paper, as PNG files."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from motivic.arrays import Floats
from motivic.music import Note

_MOST_MISTAKES = 6
_INK, _INPUT, _BASELINE = "#2a6f97", "#c1440e", "#6b6b6b"

#: A column's melodies from the top.
Column = Sequence[Sequence[Note]]


def decoupling_picture(curves: Mapping[int, Mapping[str, Floats]]) -> bytes:
    """For each length, the share of pairs with at least each accuracy."""
    figure = Figure(figsize=(5.2 * len(curves), 3.8), layout="constrained")
    for index, (length, named) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), index)
        accuracies = 1 - np.arange(_MOST_MISTAKES + 1) / length
        for number, (name, shares) in enumerate(named.items()):
            style = "o-" if name.endswith("off") else ":"
            axes.plot(
                accuracies, 100 * shares[: len(accuracies)], style, c=f"C{number // 2}", label=name
            )
        axes.set(title=f"T = {length}", xlabel="accuracy at least", ylabel="% of pairs")
        axes.invert_xaxis()
        axes.set_ylim(min(axes.get_ylim()[0], 90), 100.5)
        axes.legend(frameon=False, fontsize=8)
    return _png(figure)


def rolls_picture(
    title: str, columns: Mapping[str, Column], length: float, inputs: Sequence[Sequence[Note]]
) -> bytes:
    """Piano rolls of `length` quarter notes, on one scale, with the inputs in their own colour."""
    rows = max(map(len, columns.values()))
    pitches = [note.pitch for column in columns.values() for notes in column for note in notes]
    low, high = min(pitches) - 2, max(pitches) + 2
    figure = Figure(
        figsize=(len(columns) * (1.3 + length / 9), 0.7 + 1.05 * rows), layout="constrained"
    )
    figure.suptitle(title, fontsize=10)
    for across, (name, column) in enumerate(columns.items()):
        for down, notes in enumerate(column):
            axes = figure.add_subplot(rows, len(columns), down * len(columns) + across + 1)
            ink = _BASELINE if name.startswith("baseline") else _INK
            axes.barh(
                [note.pitch for note in notes],
                [float(note.duration) for note in notes],
                left=[float(note.start) for note in notes],
                height=1.2,
                color=_INPUT if any(notes is given for given in inputs) else ink,
                edgecolor="white",
                linewidth=0.6,
            )
            if not notes:
                axes.text(length / 2, (low + high) / 2, "no notes", c=ink, ha="center", size=8)
            axes.set(xlim=(0, length), ylim=(low, high), axisbelow=True)
            axes.set_xticks(np.arange(0, length, 1 if length <= 4 else 4), [])
            axes.set_yticks([pitch for pitch in range(low, high + 1) if pitch % 12 == 0])
            axes.tick_params(length=0, labelsize=7, labelleft=not across)
            axes.grid(color="0.9")
            axes.spines[:].set_color("0.75")
            axes.set_title("" if down else name, fontsize=8)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    figure.savefig(written := io.BytesIO(), format="png", dpi=90)
    return written.getvalue()
