"""Makes each section of a form: draws candidates, and keeps the one that suits its place best."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from motivic import remarks
from motivic.analysis.doubling import following
from motivic.arguments import FREE
from motivic.chords.harmonization.harmonize import harmonize
from motivic.errors import RequestError
from motivic.form import new_sections
from motivic.form.grammar import Section
from motivic.form.joining import EASY, SINGABLE, Placed
from motivic.form.new_sections import CANDIDATES, LIFT
from motivic.melody.variation.request import PITCHES, Request
from motivic.melody.vary import variations
from motivic.music import Tune
from motivic.runtime.folder import Folder

#: What one prime keeps, what two do, and so on in rotation.
_KEPT = ("rhythm", "contour", PITCHES)
#: The default amounts for a primed name, and for a new name that is made from another section.
_VARIED, _CONTRASTED = 0.4, 0.9
#: The cost of a join that is hard to sing. It outweighs all other costs.
_AWKWARD = 10
#: New material is drawn this many times at most, until it joins well and lies where it should.
_ATTEMPTS = 4


class SectionWriter:
    def __init__(
        self,
        form: Sequence[Section],
        motifs: dict[str, Tune],
        random: np.random.Generator,
        model: Folder,
    ) -> None:
        self.form, self.random, self.model = form, random, model
        self.made = {name: Placed(name, tune, tune) for name, tune in motifs.items()}
        self._first_motif = next(iter(motifs))
        self._joins = [*dict.fromkeys((a.name, b.name) for a, b in pairwise(form))]
        for section in dict.fromkeys(each for each in form if each.name in motifs):
            self.made[section.name] = self._resized(self.made[section.name], section.bars)

    def write(self, section: Section) -> Placed:
        """A section's music. A name that came before gives the same again."""
        if section.name not in self.made:
            made = self._new(section) if section.is_new_material else self._varied(section)
            self.made[section.name] = self._resized(made, section.bars)
        return self.made[section.name]

    def _new(self, section: Section) -> Placed:
        motif, (before, after) = self.made[self._first_motif], self._neighbours(section.name)
        # A variation that is still to be made will start much as its source does.
        stems = (b.rstrip("'") for a, b in self._joins if a == section.name)
        after = after or [self.made[stem] for stem in stems if stem in self.made]
        is_chorus = section.role == "chorus"
        verse = self._verse().tune
        mean_pitch = _mean_pitch(verse) + LIFT if is_chorus else None
        if section.role == "verse" and self._role(self._first_motif) == "chorus":
            mean_pitch = _mean_pitch(motif.tune) - LIFT
        others = [_outline(each) for each in self.made.values()]
        melodies = [_notes(each) for each in self.made.values()]

        def cost(tune: Tune) -> float:
            placed = Placed(section.name, tune, tune)
            total = self._join_cost(section.name, tune) + _oddness(tune, verse)
            total += 2 * max(_shared(_outline(placed), other) for other in others)
            total += 3 * max(_shared(_notes(placed), other) for other in melodies)
            if mean_pitch is not None:
                total += abs(_mean_pitch(tune) - mean_pitch) / LIFT
            if is_chorus:  # It peaks higher than the verse, and has few rests.
                total += (_peak(tune) <= _peak(verse)) + 6 * max(_rest_share(placed) - 0.15, 0)
            return total

        found: list[Tune] = []
        aim = mean_pitch
        for _ in range(_ATTEMPTS):
            found += new_sections.candidates(
                before[0] if before else motif,
                after[0] if after else None,
                motif,
                bars=section.bars or motif.bars,
                role=section.role or "bridge",
                # A chorus and the last section come home. Others stay open, to lead on.
                ending="closed" if is_chorus or section == self.form[-1] else "open",
                mean_pitch=aim,
                random=self.random,
                model=self.model,
            )
            best = min(found, key=cost)
            short = 0 if mean_pitch is None else mean_pitch - _mean_pitch(best)
            if cost(best) < _AWKWARD and abs(short) < LIFT / 2:
                break
            aim = aim and aim + short
        return Placed(section.name, best, best)

    def _varied(self, section: Section) -> Placed:
        is_new = section.name == section.stem
        source = self.made[section.source or (self._first_motif if is_new else section.stem)]
        amount = (_CONTRASTED if is_new else _VARIED) if section.amount is None else section.amount
        keep = section.keep or (None if is_new else _KEPT[(section.primes - 1) % len(_KEPT)])
        if keep is None:
            request = Request("rhythm", amount, min(amount + 0.1, 1))
        else:
            request = Request.parse(keep, amount=amount)
        tune = source.tune
        if is_new and keep not in ("skeleton", PITCHES):  # New notes get new chords and words.
            drums = tuple(track for track in tune.accompaniment if track.is_drum)
            tune = replace(tune, chords=(), accompaniment=drums, lyrics=())

        before, after = self._neighbours(section.name)
        first = _near(each.tune.notes[-1].pitch for each in before)
        last = _near(each.tune.notes[0].pitch for each in after)
        if is_new and section != self.form[-1]:  # It stays open, to lead on.
            last = {pitch for pitch in last if pitch % 12 != tune.key.tonic.pitch_class}
        request = replace(request, end=FREE if is_new else None, joins=(first, last))
        with remarks.collect():  # One candidate is enough, so that there are few doesn't matter.
            found = variations(tune, request, CANDIDATES, self.random, self.model)
        taken = [each.tune.notes for each in self.made.values()]
        if not (fresh := [each for each in found if each.notes not in taken]):
            raise RequestError(f"found no {section.name}: its source is too short to vary so")
        others = [_outline(each) for each in self.made.values()] if is_new else []

        def cost(varied: Tune) -> float:
            assert varied.change
            outline = _outline(source._replace(tune=varied))
            alike = max((_shared(outline, other) for other in others), default=0)
            missed = abs(varied.change.share - amount) + alike * amount
            return self._join_cost(section.name, varied) + missed + _oddness(varied, tune)

        best = min(fresh, key=cost)
        tracks = (
            t if t.is_drum else following(t, tune.notes, best.notes) for t in best.accompaniment
        )
        best = replace(best, accompaniment=tuple(tracks))
        return source._replace(name=section.name, tune=best)

    def _resized(self, section: Placed, bars: int | None) -> Placed:
        """A section cut to a number of bars, or continued to it."""
        if bars in (None, section.bars):
            return section
        tune = section.tune
        if bars < section.bars:
            stop = section.opening_bar + section.has_pickup + bars
            cut = tune.excerpt(0, stop)
            tune = replace(cut, accompaniment=tune.accompaniment, events=tune.events)
        else:
            end, name = tune.bars[-1].end, section.name
            tune = new_sections.lengthened(
                section, bars, self.random, self.model, lambda each: self._join_cost(name, each)
            )
            if tune.chords and tune.chords[-1].start < end:
                with remarks.collect():
                    more = harmonize(tune, n=1)[0].chords
                held = [replace(chord, start=end) for chord in more if chord.start <= end][-1:]
                later = [chord for chord in more if chord.start > end]
                tune = replace(tune, chords=(*tune.chords, *held, *later))
        return Placed(section.name, tune, tune, bars)

    def _neighbours(self, name: str) -> tuple[list[Placed], list[Placed]]:
        """The sections made so far that come just before one, and those just after it."""
        before = [self.made[a] for a, b in self._joins if b == name and a in self.made]
        after = [self.made[b] for a, b in self._joins if a == name and b in self.made]
        return before, after

    def _join_cost(self, name: str, tune: Tune) -> float:
        first, last = tune.notes[0].pitch, tune.notes[-1].pitch
        before, after = self._neighbours(name)
        leaps = [first - each.tune.notes[-1].pitch for each in before if each.name != name]
        leaps += [each.tune.notes[0].pitch - last for each in after if each.name != name]
        leaps += [first - last] * ((name, name) in self._joins)
        return _AWKWARD * sum(leap not in SINGABLE for leap in leaps)

    def _role(self, name: str) -> str | None:
        return next((each.role for each in self.form if each.name == name), None)

    def _verse(self) -> Placed:
        """The first verse that has been made, or else the first motif."""
        verses = (name for name in self.made if self._role(name) == "verse")
        return self.made[next(verses, self._first_motif)]


