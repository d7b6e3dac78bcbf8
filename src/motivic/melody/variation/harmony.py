"""The key and chords that variations follow: the tune's own, or a key that was asked for."""

from dataclasses import replace
from typing import NamedTuple

from motivic.arguments import FREE
from motivic.arrays import Bools, Floats
from motivic.concepts.conditioning import CHORD, KEY, SCALE, key_conditioning, key_scales
from motivic.concepts.symbols import SLOTS
from motivic.errors import RequestError
from motivic.melody.decoding.chord_scales import ChordScales
from motivic.melody.source import Source
from motivic.melody.variation.request import Request
from motivic.music import Key, Tune, value_at
from motivic.music.tune import ZERO


def in_requested_key(tune: Tune, request: Request) -> tuple[Tune, Request]:
    """The tune to vary, moved to the key that was asked for, and what is left of the request.

    Where some notes must stay as they are, the tune is not moved, and `Harmony` applies the key.
    """
    if request.key is None or request.key == FREE:
        return tune, request
    key = Key.parse(request.key)
    if (request.bars, request.lock_bars, request.lock_notes) != (None, None, None):
        if request.keeps_pitches:
            raise RequestError("a key for only some notes doesn't go with keeping the pitches")
        return tune, request
    doubtful = tune.key_estimated and tune.notes[-1].pitch % 12 != tune.key.tonic.pitch_class
    if doubtful and _suits(tune, key):  # The key corrects the estimate.
        return replace(tune, keys=((ZERO, key),), key_estimated=False), replace(request, key=None)
    moved = tune.in_key(key)
    return moved, replace(request, key=None, allows_source=moved.notes != tune.notes)


def _suits(tune: Tune, key: Key) -> bool:
    """Whether a key has as many of the notes as the tune's own."""
    own = sum(note.pitch % 12 in value_at(tune.keys, note.start).scale for note in tune.notes)
    return sum(note.pitch % 12 in key.scale for note in tune.notes) >= own


class Harmony(NamedTuple):
    #: (slots, 12) The pitch classes that new notes may have, or None for any.
    scale: Bools | None
    #: The chords that new notes must suit, if any.
    chords: ChordScales | None
    #: (beats, CONDITIONING_SIZE) The meter, key and chords that the decoders are given.
    conditioning: Floats
    #: The tune that gives the variations all but their notes.
    template: Tune

    @classmethod
    def of(cls, source: Source, key: str | Key | None, varied: Bools) -> "Harmony":
        """`key` is the option of `vary`, and holds in the `varied` beats."""
        conditioning, template = source.conditioning.copy(), source.tune
        if key is None:
            chords = source.chord_scales
            scale = chords.scale(source.key_scale) if chords else source.key_scale.repeat(SLOTS, 0)
            # Told only the signature, the decoders would drop the tune's chromatic notes.
            conditioning[:, SCALE] = source.key_scale
            return cls(scale, chords, conditioning, template)
        if key == FREE:
            conditioning[:, KEY] = 0
            return cls(None, None, conditioning, template)

        keys = ((ZERO, Key.parse(key)),)
        suits = _suits(template, keys[0][1])
        conditioning[varied, KEY] = key_conditioning(source.grid, keys)[varied]
        conditioning[varied, CHORD] *= suits
        if varied.all():
            template = replace(template, keys=keys, key_estimated=False)
            if not suits:  # The chords and the pitched tracks would clash with the new key.
                drums = tuple(track for track in template.accompaniment if track.is_drum)
                template = replace(template, chords=(), accompaniment=drums)
        scale = key_scales(source.grid, keys)
        if suits and source.chord_scales:
            return cls(
                source.chord_scales.scale(scale), source.chord_scales, conditioning, template
            )
        return cls(scale.repeat(SLOTS, 0), None, conditioning, template)
