"""Adds notes to a melody, as a classical variation does."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, cycle, islice
from operator import itemgetter

import numpy as np

from motivic import arguments, remarks
from motivic.chords.harmonization.harmonize import harmonize
from motivic.melody.ornaments.figures import (
    FIGURES,
    PASSING,
    Figure,
    Ornament,
    running_form,
    short_form,
)
from motivic.melody.ornaments.sites import Site, divided, find_sites
from motivic.melody.source import Source
from motivic.music import Chord, Tune, value_at
from motivic.render.notebook import Tunes

#: The added notes as a share of the tune's, at an amount of 1/2.
_ADDED = 0.28
#: Where a result's own figure doesn't fit, the cost of its mirror image, of passing notes, and of
#: any other figure.
_MIRROR, _PASSING, _OTHER_FIGURE = 2, 7, 9
#: Results come first if their own kind of figure gives this share of the added notes.
_CARRIED = 2 / 3
#: Each result is tried for this many times.
_TRIES = 4


def ornament(tune: Tune, *, amount: float = 0.5, n: int = 8, seed: int | None = None) -> list[Tune]:
    """`n` ornamented tunes, in which every note keeps its onset and its pitch.

    Each carries one figure through the tune: passing notes, neighbours, turns or arpeggios, which
    fit its key and chords. An `amount` of 0.5 adds at least a quarter more notes where there is
    room, and 1 gives running divisions.

    >>> import motivic
    >>> tune = motivic.read("examples/lanterns.abc")
    >>> fancy = motivic.ornament(tune, seed=1)[0]
    >>> {note[:2] for note in tune.notes} < {note[:2] for note in fancy.notes}
    True
    """
    amount = arguments.share("amount", amount)
    n = arguments.whole("n", n, 1, arguments.MOST_RESULTS)
    source, random = Source(tune), arguments.generator(seed)
    arguments.check_size(n, source.grid.beats)
    chords = source.chords or _guessed_chords(tune)
    # Each pass through a written bar gets what the first does, and the last note stays whole.
    first_pass = source.first_pass.tolist()
    site_of = find_sites(tune, chords)
    notes_at: dict[Site, list[int]] = defaultdict(list)
    for index, first in enumerate(first_pass):
        if (
            first in site_of
            and first != first_pass[-1]
            and tune.notes[index].duration == site_of[first].duration
        ):
            notes_at[site_of[first]].append(index)

    wanted = max(math.ceil(2 * _ADDED * amount * len(tune.notes)), 1)
    running = max(2 * amount - 1, 0) ** 2
    chooser = _Chooser({site: len(indices) for site, indices in notes_at.items()}, random)
    carried: dict[frozenset[tuple[Site, Ornament]], float] = {}
    for figure in islice(cycle(FIGURES), _TRIES * max(n, len(FIGURES))):
        chosen, share = chooser.ornaments(figure, wanted, running)
        if chosen:
            carried.setdefault(frozenset(chosen.items()), min(share, _CARRIED))
        if [*carried.values()].count(_CARRIED) == n:
            break
    if len(carried) < n:
        why = "few of the tune's notes are long enough to divide"
        remarks.warn(f"found only {len(carried)} of the {n} ornamentations asked for: {why}")

    found = Tunes()
    for ornaments in sorted(carried, key=carried.__getitem__, reverse=True)[:n]:
        added = {index: each for site, each in ornaments for index in notes_at[site]}
        notes = (divided(note, added.get(i, ())) for i, note in enumerate(tune.notes))
        found.append(replace(tune, notes=tuple(chain(*notes)), change=None))
    return found


def _guessed_chords(tune: Tune) -> list[Chord]:
    """The harmonizer's chords, but for those that would bring in a note that the tune lacks."""
    with remarks.collect():
        chords = harmonize(tune, n=1)[0].chords
    own = {note.pitch % 12 for note in tune.notes}
    return [
        chord
        if (own | value_at(tune.keys, chord.start).scale).issuperset(chord.pitch_classes)
        else Chord(chord.start)
        for chord in chords
    ]


class _Chooser:
    """Chooses where to add notes. `counts` says how often each site comes in the tune."""

    def __init__(self, counts: Mapping[Site, int], random: np.random.Generator) -> None:
        self.counts, self.random = counts, random
        self.short_form, self.running_form = cache(short_form), cache(running_form)
        self.best_form = cache(self._best_form)

    def ornaments(
        self, figure: Figure, wanted: int, running: float
    ) -> tuple[dict[Site, Ornament], float]:
        """At least `wanted` notes if they fit, with running divisions at a share of the sites.

        Also the share of those that are of the figure's own kind.
        """
        # A figure tends to come back at the same place in each bar.
        by_position: dict[object, float] = defaultdict(self.random.gumbel)
        ranked = []
        for site in self.counts:
            cost, notes, is_own = self.best_form(figure, site)
            # A long note, and one before a rest, ends a phrase: it is the last to be divided.
            cost += 2 * (site.next_pitch is None) + 0.5 * max(site.duration - 2, 0)
            cost += _OTHER_FIGURE * site.is_syncopated
            cost -= by_position[site.position] + 0.5 * self.random.gumbel()
            ranked.append((cost, site, notes, is_own))
        ranked.sort(key=itemgetter(0))

        chosen: dict[Site, Ornament] = {}
        added = own = 0
        for rank, (_, site, notes, is_own) in enumerate(ranked):
            if rank < running * len(ranked):
                notes, is_own = self.running_form(figure, site), True
            elif added >= wanted:
                break
            if notes:
                chosen[site] = notes
                added += len(notes) * self.counts[site]
                own += len(notes) * self.counts[site] * is_own
        return chosen, own / max(added, wanted)

    def _best_form(self, figure: Figure, site: Site) -> tuple[float, Ornament, bool]:
        """The cost and notes of the figure or its best substitute, and if that is of its kind."""
        fits = []
        for each in FIGURES:
            if form := self.short_form(each, site):
                is_own = each.kind == figure.kind
                other = _MIRROR if is_own else _PASSING if each is PASSING else _OTHER_FIGURE
                cost = form[1] + other * (each is not figure) + 0.2 * len(form[0])
                fits.append((cost, form[0], is_own))
        return min(fits, default=(2 * _OTHER_FIGURE, (), False))
