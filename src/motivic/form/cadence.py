"""Brings a melody home, with as small a change to its last bar as will do."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from motivic.harmony.spelling import spelled, tonic_chord
from motivic.music import Bar, Chord, Key, Note, Tune, value_at

#: The semitones from which the tonic is reached, and what each costs: a step is best.
_APPROACHES = {2: 0.0, -1: 0.0, -5: 1.5, 7: 3.0}


def with_cadence(tune: Tune) -> Tune:
    """The tune ending on its last key's tonic, held. One that already does keeps its notes."""
    key, sung = value_at(tune.keys, tune.notes[-1].start), {each.start for each in tune.lyrics}
    notes, tonic = list(tune.notes), key.tonic.pitch_class
    bar = next(bar for bar in reversed(tune.bars) if bar.start <= notes[-1].start)
    beat = bar.meter.beats[0]
    if notes[-1].pitch % 12 != tonic or max(bar.end, notes[-1].end) - notes[-1].start < beat:
        # The last note needs half a bar, and a strong place unless it is long.
        while len(notes) > 2 and notes[-2].start >= bar.start and _is_weak(notes[-1], bar, beat):
            if notes[-1].start in sung:
                break
            notes.pop()
        notes[-2:] = _landing(notes[-3:], key)
    if notes[-1].duration < beat or notes != list(tune.notes):
        held = max(bar.end, notes[-1].end, notes[-1].start + beat) - notes[-1].start
        notes[-1] = notes[-1]._replace(duration=held)
    return replace(tune, notes=tuple(notes), chords=_closed(tune, notes, bar, key))


def _is_weak(note: Note, bar: Bar, beat: Fraction) -> bool:
    if note.duration >= 2 * beat:
        return False
    return (note.start - bar.start) % beat != 0 or 2 * (bar.end - note.start) < bar.meter.length


def _landing(notes: list[Note], key: Key) -> list[Note]:
    """The last two of up to three notes, as an approach and a tonic."""
    *earlier, last = notes
    tonics = [p for p in range(5, 120) if p % 12 == key.tonic.pitch_class]
    if not earlier:
        return [last._replace(pitch=min(tonics, key=lambda pitch: abs(pitch - last.pitch)))]
    steps = dict(_APPROACHES)
    if key.mode not in ("major", "minor"):  # A mode keeps its own second and seventh.
        steps = {s: 0.0 for s in (-2, -1, 1, 2) if (key.tonic.pitch_class + s) % 12 in key.scale}
    elif key.mode == "minor":  # Its leading note is no note of the scale.
        steps[-1] = 0 if earlier[-1].pitch % 12 == (key.tonic.pitch_class - 1) % 12 else 9

    def cost(choice: tuple[int, int]) -> float:
        tonic, step = choice
        leap = abs(tonic + step - earlier[0].pitch)
        awkward = max(leap - 2, 0) + 1.5 * (leap == 0 and len(earlier) > 1) + 6 * (leap == 6)
        changed = 3 * (tonic + step != earlier[-1].pitch) + 0.2 * abs(tonic - last.pitch)
        return steps[step] + awkward + changed

    tonic, step = min(product(tonics, steps), key=cost)
    return [earlier[-1]._replace(pitch=tonic + step), last._replace(pitch=tonic)]


def _closed(tune: Tune, notes: list[Note], bar: Bar, key: Key) -> tuple[Chord, ...]:
    """The chords, with the tonic under the last note and the dominant before it."""
    if not tune.chords:
        return ()
    home = replace(tonic_chord(key), start=notes[-1].start)
    ringing = [*[c for c in tune.chords if c.start <= home.start][-1:], tune.chords[-1]]
    if notes[-2:] == list(tune.notes[-2:]) and all(c.root == home.root for c in ringing):
        return tune.chords
    lead = notes[-2:][0]
    dominant = Chord.parse("C7", lead.start - (lead.start - bar.start) % bar.meter.beats[0])
    dominant = spelled(dominant.transposed(key.tonic.pitch_class + 7), key)
    closing = [home]
    if 0 <= dominant.start < home.start and lead.pitch % 12 in dominant.pitch_classes:
        closing.insert(0, dominant)
    return (*(chord for chord in tune.chords if chord.start < closing[0].start), *closing)
