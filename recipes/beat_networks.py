"""Train the two networks that find beats and downbeats in MIDI files with no usable grid.

    python recipes/beat_networks.py DATA

DATA holds the folders in `TRAINING`. They are written music, which `performances.py` plays. No
MIDI file of POP909 is used, and of its transcribed melodies only every fifth.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from performances import Piece, Take, perform, pieces, with_band, with_odd_bars
from torch.nn.functional import cross_entropy

from motivic.analysis.timing import network
from motivic.analysis.timing.features import MELODY, OTHER, Performance
from motivic.analysis.timing.network import BAR_LENGTHS, DILATIONS, OUTPUTS, PERIODS, Name
from motivic.analysis.timing.tatums import PARTS, PLACES, around
from motivic.arrays import Floats, Ints

#: How many pieces of each source are read, and its share of the performances.
TRAINING = {
    "pop909-structure": (200, 0.36),
    "openewld": (300, 0.22),
    "openscore-lieder": (400, 0.24),
    "openhymnal": (120, 0.04),
    "english-tune-books": (500, 0.14),
}
WIDTH, BATCH, WINDOW = 48, 24, 160
#: The most beats of a piece that one performance plays.
EXCERPT = 160
#: The label of padding, which the loss leaves out.
UNLABELLED = -100

Example = tuple[Floats, Ints]


def random_take(piece: Piece, random: np.random.Generator) -> Take:
    """An excerpt, alone or accompanied, in one track or several, played tightly or freely."""
    starts = piece.notes[:, 0]
    first = random.choice(starts) // piece.bar * piece.bar if random.random() < 0.6 else 0
    first = max(min(first, (starts.max() - 48) // piece.bar * piece.bar), 0)
    stop = first + random.choice([EXCERPT, 64, 24], p=[0.7, 0.2, 0.1])
    notes = piece.notes[(starts >= first) & (starts < stop)] - (first, first, 0, 0, 0)
    if (notes[:, 4] == MELODY).sum() < 8:
        return random_take(piece, random)
    piece = piece._replace(notes=notes, chords=[(at - first, c) for at, c in piece.chords])
    if random.random() < 0.3:
        piece = piece._replace(notes=notes[notes[:, 4] == MELODY])
    elif piece.chords and not (notes[:, 4] == OTHER).any():
        piece = with_band(piece, random)
        if random.random() < 0.08:
            piece = piece._replace(notes=piece.notes[piece.notes[:, 4] != MELODY])
    if random.random() < 0.15 or not (piece.notes[:, 4] == MELODY).any():
        piece.notes[piece.notes[:, 4] == OTHER, 4] = MELODY
    piece.notes[:, 2] += random.integers(-4, 5) * (piece.notes[:, 4] <= OTHER)
    drift, jitter = random.choice([0, 0.01, 0.03, 0.07]), random.choice([0, 0.005, 0.012, 0.025])
    return with_odd_bars(perform(piece, random, drift=drift, jitter=jitter), random)


def examples(piece: Piece, random: np.random.Generator) -> dict[Name, Example]:
    """The features and labels of one performance, for each network."""
    take = random_take(piece, random)
    heard = Performance(take.notes, take.pedals)
    written = heard.of_first_notes(take.written[np.argsort(take.notes[:, 0], kind="stable")])
    places = np.abs(around(written[:, None] - PLACES / PARTS)).argmin(axis=1)
    period = np.gradient(take.beats)[written.astype(int)]
    periods = np.abs(np.log(period[:, None] / PERIODS)).argmin(axis=1)
    numbers = np.arange(int(written.min()), min(int(written.max()) + 2, len(take.beats)))
    bars = np.broadcast_arrays(
        np.isin(numbers, take.downbeats), BAR_LENGTHS.index(piece.bar), piece.compound
    )
    return {
        "onsets": (
            heard.onset_features,
            np.stack([places, periods, np.isin(written, take.downbeats)], axis=1),
        ),
        "beats": (heard.beat_features(take.beats[numbers]), np.stack(bars, axis=1)),
    }


def initial_weights(name: Name, features: int) -> dict[str, torch.Tensor]:
    weights = {"in": torch.randn(features, WIDTH) / features**0.5, "in bias": torch.zeros(WIDTH)}
    for layer in range(len(DILATIONS[name])):
        weights[f"{layer} convolution"] = torch.randn(3, WIDTH, WIDTH) / (3 * WIDTH) ** 0.5
        weights[f"{layer} bias"] = torch.zeros(WIDTH)
        weights[f"{layer} mix"] = 0.3 * torch.randn(WIDTH, WIDTH) / WIDTH**0.5
    for number, classes in enumerate(OUTPUTS[name]):
        weights[f"out {number}"] = torch.zeros(WIDTH, classes)
        weights[f"out {number} bias"] = torch.zeros(classes)
    return {key: weight.requires_grad_() for key, weight in weights.items()}


def train(name: Name, data: Sequence[Example], steps: int) -> dict[str, Floats]:
    """Train on random windows of the performances laid end to end, with padding between them."""
    margin, random = sum(DILATIONS[name]), np.random.default_rng(0)
    gap = ((margin, 0), (0, 0))
    features = np.concatenate([np.pad(each.astype(np.float16), gap) for each, _ in data])
    labels = np.concatenate([np.pad(each, gap, constant_values=UNLABELLED) for _, each in data])
    torch.manual_seed(0)
    weights = initial_weights(name, features.shape[1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, steps, pct_start=0.1)
    for step in range(steps):
        rows = random.integers(len(labels) - WINDOW - 2 * margin, size=(BATCH, 1))
        rows = rows + np.arange(WINDOW + 2 * margin)
        inputs = torch.from_numpy(features[rows]).float()
        inputs *= torch.rand(BATCH, 1, inputs.shape[2]) > 0.05  # No one cue is relied on.
        targets = torch.from_numpy(labels[rows[:, margin:-margin]]).flatten(0, 1).T
        losses = [
            cross_entropy(logits.flatten(0, 1), target, ignore_index=UNLABELLED)
            for logits, target in zip(network.forward(name, weights, inputs), targets, strict=True)
        ]
        optimizer.zero_grad()
        torch.autograd.backward(losses[0] + 0.3 * (losses[1] + losses[2]))
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 250 == 0:
            print(name, step, *(f"{loss.item():.3f}" for loss in losses), flush=True)
    return {key: weight.detach().numpy().astype(np.float16) for key, weight in weights.items()}


def run(corpus: dict[str, list[Piece]], takes: int, steps: int, out: Path) -> None:
    random = np.random.default_rng(0)
    data = [
        examples(corpus[source][random.integers(len(corpus[source]))], random)
        for source, (_, share) in TRAINING.items()
        for _ in range(round(share * takes))
    ]
    for name, count in zip(DILATIONS, (steps, steps // 2), strict=True):
        weights = train(name, [each[name] for each in data], count)
        np.savez_compressed(out / f"{name}.npz", allow_pickle=False, **weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--takes", type=int, default=6000)
    parser.add_argument("--steps", type=int, default=3500)
    parser.add_argument("--out", type=Path, default=network.WEIGHTS)
    options = parser.parse_args()
    corpus = {
        source: list(pieces(options.data, source, "training", most))
        for source, (most, _) in TRAINING.items()
    }
    run(corpus, options.takes, options.steps, options.out)


if __name__ == "__main__":
    main()
