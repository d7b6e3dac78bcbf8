"""The constraints on a blend's columns, and on its cells."""

import numpy as np

from motivic.arrays import Bools
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS
from motivic.melody.blending.alignment import BlendAlignment
from motivic.melody.decoding import rules
from motivic.melody.decoding.constraints import Constraints, Ending, PitchRange
from motivic.melody.decoding.rules import MIDI_PITCHES, Rule


def blend_constraints(
    alignment: BlendAlignment, side: int, pitch_range: PitchRange, window: PitchWindow, rhythm: bool
) -> Constraints:
    """The alignment's motifs, with the key, chords and last pitch of input `side`.

    With `rhythm`, there are also rules for where notes and rests start.
    """
    source, harmony = alignment.sources[side], alignment.harmony(side)
    scale = source.key_scale[alignment.beats[side]]
    return Constraints(
        alignment.grids[alignment.side],
        pitch_range,
        key=harmony.scale(scale) if harmony else scale,
        ending=Ending(alignment.outer_notes[1], (source.pitches[-1] == MIDI_PITCHES,)),
        rules=(
            *source.register_rules(window, pitch_range, alignment.slots[side]),
            *(_rhythm_rules(alignment) if rhythm else ()),
        ),
        motifs=alignment.motifs,
        harmony=harmony,
    )


def required_notes(alignment: BlendAlignment) -> Bools:
    """(slots,) Where both inputs start a note, and where the nearer starts or ends a phrase.

    A bar with none of those has the nearer input's first note, so that it can't fall silent.
    """
    grid, breaths = alignment.grids[alignment.side], alignment.breaths[alignment.side]
    required = (np.minimum(*alignment.symbols) >= PITCH)[alignment.first_times]
    required[[*alignment.outer_notes]] = True
    spans_breath = np.diff(breaths.cumsum()[grid.onsets]) > 0
    required[grid.onsets[1:][spans_breath]] = required[grid.onsets[:-1][spans_breath]] = True
    bars = grid.bar[grid.onsets // SLOTS]
    opens_bar = np.diff(bars, prepend=-1) > 0
    required[grid.onsets[opens_bar & (np.bincount(bars, required[grid.onsets])[bars] == 0)]] = True
    return required


def _rhythm_rules(alignment: BlendAlignment) -> list[Rule]:
    """Notes and rests start only where an input's do, and the long rests are the nearer one's."""
    side, (first, last) = alignment.side, alignment.outer_notes
    own, other = alignment.symbols[side], alignment.symbols[1 - side]
    required, slots = required_notes(alignment), np.arange(len(own))
    other = np.where(alignment.breaths[1 - side], HOLD, other)[alignment.first_times]
    breaths = (alignment.breaths[side] | (slots < first)) & ~required
    may_rest = (own == REST) | (other == REST) & (slots < last)
    return [
        rules.require_note(required),
        rules.forbid_note(((np.maximum(own, other) < PITCH) | breaths | (slots > last)) > required),
        rules.forbid_hold(breaths & (own == REST)),
        rules.forbid_rest(~may_rest),
    ]
