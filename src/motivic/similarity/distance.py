"""The distance between two tunes in one of a concept's latent spaces."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from motivic.arrays import Floats
from motivic.concepts.concept import Concept
from motivic.concepts.pitch_window import PitchWindow
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.melody.vae.extres import ExtRes, Space
from motivic.music import Tune
from motivic.runtime.folder import Folder


def distance(
    a: Tune,
    b: Tune,
    *,
    concept: str | Concept = "rhythm",
    space: Literal["concept", "residual"] = "concept",
    model: Folder = None,
) -> float:
    """How far apart two tunes lie in a concept's latent space, or in the residual's.

    It is the mean, over beats, of the distance between the two latent means: 0 for the same
    concept, and 2 to 4 for unrelated tunes. The tunes are lined up at their first bars
    or their first full ones, whichever is nearer. A beat that only one has is
    measured from the prior's mean.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> motivic.distance(tune, motivic.vary(tune, keep="rhythm")[0], concept="rhythm")
    0.0
    """
    if space not in ("concept", "residual"):
        raise RequestError(f"space must be 'concept' or 'residual', not {space!r}")
    pair, sources = models.load(concept, model), (Source(a), Source(b))
    window = PitchWindow(sum(source.low + source.high for source in sources) / 4)
    pickups = [int((source.grid.bar < source.tune.has_pickup).sum()) for source in sources]
    half: Space = "residual" if space == "residual" else "extraction"
    means = [ExtRes.of(pair, s.tune.key, window).encode([s], half)[0].mean for s in sources]
    delays = {(0, 0), tuple(max(pickups) - pickup for pickup in pickups)}
    return min(_mean_distance(means, delay) for delay in delays)


def _mean_distance(means: Sequence[Floats], delays: Sequence[int]) -> float:
    """The mean distance when each tune starts so many beats late."""
    beats = max(len(mean) + delay for mean, delay in zip(means, delays, strict=True))
    first, second = (
        np.pad(mean, ((delay, beats - delay - len(mean)), (0, 0)))
        for mean, delay in zip(means, delays, strict=True)
    )
    return float(np.linalg.norm(first - second, axis=1).mean())
