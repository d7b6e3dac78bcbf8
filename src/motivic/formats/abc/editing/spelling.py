"""The written pitches and chord symbols of a voice, which may transpose."""

from collections import Counter

from motivic.formats.abc.editing.accidentals import NewHead, name_of
from motivic.formats.abc.editing.places import Context, PlacedVoice
from motivic.formats.notation.measures import sounding_signature
from motivic.music import Chord, Key
from motivic.music.note import Spelling


class Speller:
    """Turns sounding pitches and chords into the written ones of a voice."""

    def __init__(self, voice: PlacedVoice) -> None:
        events = (event for text in voice.texts for event in text.events)
        counts = Counter((id(e.context.key), name_of(head)) for e in events for head in e.heads)
        self._usual = {
            (key, name.pitch_class): name for (key, name), _ in reversed(counts.most_common())
        }

    def head(self, pitch: int, name: Spelling, context: Context, *, is_tied: bool) -> NewHead:
        """The two notes of a tie must be spelled alike, so a tied one is spelled as in the file."""
        pitch, fifths = pitch - context.shift, context.key.fifths if context.key else 0
        name = Spelling(name.fifths + fifths - sounding_signature(fifths, None, context.shift)[0])
        if abs(name.alter) > 1 or name.pitch_class != pitch % 12:
            name = Key(fifths).spell(pitch)
        if is_tied:
            name = self._usual.get((id(context.key), pitch % 12), name)
        return NewHead.named(name, pitch, context)

    def chord(self, chord: Chord, context: Context) -> str:
        if context.shift % 12:
            key = Key(context.key.fifths if context.key else 0)
            chord = chord.transposed(-context.shift).in_key(key)
        return f'"{chord}"'
