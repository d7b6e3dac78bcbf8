"""New melodies from the prior (ExtRes equations 10 to 19)."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from motivic import arguments
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import beat_conditioning, mark_ending
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH, REST, SLOTS
from motivic.errors import RequestError
from motivic.melody import wishes as ranks
from motivic.melody.decode import Decoder, row_batches, tidy
from motivic.melody.tuning import TEMPERATURE
from motivic.melody.vae import model as models
from motivic.melody.walk import Latents
from motivic.melody.wishes import Wishes
from motivic.music import Bar, Key, Meter, Tune
from motivic.music.note import DEFAULT_VELOCITY
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder

MOST_BARS = 10_000


def sample(
    *,
    n: int = 8,
    bars: int = 4,
    key: str | Key = "C major",
    meter: str | Meter = "4/4",
    pitch_range: str | Sequence[int | str] = "A3-A5",
    concept: str | Concept = "rhythm",
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """Invent `n` melodies that start on the downbeat and end on the tonic.

    The `concept` is drawn first, and then the rest to suit it.

    >>> import motivic
    >>> motivic.sample(n=1, bars=8, key="D minor", meter="6/8", seed=1)[0].notes[-1].pitch % 12
    2
    """
    key, meter = Key.parse(key), Meter.parse(meter)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    count = arguments.whole("bars", bars, 1, MOST_BARS)
    arguments.check_size(n, count * len(meter.beats))
    low, high = arguments.pitch_span(pitch_range)
    random = arguments.generator(seed)
    trained, extraction, residual = models.load(concept, model)

    start = Fraction(0)
    grid = Grid.of([Bar(index * meter.length, meter) for index in range(count)])
    cues = beat_conditioning(grid, [(start, key)])
    mark_ending(cues, grid)
    view = PitchWindow((low + high) / 2)
    wishes = Wishes(grid.usable, low, high)
    tonics = (wishes.pitches % 12 == key.tonic.pitch_class) & view.shows(wishes.pitches)
    if not tonics.any():
        raise RequestError(f"the range {pitch_range!r} doesn't hold the tonic, {key.tonic}")
    wishes.in_key(np.isin(np.arange(12), list(key.scale)))
    wishes.only_pitches(view.shows(wishes.pitches), ranks.RANGE)
    wishes.weights[grid.triplets, REST:] = ranks.MUST
    wishes.weights[grid.sixteenths, REST] = ranks.MUST
    # The last note is on the last bar's downbeat, or in a single bar on its last beat.
    last = SLOTS * (grid.beats - (len(meter.beats) if count > 1 else 1))
    # Every other bar starts with a note too, or the decoder would leave a song's interludes.
    wishes.weights[[*range(0, last, 2 * SLOTS * len(meter.beats)), last], :PITCH] = ranks.MUST
    wishes.weights[last + 1 :, PITCH:] = ranks.MUST
    wishes.weights[last + 1 : last + SLOTS, REST] = ranks.MUST
    wishes.only_pitches(tonics, ranks.ENDING, slice(last, None))

    decoder = Decoder(trained.for_key(key), view, Repeats.none(grid.beats), random)
    melodies = []
    for rows in row_batches(n, grid.beats):
        given = (cues[None], [wishes])
        latents = Latents.prior(extraction, random, rows, grid.beats)
        labels = decoder.labels(extraction, latents, *given, temperature=TEMPERATURE)
        latents = Latents.prior(residual, random, rows, grid.beats)
        symbols = decoder.melodies(residual, latents, labels, *given, temperature=TEMPERATURE)
        melodies += grid.notes(tidy(symbols), DEFAULT_VELOCITY)
    return Tunes(Tune(notes, meters=((start, meter),), keys=((start, key),)) for notes in melodies)
