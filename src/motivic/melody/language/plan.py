"""From a draft and a user's options to the constraints, phrases and biases of the decoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from statistics import fmean

import numpy as np

from motivic import arguments
from motivic.arrays import Bools, Ints
from motivic.concepts.conditioning import key_scales
from motivic.concepts.symbols import SLOTS
from motivic.errors import RequestError
from motivic.harmony.scales import chord_scale
from motivic.melody.decoding import rules
from motivic.melody.decoding.biases import ChordToneBias, LogitBias, StaticBias
from motivic.melody.decoding.constraints import Constraints, Locks, PitchRange
from motivic.melody.decoding.rules import MIDI_PITCHES, Priority, Rule
from motivic.melody.language.biases import (
    AnticipationBias,
    ApproachBias,
    CadenceBias,
    DensityBias,
    SilencePenalty,
)
from motivic.melody.language.controls import (
    REGISTER_SEMITONES,
    Controls,
    cadence,
    phrases,
    row_endings,
    row_styles,
)
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import ANY, BY_ROW, Phrase, Variant
from motivic.melody.language.repetition import AnswerBias, LoopPenalty, MotifBias
from motivic.music import Key, Tune, value_at
from motivic.music.tune import ZERO, tidy

#: A range that suits most voices, for when there is no melody to go by.
VOICE = PitchRange(57, 77)
#: Semitones that new notes may go past the tune's own, and at least from its mean pitch.
_MARGIN, _REACH = 5, 10
#: A tune of this many notes shows which note values it uses.
_TELLING_NOTES = 12
#: With no more given bars than this, the tune is only a motif.
_MOTIF_BARS = 2
#: Nats against a note on the beat that such a chord lacks.
_ALTERED_CHORD = 0.7


@dataclass(frozen=True)
class Plan:
    """How to write a draft's gaps. Change it with `dataclasses.replace`, and pass it to `write`."""

    draft: Draft
    constraints: Constraints
    #: What the model is told. A later phrase overrides an earlier one where both say something.
    phrases: tuple[Phrase, ...]
    #: The rows of a batch take these in turn.
    variants: tuple[Variant, ...]
    biases: tuple[LogitBias | StaticBias, ...]
    #: The MIDI pitch around which the melody lies.
    centre: int

    @classmethod
    def of(
        cls,
        draft: Draft,
        controls: Controls,
        key: str | Key | None = None,
        pitch_range: str | Sequence[int | str] | None = None,
    ) -> "Plan":
        """`key` and `pitch_range` are the options of the verbs, and hold for the new notes."""
        if key not in (None, arguments.FREE):
            draft = draft.on(_in_key(draft, Key.parse(key)))
        span, centre = _range(draft.tune, pitch_range, controls.register or 0)
        planned = phrases(draft, controls, centre)
        scale = None if key == arguments.FREE else _scale(draft, planned, own=key is None)
        in_range = MIDI_PITCHES[span.pitches] % 12
        if scale is not None and not scale[draft.free[::SLOTS]][:, in_range].any(1).all():
            raise RequestError(f"the range {pitch_range!r} holds no note of the key")
        biases: list[LogitBias | StaticBias] = [
            SilencePenalty(draft),
            AnswerBias(draft),
            LoopPenalty(draft),
        ]
        if not draft.ties and draft.written[_MOTIF_BARS + (draft.pickup > 0) :].all():
            biases.append(MotifBias(draft))
        chords = _by_beat(draft.timeline.tones) if draft.timeline.tones.any() else None
        if chords is not None:
            # The model has seen few chords from outside the key, and follows those too loosely.
            altered = (chords & ~key_scales(draft.grid, draft.tune.keys)).any(1, keepdims=True)
            biases += [AnticipationBias(draft), ChordToneBias(chords & altered, _ALTERED_CHORD)]
        if controls.density is not None:
            biases.append(DensityBias(draft, [phrase for phrase in planned if phrase.density]))
        timing = _timing_rules(draft, controls)
        endings: tuple[str | None, ...] = (None,)
        if phrase := cadence(draft, controls, planned):
            endings = row_endings(draft, controls, phrase)
            pitches = [
                _last_pitches(draft, phrase._replace(ending=each), span, scale, controls.ending)
                for each in endings
            ]
            biases.append(CadenceBias(draft, phrase, np.array(pitches)))
            biases.append(ApproachBias(draft, phrase, [e in ("closed", "final") for e in endings]))
            planned.append(phrase)
            # A gap inside the tune may still have a pickup to what follows it.
            ends = draft.written[-1] and not draft.ties and None not in endings
            stop = draft.gaps[-1][1] if ends else phrase.stop
            timing.append(rules.forbid_note(slice(phrase.stop, stop)))
            timing.append(rules.forbid_hold(slice(phrase.stop, min(phrase.stop + 1, stop))))
        variants = tuple(map(Variant, row_styles(draft, controls) * len(endings), endings * 2))
        locks = Locks(~draft.free)
        constraints = Constraints(
            draft.grid, span, scale, chords, locks=locks, ties=draft.ties, rules=tuple(timing)
        )
        return cls(
            draft,
            constraints,
            tuple(planned),
            variants,
            tuple(biases),
            round(centre),
        )


def _in_key(draft: Draft, key: Key) -> Tune:
    """A key that suits the notes as well as the tune's own corrects it. Another is a modulation."""
    tune = draft.tune
    own = sum(note.pitch % 12 in value_at(tune.keys, note.start).scale for note in draft.kept)
    if sum(note.pitch % 12 in key.scale for note in draft.kept) >= own:
        return replace(tune, keys=((ZERO, key),), key_estimated=False)
    by_bar = zip(draft.bars, draft.written, strict=True)
    keys = [(bar.start, key if new else value_at(tune.keys, bar.start)) for bar, new in by_bar]
    return replace(tune, keys=tidy(keys, key), key_estimated=False)


