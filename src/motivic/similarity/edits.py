"""Edit distances between sequences of small numbers, as shares of the longer one's length."""

from collections.abc import Sequence

import numpy as np

from motivic.arrays import Floats, Ints


def edit_distance(first: Sequence[int], second: Sequence[int]) -> float:
    return float(Sequences([first, second]).edits(0, np.array([1]))[0])


class Sequences:
    """Many sequences, to measure one against all at once."""

    def __init__(self, sequences: Sequence[Sequence[int]]) -> None:
        self.lengths = np.array([*map(len, sequences)])
        self._columns = np.full((self.lengths.max(), len(sequences)), -1, np.int16)
        for index, sequence in enumerate(sequences):
            self._columns[: len(sequence), index] = sequence

    def edits(self, one: int, others: Ints) -> Floats:
        """The edit distances from one sequence to some others."""
        lengths = self.lengths[others]
        columns = self._columns[: lengths.max(initial=0), others]
        places = np.arange(len(columns) + 1, dtype=np.int16)[:, None]
        costs = np.tile(places, len(others))
        for item in self._columns[: self.lengths[one], one]:
            costs[1:] = np.minimum(costs[:-1] + (columns != item), costs[1:] + 1)
            costs[0] += 1
            # Insertions: each cell is at most one more than the cell before it.
            costs = np.minimum.accumulate(costs - places) + places
        return costs[lengths, range(len(others))] / np.maximum(lengths, max(self.lengths[one], 1))