def _mean_pitch(tune: Tune) -> float:
    return fmean(note.pitch for note in tune.notes)


def _peak(tune: Tune) -> int:
    return max(note.pitch for note in tune.notes)


def _rest_share(section: Placed) -> float:
    sounding = sum(note.duration for note in section.tune.notes)
    return float(1 - sounding / (section.end - section.downbeat))


def _near(pitches: Iterable[int]) -> set[int]:
    """The pitches that lie an easy interval from all of some, or else a singable one."""
    given = [*pitches]
    for steps in (EASY, SINGABLE):
        near = set(range(128)).intersection(*({p + step for step in steps} for p in given))
        if len(near) > 2:
            break
    return near


def _outline(section: Placed) -> set[object]:
    """When each note starts after the downbeat, how long it lasts, and which way it moves."""
    downbeat = float(section.downbeat)
    return {
        (round(b.start - downbeat, 3), float(b.duration), (b.pitch > a.pitch) - (b.pitch < a.pitch))
        for a, b in pairwise(section.tune.notes)
    }


def _notes(section: Placed) -> set[object]:
    """When each note starts after the downbeat, and its pitch."""
    downbeat = float(section.downbeat)
    return {(round(note.start - downbeat, 3), note.pitch) for note in section.tune.notes}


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
    pace = abs(np.log(_density(tune) / _density(source))) - 0.3
    return float(3 * max(wide, 0) + 2 * max(still, 0) + max(pace, 0))


def _density(tune: Tune) -> float:
    """Notes in a bar, from the first note's bar on."""
    return len(tune.notes) / (len(tune.bars) - Placed("", tune, tune).opening_bar)
