"""The distance between two tunes: note by note, or in one of a concept's latent spaces."""

import math
from collections.abc import Sequence
from operator import attrgetter
from statistics import fmean
from typing import Literal

import numpy as np
from rapidfuzz.distance import Levenshtein

from motivic import arguments
from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.pitch_window import PitchWindow
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.melody.vae.extres import ExtRes, Space
from motivic.music import Tune
from motivic.runtime.folder import Folder
from motivic.similarity.alignment import Line, Text
from motivic.similarity.lines import line_of

#: The most notes of the shorter tune that are aligned at once.
_PART = 1000


def distance(
    a: Tune,
    b: Tune,
    *,
    concept: str | Concept | None = None,
    space: Literal["concept", "residual"] = "concept",
    model: Folder = None,
) -> float:
    """How far apart two tunes lie: as melodies, or in a concept's latent space or the residual's.

    Without a concept, it is an edit distance of the whole tunes' notes: from 0 for the same melody
    in any key and at any speed, to 1 for nothing in common.

    With one, it is the mean, over beats, of the distance between the two latent means: 0 for the
    same concept, and 2 to 4 for unrelated tunes. The tunes are lined up at their first bars or
    their first full ones, whichever is nearer. A beat that only one has is measured from the
    prior's mean. A `space` or a `model` without a concept means the rhythm.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> motivic.distance(tune, motivic.vary(tune, keep="rhythm")[0], concept="rhythm")
    0.0
    >>> motivic.distance(tune, tune.transposed(5))
    0.0
    """
    if space not in ("concept", "residual"):
        raise RequestError(f"space must be 'concept' or 'residual', not {space!r}")
    if concept is None and space == "concept" and model is None:
        return _by_parts(line_of(arguments.melody(a)), line_of(arguments.melody(b)))
    pair = models.load("rhythm" if concept is None else concept, model)
    sources = Source(a), Source(b)
    window = PitchWindow(sum(source.low + source.high for source in sources) / 4)
    pickups = [int((source.grid.bar < source.tune.has_pickup).sum()) for source in sources]
    half: Space = "residual" if space == "residual" else "extraction"
    means = [ExtRes.of(pair, s.tune.key, window).encode([s], half)[0].mean for s in sources]
    delays = {(0, 0), tuple(max(pickups) - pickup for pickup in pickups)}
    return min(_mean_distance(means, delay) for delay in delays)


def edit_distances(melody: Line, others: Sequence[Line]) -> Floats:
    """To each of the others: the mean of the alignment's cost and the pitches' edit distance."""
    aligned = Text(Line.joined(others)).distances(melody)
    return (aligned + [_pitch_distance(melody.pitch, other.pitch) for other in others]) / 2


def _pitch_distance(ours: Ints, theirs: Ints) -> float:
    """Levenshtein's distance, after the transposition under which the pitches agree most."""
    common = np.correlate(
        np.bincount(ours - ours.min()), np.bincount(theirs - theirs.min()), "full"
    )
    shifts = np.flatnonzero(common == common.max()) + ours.min() - theirs.max()
    return min(
        Levenshtein.normalized_distance(ours.tolist(), (theirs + shift).tolist())
        for shift in shifts
    )


def _by_parts(a: Line, b: Line) -> float:
    """Long tunes are cut into equally many parts, so that time grows only with their length."""
    count = math.ceil(min(a.notes, b.notes) / _PART)
    parts = (np.array_split(np.arange(line.notes), count) for line in (a, b))
    found = []
    for ours, theirs in zip(*parts, strict=True):
        short, long = sorted((a.take(ours), b.take(theirs)), key=attrgetter("notes"))
        short.first[0] = long.first[0] = True
        found.append(edit_distances(short, [long])[0])
    return fmean(found)


def _mean_distance(means: Sequence[Floats], delays: Sequence[int]) -> float:
    """The mean distance when each tune starts so many beats late."""
    beats = max(len(mean) + delay for mean, delay in zip(means, delays, strict=True))
    first, second = (
        np.pad(mean, ((delay, beats - delay - len(mean)), (0, 0)))
        for mean, delay in zip(means, delays, strict=True)
    )
    return float(np.linalg.norm(first - second, axis=1).mean())
