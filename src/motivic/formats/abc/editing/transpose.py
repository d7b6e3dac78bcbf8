"""Moving a tune's text to another key or mode, and giving its other voices new pitches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from motivic.formats.abc.editing.accidentals import (
    NewHead,
    mark_accidentals,
    name_of,
    respelled,
)
from motivic.formats.abc.editing.document import Document
from motivic.formats.abc.editing.places import Event, Head, Patch, PlacedVoice
from motivic.formats.abc.fields import TONIC, WrittenKey, key_signature, without_properties
from motivic.formats.abc.typeset import key_text
from motivic.formats.notation.edits import CannotEditError, transposition
from motivic.formats.notation.measures import sounding_signature
from motivic.music import Key, Note, Tune, value_at
from motivic.music.key import MODE_WORDS
from motivic.music.note import Spelling

_CHORD_NOTE = re.compile(r'(?<=["/(;])[A-G](?:\\?[#b]|[♯♭])?')
_SIGNATURE_EXTRAS = re.compile(r"(?<!\S)(?:exp|none|H[Pp]|(?:(?:\^\^|__|[\^_=])[A-Ga-g])+)(?!\S)")


class _KeyChange(NamedTuple):
    new: WrittenKey | None
    #: How far each note's name moves along the line of fifths, before any change of mode.
    fifths: int


def transposed(document: Document, tune: Tune) -> Document:
    """The text in a tune's keys. A melody note that is still wrong is left to the next step."""
    reading = document.reading
    # A change of mode moves the notes as far as it moves the tonic, and then alters some.
    in_old_mode = Key(
        reading.key.fifths + tune.key.tonic.fifths - reading.key.tonic.fifths, reading.key.mode
    )
    sides = [replace(tune, keys=((Fraction(0), in_old_mode),)), reading]
    if tune.key.mode != reading.key.mode:
        sides = [replace(each, accompaniment=()) for each in sides]
    is_moved = tune.notes != reading.notes
    semitones = transposition(*sides) if is_moved else 0
    other_parts = [*zip(reading.accompaniment, tune.accompaniment, strict=False)]
    is_retuned = any(a.notes != b.notes and _is_in_step(a.notes, b.notes) for a, b in other_parts)
    if not semitones and tune.keys == reading.keys and not is_retuned:
        return document
    return document.patched([*_Transposer(document, tune, semitones, is_moved).patches()])


def _is_in_step(before: Sequence[Note], after: Sequence[Note]) -> bool:
    return [note[1:3] for note in before] == [note[1:3] for note in after]


