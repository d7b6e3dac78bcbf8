"""What has to change in a score's written measures for it to hold another melody.

This is the part of editing a file that ABC and MusicXML share. Times in an edit are offsets from
the start of the written measure, and pitches and chords are the sounding ones.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple, TypeVar

from motivic.formats.notation.layout import (
    Item,
    WrittenBar,
    in_ticks,
    lay_out_spans,
    note_names,
    note_ticks,
)
from motivic.formats.notation.measures import Measure, Sung
from motivic.formats.notation.segments import Segment, cut_reading, segments
from motivic.formats.notation.verses import (
    Words,
    can_share_measure,
    in_written_verses,
    verses_by_pass,
)
from motivic.music import Chord, Key, Tune, value_at
from motivic.music.note import Spelling
from motivic.music.track import pitched
from motivic.music.tune import ZERO

T = TypeVar("T")


class CannotEditError(Exception):
    """The tune doesn't fit the score's measures. The message says why, for a remark."""


class RepeatsDifferError(CannotEditError):
    """The tune would fit if the score's repeats were written out."""


class KeptNote(NamedTuple):
    """A note whose written values stay. It may be several noteheads that are tied together."""

    start: Fraction
    end: Fraction
    old_pitch: int
    pitch: int
    #: How to spell the pitch, if it is new.
    name: Spelling
    #: Whether it is tied from the measure before, and to the one after.
    ends_tie: bool
    starts_tie: bool
    #: The new velocity, or None if that is unchanged.
    velocity: int | None


class Span(NamedTuple):
    """A stretch whose written notes and rests are replaced by `items`, which fill it exactly.

    The items' accidentals, lyrics, chords and dynamics are those of a tune written afresh.
    """

    start: Fraction
    end: Fraction
    items: list[Item]


@dataclass(slots=True)
class MeasureEdit:
    """One written measure's changes. Rests outside the spans stay, and so does what is None."""

    kept: list[KeptNote] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    #: All of the melody's syllables by offset, under their written verse numbers. They are given
    #: if they have changed, or if the measure has both spans and words.
    lyrics: dict[Fraction, list[Sung]] | None = None
    #: All of the measure's chords, keys or tempos, if they have changed.
    chords: list[Chord] | None = None
    keys: list[tuple[Fraction, Key]] | None = None
    tempos: list[tuple[Fraction, float]] | None = None


class Edits(NamedTuple):
    #: By the index of the written measure. The others are unchanged.
    measures: dict[int, MeasureEdit]
    #: The bars after the score's end. If its last measure is short, the first only completes it.
    appended: list[WrittenBar]


def transposition(tune: Tune, reading: Tune) -> int:
    """By how many semitones the whole piece has moved, as `Tune.transposed` moves it.

    If its mode has changed as well, this is the move of the tonic.
    """
    before, after = (pitched(each.accompaniment[:1]) or each.notes for each in (reading, tune))
    if not before or not after:
        return 0
    moves = {new.pitch - old.pitch for old, new in zip(before, after, strict=False)}
    step = (tune.key.tonic.pitch_class - reading.key.tonic.pitch_class) % 12
    if tune.key.mode != reading.key.mode:
        # Degrees move by a semitone with the mode.
        fitting = (move for move in moves if move % 12 == step and len(before) == len(after))
        return next((move for move in fitting if all(abs(m - move) <= 1 for m in moves)), 0)
    if len(moves) == 1 and len(before) == len(after):
        return move if (move := moves.pop()) % 12 == step else 0
    if before is not reading.notes or not step:
        return 0
    rise = median(note.pitch for note in after) - median(note.pitch for note in before)
    return step + 12 * round((rise - step) / 12)


