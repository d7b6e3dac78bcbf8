"""Table 1 of the paper: how well does one VAE hold held-out fragments?

- `nll` is the negative evidence lower bound, in nats a symbol: equations 3 and 4, with β = 1 and
  one posterior sample.
- `prior nll` is the same bound with the prior for a posterior. It measures the model of style
  that is left when the latent says nothing.
- `accuracy` is the share of symbols right when the decoder runs free from the posterior mean,
  taking its likeliest token. Three quarters of all symbols are holds.
- `notes` is the share of notes right from their first symbol to where they end.
- `exact` is the share of fragments with no mistake.
"""

import numpy as np

from motivic.arrays import Ints
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.symbols import HOLD, PITCH
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.network import Network
from motivic.papers.extres.fragments import Rows, empty_grid
from motivic.papers.extres.unmasked import decode_unmasked, nll


def reconstruction(network: Network, rows: Rows, random: np.random.Generator) -> dict[str, float]:
    count, length = rows.tokens.shape
    meter = beat_conditioning(empty_grid(length))
    posterior = network.encode(rows.tokens, rows.labels, np.tile(meter, (count, 1, 1)))
    prior = Latents.prior(random, count, len(meter), network.latent)
    drawn = Latents.noiseless(posterior.sample(prior.values))
    bound = nll(network, drawn, rows.labels, meter, rows.tokens) + posterior.kl()
    decoded = decode_unmasked(network, Latents.noiseless(posterior.mean), rows.labels, meter)
    right = decoded == rows.tokens
    return {
        "nll": bound.mean() / length,
        "prior nll": nll(network, prior, rows.labels, meter, rows.tokens).mean() / length,
        "accuracy": right.mean(),
        "notes": notes_right(rows.symbols, rows.tokens, decoded),
        "exact": right.all(1).mean(),
    }


def notes_right(symbols: Ints, tokens: Ints, decoded: Ints) -> float:
    """The share of the notes in `symbols` whose tokens were all decoded, and not held on."""
    starts = (symbols != HOLD).ravel()  # Every row starts with a note or a rest.
    event = np.cumsum(starts) - 1
    wrong = np.bincount(event, (decoded != tokens).ravel()) > 0
    runs_on = (decoded == HOLD) & (tokens != HOLD)
    runs_on[:, 0] = False
    wrong[:-1] |= runs_on.ravel()[starts][1:]
    return float(1 - wrong[symbols.ravel()[starts] >= PITCH].mean())
