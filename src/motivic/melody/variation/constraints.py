"""The constraints on every variation of a tune, and the errors for those that can't be met."""

from collections.abc import Sequence

import numpy as np

from motivic.arguments import FREE, pitch_span
from motivic.arrays import Bools, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.conditioning import CHORD, TONIC
from motivic.concepts.motifs import Motifs
from motivic.concepts.named import CONCEPTS
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.concepts.symbols import HOLD, PITCH, SLOTS, sounding_pitches
from motivic.errors import RequestError
from motivic.melody.decoding import rules
from motivic.melody.decoding.constraints import Constraints, Ending, KeptConcept, Locks, PitchRange
from motivic.melody.decoding.masks import first_dead_end
from motivic.melody.decoding.rules import MIDI_PITCHES, Priority, Rule
from motivic.melody.source import Source
from motivic.melody.variation.harmony import Harmony
from motivic.melody.variation.lyrics import metrical_levels
from motivic.melody.variation.request import Request
from motivic.melody.variation.scope import Scope, describe_note, notes_sounding_in
from motivic.music.note import parse_pitch


def variation_constraints(
    source: Source, concept: Concept, request: Request, scope: Scope, harmony: Harmony
) -> Constraints:
    """The constraints for a request, or a `RequestError` that names a conflict among them."""
    end = _requested_end(request)
    pitch_range = _pitch_range(source, request, end)
    ties = _ties(source, scope)
    chords = harmony.conditioning[:, CHORD] > 0
    motifs = None
    if request.ties_motifs:
        motifs = Motifs.find(source.grid, source.tune.keys, scope.free, ties)
    counted = request.keeps_pitches or _moves_syllables(source, concept, request)
    locks = _locks(source, concept, request, scope, ties)
    kept = KeptConcept(concept.known, source.labels(concept.known)[None])
    constraints = Constraints(
        source.grid,
        pitch_range,
        key=harmony.scale,
        chords=None if request.allows_transposition else chords,
        ending=None if request.end == FREE else _ending(source, request, harmony, end),
        locks=locks,
        kept=None if request.changes_concept else kept,
        note_boundaries=_boundaries(source, locks, motifs.rhythm if motifs else ties, chords)
        if counted
        else None,
        stress=metrical_levels(source) if counted and source.tune.lyrics else None,
        ties=ties,
        rules=(
            *source.register_rules(source.window, pitch_range),
            *_rhythm_rules(source, concept, request),
            *_repeat_rules(source, concept, request, ties),
            *_lyric_rules(source, concept, request),
            *_join_rules(source, request),
        ),
        motifs=motifs,
        harmony=None if request.allows_transposition else harmony.chords,
    )
    if request.has_range:
        _check_range(source, request, scope, pitch_range)
    if end not in (None, source.pitches[-1]) and (scope.locked_notes[-1] or request.keeps_pitches):
        last = describe_note(source, -1)
        raise RequestError(f"the last note, {last}, is to stay, so it can't be {request.end}")
    if request.has_range and constraints.kept and (slot := first_dead_end(constraints)) is not None:
        what = concept.name + " and the locked notes" * bool(scope.locked_notes.any())
        bar = source.tune.bar_number(source.grid.times[source.grid.slot_ticks[slot]])
        raise RequestError(
            f"the {what} can't stay within the range {_named(source, pitch_range[:2])}, "
            f"in bar {bar}"
        )
    return constraints


def unmet_options(symbols: Ints, request: Request, scope: Scope, harmony: Harmony) -> list[str]:
    """The options that the user gave, and that some row of `symbols` goes against."""
    unmet = []
    if request.key is not None and harmony.scale is not None:
        rows, slots = ((symbols >= PITCH) & scope.free).nonzero()
        if not harmony.scale[slots, (symbols[rows, slots] - PITCH) % 12].all():
            unmet.append("key")
    end = _requested_end(request)
    if end is not None and (sounding_pitches(symbols)[:, -1] != PITCH + end).any():
        unmet.append("last pitch")
    return unmet


