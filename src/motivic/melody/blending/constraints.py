"""The constraints on a blend's columns, and on its cells."""

import numpy as np

from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import PITCH
from motivic.melody.blending.alignment import BlendAlignment
from motivic.melody.decoding import rules
from motivic.melody.decoding.constraints import Constraints, Ending, PitchRange
from motivic.melody.decoding.rules import MIDI_PITCHES, Priority, Rule


def column_constraints(
    alignment: BlendAlignment, pitch_range: PitchRange, window: PitchWindow, ties: Repeats
) -> Constraints:
    """A column starts and ends as its nearer input does, and has a note wherever both do."""
    side, (first, last) = alignment.side, alignment.outer_notes
    last_pitch = alignment.sources[side].pitches[-1] == MIDI_PITCHES
    outline = (
        rules.forbid_note(slice(first)),
        rules.forbid_note(slice(last + 1, None)),
        rules.require_note([first, last]),
        rules.require_note((np.minimum(*alignment.symbols) >= PITCH) & alignment.usable),
        rules.only_pitches(last_pitch, Priority.ENDING, slice(last, None)),
    )
    own = [rule.untied() for rule in outline]
    return _constraints(alignment, side, pitch_range, window, ties, None, own)


def cell_constraints(
    alignment: BlendAlignment,
    side: int,
    last_note: int | None,
    pitch_range: PitchRange,
    window: PitchWindow,
    ties: Repeats,
) -> Constraints:
    """A cell has the key and the last pitch of input `side`.

    `last_note` is the slot of the column's last note, if the concept says where that is.
    """
    own = []
    if last_note is None:
        first, last_note = alignment.outer_notes
        own = [
            rules.require_note([first, last_note]).untied(),
            rules.forbid_note(slice(last_note + 1, None)),
        ]
    ending = Ending(last_note, (alignment.sources[side].pitches[-1] == MIDI_PITCHES,))
    return _constraints(alignment, side, pitch_range, window, ties, ending, own)


def _constraints(
    alignment: BlendAlignment,
    side: int,
    pitch_range: PitchRange,
    window: PitchWindow,
    ties: Repeats,
    ending: Ending | None,
    own: list[Rule],
) -> Constraints:
    source, unusable = alignment.sources[side], ~alignment.usable
    return Constraints(
        alignment.grid,
        pitch_range,
        key=source.scale[alignment.beats[side]],
        ending=ending,
        ties=ties,
        rules=(
            *source.register_rules(window, pitch_range, alignment.slots[side]),
            rules.forbid_note(unusable),
            rules.forbid_rest(unusable).untied(),
            *own,
        ),
    )
