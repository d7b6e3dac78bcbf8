"""A tune decoded from its two latent means, which shows what the models can hold."""

from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import beat_conditioning
from motivic.concepts.pitch_window import SPAN
from motivic.concepts.symbols import merge_rests
from motivic.errors import RequestError
from motivic.melody.decoding.constraints import Constraints, PitchRange
from motivic.melody.source import Source
from motivic.melody.vae.extres import ExtRes, Space
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import load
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
    pair, source = load(concept, model), Source(tune)
    grid, window = source.grid, source.window
    vaes = ExtRes.of(pair, tune.key, window)
    pitch_range = PitchRange(
        min(max(window.lowest, 0), source.low), max(min(window.lowest + SPAN - 1, 127), source.high)
    )
    constraints = Constraints(
        grid, pitch_range, rules=(*source.register_rules(window, pitch_range),)
    )

    def mean(space: Space) -> Latents:
        return Latents.noiseless(vaes.encode([source], space)[0].mean[None])

    conditioning = beat_conditioning(grid)[None]
    labels = vaes.decode_labels(mean("extraction"), conditioning, [constraints])
    symbols = vaes.decode_melodies(mean("residual"), labels, conditioning, [constraints])
    return grid.notes(merge_rests(symbols), source.velocities)[0]
