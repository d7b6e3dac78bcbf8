"""Writes a plan's gaps as a setting of some words."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from motivic.arrays import Bools, Ints
from motivic.concepts.symbols import PITCH
from motivic.errors import RequestError
from motivic.melody.decoding.rules import Priority
from motivic.melody.language.biases import CadenceBias, DensityBias, SilencePenalty
from motivic.melody.language.controls import DENSITY_FACTOR
from motivic.melody.language.draft import Draft
from motivic.melody.language.features import Phrase, quarters
from motivic.melody.language.plan import Plan
from motivic.melody.language.repetition import MotifBias
from motivic.melody.language.writing import write
from motivic.melody.lyrics.layout import lay_out, note_counts
from motivic.melody.lyrics.mask import Setting, SyllableMask, timing_rules
from motivic.melody.lyrics.text.lines import read_lines
from motivic.music import Tune
from motivic.music.lyrics import Syllable
from motivic.runtime.folder import Folder

MOST_BARS = 2000
#: The largest share of its notes that a melody should have on the pitch of the note before.
_MOST_REPEATED = 0.35


def write_to_lyrics(
    plan: Plan, lyrics: str | None, density: float | None, n: int, seed: int | None, model: Folder
) -> list[Tune]:
    """Like `write`, with a note for every syllable of any `lyrics`. `density` may add slurs."""
    if lyrics is None:
        return write(plan, n, seed, model)
    draft, lines = plan.draft, read_lines(lyrics)
    if draft.written.sum() > MOST_BARS:
        raise RequestError(f"lyrics can be set to at most {MOST_BARS:,} bars at a time")
    opened = _first_passes(draft)
    passages = lay_out(lines, draft, opened, _sixteenths(plan, opened))
    counts = note_counts(passages, DENSITY_FACTOR ** (density or 0))
    settings = [Setting.of(p, c, draft) for p, c in zip(passages, counts, strict=True) if c]

    cadence = next((each.pitches for each in plan.biases if isinstance(each, CadenceBias)), None)
    # The mask takes over from the biases that say when notes start.
    timing = CadenceBias | DensityBias | MotifBias | SilencePenalty
    biases = (each for each in plan.biases if not isinstance(each, timing))
    plan = replace(
        plan,
        constraints=replace(plan.constraints, rules=(*timing_rules(settings, draft, opened),)),
        biases=(*biases, SyllableMask(settings, draft, cadence)),
        phrases=(*plan.phrases, *(_phrase(each, plan) for each in settings)),
    )
    tunes = write(plan, n, seed, model, accept=lambda row: _moves(row[draft.new_onsets(row)]))
    tunes[:] = [replace(tune, lyrics=_lyrics(tune, settings, draft)) for tune in tunes]
    return tunes


def _moves(pitches: Ints) -> bool:
    """With the number of notes fixed, the likeliest melody is often a chant on a few pitches."""
    return bool(np.count_nonzero(np.diff(pitches) == 0) <= _MOST_REPEATED * len(pitches))


def _first_passes(draft: Draft) -> Bools:
    """(slots,) The gaps, without the later passes through a repeated bar."""
    opened = np.zeros(len(draft.free), bool)
    for start, stop in draft.gaps:
        opened[start:stop] = True
    return opened & (draft.ties.slots == np.arange(len(opened))) if draft.ties else opened


def _sixteenths(plan: Plan, opened: Bools) -> Ints:
    """The slots on the grid of sixteenth notes at which the locks let a new note start."""
    draft, violations = plan.draft, replace(plan.constraints, rules=()).violations
    barlines = draft.starts[draft.timeline.barlines[draft.timeline.bar]]
    possible = (violations[:, PITCH:] < Priority.REQUIRED).any(1) & draft.free & opened
    return np.flatnonzero(possible & ((draft.starts - barlines) % 0.25 == 0))


def _phrase(setting: Setting, plan: Plan) -> Phrase:
    """Tells the model how many notes a line has. The tune's own phrases keep their endings."""
    start, stop = int(setting.passage.slots[0]), setting.passage.stop
    return Phrase(start, stop, None, len(setting.sung) / quarters(plan.draft.timeline, start, stop))


def _lyrics(tune: Tune, settings: Sequence[Setting], draft: Draft) -> tuple[Syllable, ...]:
    """The new words on the new notes, and the tune's own words on the notes that stayed."""
    kept = {note.start for note in draft.kept}
    onsets = [note.start for note in tune.notes if note.start not in kept]
    slots = draft.starts.searchsorted([float(start) - 1e-9 for start in onsets])
    origins = (draft.ties.slots[slots] if draft.ties else slots).tolist()
    sung = (each for setting in settings for each in setting.sung)
    by_slot = dict(zip(sorted({*origins}), sung, strict=True))
    new = [
        Syllable(start, each.text, each.hyphen)
        for start, origin in zip(onsets, origins, strict=True)
        if (each := by_slot[origin])
    ]
    # Later verses stay on the new notes too, as they do without new words.
    others = [each for each in tune.lyrics if each.verse > 1 and each.start not in kept]
    own = _whole_words(draft.tune.lyrics, kept, [each.start for each in new])
    return tuple(sorted([*own, *others, *new], key=lambda each: (each.start, each.verse)))


def _whole_words(
    lyrics: Sequence[Syllable], kept: set[Fraction], new: Sequence[Fraction]
) -> list[Syllable]:
    """The syllables on kept notes. A hyphen that would lead into the new words is dropped."""
    own = [each for each in lyrics if each.start in kept]
    following = len(new)
    for index in reversed(range(len(own))):
        if own[index].verse == 1:
            place = bisect_left(new, own[index].start)
            own[index] = own[index]._replace(hyphen=own[index].hyphen and place == following)
            following = place
    return own
