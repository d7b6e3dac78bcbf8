"""Two concepts of a user's own. docs/training.md shows how to train and use them."""

import motivic


def stride(last, symbol):
    """Which notes repeat, step or leap, whichever way they go."""
    if symbol in ("_", "r"):
        return symbol
    if last is None:
        return "first"
    return "same" if symbol == last else "step" if abs(symbol - last) <= 2 else "leap"


def peaks(symbols):
    """Which notes are higher than both of their neighbours."""
    labels = [symbol if symbol in ("_", "r") else "note" for symbol in symbols]
    notes = [place for place, label in enumerate(labels) if label == "note"]
    for before, here, after in zip(notes, notes[1:], notes[2:], strict=False):
        if symbols[before] < symbols[here] > symbols[after]:
            labels[here] = "peak"
    return labels


STRIDE = motivic.Concept.stepwise("stride", stride)
PEAKS = motivic.Concept("peaks", peaks)