def _range(
    tune: Tune, pitch_range: str | Sequence[int | str] | None, register: float
) -> tuple[PitchRange, float]:
    """The range of the new notes, and the mean pitch that a register of 0 stands for."""
    pitches = [note.pitch for note in tune.notes]
    if pitch_range not in (None, arguments.FREE):
        low, high = arguments.pitch_span(pitch_range)
        middle, room = (low + high) / 2, min((high - low) / 2, _MARGIN)
        centre = min(max(fmean(pitches or [middle]), low + room), high - room)
        return PitchRange(low, high, Priority.REQUIRED), centre
    low, high, centre = *VOICE[:2], fmean(VOICE[:2])
    if pitches:
        centre = fmean(pitches)
        low = min(min(pitches) - _MARGIN, round(centre) - _REACH)
        high = max(max(pitches) + _MARGIN, round(centre) + _REACH)
    shift, more = round(register * REGISTER_SEMITONES), 12 * (pitch_range is not None)
    low, high = low + min(shift, 0) - more, high + max(shift, 0) + more
    return PitchRange(max(low, 0), min(high, 127), Priority.REQUIRED), centre


def _by_beat(masks: Ints) -> Bools:
    """(beats, 12) The pitch classes of any slot in each beat, from a bit for each."""
    merged = np.bitwise_or.reduce(masks.reshape(-1, SLOTS), 1)
    return np.asarray(merged[:, None] >> np.arange(12) & 1, bool)


def _scale(draft: Draft, planned: Sequence[Phrase], *, own: bool) -> Bools:
    """(beats, 12) The key's notes and the chord's, and with `own` the tune's chromatic notes.

    A minor key has its leading note at cadences, unless the tune shows itself to be modal.
    """
    line, keys, chords = draft.timeline, draft.tune.keys, [None, *draft.chords]
    used = {note.pitch % 12 for note in draft.tune.notes}
    chromatic = used if own and len(keys) == 1 else set()
    last_bars = [line.bar[p.stop - 1] for p in planned if p.ending in ("closed", "final", BY_ROW)]
    times = draft.starts + 1e-6
    # A lead-in is in the key of the bar that it leads to.
    key_times = np.maximum(times, times[line.barlines[draft.written.argmax()]])
    by_slot = (
        np.searchsorted([float(start) for start, _ in keys], key_times) - 1,
        np.searchsorted([float(chord.start) for chord in draft.chords], times),
        np.isin(line.bar, [*last_bars, *(bar - 1 for bar in last_bars)]) & (line.tones == 0),
    )

    @cache
    def mask(key_index: int, chord_index: int, closing: bool) -> int:
        key = keys[key_index][1]
        leading, subtonic = ((key.tonic.pitch_class - below) % 12 for below in (1, 2))
        tonal = key.mode == "minor" and (leading in used or subtonic not in used)
        raised = {leading} if tonal and closing else set()
        allowed = chord_scale(key, chords[chord_index], altered=raised, added=chromatic)
        return sum(1 << each for each in allowed)

    return _by_beat(np.array([*map(mask, *(each.tolist() for each in by_slot))]))


def _timing_rules(draft: Draft, controls: Controls) -> list[Rule]:
    """No triplets or sixteenths where the tune shows that they would be out of character."""
    grid, notes = draft.grid, draft.tune.notes
    denominators = {note.start.denominator for note in notes}
    unused = grid.triplets & all(each % 3 for each in denominators)
    if len(notes) >= _TELLING_NOTES and (controls.density or 0) <= 0 and not controls.style:
        in_eighths = max(denominators) <= 2 and draft.tune.meter.length >= 3
        unused |= grid.sixteenths & in_eighths
    found = [rules.require_hold(unused & ~draft.note_ends)]
    if all(note.end.denominator <= 2 or note.end == after.start for note, after in pairwise(notes)):
        found.append(rules.forbid_rest(grid.sixteenths & ~draft.note_ends))
    if draft.ties:  # No new note is held over a repeat sign.
        found.append(rules.forbid_hold([edge for edge in draft.ties.edges if edge < len(unused)]))
    return found


def _last_pitches(
    draft: Draft, phrase: Phrase, span: PitchRange, scale: Bools | None, asked: str | None
) -> Bools:
    """(128,) The tonic for a closed ending. For an open one, another note of the chord or key."""
    if phrase.ending in (ANY, None):
        return np.zeros(len(MIDI_PITCHES), bool)
    line, last = draft.timeline, phrase.stop - 1
    degrees, possible = (MIDI_PITCHES - line.tonic[last]) % 12, span.pitches
    if scale is not None:
        possible = possible & (scale[last // SLOTS, MIDI_PITCHES % 12] | (degrees == 0))
    if phrase.ending == "open":
        in_chord = line.tones[last] >> MIDI_PITCHES % 12 & 1 > 0
        choices = [
            in_chord & ~np.isin(degrees, (0, 5)),
            np.isin(degrees, (2, 3, 4, 7)),
            degrees > 0,
        ]
    else:
        choices = [degrees == 0]
    for wanted in choices:
        if (wanted & possible).any():
            return wanted & possible
    if asked:
        key = value_at(draft.tune.keys, draft.bars[line.bar[last]].start)
        named = "-".join(map(key.pitch_name, span[:2]))
        what = "the tonic" if asked == "closed" else "a note other than the tonic"
        raise RequestError(f"the range {named} doesn't hold {what}, {key.tonic}, to end on")
    return span.pitches
