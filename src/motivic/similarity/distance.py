"""The distance between two tunes in one of a concept's latent spaces."""

from typing import Literal

import numpy as np

from motivic.concepts import Concept
from motivic.errors import RequestError
from motivic.melody import model as models
from motivic.melody.source import Source
from motivic.melody.view import View
from motivic.models.folder import Folder
from motivic.music import Tune


def distance(
    a: Tune,
    b: Tune,
    *,
    concept: str | Concept = "rhythm",
    space: Literal["concept", "residual"] = "concept",
    model: Folder = None,
) -> float:
    """How far apart two tunes lie in a concept's latent space, or in that of the rest.

    It is the mean, over beats, of the distance between the two latent means: 0 for the same
    concept, and 2 to 4 for unrelated tunes. The tunes are lined up at their first full
    bars, and a beat that only one has is measured from the prior's mean.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> motivic.distance(tune, motivic.vary(tune, keep="rhythm")[0], concept="rhythm")
    0.0
    """
    if space not in ("concept", "residual"):
        raise RequestError(f"space must be 'concept' or 'residual', not {space!r}")
    trained, extraction, residual = models.load(concept, model)
    sources, rest = (Source(a), Source(b)), space == "residual"
    view = View(sum(source.low + source.high for source in sources) / 4)
    pickups = [int((source.grid.bar < source.tune.has_pickup).sum()) for source in sources]
    # Two tunes of as many beats are laid straight over one another, whatever their first bars hold.
    if sources[0].grid.beats == sources[1].grid.beats:
        pickups = [0, 0]
    means = []
    for source, pickup in zip(sources, pickups, strict=True):
        chosen = trained.for_key(source.tune.key)
        mean = source.encode(residual if rest else extraction, view, chosen, rest=rest).mean
        means.append(np.pad(mean, ((max(pickups) - pickup, 0), (0, 0))))
    beats = max(map(len, means))
    first, second = (np.pad(mean, ((0, beats - len(mean)), (0, 0))) for mean in means)
    return float(np.linalg.norm(first - second, axis=1).mean())
