"""Finding barlines from what a piece stresses."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from motivic.analysis.timing.pulse import PARTS, Floats, around, in_eighths
from motivic.music import Meter, Note
from motivic.music.score import Score


def _stresses(notes: Sequence[Note]) -> tuple[Floats, NDArray[np.bool_]]:
    """How long and loud each note is, and whether it belongs to a bass line."""
    lengths = np.array([float(note.duration) for note in notes])
    pitches = np.array([note.pitch for note in notes])
    velocities = np.array([note.velocity for note in notes])
    stress = np.minimum(lengths / np.median(lengths), 4.0) * velocities / max(velocities.mean(), 1)
    return stress, pitches < min(np.median(pitches) - 9, 55)


def bass_phase(notes: Sequence[Note], beats: Floats) -> float | None:
    """Where in the beat, from -1/2 to 1/2, a bass line mostly falls, if there is such a place."""
    stress, is_bass = _stresses(notes)
    if is_bass.sum() < 48:
        return None
    phases = around(np.arange(PARTS) / PARTS)
    distances = np.abs(around(beats[is_bass] - phases[:, None]))  # (phases, notes)
    totals = np.maximum(1 - (distances / 0.15) ** 2, 0) @ stress[is_bass]
    best = totals.argmax()
    clear = totals[best] > 2 * totals[np.abs(around(phases - phases[best])) > 0.2].max()
    return float(phases[best]) if clear else None


def guess_bars(notes: Sequence[Note], beats: Floats, meter: Meter | None) -> tuple[Meter, float]:
    """The meter, if none is known, and a beat on which a bar starts.

    Bars tend to start where notes are long, low and loud, and with the first note.
    """
    stress, is_bass = _stresses(notes)
    stress[is_bass] *= 3
    stress[beats.argmin()] += 4

    def best(meter: Meter) -> tuple[float, Meter, float]:
        step = 4 / meter.denominator if in_eighths(meter) else 1.0
        count = round(meter.length / step)
        on_beat = np.abs(beats / step - np.round(beats / step)) < 0.2
        places = np.round(beats / step).astype(np.intp) % count
        totals = np.bincount(places, stress * on_beat, count) + 1e-9
        return float(totals.max() / totals.mean()), meter, float(totals.argmax() * step)

    if meter:
        return best(meter)[1:]
    four, three = best(Meter(4, 4)), best(Meter(3, 4))
    return (three if three[0] > 1.15 * four[0] else four)[1:]


def accented_downbeat(score: Score, part: int) -> Fraction:
    """The time of the first barline that a part's velocities point to, or else 0.

    Programs that play ABC start a pickup at time 0, and mark the bars only by playing the first
    note of each at one loudest velocity.
    """
    notes = score.parts[part].track.notes
    if len({meter for _, meter in score.meters}) != 1 or len({n.velocity for n in notes}) > 4:
        return Fraction(0)
    loudest = max(note.velocity for note in notes)
    sixteenths = float(score.meters[0][1].length) * 4
    places = Counter(round(float(n.start) * 4) % sixteenths for n in notes if n.velocity == loudest)
    place, count = places.most_common(1)[0]
    bars = float(notes[-1].start - notes[0].start) * 4 / sixteenths
    return Fraction(place) / 4 if count >= max(4, 0.6 * bars, 0.6 * places.total()) else Fraction(0)