def find_edits(
    tune: Tune,
    reading: Tune,
    measures: Sequence[Measure],
    indivisible: Callable[[int], Iterable[tuple[Fraction, Fraction]]],
    *,
    breaks: Sequence[Fraction] = (),
    can_keep: Callable[[int, KeptNote], bool] = lambda written, note: True,
) -> Edits:
    """Compare a tune with the reading of a score, whose written measures are `measures`.

    `indivisible` gives, for the index of a written measure, the start and end of each thing in the
    melody's voice that a span must not cut: at least its tuplets. `breaks` is as for `lay_out`.
    A note with a new pitch goes in a span if `can_keep` refuses it.
    """
    played = reading.measures
    if not played:
        raise CannotEditError("its measures are not known")
    end = played[-1].end
    if [m for m in tune.meters if m[0] < end] != [m for m in reading.meters if m[0] < end]:
        raise CannotEditError("the meter has changed")
    return _Comparison(tune, reading, measures, breaks).edits(indivisible, can_keep)


class _Comparison:
    """Two tunes, cut at the edges of the played measures, which are here called passes."""

    def __init__(
        self, tune: Tune, reading: Tune, measures: Sequence[Measure], breaks: Sequence[Fraction]
    ) -> None:
        self._tune, self._reading, self._measures, self._breaks = tune, reading, measures, breaks
        self._played = reading.measures
        before = cut_reading(reading)
        self._division, self._ticks = in_ticks(tune, [*breaks, Fraction(1, before.division)])
        self._time = cache(lambda ticks: Fraction(ticks, self._division))
        self._spans, self._old = before.at(self._division)
        self._passes: dict[int, list[int]] = defaultdict(list)
        for position, each in enumerate(self._played):
            self._passes[each.written].append(position)
        self._onsets, ends = note_ticks(tune.notes, self._ticks)
        for (_, free), (left, _) in pairwise([(0, 0), *self._spans]):
            if free < left and bisect_right(ends, free) < bisect_left(self._onsets, left):
                raise CannotEditError("a note lies outside its written measures")
        self._new = segments(tune.notes, self._onsets, ends, self._spans)

    def edits(
        self,
        indivisible: Callable[[int], Iterable[tuple[Fraction, Fraction]]],
        can_keep: Callable[[int, KeptNote], bool],
    ) -> Edits:
        edits: dict[int, MeasureEdit] = defaultdict(MeasureEdit)
        has_new_words = self._tune.lyrics != self._reading.lyrics
        changed = {
            each.written: position
            for position, each in enumerate(self._played)
            if self._old[position] != self._new[position]
            or self._has_stray_tie(position)
            or (has_new_words and self._words[0][position] != self._words[1][position])
        }
        # Laying out is slow, and a measure that only has new pitches doesn't need it.
        reset = {}
        for written, position in changed.items():
            old, new = self._old[position], self._agreed(position)
            if (kept := self._kept(position, old, new, partial(can_keep, written))) is None:
                reset[written] = position
            else:
                edits[written].kept = kept
        tail = self._tail()
        spans = [self._played[position][:2] for position in reset.values()]
        laid_out = lay_out_spans(self._tune, [*spans, *tail], breaks=self._breaks)
        for (written, position), bars in zip(reset.items(), laid_out, strict=False):
            items = [item for bar in bars for item in bar.items]
            edits[written] = self._notes(
                position, items, indivisible(written), partial(can_keep, written)
            )
        self._add_marks(edits)
        if has_new_words or reset:
            self._add_lyrics(edits, *self._words)
        return Edits(dict(sorted(edits.items())), laid_out[-1] if tail else [])

    def _is_struck_again(self, position: int) -> bool:
        """Whether a pass's last pitch is the next one's first, with no tie between them."""
        last, following = self._new[position][-1], self._new[position + 1 : position + 2]
        same = last.pitch is not None and following and following[0][0].pitch == last.pitch
        return bool(same) and not last.starts_tie

    def _has_stray_tie(self, position: int) -> bool:
        """Whether a written tie that led nowhere would now reach a note."""
        if not self._is_struck_again(position):
            return False
        measure, pitch = self._measures[self._played[position].written], self._new[position][-1][2]
        return self._old[position + 1][0].pitch != pitch and any(
            note.starts_tie and note.pitch == pitch for note in measure.notes
        )

    def _tail(self) -> list[tuple[Fraction, Fraction]]:
        """The time from the score's end to the end of the tune's last bar, if there is any."""
        last, tune = self._played[-1], self._tune
        added = tune.chords[-1:] != self._reading.chords[-1:]
        later = [chord.start for chord in tune.chords[-1:] if added and chord.start >= last.end]
        if not later and not (tune.notes and tune.notes[-1].end > last.end):
            return []
        if last.written < max(self._passes):
            raise RepeatsDifferError("the tune goes on after the Fine")
        bar = tune.bars[-1]
        while bar.end <= max([last.start, *later]):
            bar = bar._replace(start=bar.end, meter=value_at(tune.meters, bar.end))
        return [(last.end, bar.end)]

    def _differ(self, written: int, what: str) -> RepeatsDifferError:
        number = self._played[self._passes[written][0]].number
        return RepeatsDifferError(f"bar {number} has other {what} when it is repeated")

    def _agreed(self, position: int) -> list[Segment]:
        """A measure's new notes, with each tie that any pass through it has."""
        written, segments = self._played[position].written, self._new[position]
        if len(passes := self._passes[written]) == 1:
            return segments
        if len({tuple(each[:3] for each in self._new[other]) for other in passes}) > 1:
            raise self._differ(written, "notes")
        ends_tie = any(self._new[other][0].ends_tie for other in passes)
        starts_tie = any(self._new[other][-1].starts_tie for other in passes)
        if starts_tie and any(map(self._is_struck_again, passes)):
            raise self._differ(written, "ties")
        segments = [segments[0]._replace(ends_tie=ends_tie), *segments[1:]]
        return [*segments[:-1], segments[-1]._replace(starts_tie=starts_tie)]

    def _notes(
        self,
        position: int,
        items: list[Item],
        indivisible: Iterable[tuple[Fraction, Fraction]],
        can_keep: Callable[[KeptNote], bool],
    ) -> MeasureEdit:
        """Cut the measure wherever both versions allow, and compare the stretches between."""
        old, new, time = self._old[position], self._agreed(position), self._time
        left, length = self._spans[position][0], new[-1].end
        items[0].ends_tie, items[-1].starts_tie = new[0].ends_tie, new[-1].starts_tie
        offsets = [item.tick * self._division // item.division - left for item in items]
        cuts = {each.start for each in old} & {each.start for each in new}
        for offset, item in zip(offsets, items, strict=True):
            if (tuplet := item.piece.tuplet) and tuplet.start != item.piece.start:
                cuts.discard(offset)
        ordered = sorted(cuts)
        for edges in indivisible:
            low, high = (each.numerator * self._division // each.denominator for each in edges)
            cuts.difference_update(ordered[bisect_right(ordered, low) : bisect_left(ordered, high)])

        edit = MeasureEdit()
        for start, end in pairwise(sorted({0, *cuts, length})):
            before, after = (
                each[bisect_left(each, (start,)) : bisect_left(each, (end,))] for each in (old, new)
            )
            if (kept := self._kept(position, before, after, can_keep)) is not None:
                edit.kept += kept
                continue
            fresh = items[bisect_left(offsets, start) : bisect_left(offsets, end)]
            if edit.spans and edit.spans[-1].end is time(start):
                edit.spans[-1].items.extend(fresh)
                edit.spans[-1] = edit.spans[-1]._replace(end=time(end))
            else:
                edit.spans.append(Span(time(start), time(end), fresh))
        return edit

    def _kept(
        self,
        position: int,
        old: list[Segment],
        new: list[Segment],
        can_keep: Callable[[KeptNote], bool],
    ) -> list[KeptNote] | None:
        """A stretch's notes, if all its written values can stay."""
        if _rhythm(old) != _rhythm(new):
            return None
        kept, time, left = [], self._time, self._spans[position][0]
        for was, (start, end, pitch, velocity, ends_tie, starts_tie) in zip(old, new, strict=True):
            if was.pitch is not None and pitch is not None:
                name = self._names[bisect_right(self._onsets, left + start) - 1]
                ties = ends_tie, starts_tie
                loudness = None if velocity == was.velocity else velocity
                note = KeptNote(time(start), time(end), was.pitch, pitch, name, *ties, loudness)
                if pitch != was.pitch and not can_keep(note):
                    return None
                kept.append(note)
        return kept

    @cached_property
    def _names(self) -> list[Spelling]:
        return note_names(self._tune, self._onsets, self._ticks)

    def _by_pass(self, timed: Sequence[tuple[Fraction, T]]) -> list[list[tuple[int, T]]]:
        """Things at their ticks in each pass. What comes before a pickup is at its start."""
        found: list[list[tuple[int, T]]] = [[] for _ in self._spans]
        ends = [right for _, right in self._spans]
        for start, value in timed:
            if (position := bisect_right(ends, tick := self._ticks(start))) < len(ends):
                found[position].append((max(tick - self._spans[position][0], 0), value))
        return found

    def _add_marks(self, edits: dict[int, MeasureEdit]) -> None:
        old, new = self._reading, self._tune
        if old.chords != new.chords:
            timed = ([(c.start, replace(c, start=ZERO)) for c in t.chords] for t in (old, new))
            for written, chords in self._changed(*timed, what="chords").items():
                edits[written].chords = [replace(chord, start=start) for start, chord in chords]
        if old.keys != new.keys:
            for written, keys in self._changed(old.keys, new.keys, what="keys").items():
                edits[written].keys = keys
        if old.tempos != new.tempos:
            for written, tempos in self._changed(old.tempos, new.tempos, what="tempos").items():
                edits[written].tempos = tempos

    def _changed(
        self, *versions: Sequence[tuple[Fraction, Any]], what: str
    ) -> dict[int, list[tuple[Fraction, Any]]]:
        """The new chords, keys or tempos of each written measure in which they have changed."""
        old, new = map(self._by_pass, versions)
        in_force, complete = None, []
        for marks in new:
            complete.append({0: in_force} | dict(marks))
            in_force = marks[-1][1] if marks else in_force
        found = {}
        for written, passes in self._passes.items():
            if all(old[each] == new[each] for each in passes):
                # A mark that only restated the old value is not in the reading, but is now wrong.
                own, here = self._measures[written], self._played[passes[0]].start
                restated = {"keys": own.signatures, "tempos": own.tempos}.get(what)
                if restated and value_at(versions[0], here) != value_at(versions[1], here):
                    found[written] = [(self._time(t), v) for t, v in complete[passes[0]].items()]
                continue
            # A pass may lack the opening mark because that one is already in force.
            if all(any(by[each] != by[passes[0]] for each in passes) for by in (new, complete)):
                raise self._differ(written, what)
            fullest = dict(new[max(passes, key=lambda each: len(new[each]))])
            found[written] = [(self._time(tick), value) for tick, value in fullest.items()]
        return found

    @cached_property
    def _words(self) -> list[list[Words]]:
        """The old syllables of each pass, and the new."""
        tunes = self._reading, self._tune
        return [self._by_pass([(each.start, each[1:]) for each in tune.lyrics]) for tune in tunes]

    def _add_lyrics(
        self, edits: dict[int, MeasureEdit], old: list[Words], new: list[Words]
    ) -> None:
        has_repeats = len(self._passes) < len(self._played)
        for written, passes in self._passes.items():
            has_spans = written in edits and edits[written].spans
            if all(old[each] == new[each] and not (has_spans and new[each]) for each in passes):
                continue
            was, sung = ([words[each] for each in passes] for words in (old, new))
            is_tied = any(self._new[each][0].ends_tie for each in passes)
            if len(passes) > 1 and not can_share_measure(was, sung, is_tied=is_tied):
                raise self._differ(written, "words")
            verses = verses_by_pass(self._measures[written], len(passes), has_repeats=has_repeats)
            edits[written].lyrics = {
                self._time(tick): syllables
                for tick, syllables in in_written_verses(sung, verses).items()
            }


def _rhythm(segments: Sequence[Segment]) -> list[tuple[int, bool]]:
    return [(each.end, each.pitch is None) for each in segments]
