"""Editing the lyric messages: moving syllables with their notes, and writing new words."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import attrgetter

from motivic.formats.midi import smf
from motivic.formats.midi.edit.original import Original
from motivic.formats.midi.edit.patch import Patch
from motivic.formats.midi.lyrics import first_verse, is_spaced
from motivic.formats.midi.messages import Meta
from motivic.formats.midi.metas import text_message
from motivic.music import Syllable, Tune

#: A moved syllable is looked for within so many quarter notes first.
_NEAR = 8
#: Karaoke files start a line or a page with these.
_LINE_STARTS = ("/", "\\")
_START = attrgetter("start")


def edit_lyrics(patch: Patch, original: Original, tune: Tune) -> None:
    """Syllables move with their notes. Those of a bar that has lost all its notes stay put."""
    old, new = first_verse(original.reading.lyrics), first_verse(tune.lyrics)
    words = original.document.lyrics[original.part]
    messages: dict[Fraction, list[Meta]] = defaultdict(list)
    for place, meta in zip(original.extraction.sung_notes(), words, strict=True):
        messages[original.reading.notes[place].start].append(meta)
    onsets = sorted({note.on for note in patch.notes_of(original.part)})

    def tick(syllable: Syllable) -> int:
        return _nearest(onsets, original.feel.tick(syllable.start))

    unchanged = {each[:3] for each in old} & {each[:3] for each in new}
    displaced = [each for each in old if each[:3] not in unchanged]
    moves = _moves(displaced, [each for each in new if each[:3] not in unchanged])
    if moves is None:
        was, now = _with_neighbours(old), _with_neighbours(new)
        gone = [each for key, each in was.items() if key not in now]
        track = words[0].track if words else original.instrument.track
        typed = _new_messages(original, new, messages)
        for (key, syllable), message in zip(now.items(), typed, strict=False):
            if key not in was:
                patch.add_message(track, tick(syllable), message)
    else:
        barlines = [bar.start for bar in original.reading.bars]
        sung = {bisect_right(barlines, note.start) for note in tune.notes}
        gone = [s for s in displaced if s in moves or bisect_right(barlines, s.start) in sung]
        for before, after in moves.items():
            for meta in messages[before.start]:
                patch.add_message(meta.track, tick(after), meta.message)
    for syllable in gone:
        for meta in messages[syllable.start]:
            patch.remove_message(meta.track, meta.position)


def _moves(old: Sequence[Syllable], new: Sequence[Syllable]) -> dict[Syllable, Syllable] | None:
    """The new syllable that each old one has become a part of, or None if there are new words."""
    moves: dict[Syllable, Syllable] = {}
    free = 0
    for syllable in new:
        low, high = (
            bisect_left(old, syllable.start + t, free, key=_START) for t in (-_NEAR, _NEAR)
        )
        runs = (_run(old, first, syllable) for first in (*range(low, high), free))
        if not (run := next(filter(None, runs), None)):
            return None
        moves |= {old[index]: syllable for index in run}
        free = run.stop
    return moves


def _run(old: Sequence[Syllable], first: int, syllable: Syllable) -> range | None:
    """The old syllables from `first` on that make a new one when they share a note."""
    text = ""
    for index in range(first, len(old)):
        text += old[index].text
        if (text, old[index].hyphen) == (syllable.text, syllable.hyphen):
            return range(first, index + 1)
        text += " " * (not old[index].hyphen)
        if not syllable.text.startswith(text):
            break
    return None


def _with_neighbours(lyrics: Sequence[Syllable]) -> dict[object, Syllable]:
    """Each syllable by all that its message says, which may include where the word before ends."""
    return {
        (each[:3], index > 0 and lyrics[index - 1].hyphen, index + 1 == len(lyrics)): each
        for index, each in enumerate(lyrics)
    }


def _new_messages(
    original: Original, lyrics: Sequence[Syllable], old: dict[Fraction, list[Meta]]
) -> Iterator[bytes]:
    """A message for each syllable, with words divided as the file divides them.

    That is by a space after each word, by one before it, or by hyphens within it. A karaoke line
    starts at the note where it did.
    """
    document = original.document
    words = document.lyrics[original.part]
    raw = [document.texts[meta.message] for meta in words]
    has_hyphens = bool(raw) and not is_spaced(raw)
    leads = not has_hyphens and any(text.startswith((" ", *_LINE_STARTS)) for text in raw)
    trails = not has_hyphens and (not leads or any(text.endswith(" ") for text in raw))
    kind, in_word = words[0].message[:2] if words else smf.LYRIC, False
    for start, text, hyphen, _ in lyrics:
        sign = document.texts[old[start][0].message][0] if old.get(start) else ""
        before = "" if in_word else sign if sign in _LINE_STARTS else " " * leads
        after = "-" * has_hyphens if hyphen else " " * trails
        yield document.recoded(text_message(kind, before + text + after))
        in_word = hyphen


def _nearest(onsets: list[int], tick: float) -> int:
    at = bisect_left(onsets, tick)
    return min(onsets[max(at - 1, 0) : at + 1], key=lambda on: abs(on - tick), default=0)
