"""The last stage of the shipped contour model: its head learns to follow the labels unmasked.

In training, a latent always comes from the melody that the labels do. Given one from the prior,
the decoder often follows the latent against the contour. So the head is distilled from its own
masked predictions, under both kinds of latent. What it does with the masks on hardly changes.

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
from motivic.melody.vae.latents import add_noise
from motivic.melody.vae.model import Model
from motivic.training.melody.batches import BatchSampler
from motivic.training.melody.export import export, load_vae
from motivic.training.melody.network import Vae, recent_pitches

STEPS, ROWS, BEATS = 600, 48, 16
LEARNING_RATE = 2e-3


def distil_masks(vae: Vae, sampler: BatchSampler) -> None:
    """Train the head on the masked distributions of a frozen copy of itself."""
    random, teacher = np.random.default_rng(0), deepcopy(vae.eval().head)
    # The label of each step from one pitch token to the next.
    label_of = torch.tensor(sampler.concept.known.table[:TOKENS, :TOKENS])
    optimizer = torch.optim.Adam(vae.head.parameters())
    torch.manual_seed(0)
    for step in range(STEPS):
        tokens, labels, conditioning, noise_level = sampler.sample(random, ROWS, BEATS)
        with torch.no_grad():
            mean, _ = vae.encoder(tokens, recent_pitches(tokens)[..., 0], labels, conditioning)
            noise = torch.randn_like(mean)
            if step % 2:  # a latent from the prior
                inputs = vae.head_inputs(labels, conditioning, noise, 0 * noise_level, None)
            else:
                latent = add_noise(mean, noise_level, noise)
                inputs = vae.head_inputs(labels, conditioning, latent, noise_level, tokens)
            allowed = label_of[inputs.recent[..., 0]] == labels[..., None]
            targets = teacher(*inputs).masked_fill(~allowed, -torch.inf).softmax(-1).nan_to_num()
        loss = cross_entropy(vae.head(*inputs).flatten(0, 2), targets.flatten(0, 2))
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 20, 1 - step / STEPS)
        optimizer.step()
        optimizer.zero_grad()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "model", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    model = Model.open(arguments.model)
    residual = load_vae(model.networks["contour-residual"])
    corpus = Corpus.load(arguments.corpus / "train.npz")
    distil_masks(residual, BatchSampler(corpus, CONCEPTS["contour"], "residual"))
    export({"contour-residual": residual}, arguments.out, base=model)


if __name__ == "__main__":
    main()
