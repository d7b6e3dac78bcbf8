"""The key and chords that variations follow: the tune's own, or a key that was asked for."""

from dataclasses import replace
from typing import NamedTuple

from motivic.arguments import FREE
from motivic.arrays import Bools, Floats
from motivic.concepts.conditioning import CHORD, KEY, SCALE, key_conditioning, key_scales
from motivic.concepts.symbols import SLOTS
from motivic.melody.source import Source
from motivic.music import Key, Tune
from motivic.music.tune import ZERO


class Harmony(NamedTuple):
    #: (beats, 12) The pitch classes that new notes may have, or None for any.
    scale: Bools | None
    #: (beats, CONDITIONING_SIZE) The meter, key and chords that the decoders are given.
    conditioning: Floats
    #: The tune that gives the variations all but their notes.
    template: Tune

    @classmethod
    def of(cls, source: Source, key: str | Key | None, varied: Bools) -> "Harmony":
        """`key` is the option of `vary`, and holds in the `varied` beats."""
        if key is None:
            return cls(source.scale, source.conditioning, source.tune)
        conditioning, template = source.conditioning.copy(), source.tune
        if key == FREE:
            conditioning[:, KEY] = 0
            return cls(None, conditioning, template)

        keys = ((ZERO, Key.parse(key)),)
        scale = key_scales(source.grid, keys)
        # A key that suits the notes as well as the tune's own corrects it, and keeps the chords.
        notes = source.onsets // SLOTS, source.pitches % 12
        suits = scale[notes].sum() >= conditioning[:, SCALE][notes].sum()
        conditioning[varied, KEY] = key_conditioning(source.grid, keys)[varied]
        conditioning[varied, CHORD] *= suits
        if varied.all():
            template = replace(template, keys=keys, key_estimated=False)
            if not suits:  # The chords and the pitched tracks would clash with the new key.
                drums = tuple(track for track in template.accompaniment if track.is_drum)
                template = replace(template, chords=(), accompaniment=drums)
        return cls(scale, conditioning, template)
