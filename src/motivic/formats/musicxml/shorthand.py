"""Signs that stand in for notes: bar repeats, and the slashes and diamonds of a chord chart."""

from collections import defaultdict
from dataclasses import replace
from xml.etree.ElementTree import Element

from motivic.formats.musicxml.values import decimal
from motivic.formats.musicxml.voices import Stem
from motivic.formats.notation.measures import MAX_NOTES, Measure, check_limit


def placeholders(measure: Element, *, has_chords: bool) -> set[Element]:
    """A measure's notes that show only a rhythm, and have no pitch.

    Slashes always do. Diamonds are also harmonics and shape notes, so they count only under chord
    symbols, in a voice that has one pitch, no other noteheads and no words.
    """
    if next(measure.iter("notehead"), None) is None:
        return set()
    voices: dict[str | None, list[Element]] = defaultdict(list)
    for note in measure.findall("note"):
        if note.find("rest") is None:
            voices[note.findtext("voice")].append(note)
    found = set()
    for notes in voices.values():
        heads = [note.findtext("notehead", "").strip() for note in notes]
        steps = {note.findtext("pitch/step") for note in notes}
        is_chart = has_chords and len(steps) == 1 and {*heads} <= {"slash", "diamond"}
        for note, head in zip(notes, heads, strict=True):
            is_real = note.find("lyric") is not None or note.find(".//harmonic") is not None
            if head == "slash" or (is_chart and not is_real):
                found.add(note)
    return found


class BarRepeats:
    """Plays one part's bar-repeat signs. Only some programs store the notes under them."""

    def __init__(self) -> None:
        #: For each measure that shows a sign: the measure that it repeats, by staff. 0 is all.
        self.shown: dict[int, dict[int, int]] = defaultdict(dict)
        #: The measures and staves whose notes were copied here, the file having none.
        self.copied: set[tuple[int, int]] = set()
        self._bars_back: dict[int, int] = {}
        self._first_stems: list[int] = []
        self._count = 0

    def read(self, style: Element) -> None:
        """Take in a `<measure-style>`."""
        for sign in style.findall("measure-repeat"):
            staff = int(decimal(style.get("number")) or 0)
            if sign.get("type") == "start":
                self._bars_back[staff] = max(int(decimal(sign.text) or 1), 1)
            elif staff in self._bars_back:
                del self._bars_back[staff]
            elif not staff or 0 in self._bars_back:
                self._bars_back.clear()

    def play(self, measures: list[Measure], stems: list[Stem], first_stem: int) -> None:
        """Fill the last measure, whose stems start at `first_stem`, if a sign stands in it."""
        self._first_stems.append(first_stem)
        index = len(measures) - 1
        for staff, back in [*self._bars_back.items()]:
            if (origin := index - back) < 0:
                continue
            own, earlier = (
                [stem for stem in some if stem.notes and staff in (0, stem.staff)]
                for some in (
                    stems[first_stem:],
                    stems[slice(*self._first_stems[origin : origin + 2])],
                )
            )
            if own and (index - 1, staff) in self.copied:  # The file leaves out the sign's end.
                del self._bars_back[staff]
                continue
            self.shown[index][staff] = origin
            measures[index].chords = measures[index].chords or measures[origin].chords
            if not own:
                self.copied.add((index, staff))
                self._count += sum(len(stem.notes) for stem in earlier)
                check_limit(self._count, MAX_NOTES, "notes with its repeats played out")
                measures[index].length = measures[origin].length
                stems[first_stem:] = [s for s in stems[first_stem:] if staff not in (0, s.staff)]
                stems += [
                    replace(stem, measure=index, notes=[replace(n, lyrics=()) for n in stem.notes])
                    for stem in earlier
                ]
