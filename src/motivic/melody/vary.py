"""Concept-aware variation (ExtRes section 2.3)."""

import math
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from motivic import arguments, remarks
from motivic.arguments import Bars
from motivic.concepts.concept import Concept
from motivic.concepts.symbols import PITCH
from motivic.errors import RequestError
from motivic.melody.source import Source
from motivic.melody.vae import model as models
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import VariationSettings, variation_settings
from motivic.melody.variation.constraints import unmet_options, variation_constraints
from motivic.melody.variation.harmony import Harmony, in_requested_key
from motivic.melody.variation.lyrics import with_words
from motivic.melody.variation.request import DEFAULT_AMOUNT, Notes, Request
from motivic.melody.variation.sampler import Variation, VariationSampler
from motivic.melody.variation.scope import Scope
from motivic.music import Key, Tune
from motivic.music.track import pitched
from motivic.render.notebook import Tunes
from motivic.runtime.folder import Folder


def vary(
    tune: Tune,
    *,
    keep: str | Concept | None = None,
    change: str | Concept | None = None,
    concept: str | Concept | None = None,
    n: int = 8,
    amount: float | tuple[float, float] = DEFAULT_AMOUNT,
    scale: float | tuple[float, float] | None = None,
    seed: int | None = None,
    bars: Bars | None = None,
    lock_bars: Bars | None = None,
    lock_notes: Notes | None = None,
    key: str | Key | None = None,
    pitch_range: str | Sequence[int | str] | None = None,
    end: str | int | None = None,
    order: Literal["change", "distance"] = "change",
    model: Folder = None,
) -> list[Tune]:
    """Make `n` different variations of a tune, least changed first.

    Name one concept (`"rhythm"`, `"contour"`, `"skeleton"`, or one that `model` was trained for)
    to `keep`, or to `change` while the residual, which is all that the concept leaves open,
    stays. With `concept` both move, by `amount=(concept, residual)`. The default is to keep the
    rhythm. `keep="pitches"` gives the very same notes, in their order, in a new rhythm.

    Bars that share a rhythm or a shape still share it. Rests of a beat or more stay, no new note
    contradicts a chord, and every syllable keeps a note and its stress.

    Locks and a range hold exactly, or a `RequestError` names the conflict. If fewer than `n`
    variations are found, a `MotivicWarning` says so.

    Args:
        amount: How far to go, from 0 to 1.
        scale: Vary in the paper's way instead, by sampling from the posterior with its
            covariance multiplied by this. With `concept`, it may be a pair.
        seed: One seed gives one result. Without it, each call differs.
        bars: Vary only these, as `"5-8"`, `"1-2,7"`, `(5, 8)` or `[1, 2, 7]`. A pickup is bar 0.
        lock_bars: Bars that stay as they are, given in the same way.
        lock_notes: Notes that stay: indices into `tune.notes`, the notes themselves, or a text
            such as `"4:1,8:2-3"`, for bar 4's first note and bar 8's second and third.
        key: A key or mode to move the tune to first, with its chords and other tracks, or
            `"free"`. Beside `bars` or a lock, only the new notes take it.
        pitch_range: A range such as `"C4-G5"` instead of one near the tune's, or `"free"`.
        end: A pitch to end on instead of the tune's last, or `"free"`.
        order: Sort by `result.change.share`, or by its two Mahalanobis distances together.
        model: A model folder instead of the shipped one.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> first = motivic.vary(tune, keep="rhythm", seed=1)[0]
    >>> [note.start for note in first.notes] == [note.start for note in tune.notes]
    True
    """
    if order not in ("change", "distance"):
        raise RequestError(f"order must be 'change' or 'distance', not {order!r}")
    request = Request.parse(
        keep,
        change,
        concept,
        amount,
        scale,
        bars=bars,
        lock_bars=lock_bars,
        lock_notes=lock_notes,
        key=key,
        pitch_range=pitch_range,
        end=end,
    )
    found = variations(tune, request, n, arguments.generator(seed), model)
    if order == "change":
        return Tunes(sorted(found, key=attrgetter("change")))
    return Tunes(sorted(found, key=lambda each: math.hypot(*(each.change or ())[1:])))


def variations(
    tune: Tune,
    request: Request,
    n: int,
    random: np.random.Generator,
    folder: Folder,
    overrides: Mapping[str, Any] | None = None,
) -> list[Tune]:
    """Up to `n` variations, in the order in which they were chosen.

    `overrides` replace some of the `VariationSettings`, to measure what those do.
    """
    pair = models.load(request.concept, folder)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    tune, request = in_requested_key(arguments.melody(tune), request)
    source = Source(tune)
    arguments.check_size(n, source.grid.beats)
    model = ExtRes.of(pair, tune.key, source.window)
    settings = VariationSettings() if request.scales_covariance else variation_settings(pair)
    settings = settings._replace(**overrides or {})
    scope = Scope.of(source, request.bars, request.lock_bars, request.lock_notes)

    name = model.concept.name
    for given_up, relaxed in request.relaxations(model.concept):
        harmony = Harmony.of(source, relaxed.key, scope.varied)
        found: list[Variation] = []
        motifs = None
        for step, rounds in relaxed.fallbacks(model.concept, has_words=bool(tune.lyrics)):
            if len(found) < n:
                constraints = variation_constraints(source, model.concept, step, scope, harmony)
                motifs = constraints.motifs or motifs
                given = source, step, harmony.conditioning, constraints, scope, motifs, random
                sampler = VariationSampler(model, settings, *given)
                found += sampler.distinct(n - len(found), found, rounds)
        if found:
            if given_up:
                remarks.warn(
                    f"keeping the {name} leaves no room, so the default {given_up} gave way"
                )
            break

    if len(found) < n:
        why = request.why_few(model.concept, has_words=bool(tune.lyrics))
        remarks.warn(f"found only {len(found)} of the {n} variations asked for: {why}")
    if not found:
        return []
    symbols = np.array([variation.symbols for variation in found])
    for option in unmet_options(symbols, request, scope, harmony):
        remarks.warn(f"the {option} asked for had to give way to the chosen bars or the {name}")
    if harmony.template.accompaniment is not tune.accompaniment and pitched(tune.accompaniment):
        remarks.warn("the pitched tracks are left out, since they would clash with the new key")
    if tune.chords and not harmony.template.chords:
        remarks.warn("the chords are left out, since they would clash with the new key")
    if inexact := sum(variation.wrong_labels > 0 for variation in found):
        remarks.warn(f"{inexact} of the variations keep the {name} only nearly")

    velocities = source.velocities
    if request.keeps_pitches:  # Each note takes its velocity along.
        velocities = velocities[source.onsets][np.maximum(np.cumsum(symbols >= PITCH, 1) - 1, 0)]
    melodies = zip(source.grid.notes(symbols, velocities), found, strict=True)
    return [with_words(harmony.template, notes, variation.change) for notes, variation in melodies]
