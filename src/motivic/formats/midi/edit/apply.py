"""Comparing a tune with the reading of its file, and making the same changes to the file."""

from dataclasses import replace
from math import lcm
from weakref import WeakKeyDictionary

from motivic.analysis.melody_choice import Line, choose
from motivic.formats.midi import metas, smf
from motivic.formats.midi.create import divisions
from motivic.formats.midi.edit.accompaniment import edit_accompaniment
from motivic.formats.midi.edit.markings import edit_markings
from motivic.formats.midi.edit.melody import edit_melody
from motivic.formats.midi.edit.original import Original
from motivic.formats.midi.edit.patch import NotAnEdit, Patch
from motivic.music import Track, Tune
from motivic.music.score import Part
from motivic.music.tune import SourceFile

#: With at least so many ticks to a quarter note, rounding a new note's time can't be heard.
_FINE_ENOUGH = 96

# The variations of a tune share one source, which is analysed once for each resolution.
_originals: WeakKeyDictionary[SourceFile, dict[int, Original]] = WeakKeyDictionary()


def edited_file(tune: Tune, source: SourceFile) -> bytes:
    """The source's file with the tune's changes. Raises `NotAnEdit` if it can't take them."""
    original = _original(source, 1)
    if tune.notes != source.reading.notes:
        original = _original(source, _refinement(original, tune))
    patch = Patch(original.document)
    edit_accompaniment(patch, original, tune)
    edit_melody(patch, original, tune.notes)
    patch.separate_repeated_keys()
    edit_markings(patch, original, tune)
    if patch.changes_notes:
        _mark_melody(patch, original)
    return patch.encode()


def _original(source: SourceFile, refinement: int) -> Original:
    known = _originals.setdefault(source, {})
    if refinement not in known:
        data = source.data if refinement == 1 else _refined(known[1], refinement)
        known[refinement] = Original(data, source.options, source.reading)
    return known[refinement]


def _refinement(original: Original, tune: Tune) -> int:
    """Into how many parts each tick has to be divided to hold the melody's times."""
    beat = original.document.beat
    if original.document.file.smpte or (beat >= _FINE_ENOUGH and not original.is_exact):
        return 1
    needed = lcm(divisions(tune.notes), beat)
    if needed > smf.MAX_TICKS:
        if original.is_exact:
            raise NotAnEdit("the file's ticks can't hold the new rhythm")
        return smf.MAX_TICKS // beat
    return needed // beat


def _refined(original: Original, factor: int) -> bytes:
    """The same file with more ticks to a quarter note."""
    file, times = original.document.file, [note[:2] for note in original.instrument.notes]
    tag = metas.melody_tag((on * factor, off * factor) for on, off in times)
    renewed = {metas.melody_tag(times): tag}
    chunks = [
        smf.encode_track(
            ((tick * factor, renewed.get(m, m)) for tick, m in track if m[:2] != smf.END),
            track[-1][0] * factor if track else 0,
        )
        for track in file.tracks
    ]
    return smf.encode(chunks, file.division * factor, file.kind) + file.other_chunks


def _mark_melody(patch: Patch, original: Original) -> None:
    """See that the same part is the melody when the new file is read.

    A text message says so, but only in a file that had one, or whose notes now point elsewhere.
    """
    document, part = original.document, original.instrument
    tags = [meta for meta in document.metas if meta.message.startswith(metas.MELODY_TAG)]
    if original.is_exact:
        times = (note[:2] for note in patch.notes_of(original.part))
        own = next(tag for tag in tags if tag.track == part.track)
        patch.replace_message(own.track, own.position, metas.melody_tag(times))
    elif not _is_chosen(patch, original):
        for tag in tags:
            patch.remove_message(tag.track, tag.position)
        shared = sum(other.track == part.track for other in document.instruments) > 1
        patch.add_message(part.track, 0, metas.melody_tag((), part.channel if shared else None))


def _is_chosen(patch: Patch, original: Original) -> bool:
    """Whether the melody's part would be chosen in the edited file."""
    score, beat = original.document.score, original.document.beat
    if len(score.parts) == 1 and not patch.new_tracks:
        return True
    parts = [*score.parts, *(Part(new.track) for new in patch.new_tracks)]
    notes = {index: patch.notes_of(index) for index in patch.changed_parts()}
    notes |= {index: new.notes for index, new in enumerate(patch.new_tracks, len(score.parts))}
    lines = {}
    for index, each in notes.items():
        if each:
            lines[index] = Line((n.on / beat, (n.off - n.on) / beat, *n[2:4]) for n in each)
        elif index == original.part:
            return True
        else:
            parts[index] = Part(Track(()))
    return choose(replace(score, parts=parts), edited=lines) == original.part
