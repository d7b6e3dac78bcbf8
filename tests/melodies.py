"""Tunes to test on, and the concepts restated on notes, apart from the product's tables."""

from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path

from hypothesis import assume
from hypothesis import strategies as st

import motivic
from motivic import formats, remarks
from motivic.music import Key, Meter, Note, Tune

EXAMPLES = Path(__file__).parent.parent / "examples"
LANTERNS = motivic.read(EXAMPLES / "lanterns.abc")
HARBOUR = motivic.read(EXAMPLES / "harbour.abc")
CONCEPTS = ("rhythm", "contour", "skeleton")


def abc(body, meter="4/4", key="C"):
    return formats.parse(f"X:1\nM:{meter}\nL:1/8\nK:{key}\n{body}\n".encode())


def pitches(tune):
    return [note.pitch for note in tune.notes]


def rhythm(tune):
    return [(note.start, note.duration) for note in tune.notes]


def contour(tune):
    return rhythm(tune), [(b > a) - (b < a) for a, b in pairwise(pitches(tune))]


def skeleton(tune):
    changed = [tune.notes[0], *(b for a, b in pairwise(tune.notes) if a.pitch != b.pitch)]
    return [(note.start, note.pitch) for note in changed]


def rests(tune):
    gaps = [(a.end, b.start) for a, b in pairwise(tune.notes) if a.end < b.start]
    return tune.notes[0].start, gaps, tune.notes[-1].end


def concept_of(name, tune):
    return {"rhythm": rhythm, "contour": contour, "skeleton": skeleton}[name](tune)


def between(tune, start, end):
    """The notes that start in a stretch, timed from its beginning."""
    return [(n.pitch, n.start - start, n.duration) for n in tune.notes if start <= n.start < end]


def is_melody(tune):
    in_turn = all(a.end <= b.start for a, b in pairwise(tune.notes))
    return tune.notes and in_turn and all(note.duration > 0 for note in tune.notes)


LENGTHS = [F(1, 2), F(1), F(1, 4), F(2), F(1, 3), F(1, 8), F(3, 2), F(1, 5), F(1, 16), F(7)]
METERS = [Meter.parse(meter) for meter in "4/4 3/4 6/8 2/2 5/4 7/8 3/8 12/8 5/16 13/4".split()]


@st.composite
def tunes(draw, meter=None):
    """Any rhythm, register and meter, with wide leaps, rests, repeats and a change of meter."""
    first = meter or draw(st.sampled_from(METERS))
    meters = [(F(0), first)]
    if not meter and draw(st.booleans()):
        meters.append((2 * first.length, draw(st.sampled_from(METERS))))
    pitch, now, notes = draw(st.integers(0, 127)), F(0), []
    steps = st.one_of(st.integers(-4, 4), st.integers(-2, 2), st.integers(-50, 50))
    for _ in range(draw(st.integers(1, 24))):
        now += draw(st.sampled_from([0, 0, 0, 0, *LENGTHS]))
        pitch = min(max(pitch + draw(steps), 0), 127)
        notes.append(Note(pitch, now, draw(st.sampled_from(LENGTHS)), draw(st.integers(1, 127))))
        now = notes[-1].end
    if len(meters) == 1 and draw(st.booleans()):
        again = -(-now // first.length) * first.length
        notes += [note._replace(start=note.start + again) for note in notes]
    key = Key(draw(st.integers(-6, 6)), draw(st.sampled_from(["major", "minor"])))
    return Tune(tuple(notes), meters=tuple(meters), keys=((F(0), key),))


def some_variations(tune, n, **options):
    """At least one variation, for a property test.

    A drawn tune may leave no room under the defaults, which `vary` must then say. Such a tune
    is discarded, and Hypothesis fails a test that discards most of its examples.
    """
    with remarks.collect() as said:
        found = motivic.vary(tune, n=n, seed=1, **options)
    assert len(found) == n or any(f"only {len(found)} of the {n}" in remark for remark in said)
    assume(found and not any("gave way" in remark for remark in said))
    return found
