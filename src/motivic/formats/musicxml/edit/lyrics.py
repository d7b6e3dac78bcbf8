"""Setting words under the notes of an edited measure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from xml.etree.ElementTree import Element

from motivic.formats.musicxml import markup
from motivic.formats.musicxml.edit.patch import Patch, attributes_text
from motivic.formats.musicxml.edit.score import Event
from motivic.formats.musicxml.values import read_lyric
from motivic.formats.notation.measures import Sung


def written_lyrics(event: Event) -> Iterator[tuple[Sung, Element]]:
    for note in event.notes:
        for position, lyric in enumerate(note.findall("lyric"), 1):
            if sung := read_lyric(lyric, position):
                yield sung, lyric


class LyricWriter:
    """Writes one line's syllables, measure by measure, in the style of those that were there."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        #: For each verse, whether a word has begun, and a `<lyric>` whose attributes to copy.
        self._in_word: dict[int, bool] = {}
        self._models: dict[int, Element] = {}

    def measure(
        self,
        events: Sequence[Event],
        lyrics: dict[Fraction, list[Sung]],
        onsets: Sequence[Fraction],
    ) -> dict[Fraction, str]:
        """The `<lyric>` elements at each time, given the old events and the new notes' onsets."""
        old: dict[int, list[tuple[Sung, Element]]] = defaultdict(list)
        for event in events:
            for sung, lyric in written_lyrics(event):
                old[sung.verse].append((sung, lyric))
        for verse, ((_, first), *_) in old.items():
            self._models[verse] = first
            self._in_word[verse] = first.findtext("syllabic", "").strip() in ("middle", "end")
        last = {sung.verse: start for start, syllables in lyrics.items() for sung in syllables}
        following = dict(pairwise(onsets))
        found = {}
        for start, syllables in lyrics.items():
            after = following.get(start)
            found[start] = ""
            for sung in syllables:
                own = old[sung.verse]
                if after is not None:
                    is_held = all(each.verse != sung.verse for each in lyrics.get(after, ()))
                else:  # It may be held into the next measure, as the old last syllable was.
                    is_last = last[sung.verse] == start
                    is_held = is_last and bool(own) and own[-1][1].find("extend") is not None
                same = next((lyric for each, lyric in own if each[:2] == sung[:2]), None)
                found[start] += self._lyric(sung, same, is_held=is_held)
        return found

    def _lyric(self, sung: Sung, same: Element | None, *, is_held: bool) -> str:
        model = self._models.get(sung.verse)
        attributes = {"number": str(sung.verse)}
        if model is not None:
            attributes |= {k: v for k, v in model.attrib.items() if k not in ("id", "default-x")}
        words = markup.element("text", markup.text(sung.text))
        if same is not None and len(texts := same.findall("text")) == 1:
            words = self._patch.source(texts[0])
        kind = markup.syllabic(in_word=self._in_word.get(sung.verse, False), hyphen=sung.hyphen)
        self._in_word[sung.verse] = sung.hyphen
        line = "<extend/>" if is_held and not sung.hyphen else ""
        return f"<lyric{attributes_text(attributes)}>{kind}{words}{line}</lyric>"
