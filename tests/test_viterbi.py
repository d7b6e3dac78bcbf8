from itertools import pairwise, product, repeat

import numpy as np
import pytest

from motivic.analysis.viterbi import switch, viterbi


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 4, 5)
    emissions = [random.normal(size=size) for size in sizes]
    matrices = [random.normal(size=shape) for shape in pairwise(sizes)]

    def total(path):
        moves = sum(matrix[move] for matrix, move in zip(matrices, pairwise(path), strict=True))
        return moves + sum(scores[state] for scores, state in zip(emissions, path, strict=True))

    best = max(product(*map(range, sizes)), key=total)
    assert tuple(viterbi(emissions, matrices)) == best


def test_a_switch_is_its_matrix():
    emissions = np.random.default_rng(0).normal(size=(200, 6))
    by_matrix = viterbi(emissions, repeat(1.5 * (np.eye(6) - 1)))
    assert viterbi(emissions, repeat(switch(1.5))).tolist() == by_matrix.tolist()
    assert len(set(by_matrix)) == 6


def test_a_tied_change_is_early_or_late():
    emissions = np.array([[3.0, 0], [0, 0], [0, 3]])
    assert viterbi(emissions, repeat(switch(1))).tolist() == [0, 1, 1]
    assert viterbi(emissions, repeat(switch(1, early=False))).tolist() == [0, 0, 1]