def _requested_end(request: Request) -> int | None:
    return None if request.end is None or request.end == FREE else parse_pitch(request.end)


def _pitch_range(source: Source, request: Request, end: int | None) -> PitchRange:
    if request.pitch_range is not None and request.has_range:
        return PitchRange(*pitch_span(request.pitch_range), Priority.REQUIRED)
    # The range stretches as far as the ending moves, so that a contour can still reach it.
    shift = 0 if end is None else end - int(source.pitches[-1])
    low, high = source.low + min(shift, 0), source.high + max(shift, 0)
    if request.pitch_range == FREE:
        return PitchRange(max(low - 12, 0), min(high + 12, 127))
    return PitchRange.around(low, high)


def _ending(source: Source, request: Request, harmony: Harmony, end: int | None) -> Ending:
    """End on the pitch asked for, in key or not, or else on the source's.

    If the key or range asked for rules that out, end on it in another octave, or on the tonic.
    """
    slot, fixed_onset = int(source.onsets[-1]), request.changes_concept
    if end is not None:
        return Ending(slot, (rules.pitch_set([end]),), fixed_onset, overrides_key=True)
    own, classes = source.pitches[-1], MIDI_PITCHES % 12
    tonic = harmony.conditioning[slot // SLOTS, TONIC][classes] > 0
    choices = (own == MIDI_PITCHES, classes == own % 12, tonic, MIDI_PITCHES >= 0)
    return Ending(slot, choices, fixed_onset)


def _ties(source: Source, scope: Scope) -> Repeats:
    """The phrases that return among the beats that vary, and all that repeat signs play again."""
    contents = beat_contents(source.grid)
    for beat in (~scope.free.reshape(-1, SLOTS).min(1)).nonzero()[0].tolist():
        contents[beat] = beat  # It now equals no other.
    phrases = Repeats.find(source.grid, contents, beat_onsets(source.grid))
    return phrases.joined(source.written_repeats)


def _locks(
    source: Source, concept: Concept, request: Request, scope: Scope, ties: Repeats
) -> Locks:
    grid = source.grid
    # Tied slots differ where a phrase starts after a rest once, and after a held note another time.
    locked = scope.locked_slots(source) | (grid.symbols != grid.symbols[ties.slots])
    if request.keeps_rests(concept):
        locked |= grid.resting
    elif request.changes_concept:
        locked |= source.breaths
    return Locks(locked, free_rhythm=request.changes_concept or not concept.known.has_rhythm)


def _rhythm_rules(source: Source, concept: Concept, request: Request) -> list[Rule]:
    """Where notes and rests may start, unless the kept concept says."""
    if not request.changes_concept and concept.known.has_rhythm:
        return []
    grid, symbols = source.grid, source.symbols
    unused = source.unused_subdivisions & ~(grid.sixteenths & request.allows_sixteenths)
    found = [rules.forbid_hold(0), rules.require_hold(unused)]
    if request.keeps_rests(concept):  # Each rest ends where it did, and there are no new ones.
        after_rests = np.roll(grid.resting, 1) & ~grid.resting
        found += [rules.forbid_rest(rules.EVERYWHERE), rules.forbid_hold(after_rests)]
        if concept.known.names_pitches and not request.changes_concept:
            found.append(rules.require_note(source.labels(concept) != HOLD))
        return found
    # A bar with no rest but breaths gets no other, and the last note keeps its length.
    bar, last = grid.bar.repeat(SLOTS), source.onsets[-1]
    legato = np.bincount(bar, grid.resting & ~source.breaths) == 0
    found.append(rules.forbid_rest(legato[bar] | (np.arange(len(bar)) > last)))
    # A note that is held into a bar with no other keeps its place, or the bar could fall silent.
    only_held = ~np.isin(bar, bar[source.onsets]) & ~grid.resting
    held = notes_sounding_in(only_held, source)[source.note_index] & ~grid.resting
    found.append(rules.require_note(held & (symbols != HOLD)))
    return [*found, rules.require_hold(held & (symbols == HOLD))]


def _repeat_rules(source: Source, concept: Concept, request: Request, ties: Repeats) -> list[Rule]:
    """What lets a varied phrase return unchanged."""
    if not ties.runs or request.allows_transposition:
        return []
    if request.changes_concept:  # No note is newly held into a phrase or out of it.
        return [rules.forbid_hold([s for s in ties.edges if source.symbols[s : s + 1].any()])]
    if concept.known.stateful:
        # The step into a phrase differs at each return, so the phrase keeps its first note.
        openings = ties.openings(source.symbols)
        return rules.require_symbols(openings, source.symbols, Priority.REPEATS)
    return []


def _moves_syllables(source: Source, concept: Concept, request: Request) -> bool:
    """Whether the tune has words, and the request is for a new rhythm to sing them in."""
    if not source.tune.lyrics:
        return False
    if request.changes_concept and concept is CONCEPTS["rhythm"]:
        return True
    splits_and_merges = concept is CONCEPTS["skeleton"] and not request.changes_concept
    return splits_and_merges and not request.adds_melismas


def _lyric_rules(source: Source, concept: Concept, request: Request) -> list[Rule]:
    """A syllable on a downbeat stays there. Unless a new rhythm was asked for, all of them stay."""
    if not source.tune.lyrics or (concept.known.has_rhythm and not request.changes_concept):
        return []
    is_note = source.symbols >= PITCH
    if _moves_syllables(source, concept, request):
        downbeats = source.grid.downbeats * SLOTS
        return [rules.require_note(downbeats[is_note[downbeats]])]
    if concept.known.has_rhythm:
        return [rules.require_note(is_note), rules.forbid_note(~is_note)]
    return [rules.require_note(is_note)]


def _join_rules(source: Source, request: Request) -> list[Rule]:
    """A section's first and last notes suit the sections beside it."""
    if request.joins is None:
        return []
    outer = [int(source.onsets[0]), int(source.onsets[-1])]
    found = [
        rules.only_pitches(rules.pitch_set(pitches), Priority.JOINS, slot)
        for slot, pitches in zip(outer, request.joins, strict=True)
    ]
    if request.changes_concept:
        found += [rules.require_note(outer), rules.forbid_note(slice(outer[1] + 1, None))]
    return found


def _boundaries(source: Source, locks: Locks, ties: Repeats, chords: Bools) -> Bools:
    """(slots,) The slots that a kept pitch may not move past.

    They are the edges of what is locked or repeated, and barlines, so that notes stay over their
    chords. In a tune with no chords or words, only every other barline counts.
    """
    boundaries = locks.slots | np.roll(locks.slots, 1)
    barlines = source.grid.downbeats * SLOTS
    every = chords.any() or source.tune.lyrics
    boundaries[barlines if every else barlines[source.tune.has_pickup :: 2]] = True
    boundaries[[0, *(slot for slot in ties.edges if slot < len(boundaries))]] = True
    return ties.shared(boundaries, np.logical_or)


def _check_range(source: Source, request: Request, scope: Scope, pitch_range: PitchRange) -> None:
    """Refuse a range that leaves out a note that must stay, or the ending asked for."""
    outside_range = f"outside the range {_named(source, pitch_range[:2])}"
    outside = ~pitch_range.pitches[source.pitches] & notes_sounding_in(scope.requested, source)
    for index in np.flatnonzero(outside & (scope.fixed_notes | request.keeps_pitches))[:1]:
        why = (
            "is one of the kept pitches" if request.keeps_pitches else "is tied to a bar that stays"
        )
        why = "is locked" if scope.locked_notes[index] else why
        raise RequestError(f"{describe_note(source, index)} {why}, but lies {outside_range}")
    if (end := _requested_end(request)) is not None and not pitch_range.pitches[end]:
        raise RequestError(
            f"the last pitch asked for, {_named(source, [end])}, lies {outside_range}"
        )


def _named(source: Source, pitches: Sequence[int]) -> str:
    return "-".join(map(source.tune.key.pitch_name, pitches))
