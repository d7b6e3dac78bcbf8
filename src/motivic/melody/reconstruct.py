"""A tune decoded from its two latent means, which shows what the models can hold."""

import numpy as np

from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.pitch_window import SPAN
from motivic.concepts.repeats import Repeats
from motivic.errors import RequestError
from motivic.melody.decode import Decoder, tidy
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.melody.vae.network import Network
from motivic.melody.walk import Latents
from motivic.melody.wishes import Wishes
from motivic.music import Note, Tune
from motivic.runtime.folder import Folder


def reconstruct(tune: Tune, *, concept: str | Concept = "rhythm", model: Folder = None) -> Tune:
    """Encode a tune in both spaces, and decode it from the two means alone.

    The decoders are given the tune's bars and octave, but not its key, chords or notes.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> len(motivic.reconstruct(tune, concept="rhythm").bars) == len(tune.bars)
    True
    """
    if not (notes := reconstructed_notes(tune, concept, model)):
        raise RequestError("the tune is too unlike a melody for the models to hold any of it")
    return tune.with_notes(notes)


def reconstructed_notes(tune: Tune, concept: str | Concept, model: Folder) -> tuple[Note, ...]:
    trained, extraction, residual = models.load(concept, model)
    source = Source(tune)
    chosen = trained.for_key(tune.key)
    grid, view = source.grid, source.view
    low, high = max(view.lowest, 0), min(view.lowest + SPAN - 1, 127)
    wishes = Wishes(grid.usable, min(low, source.low), max(high, source.high))
    wishes.in_register(source, view)

    def mean(network: Network, *, rest: bool) -> Latents:
        return Latents.sharp(source.encode(network, view, chosen, rest=rest).mean[None])

    decoder = Decoder(chosen, view, Repeats.none(grid.beats), np.random.default_rng(0))
    given = (beat_conditioning(grid)[None], [wishes])
    labels = decoder.labels(extraction, mean(extraction, rest=False), *given, temperature=0)
    symbols = decoder.melodies(residual, mean(residual, rest=True), labels, *given, temperature=0)
    return grid.notes(tidy(symbols), source.velocities)[0]
