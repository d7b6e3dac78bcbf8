"""Makes each section of a form from its source, so that it joins those beside it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from motivic import remarks
from motivic.arguments import FREE
from motivic.errors import RequestError
from motivic.form.grammar import Section
from motivic.melody.variation.request import PITCHES, Request
from motivic.melody.vary import variations
from motivic.music import Tune
from motivic.runtime.folder import Folder

#: What one prime keeps, what two do, and so on in rotation.
_KEPT = ("rhythm", "contour", PITCHES)
#: The default amounts for a primed letter and for a new one.
_VARIED, _CONTRASTED = 0.4, 0.9
_CANDIDATES = 12
#: The intervals at a join, in semitones: those that are aimed for, and those that will do.
_EASY, SINGABLE = range(-5, 6), (*range(-5, 6), -7, 7)


class Maker:
    def __init__(
        self,
        form: Sequence[Section],
        motifs: dict[str, Tune],
        random: np.random.Generator,
        model: Folder,
    ) -> None:
        self.form, self.random, self.model = form, random, model
        self.made = dict(motifs)
        #: For each section, the motif from which it descends.
        self.roots = dict(motifs)
        self._moves = {name: _moves(tune) for name, tune in motifs.items()}
        self._joins = {(a.name, b.name) for a, b in pairwise(form)}

    def tune(self, section: Section) -> Tune:
        if section.name not in self.made:
            is_new = section.name == section.letter
            origin = section.source or (next(iter(self.made)) if is_new else section.letter)
            self.roots[section.name] = self.roots[origin]
            self.made[section.name] = self._make(section, self.made[origin], is_new)
            self._moves[section.name] = _moves(self.made[section.name])
        return self.made[section.name]

    def _make(self, section: Section, source: Tune, is_new: bool) -> Tune:
        amount = (_CONTRASTED if is_new else _VARIED) if section.amount is None else section.amount
        keep = section.keep or (None if is_new else _KEPT[(len(section.name) - 2) % len(_KEPT)])
        if keep is None:
            request = Request("rhythm", amount, min(amount + 0.1, 1))
        else:
            request = Request.parse(keep, amount=amount)
        if is_new and keep not in ("skeleton", PITCHES):  # New notes get new chords and words.
            source = replace(source, chords=(), accompaniment=(), lyrics=())
        before = [
            self.made[a].notes[-1].pitch
            for a, b in self._joins
            if b == section.name and a in self.made
        ]
        after = [
            self.made[b].notes[0].pitch
            for a, b in self._joins
            if a == section.name and b in self.made
        ]
        last = _near(after)
        if is_new and section != self.form[-1]:  # It stays open, to lead on.
            last = {p for p in last if p % 12 != source.key.tonic.pitch_class}
        request = replace(request, end=FREE if is_new else None, joins=(_near(before), last))
        with remarks.collect():  # One candidate is enough, so that there are few doesn't matter.
            found = variations(source, request, _CANDIDATES, self.random, self.model)
        taken = [tune.notes for tune in self.made.values()]
        if not (fresh := [tune for tune in found if tune.notes not in taken]):
            raise RequestError(f"found no {section.name}: its source is too short to vary so")

        def faults(tune: Tune) -> float:
            first, final = tune.notes[0].pitch, tune.notes[-1].pitch
            leaps = [*(first - p for p in before), *(p - final for p in after)]
            leaps += [first - final] * ((section.name,) * 2 in self._joins)
            assert tune.change
            missed = abs(tune.change.share - amount)
            if is_new:
                moves = _moves(tune)
                missed += max(_shared(moves, other) for other in self._moves.values()) * amount
            return (
                10 * sum(leap not in SINGABLE for leap in leaps) + missed + _oddness(tune, source)
            )

        return min(fresh, key=faults)


def _near(pitches: Iterable[int]) -> set[int]:
    """The pitches that lie an easy interval from all of some, or else a singable one."""
    for steps in (_EASY, SINGABLE):
        near = set(range(128)).intersection(*({p + step for step in steps} for p in pitches))
        if len(near) > 2:
            break
    return near


def _moves(tune: Tune) -> set[object]:
    """When each note starts, how long it lasts, and which way it moves."""
    return {
        (
            b.start.as_integer_ratio(),
            b.duration.as_integer_ratio(),
            (b.pitch > a.pitch) - (b.pitch < a.pitch),
        )
        for a, b in pairwise(tune.notes)
    }


def _shared(ours: set[object], theirs: set[object]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def _oddness(tune: Tune, source: Tune) -> float:
    """How far a section goes past its source in wide leaps, repeated notes, haste or idleness."""
    own, usual = (
        np.abs(np.diff([n.pitch for n in t.notes], prepend=t.notes[0].pitch))
        for t in (tune, source)
    )
    wide = np.mean((own > 7) | (own == 6)) - np.mean((usual > 7) | (usual == 6))
    still = np.mean(own == 0) - np.mean(usual == 0) - 0.1
    pace = abs(np.log(len(own) / len(usual))) - 0.3
    return float(3 * max(wide, 0) + 2 * max(still, 0) + max(pace, 0))
