"""New melodies from nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motivic import arguments
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import CHORD, beat_conditioning, key_scales, mark_ending
from motivic.concepts.grid import Grid
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import SLOTS, merge_rests
from motivic.errors import RequestError
from motivic.melody.decoding import rules
from motivic.melody.decoding.chord_scales import with_leading_note
from motivic.melody.decoding.constraints import Constraints, Ending, PitchRange
from motivic.melody.decoding.decoder import Sampling, batch_sizes
from motivic.melody.decoding.rules import MIDI_PITCHES, Priority
from motivic.melody.language.controls import Controls
from motivic.melody.language.draft import MOST_BARS, Draft, bars_after
from motivic.melody.language.model import has_own
from motivic.melody.language.plan import Plan
from motivic.melody.language.writing import write
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import TEMPERATURE
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import load
from motivic.music import Key, Meter, Tune
from motivic.music.note import DEFAULT_VELOCITY
from motivic.music.tune import ZERO
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder


def sample(
    *,
    n: int = 8,
    bars: int = 4,
    key: str | Key = "C major",
    meter: str | Meter = "4/4",
    pitch_range: str | Sequence[int | str] = "A3-A5",
    density: float | None = None,
    register: float | None = None,
    style: str | None = None,
    concept: str | Concept | None = None,
    seed: int | None = None,
    model: Folder = None,
) -> list[Tune]:
    """Invent `n` melodies that start on the downbeat, keep to the scale and end on the tonic.

    A minor key has its leading note at cadences.

    The language model writes them, under the controls of `extend`. Given a `concept`, or a model
    folder with no language model, they come from ExtRes's prior: the concept is drawn first, and
    then the residual to suit it.

    >>> import motivic
    >>> motivic.sample(n=1, bars=8, key="D minor", meter="6/8", seed=1)[0].notes[-1].pitch % 12
    2
    """
    empty = Tune((), meters=((ZERO, Meter.parse(meter)),), keys=((ZERO, Key.parse(key)),))
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    count = arguments.whole("bars", bars, 1, MOST_BARS)
    arguments.check_size(n, count * len(empty.meter.beats))
    span = PitchRange(*arguments.pitch_span(pitch_range))
    controls = Controls(density, register, "closed", style)
    controlled = controls != Controls(ending="closed")
    if concept is not None and controlled:
        raise RequestError("density, register and style don't go with a concept")
    if concept is not None or not (model is None or has_own(model) or controlled):
        return _from_prior(empty, n, count, span, concept or "rhythm", seed, model)

    draft = Draft(empty, bars_after(empty, count=count), range(count))
    plan = Plan.of(draft, controls, pitch_range=pitch_range)
    constraints = replace(plan.constraints, rules=(*plan.constraints.rules, rules.require_note(0)))
    return write(replace(plan, constraints=constraints), n, seed, model)


def _from_prior(
    empty: Tune,
    n: int,
    count: int,
    span: PitchRange,
    concept: str | Concept,
    seed: int | None,
    model: Folder,
) -> list[Tune]:
    """ExtRes equations 10 to 19."""
    key, meter = empty.key, empty.meter
    sampling = Sampling(random := arguments.generator(seed), TEMPERATURE)
    vaes = ExtRes.of(load(concept, model), key, PitchWindow((span.low + span.high) / 2))

    grid = Grid.of(bars_after(empty, count=count))
    conditioning = beat_conditioning(grid, [(ZERO, key)])
    mark_ending(conditioning, grid)
    visible = vaes.window.contains(MIDI_PITCHES)
    tonics = (key.tonic.pitch_class == MIDI_PITCHES % 12) & visible & span.pitches
    if not tonics.any():
        named = "-".join(map(key.pitch_name, span[:2]))
        raise RequestError(f"the range {named} doesn't hold the tonic, {key.tonic}")
    # The last note is on the last bar's downbeat, or in a single bar on its last beat.
    last = SLOTS * (grid.beats - (len(meter.beats) if count > 1 else 1))
    if key.mode == "minor":  # The networks expect a leading note only over the dominant.
        dominant = (key.tonic.pitch_class + np.array([7, 11, 2])) % 12
        conditioning[max(last // SLOTS - 1, 0), CHORD.start + dominant] = 1
    constraints = Constraints(
        grid,
        span,
        key=with_leading_note(key_scales(grid, [(ZERO, key)]), grid, key, last // SLOTS),
        ending=Ending(last, (tonics,), fixed_onset=True),
        rules=(
            rules.only_pitches(visible, Priority.RANGE),
            rules.require_hold(grid.triplets),
            rules.forbid_rest(grid.sixteenths),
            rules.forbid_rest(slice(last + 1, last + SLOTS)),
            # Every other bar starts with a note, or the decoder would leave a song's interludes.
            rules.require_note(slice(0, last, 2 * SLOTS * len(meter.beats))),
        ),
    )

    melodies = []
    given = conditioning[None], [constraints]
    for rows in batch_sizes(n, grid.beats):
        latents = Latents.prior(random, rows, grid.beats, vaes.extraction.latent)
        labels = vaes.decode_labels(latents, *given, sampling=sampling)
        latents = Latents.prior(random, rows, grid.beats, vaes.residual.latent)
        symbols = vaes.decode_melodies(latents, labels, *given, sampling=sampling)
        melodies += grid.notes(merge_rests(symbols), DEFAULT_VELOCITY)
    return Tunes(replace(empty, notes=notes) for notes in melodies)
