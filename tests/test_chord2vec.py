"""The piano-roll models give true probabilities, and follow the paper's equations."""

import math
from itertools import product

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from motivic.papers.chord2vec import models as paper
from motivic.papers.chord2vec.history import history_of
from motivic.papers.chord2vec.lstm import Lstm
from motivic.papers.chord2vec.note_decoder import Fast
from motivic.papers.chord2vec.pairs import SHIFTS, PairSampler
from motivic.papers.chord2vec.piano_rolls import transposed
from motivic.papers.chord2vec.temporal import Temporal

NOTES = 4
MODELS = {
    "random": lambda chords: paper.Random(),
    "marginal": lambda chords: paper.Marginal(torch.tensor([0.0, 3, 5, 9]), 10),
    "bilinear": lambda chords: paper.Bilinear(NOTES, chords, 8),
    "autoregressive": lambda chords: paper.Autoregressive(NOTES, chords, 8),
    "seq2seq": lambda chords: paper.Seq2Seq(NOTES, 8, 2),
    "fast": lambda chords: Fast(NOTES, chords, 8, 2, 0),
}


def scrambled(network):
    torch.manual_seed(0)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    return network.eval()


def every_chord(notes=NOTES):
    return torch.tensor(list(product((0.0, 1.0), repeat=notes)))


def temporal():
    return scrambled(Temporal(paper.Encoder(NOTES, 8, 1), 8, 1, 0.1, 0.1))


def piece(steps, notes=NOTES, seed=0):
    return (np.random.default_rng(seed).random((steps, notes)) < 1.5 / notes).astype(np.uint8)


@pytest.mark.parametrize("chords", [1, 2], ids=["alone", "joined"])
@pytest.mark.parametrize("name", MODELS)
@torch.no_grad()
def test_the_probabilities_of_all_contexts_sum_to_one(name, chords):
    network = scrambled(MODELS[name](chords))
    contexts = every_chord(NOTES * chords).view(-1, chords, NOTES)
    for centre in every_chord()[[0, 5, 15]]:
        nll = network(centre.expand(len(contexts), -1), contexts)
        assert float((-nll).exp().sum()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("before", [0, 1, 40, 130])
def test_the_probabilities_of_all_next_steps_sum_to_one(before):
    network, roll = temporal(), piece(before + 3)
    total = 0
    for chord in every_chord().numpy():
        roll[before] = chord
        total += math.exp(-network.score(roll)[before])
    assert total == pytest.approx(1, abs=1e-4)


def test_the_history_of_a_step_owes_nothing_to_it_or_to_later_steps():
    roll = np.tile(piece(12, 88), (8, 1))
    whole = history_of(roll, 0, len(roll))
    for step in (0, 1, 2, 13, 50, 95):
        alone = history_of(roll[:step], step, step + 1)
        for seen, expected in zip(alone, whole, strict=True):
            np.testing.assert_allclose(seen[0], expected[step], atol=1e-4)


def test_the_history_finds_what_followed_a_passage_even_in_another_key():
    phrase = np.zeros((20, 88), np.uint8)
    phrase[np.arange(20)[:, None], np.random.default_rng(0).integers(30, 60, (20, 3))] = 1
    for shift in (0, 5):
        roll = np.vstack([phrase, piece(7, 88), np.roll(phrase, shift, 1)])
        references = history_of(roll[:40], 40, 41).references[0]
        assert (references == roll[40]).all(1).any()


def test_samples_come_as_often_as_their_scores_say():
    network = temporal()
    firsts = np.vstack([network.sample(1, seed=seed) for seed in range(300)])
    probabilities = np.exp([-network.score(chord[None])[0] for chord in every_chord().numpy()])
    np.testing.assert_allclose(firsts.mean(0), probabilities @ every_chord().numpy(), atol=0.09)
    first, again, other = (network.sample(9, seed=seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_the_baselines_are_the_papers():
    context = torch.zeros(1, 1, 88)
    assert float(paper.Random()(context[0], context)) == pytest.approx(61.00, abs=0.005)
    marginal = paper.Marginal(torch.tensor([1.0, 4]), 9)
    assert float(marginal(None, torch.tensor([[[1.0, 0]]]))) == pytest.approx(-math.log(0.2 * 0.5))


@torch.no_grad()
def test_the_autoregressive_scores_are_equation_6():
    network = scrambled(paper.Autoregressive(NOTES, 1, 8))
    centre, context = torch.tensor([[1.0, 0, 1, 0]]), torch.tensor([[1.0, 1, 0, 1]])
    v = network.note_table.weight @ centre[0] / 2
    out = network.score_table
    for i, score in enumerate(network.scores(centre, context)[0]):
        below = network.earlier_table[:, :i] @ context[0, :i]
        assert float(score) == pytest.approx(
            float(out.weight[i] @ (v + below) + out.bias[i]), abs=1e-5
        )


@torch.no_grad()
def test_a_sequence_gets_the_same_states_alone_as_in_a_batch():
    lstm, random = scrambled(Lstm(9, 8, 2)), np.random.default_rng(0)
    sequence_ids = torch.from_numpy(np.repeat(np.arange(200), random.integers(1, 7, 200)))
    tokens = torch.from_numpy(random.integers(9, size=len(sequence_ids)))
    start = [(torch.randn(200, 8), torch.randn(200, 8)) for _ in range(2)]
    together = lstm(tokens, sequence_ids, start)[-1][0]
    for sequence in (0, 77, 199):
        own, mine = (
            sequence_ids == sequence,
            [(h[sequence, None], c[sequence, None]) for h, c in start],
        )
        torch.testing.assert_close(
            lstm(tokens[own], 0 * sequence_ids[own], mine)[-1][0], together[own]
        )


def test_examples_stay_within_their_piece():
    rolls = [np.eye(88, dtype=np.uint8)[notes] for notes in ([1, 2, 3], [7, 8])]

    def examples(context):
        ((pairs, shares),) = PairSampler(rolls, context).distinct(100)
        assert float(shares.sum()) == pytest.approx(1)
        return {(int(c.argmax()), *n.argmax(1).tolist()) for c, n in zip(*pairs, strict=True)}

    assert examples("alone") == {(1, 2), (2, 1), (2, 3), (3, 2), (7, 8), (8, 7)}
    assert examples("joined") == {(2, 1, 3)}


def test_training_draws_all_twelve_transpositions_and_loses_notes_at_the_edge():
    rolls = [np.eye(88, dtype=np.uint8)[[40, 44]]]
    pairs = PairSampler(rolls, "alone").sample(np.random.default_rng(0), 500, own_key=0)
    centres, contexts = pairs.centre.argmax(1), pairs.context[:, 0].argmax(1)
    assert set((torch.minimum(centres, contexts) - 40).tolist()) == set(SHIFTS)
    assert set((centres - contexts).abs().tolist()) == {4}
    edge = np.eye(88, dtype=np.uint8)[None, [0, 87]]
    assert transposed(edge, np.array([-1]))[0].nonzero()[1].tolist() == [86]
