"""Editing all but the notes: tempos, meters, keys, chord symbols, lyrics, names and the sound."""

from collections.abc import Iterable
from fractions import Fraction

from motivic.formats.midi import metas, smf
from motivic.formats.midi.edit.lyrics import edit_lyrics
from motivic.formats.midi.edit.original import Original
from motivic.formats.midi.edit.patch import NotAnEdit, Patch
from motivic.music import Event, Meter, Tune
from motivic.music.clock import DEFAULT_TEMPO
from motivic.music.tune import ZERO, tidy, value_at
from motivic.remarks import warn

#: A band may play so many quarter notes behind or ahead of the file's beats.
_LATE = 0.15


def edit_markings(patch: Patch, original: Original, tune: Tune) -> None:
    """Change the messages for whatever differs between a tune and the reading of its file."""
    old = original.reading
    if (tune.channel, tune.events) != (old.channel, old.events):
        raise NotAnEdit("the melody's channel or controllers have changed")
    _edit_tempos(patch, original, tune)
    _edit_meters(patch, original, tune)
    if tune.keys != old.keys:
        _rewrite(patch, original, (smf.KEY, metas.KEY_TAG), metas.key_events(tune.keys))
    if tune.chords != old.chords:
        _rewrite(patch, original, (metas.CHORD_TAG,), metas.chord_events(tune.chords))
    _rewrite(patch, original, (), metas.section_events(tune.sections))
    if tune.lyrics != old.lyrics:
        edit_lyrics(patch, original, tune)
    if tune.credits != old.credits:
        _edit_credits(patch, original, tune)
    if tune.program != old.program:
        _edit_program(patch, original, tune.program)
    _edit_names(patch, original, tune)


def _rewrite(
    patch: Patch, original: Original, prefixes: tuple[bytes, ...], events: Iterable[Event]
) -> None:
    """Put events in place of the meta messages that begin with one of the prefixes."""
    document = original.document
    old = [meta for meta in document.metas if meta.message.startswith(prefixes)] if prefixes else []
    for meta in old:
        patch.remove_message(meta.track, meta.position)
    track = original.instrument.track if document.file.kind == 2 else old[0].track if old else 0
    for start, message in events:
        patch.add_message(track, original.marking_tick(start), message)


def _edit_tempos(patch: Patch, original: Original, tune: Tune) -> None:
    """Scale the file's tempos as the tune's were, so that a player's rubato stays."""
    document, old = original.document, original.reading.tempos
    stated = tidy(document.score.tempos, DEFAULT_TEMPO)
    # On the file's own beats, reading with a tempo asks for a new speed.
    asked = original.options.get("tempo") and original.time_map.shift is not None
    speed = old[0][1] / stated[0][1] if asked else 1.0
    if tune.tempos == old and abs(speed - 1) < 0.005:
        return
    if document.file.smpte or document.file.kind == 2:
        raise NotAnEdit("the tempo of an SMPTE or type 2 file can't be edited")
    times = sorted({time for time, _ in (*tune.tempos, *old)})
    ratios = [(time, value_at(tune.tempos, time) / value_at(old, time)) for time in times]
    in_ticks = tidy(((Fraction(original.marking_tick(t)), r) for t, r in ratios), 1.0)
    messages = [meta for meta in document.metas if metas.tempo_of(meta.message)]
    for meta in messages:
        tempo = (metas.tempo_of(meta.message) or 0) * value_at(in_ticks, Fraction(meta.tick))
        patch.replace_message(meta.track, meta.position, metas.tempo_message(speed * tempo))
    ticks = {meta.tick for meta in messages}
    in_force = [(ZERO, DEFAULT_TEMPO), *document.score.tempos]
    for tick, ratio in in_ticks:
        if tick not in ticks:
            tempo = speed * ratio * value_at(in_force, document.time(int(tick)))
            track = messages[0].track if messages else 0
            patch.add_message(track, int(tick), metas.tempo_message(tempo))


def _edit_meters(patch: Patch, original: Original, tune: Tune) -> None:
    """A meter given for reading is written too, where the file's first barline is the tune's."""
    has_changed = tune.meters != original.reading.meters
    if not has_changed and not original.options.get("meter"):
        return
    shift = original.time_map.shift
    if shift is None or abs(shift) > _LATE:
        if has_changed:
            raise NotAnEdit("the meter has changed, and the file's barlines are not the tune's")
    elif tune.meters != tidy(original.document.score.meters, Meter()):
        events = [Event(t and t + shift, metas.meter_message(meter)) for t, meter in tune.meters]
        _rewrite(patch, original, (smf.METER,), events)


def _edit_credits(patch: Patch, original: Original, tune: Tune) -> None:
    for meta in original.document.metas:
        credit = metas.credit_of(meta.message, original.document.texts)
        if credit and credit not in tune.credits:
            patch.remove_message(meta.track, meta.position)
    for credit in tune.credits:
        if credit not in original.reading.credits:
            patch.add_message(0, 0, original.document.recoded(metas.credit_message(*credit)))


def _edit_program(patch: Patch, original: Original, program: int) -> None:
    """Choose the new sound just before the melody's first note on each of its channels."""
    firsts = {(note.track, note.channel): note for note in reversed(original.melody)}
    channels = {channel for _, channel in firsts}
    if any(note.channel in channels for _, notes in original.accompaniment for note in notes):
        raise NotAnEdit("the melody has a new instrument, and shares its channel")
    for (track, channel), first in firsts.items():
        change = bytes((smf.PROGRAM | channel, program))
        opening = original.document.messages[track][: first.on_index]
        found = [at for at, (_, message) in enumerate(opening) if message[0] == change[0]]
        if found:
            patch.replace_message(track, found[-1], change)
        elif opening:
            patch.append_message(track, len(opening) - 1, change)
        else:
            patch.add_message(track, 0, change)


def _edit_names(patch: Patch, original: Original, tune: Tune) -> None:
    """In a file of one track, one message may be both the title and the part's name."""
    document, old, track = original.document, original.reading, original.instrument.track
    title, name = document.title_message, document.tracks[track].first(smf.NAME)
    is_alone = sum(part.track == track for part in document.instruments) == 1
    if tune.part != old.part:
        message = document.recoded(metas.text_message(smf.NAME, tune.part))
        if not is_alone:
            warn("the melody shares its MIDI track, so its new name is not written")
        elif name:
            patch.replace_message(track, name.position, message)
        else:
            patch.add_message(track, 0, message)
    if is_alone and title and title == name:
        title, needed = None, tune.title != tune.part or bool(patch.new_tracks and tune.title)
    else:
        needed = tune.title != old.title
    if needed and title:
        message = document.recoded(metas.text_message(document.title_prefix(), tune.title))
        patch.replace_message(title.track, title.position, message)
    elif needed:
        patch.add_message(0, 0, metas.text_message(metas.TITLE_TAG, tune.title))
