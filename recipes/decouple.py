"""The last stage of the shipped contour model: its head learns to follow the labels unmasked.

In training, a latent always comes from the melody that the labels do. Given one from the prior,
the decoder often follows the latent against the contour. So the head is taught its own masked
choices, under both kinds of latent. What it does with the masks on hardly changes.

python recipes/decouple.py runs/corpus runs/shipped/weights src/motivic/melody/vae/weights
"""

import argparse
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import TOKENS
from motivic.corpus.beats import Corpus
from motivic.melody.vae.model import Model
from motivic.training.melody.batches import Batches
from motivic.training.melody.export import export
from motivic.training.melody.network import Vae, recent_pitches
from motivic.training.melody.warm_start import imported

STEPS, ROWS, BEATS = 600, 48, 16
LEARNING_RATE = 2e-3


def teach_masks(vae: Vae, batches: Batches) -> None:
    random, teacher = np.random.default_rng(0), deepcopy(vae.eval().head)
    table = torch.tensor(batches.concept.known.table[:TOKENS, :TOKENS])
    optimizer = torch.optim.Adam(vae.head.parameters())
    torch.manual_seed(0)
    for step in range(STEPS):
        tokens, labels, cues, blur = batches.draw(random, ROWS, BEATS)
        with torch.no_grad():
            mean, _ = vae.encoder(tokens, recent_pitches(tokens)[..., 0], labels, cues)
            noise, turn = torch.randn_like(mean), blur[..., None]
            if step % 2:
                told = vae.told(labels, cues, noise, 0 * blur, None)
            else:
                latent = (1 - turn**2).sqrt() * mean + turn * noise
                told = vae.told(labels, cues, latent, blur, tokens)
            allowed = table[told[2][..., 0]] == labels[..., None]
            wanted = teacher(*told).masked_fill(~allowed, -torch.inf).softmax(-1).nan_to_num()
        loss = cross_entropy(vae.head(*told).flatten(0, 2), wanted.flatten(0, 2))
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 20, 1 - step / STEPS)
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "model", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    model = Model.open(arguments.model)
    residual = imported(model.networks["contour-residual"])
    corpus = Corpus.load(arguments.corpus / "train.npz")
    teach_masks(residual, Batches(corpus, CONCEPTS["contour"], "residual"))
    export({"contour-residual": residual}, arguments.out, base=model)
