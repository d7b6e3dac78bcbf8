"""Adds notes to a melody, as a classical variation does."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from itertools import chain, cycle, islice

import numpy as np

from motivic import arguments, remarks
from motivic.chords.harmonization.harmonize import harmonize
from motivic.melody.ornaments.figures import FIGURES, Figure, Ornament, running_form, short_form
from motivic.melody.ornaments.sites import Site, divided, find_sites
from motivic.melody.source import Source
from motivic.music import Tune
from motivic.render.notebook import Tunes

#: The added notes as a share of the tune's, at an amount of 1/2.
_ADDED = 0.3
#: The cost of using another figure than a result's own.
_OTHER_FIGURE = 5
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
    with remarks.collect():
        chords = source.chords or harmonize(tune, n=1)[0].chords
    # Each pass through a written bar gets what the first does, and the last note stays whole.
    first_pass = source.first_pass.tolist()
    site_of = dict(find_sites(tune, chords))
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
    found: dict[object, Tune] = {}
    chooser = _Chooser({site: len(indices) for site, indices in notes_at.items()}, random)
    for figure in islice(cycle(FIGURES.values()), _TRIES * n):
        chosen = chooser.ornaments(figure, wanted, running)
        if chosen and (identity := frozenset(chosen.items())) not in found:
            added = {index: each for site, each in chosen.items() for index in notes_at[site]}
            notes = (divided(note, added.get(i, ())) for i, note in enumerate(tune.notes))
            found[identity] = replace(tune, notes=tuple(chain(*notes)), change=None)
        if len(found) == n:
            break
    else:
        why = "few of the tune's notes are long enough to divide"
        remarks.warn(f"found only {len(found)} of the {n} ornamentations asked for: {why}")
    return Tunes(found.values())


class _Chooser:
    """Chooses where to add notes. `counts` says how often each site comes in the tune."""

    def __init__(self, counts: Mapping[Site, int], random: np.random.Generator) -> None:
        self.counts, self.random = counts, random
        self.short_form, self.running_form = cache(short_form), cache(running_form)

    def ornaments(self, figure: Figure, wanted: int, running: float) -> dict[Site, Ornament]:
        """At least `wanted` notes if they fit, with running divisions at a share of the sites."""
        # A figure tends to come back at the same place in each bar.
        by_position: dict[object, float] = defaultdict(self.random.gumbel)
        ranked = []
        for site in self.counts:
            fits = [
                (form[1] + _OTHER_FIGURE * (each is not figure) + 0.2 * len(form[0]), form[0])
                for each in FIGURES.values()
                if (form := self.short_form(each, site))
            ]
            cost, notes = min(fits, default=(2 * _OTHER_FIGURE, ()))
            # A long note, and one before a rest, ends a phrase: it is the last to be divided.
            cost += 2 * (site.next_pitch is None) + 0.5 * max(float(site.duration) - 2, 0)
            ranked.append(
                (cost - by_position[site.position] - 0.5 * self.random.gumbel(), site, notes)
            )
        ranked.sort(key=lambda entry: entry[0])

        chosen: dict[Site, Ornament] = {}
        for rank, (_, site, notes) in enumerate(ranked):
            if rank < running * len(ranked):
                notes = self.running_form(figure, site)
            elif wanted <= 0:
                break
            if notes:
                chosen[site] = notes
                wanted -= len(notes) * self.counts[site]
        return chosen
