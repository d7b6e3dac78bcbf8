"""Learning how a file is typed, so that new bars look like its own."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise

from motivic.formats.abc.editing.places import Event, PlacedVoice
from motivic.formats.abc.typeset import Style
from motivic.music import Meter

#: So many measures show a file's habits well enough.
_SAMPLE = 64


def style_of(voice: PlacedVoice, text: str) -> Style:
    """The spellings that a voice uses most."""
    votes = Counter[str]()
    joins = Counter[tuple[Meter, Fraction, bool]]()
    for measure, typed in zip(voice.measures[:_SAMPLE], voice.texts, strict=False):
        is_full = measure.meter is not None and measure.length == measure.meter.length
        for event in typed.events:
            votes.update(head.length for head in event.heads)
            if len(event.heads) > 1:
                votes["in chords"] += bool(event.heads[0].length) - bool(event.chord_length)
            votes.update(symbol.kind for symbol in event.rhythm)
        for before, event in pairwise(typed.events):
            if event.gap is None or event.is_joined:
                continue
            is_spaced = (
                " " in text[before.stop : event.marks[0].start if event.marks else event.start]
            )
            are_short = can_beam(before) and can_beam(event)
            if are_short and (event.in_tuplet or before.in_tuplet):
                continue
            if are_short:
                votes["unbeamed" if is_spaced else "beamed"] += 1
            else:
                votes["spaced"] += 1 if is_spaced else -1
            if measure.meter and is_full:
                joins[measure.meter, event.offset, are_short] += -1 if is_spaced else 1
        for _, start, stop in typed.barlines[:1]:
            votes["space before"] += 1 if text[start - 1] == " " else -1
            if text[stop : stop + 2].strip("\r\n\\ "):
                votes["space after"] += 1 if text[stop] == " " else -1

    lengths = Counter(Counter(typed.events[0].line for typed in voice.texts).values())
    return Style(
        half="/2" if votes["/2"] > votes["/"] else "/",
        broken_rhythm=votes["broken"] >= votes["3/2"] + votes["3/"],
        beamed=votes["beamed"] > 0 or votes["unbeamed"] < 4,
        spaced=votes["spaced"] >= 0,
        joins={place: count > 0 for place, count in joins.items() if count},
        lengths_in_chords=votes["in chords"] > 0,
        barline=" " * (votes["space before"] > 0) + "|" + " " * (votes["space after"] > 0),
        bars_per_line=8 if lengths.most_common(1)[0][0] in range(7, 11) else 4,
    )


def can_beam(event: Event) -> bool:
    """Whether an event is a note shorter than a quarter."""
    longest = Fraction(2, 3) if event.in_tuplet else 1
    return bool(event.heads) and event.end - event.offset < longest
