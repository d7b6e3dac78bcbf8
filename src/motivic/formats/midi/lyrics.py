"""Lyrics in MIDI: which part sings them, and their syllables, both ways."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from motivic.formats.midi import smf
from motivic.formats.midi.instruments import Instrument
from motivic.formats.midi.messages import Meta, ParsedTrack
from motivic.formats.midi.metas import OWN_TAG, credit_of, text_message
from motivic.io.text import one_line
from motivic.music import Event, Syllable

#: Karaoke files start a line or a page with these.
_BREAKS = " /\\"
#: Karaoke headers, chord symbols and the marks of a held syllable are not sung.
_UNSUNG = re.compile(r"[@%{].*|[-_~/\\ ]*")
_CHORD_NAME = re.compile(r"[A-G][#b]?(m|maj|min|dim|aug|sus|add|[0-9])*(/[A-G][#b]?)?")


def find_lyrics(
    tracks: list[ParsedTrack], parts: list[Instrument], texts: Mapping[bytes, str], beat: int
) -> list[list[Meta]]:
    """The messages that each part sings, in order.

    Lyrics belong to the only part of their track, or else to the parts that have their rhythm.
    Karaoke files hold them in text messages.
    """
    sung: list[list[Meta]] = [[] for _ in parts]
    pitched = [index for index, part in enumerate(parts) if not part.is_drum]
    found = [
        (kind, words)
        for kind in (smf.LYRIC, smf.TEXT)
        for track in tracks
        if (words := _words(track, kind, texts))
    ]
    # Lyrics come before texts, and long ones before short. Few tracks have any.
    found.sort(key=lambda each: (each[0] == smf.TEXT, -len(each[1])))
    for kind, words in found[:32]:
        own = [index for index in pitched if parts[index].track == words[0].track]
        if kind == smf.LYRIC and len(own) == 1 and _fit(words, parts[own[0]], beat)[0] > 0.5:
            singers = own
        else:
            fits = {index: _fit(words, parts[index], beat) for index in pitched}
            good = {i: dice for i, (hit, dice) in fits.items() if hit > 0.6 and dice > 0.3}
            singers = [index for index, dice in good.items() if dice > 0.9 * max(good.values())]
            singers = singers or (own if kind == smf.LYRIC and len(own) == 1 else [])
        for index in singers:
            sung[index] = sung[index] or words
    return sung


def _words(track: ParsedTrack, kind: bytes, texts: Mapping[bytes, str]) -> list[Meta]:
    words = [
        meta
        for meta in track.metas
        if meta.message.startswith(kind) and not _UNSUNG.fullmatch(texts[meta.message])
    ]
    if kind == smf.LYRIC:
        return words
    words = [m for m in words if not (m.message.startswith(OWN_TAG) or credit_of(m.message, texts))]
    others = [m for m in words if not _CHORD_NAME.fullmatch(texts[m.message].strip())]
    are_syllables = sum(len(texts[m.message]) <= 12 for m in others) > 0.7 * len(words)
    return words if are_syllables and len({meta.tick for meta in words}) >= 6 else []


def _fit(words: list[Meta], part: Instrument, beat: int) -> tuple[float, float]:
    """The share of syllables that start with a note, and the Dice coefficient of the two."""
    onsets, ticks = sorted({note.on for note in part.notes}), {meta.tick for meta in words}
    slack = beat / 6
    hits = len(
        {
            at
            for tick in ticks
            if (at := bisect_left(onsets, tick - slack)) < len(onsets)
            and onsets[at] <= tick + slack
        }
    )
    return hits / len(ticks), 2 * hits / (len(ticks) + len(onsets))


def syllables(
    words: Sequence[Meta],
    track: Sequence[smf.Timed],
    texts: Mapping[bytes, str],
    time: Callable[[int], Fraction],
) -> tuple[Syllable, ...]:
    """One syllable for each message of `words`, which are in `track`.

    A word ends at a space, unless the file has none and marks the other syllables by hyphens.
    """
    raw = [texts[meta.message] for meta in words]
    plain = [one_line(text.strip(_BREAKS)) for text in raw]
    spaced = is_spaced(raw)
    found = []
    for index, (meta, text) in enumerate(zip(words, plain, strict=True)):
        hyphen = text.endswith("-")
        if spaced and not hyphen and index + 1 < len(words):
            between = track[meta.position + 1 : words[index + 1].position]
            breaks = (texts[m] for _, m in between if m[:2] == meta.message[:2])
            gap = raw[index][-1] + "".join(breaks) + raw[index + 1][0]
            hyphen = not set(gap) & set(_BREAKS)
        found.append(Syllable(time(meta.tick), text.strip("- "), hyphen))
    return tuple(found)


def is_spaced(texts: Sequence[str]) -> bool:
    """Whether spaces divide the words of these lyric messages."""
    return sum(text != text.strip() for text in texts) > 0.1 * len(texts)


def first_verse(lyrics: Sequence[Syllable]) -> list[Syllable]:
    """The verse that MIDI has room for."""
    first = min((syllable.verse for syllable in lyrics), default=1)
    return [syllable for syllable in lyrics if syllable.verse == first and syllable.text]


def lyric_event(syllable: Syllable) -> Event:
    """A space ends each word, as the MIDI standard recommends (RP-017)."""
    text = syllable.text + ("" if syllable.hyphen else " ")
    return Event(syllable.start, text_message(smf.LYRIC, text))
