"""The written pitches and chord symbols of a voice, which may transpose."""

from collections import Counter
from functools import cached_property, lru_cache

from motivic.formats.abc.editing.accidentals import NewHead, name_of
from motivic.formats.abc.editing.places import Context, PlacedVoice
from motivic.formats.notation.measures import sounding_signature
from motivic.music import Chord, Key
from motivic.music.note import Spelling


class Speller:
    """Turns sounding pitches and chords into the written ones of a voice."""

    def __init__(self, voice: PlacedVoice) -> None:
        self._voice = voice

    @cached_property
    def _usual(self) -> dict[tuple[int, int], Spelling]:
        """The commonest name of each pitch class, under each key field."""
        events = (event for text in self._voice.texts for event in text.events)
        counts = Counter((id(e.context.key), name_of(head)) for e in events for head in e.heads)
        return {(key, name.pitch_class): name for (key, name), _ in reversed(counts.most_common())}

    def head(self, pitch: int, name: Spelling, context: Context, *, is_tied: bool) -> NewHead:
        """The two notes of a tie must be spelled alike, so a tied one is spelled as in the file."""
        pitch -= context.shift
        name = _written_name(pitch, name, context.key.fifths if context.key else 0, context.shift)
        if is_tied:
            name = self._usual.get((id(context.key), pitch % 12), name)
        return NewHead.named(name, pitch, context)

    def chord(self, chord: Chord, context: Context) -> str:
        if context.shift % 12:
            key = Key(context.key.fifths if context.key else 0)
            chord = chord.transposed(-context.shift).in_key(key)
        return f'"{chord}"'


@lru_cache(maxsize=4096)
def _written_name(pitch: int, sounding: Spelling, fifths: int, shift: int) -> Spelling:
    """A written pitch's name under a written signature, given the name that it sounds as."""
    name = Spelling(sounding.fifths + fifths - sounding_signature(fifths, None, shift)[0])
    is_usable = abs(name.alter) < 2 and name.pitch_class == pitch % 12
    return name if is_usable else Key(fifths).spell(pitch)