class _Transposer:
    def __init__(self, document: Document, tune: Tune, semitones: int, is_moved: bool) -> None:
        self._document, self._semitones, self._is_moved = document, semitones, is_moved
        reading = document.reading
        times = sorted({start for start, _ in (*reading.keys, *tune.keys)})
        pairs = [(value_at(reading.keys, time), value_at(tune.keys, time)) for time in times]
        if len(dict(pairs)) < len({*pairs}):
            raise CannotEditError("the key changes at a new place")
        #: The old key and the new one for each sounding signature and mode.
        #: Any other moves like the first.
        self._keys = {
            (old.fifths, mode): (old, new)
            for old, new in reversed(pairs)
            for mode in (old.mode, None)
        }
        self._opening = pairs[0]
        self._is_same_key = tune.keys == reading.keys
        #: The name of the part that each voice and overlay is read as.
        arrangement = document.arrangement
        self._parts = dict(
            zip(arrangement.sources, (v.name for v in arrangement.voices), strict=True)
        )
        #: The new pitch of each note whose time is unchanged, by its part, start and old pitch.
        self._pitches: dict[tuple[str, Fraction, int], int] = {}
        tracks = zip(reading.accompaniment, tune.accompaniment, strict=False)
        lines = [(old.name, old.notes, new.notes) for old, new in tracks]
        for part, before, after in (
            *lines,
            (self._parts[document.melody], reading.notes, tune.notes),
        ):
            if _is_in_step(before, after):
                moves = zip(before, after, strict=True)
                self._pitches |= {(part, old.start, old.pitch): new.pitch for old, new in moves}
        self._changes: dict[tuple[int, int], _KeyChange] = {}

    def patches(self) -> Iterator[Patch]:
        pitched = {k: v for k, v in self._document.voices.items() if not v.settings.is_drum}
        if not self._is_same_key:
            yield from self._key_fields([*pitched.values()])
        for voice_id, voice in pitched.items():
            yield from self._notes(voice_id, voice)

    def _key_fields(self, pitched: Sequence[PlacedVoice]) -> Iterator[Patch]:
        document = self._document
        fields = [field for voice in pitched for field in voice.fields if field.name == "K"]
        for field in fields:
            yield self._key_field(field.value, field.context.key, field.context.shift)
        in_voices = {f.value for voice in document.voices.values() for f in voice.fields}
        keys = [line.value_span for line in document.entry.lines if line.name == "K"]
        header, opening = document.reader.header, document.voice.texts[0].events[0].context
        shift = opening.shift if opening.key is header.key else header.shift
        if own := [span for span in keys if span not in in_voices]:
            yield self._key_field(own[-1], header.key, shift, always=True)
        elif opening.key is header.key:
            first = min((voice.lines[0] for voice in pitched), key=lambda line: line.start)
            yield document.lines_before(first, [f"K:{key_text(self._new_key(header.key, shift))}"])

    def _change(self, key: WrittenKey | None, shift: int) -> _KeyChange:
        """What becomes of a written key. The same object is returned for the same key."""
        if self._is_same_key:
            return _KeyChange(key, 0)
        if (id(key), shift) not in self._changes:
            written = key or WrittenKey()
            sounding = sounding_signature(written.fifths, None, shift)[0]
            alike = self._keys.get((sounding, None), self._opening) if key else self._opening
            old, new = self._keys.get((sounding, written.mode), alike) if key else alike
            fifths = new.fifths - old.fifths + (written.fifths if key else old.fifths - sounding)
            names = new.tonic.fifths - old.tonic.fifths
            respelled = 0 if abs(fifths) <= 7 else (fifths + 5) % 12 - 5 - fifths
            mode = written.mode if key and written.mode and old.mode == new.mode else new.mode
            signature = key_signature(fifths + respelled, mode)
            self._changes[id(key), shift] = _KeyChange(
                signature, (names + respelled) * self._is_moved
            )
        return self._changes[id(key), shift]

    def _new_key(self, key: WrittenKey | None, shift: int) -> Key:
        new = self._change(key, shift).new or WrittenKey()
        return Key(new.fifths, new.mode or "major")

    def _key_field(
        self, span: tuple[int, int], key: WrittenKey | None, shift: int, *, always: bool = False
    ) -> Patch:
        """A field's new value. Its clef, other settings and the spelling of its mode stay."""
        value, new_key = self._document.text[slice(*span)], self._new_key(key, shift)
        plain = _SIGNATURE_EXTRAS.sub("", value)
        blanked = without_properties(plain)
        start = len(blanked) - len(blanked.lstrip())
        match = TONIC.match(blanked, start)
        if not match:
            text = f"{key_text(new_key)} {plain.strip()}" if always or plain != value else value
            return Patch(*span, text.rstrip())
        if MODE_WORDS.get(match[2][:3].lower(), "major") == new_key.mode:
            text = plain[:start] + str(new_key.tonic) + plain[match.end(1) :]
        else:
            has_mode = match[2] and match[2][:3].lower() in MODE_WORDS
            text = plain[:start] + key_text(new_key) + plain[match.end(2 if has_mode else 1) :]
        return Patch(*span, text.rstrip())

    def _notes(self, voice_id: str, voice: PlacedVoice) -> Iterator[Patch]:
        document = self._document
        held: dict[int, int] = {}  # The new pitches of the last event's notes, by their old ones.
        for index, text in enumerate(voice.texts):
            heads = []
            for event in text.events:
                time = document.first_time(index, event.offset)
                heads += [self._head(head, event, None) for head in event.graces]
                for head in event.heads:
                    assert head.note
                    pitch = held.get(head.note.pitch) if head.position in event.tied else None
                    if pitch is None and time is not None:
                        part = self._parts.get((voice_id, event.layer), "")
                        pitch = self._pitches.get((part, time, head.note.pitch))
                    heads.append(self._head(head, event, pitch))
                    held[head.note.pitch] = heads[-1].pitch + event.context.shift
                fifths = self._change(event.context.key, event.context.shift).fifths
                for symbol in (each for each in event.directions if each.kind == "chord"):
                    yield Patch(symbol.start, symbol.stop, _moved_chord(document[symbol], fifths))
            mark_accidentals(heads, text.events)
            yield from respelled(heads)

    def _head(self, head: Head, event: Event, sounding: int | None) -> NewHead:
        """A note in the new key: at the pitch given, or else on the same degree of the scale."""
        context = event.context
        key, fifths = self._change(context.key, context.shift)
        new_key = key or WrittenKey()
        old_fifths, name = context.key.fifths if context.key else 0, name_of(head)
        moved = Spelling(name.fifths + fifths)
        pitch = head.pitch + self._semitones
        if sounding is not None:
            alteration = sounding - context.shift - pitch
        elif (
            self._is_moved
            and not self._is_same_key
            and context.key
            and -1 <= name.fifths - old_fifths <= 5
        ):
            alteration = new_key.alters.get(moved.letter, 0) - moved.alter
        else:
            alteration = 0
        moved, pitch = Spelling(moved.fifths + 7 * alteration), pitch + alteration
        if self._is_same_key and pitch == head.pitch:
            return NewHead.kept(head, event)
        # A new pitch that is in the scale takes its name from there, and not from the old letter.
        if alteration and (self._is_same_key or pitch % 12 in Key(new_key.fifths).scale):
            moved = Key(new_key.fifths).spell(pitch)
        if abs(moved.alter) > max(abs(head.alter), 1) or moved.pitch_class != pitch % 12:
            moved = Key(new_key.fifths).spell(pitch)
        new = NewHead.named(moved, pitch, context._replace(key=key))
        new.old = head
        if head.accidental and context.key and moved.alter == new_key.alters.get(moved.letter, 0):
            was_courtesy = head.alter == context.key.alters.get(head.position[0], 0)
            new.accidental = {-1: "_", 0: "=", 1: "^"}[moved.alter] * was_courtesy
        return new


def _moved_chord(text: str, fifths: int) -> str:
    def move(match: re.Match[str]) -> str:
        name = Spelling(Spelling.parse(match[0].replace("\\", "")).fifths + fifths)
        return str(name if abs(name.alter) < 2 else Key().spell(name.pitch_class))

    return _CHORD_NOTE.sub(move, text) if fifths else text
