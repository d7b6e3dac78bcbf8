"""Writing a tune into the MusicXML file that it came from."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from motivic.formats.musicxml.edit import marks, structure
from motivic.formats.musicxml.edit.line import MelodyLine, melody_lines
from motivic.formats.musicxml.edit.score import OpenScore
from motivic.formats.musicxml.edit.splice import edit_notes
from motivic.formats.musicxml.edit.styles import without_bar_repeats
from motivic.formats.musicxml.edit.transpose import transposed, with_other_pitches
from motivic.formats.notation.edits import (
    Edits,
    RepeatsDifferError,
    find_edits,
    transposition,
)
from motivic.harmony.accompaniment import own_tracks
from motivic.music import Tune
from motivic.music.key import MODES
from motivic.music.meter import PlayedMeasure
from motivic.music.tune import SourceFile
from motivic.remarks import warn


@dataclass(frozen=True)
class _Draft:
    """The file at some stage of editing, and the tune that it holds at that stage."""

    score: OpenScore
    reading: Tune
    #: The melody's part by its index, and its line by its name.
    part: int
    name: str

    @cached_property
    def lines(self) -> list[MelodyLine]:
        written = self.score.written
        own = [line for line in written.lines if line.part is written.parts[self.part]]
        melody = next((line for line in own if line.voice.name == self.name), own[0])
        return [*melody_lines(self.score, melody, self.reading)]

    def edits(self, tune: Tune) -> Edits:
        return find_edits(
            tune,
            self.reading,
            self.score.written.measures,
            lambda index: (span for line in self.lines for span in line.bar(index).indivisible),
            can_keep=self.lines[0].can_keep,
        )


#: A command writes several variations of one file, which is opened for them once.
_opened: WeakKeyDictionary[SourceFile, _Draft] = WeakKeyDictionary()


def edited(tune: Tune, source: SourceFile) -> bytes:
    """The source's text with what differs in the tune changed. May raise `CannotEditError`."""
    if (draft := _opened.get(source)) is None:
        draft = _opened[source] = _open(source)
    semitones, old = transposition(tune, draft.reading), draft.reading.key
    fifths = tune.key.tonic.fifths - MODES[old.mode]
    if semitones or abs(fifths - old.fifths) == 12:
        score = draft.score.derived(transposed, semitones, fifths)
        draft = replace(draft, score=score, reading=draft.reading.transposed(semitones))
    try:
        return _edited(draft, tune)
    except RepeatsDifferError as cause:
        text = _edited(_unrolled(draft), tune)
        warn(f"the repeats are written out in the MusicXML file, because {cause}")
        return text


def _open(source: SourceFile) -> _Draft:
    score = OpenScore(source.data)
    if score.root.tag == "score-timewise":
        score = OpenScore(structure.partwise(score))
    written = score.written
    named = [line for line in written.lines if line.voice.name == source.reading.part]
    if len(named) != 1:
        named = [written.melody(written.played(), source.options.get("part"))]
    part = next(i for i, each in enumerate(written.parts) if each is named[0].part)
    return _Draft(score, source.reading, part, named[0].voice.name)


def _edited(draft: _Draft, tune: Tune) -> bytes:
    """Make room for the changes, then write the marks, then the notes."""
    if has_new_pitches := own_tracks(tune) != own_tracks(draft.reading):
        draft = replace(
            draft, score=OpenScore(with_other_pitches(draft.score, draft.reading, tune))
        )
    edits = draft.edits(tune)
    if edits.appended:
        draft = _lengthened(draft, edits)
        edits = draft.edits(tune)
    notes = {i: e for i, e in edits.measures.items() if e.kept or e.spans}
    if notes and (signs := _bar_repeats(draft, {*notes})):
        draft = replace(draft, score=draft.score.derived(without_bar_repeats, signs))
        notes = {
            index: each for index, each in draft.edits(tune).measures.items() if index in notes
        }

    reading, changed = draft.reading, edits.measures.values()
    sections = tuple(each for each in tune.sections if each not in reading.sections)
    if sections or any((each.chords, each.keys, each.tempos) != (None,) * 3 for each in changed):
        patch, placed = (
            draft.score.patch(),
            replace(tune, measures=reading.measures, sections=sections),
        )
        marks.edit_marks(draft.score, patch, draft.score.parts[draft.part], placed, edits.measures)
        draft = replace(draft, score=OpenScore(patch.result()))
    if has_new_pitches or any(each.keys is not None for each in changed):
        draft = replace(draft, score=OpenScore(marks.with_needed_accidentals(draft.score)))
    patch = draft.score.patch()
    marks.edit_header(draft.score, patch, draft.score.parts[draft.part], tune, reading)
    if notes:
        edit_notes(draft.score, patch, draft.lines, notes)
    return patch.result()


def _lengthened(draft: _Draft, edits: Edits) -> _Draft:
    """The draft with bars of rest for all that the tune has after the score's end."""
    played = [*draft.reading.measures]
    last, count = played[-1], len(draft.score.written.measures)
    first = edits.appended[0].items[0]
    is_repeated = any(each.written == last.written for each in played[:-1])
    joins = bool(first.piece.start) and not is_repeated and last.written == count - 1
    bars, number = [], last.number
    for bar in edits.appended:
        item = bar.items[0]
        number += not item.piece.start
        bars.append((number, bar.meter, item.piece.start))
        end = item.barline + bar.meter.length
        if joins and item is first:
            played[-1] = last._replace(end=end)
        else:
            played.append(PlayedMeasure(item.start, end, count, number))
            count += 1
    score = draft.score.derived(structure.lengthened, tuple(bars), joins)
    return replace(draft, score=score, reading=replace(draft.reading, measures=tuple(played)))


def _bar_repeats(draft: _Draft, changed: set[int]) -> frozenset[tuple[int, int]]:
    """Each run of bar-repeat signs in the melody that has a changed measure, or repeats one."""
    found = set()
    for line in draft.lines:
        shown, place = line.part.reader.bar_repeats.shown, draft.score.parts.index(line.part)
        waiting = [
            i for i, origins in shown.items() if not changed.isdisjoint([i, *origins.values()])
        ]
        while waiting:
            if (index := waiting.pop()) in shown and (place, index) not in found:
                found.add((place, index))
                waiting += [index - 1, index + 1]
    return frozenset(found)


def _unrolled(draft: _Draft) -> _Draft:
    score, reading = draft.score, draft.reading
    signs = {(i, each) for i, p in enumerate(score.parts) for each in p.reader.bar_repeats.shown}
    if signs:
        score = score.derived(without_bar_repeats, frozenset(signs))
    score = score.derived(structure.unrolled, reading)
    numbers = [number for number, _ in structure.bar_places(reading)]
    played = tuple(m._replace(written=i, number=numbers[i]) for i, m in enumerate(reading.measures))
    return replace(draft, score=score, reading=replace(reading, measures=played))
