"""Table 1 of the paper: how well does one VAE hold held-out fragments?

- `nll` is the negative evidence lower bound, in nats a symbol: equations 3 and 4, with β = 1 and
  one posterior sample.
- `kl` is the part of that bound that the latent costs, in nats a fragment.
- `prior nll` is the same bound with the prior for a posterior. It measures the model of style
  that is left when the latent says nothing.
- `accuracy` is the share of symbols right when the decoder runs free from the posterior mean,
  taking its likeliest token. Three quarters of all symbols are holds.
- `notes` is the share of notes right from their first symbol to where they end.
- `exact` is the share of fragments with no mistake.
"""

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.symbols import HOLD, PITCH
from motivic.evaluation import intervals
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
    tune_of_note = np.repeat(rows.tunes, (rows.symbols >= PITCH).sum(1)).tolist()

    def mean(values: Floats) -> float:
        return intervals.mean(zip(rows.tunes, values.tolist(), strict=True))

    return {
        "nll": mean(bound / length),
        "kl": mean(posterior.kl()),
        "prior nll": mean(nll(network, prior, rows.labels, meter, rows.tokens) / length),
        "accuracy": mean(right.mean(1)),
        "notes": intervals.mean(
            zip(tune_of_note, notes_right(rows.symbols, rows.tokens, decoded).tolist(), strict=True)
        ),
        "exact": mean(right.all(1).astype(float)),
    }


def notes_right(symbols: Ints, tokens: Ints, decoded: Ints) -> Bools:
    """For each note in `symbols`, whether its tokens were all decoded, and not held on."""
    starts = (symbols != HOLD).ravel()  # Every row starts with a note or a rest.
    event = np.cumsum(starts) - 1
    wrong = np.bincount(event, (decoded != tokens).ravel()) > 0
    runs_on = (decoded == HOLD) & (tokens != HOLD)
    runs_on[:, 0] = False
    wrong[:-1] |= runs_on.ravel()[starts][1:]
    return ~wrong[symbols.ravel()[starts] >= PITCH]
