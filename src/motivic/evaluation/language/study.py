"""The tables of docs/results/new-melody.md, from held-out tunes by corpus."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from motivic.chords.progression import Progression
from motivic.evaluation.language import baselines, measures
from motivic.evaluation.language.detectability import detectability
from motivic.evaluation.language.ppm import Ppm
from motivic.evaluation.melody.phrases import choose_phrases
from motivic.evaluation.results import Table
from motivic.melody.extend import extend
from motivic.melody.fill import fill
from motivic.melody.language.features import STYLES
from motivic.melody.sample import sample
from motivic.melody.surprise import surprise
from motivic.melody.topline import topline
from motivic.music import Tune
from motivic.runtime.folder import Folder

#: A forest needs passages of this many tunes.
_FEWEST_TUNES = 10
#: From a real passage of eight bars and a seed to some passages that stand in for it.
Writer: TypeAlias = Callable[[Tune, int], Sequence[Tune]]


def bits(
    train: Sequence[Tune], tuning: Sequence[Tune], held_out: Sequence[Tune], model: Folder
) -> dict[str, float]:
    """Bits per pitch of the model and of a PPM that counts `train` and is tuned on `tuning`.

    A tune's first note is left out, since the PPM predicts intervals. Both know the key.
    """
    ppm = Ppm(train)
    rival = ppm.predict(held_out).bits(ppm.predict(tuning).tuned())
    costs = [surprise(replace(tune, key_estimated=False), model=model)[1:] for tune in held_out]
    own, rhythm = np.array([(each.pitch, each.rhythm) for each in chain(*costs)]).T
    new = np.concatenate([measures.first_heard(tune)[1:] for tune in held_out])
    row: dict[str, float] = {"tunes": len(held_out)}
    for prefix, notes in (("", slice(None)), ("first heard: ", new)):
        ours, theirs = float(own[notes].mean()), float(rival[notes].mean())
        row |= {f"{prefix}PPM": theirs, f"{prefix}model": ours, f"{prefix}under": 1 - ours / theirs}
    return row | {"rhythm": float(rhythm.mean())}


def passages(tunes: Sequence[Tune], most: int, random: np.random.Generator) -> list[list[Tune]]:
    """Passages of eight bars, by the tune that they come from, with as many tunes as possible."""
    by_tune = [found for tune in tunes if (found := choose_phrases([tune], 8, most, random))]
    chosen: list[list[Tune]] = [[] for _ in by_tune]
    order = sorted((rank, i) for i, found in enumerate(by_tune) for rank in range(len(found)))
    for rank, index in order[:most]:
        chosen[index].append(replace(by_tune[index][rank], written_pickup=False))
    return [each for each in chosen if each]


class Trial:
    """What one writer, or one for each corpus, makes of each passage of each corpus."""

    def __init__(
        self, corpora: Mapping[str, list[list[Tune]]], writer: Writer | Mapping[str, Writer]
    ) -> None:
        #: For each corpus: the number of a tune, one of its passages, and what was made of that.
        self.made: dict[str, list[tuple[int, Tune, Sequence[Tune]]]] = {}
        number = 0
        for name, tunes in corpora.items():
            write = writer[name] if isinstance(writer, Mapping) else writer
            for own in tunes:
                number += 1
                for index, passage in enumerate(own):
                    made = write(passage, 100 * number + index)
                    self.made.setdefault(name, []).append((number, passage, made))
        self.made["all"] = [*chain(*self.made.values())]

    @property
    def tunes(self) -> list[Tune]:
        return [tune for _, _, made in self.made["all"] for tune in made]

    def detectability(self) -> dict[str, float]:
        """Each passage stands against one of its results, taking every rank in turn."""
        groups = self.made | {"all that end": [m for m in self.made["all"] if _ends(m[1])]}
        row = {}
        for name, made in groups.items():
            picked = [results[index % len(results)] for index, (*_, results) in enumerate(made)]
            if len({*(tunes := [m[0] for m in made])}) >= _FEWEST_TUNES:
                row[name] = detectability([m[1] for m in made], picked, tunes)
        return row

    def f1(self, first: int, stop: int) -> dict[str, float]:
        """The mean over all results in `bars[first:stop]`, and where those are first heard."""

        def score(passage: Tune, results: Sequence[Tune]) -> float:
            span = passage.bars[first].start, passage.bars[stop - 1].end
            true = measures.within(passage, *span)
            return fmean(measures.note_f1(true, measures.within(each, *span)) for each in results)

        def is_new(passage: Tune) -> bool:
            marks = zip(passage.notes, measures.first_heard(passage), strict=True)
            span = passage.bars[first].start, passage.bars[stop - 1].end
            return all(new for note, new in marks if span[0] <= note.start < span[1])

        groups = self.made | {"first heard": [m for m in self.made["all"] if is_new(m[1])]}
        return {name: fmean(score(*m[1:]) for m in made) for name, made in groups.items() if made}


def _ends(passage: Tune) -> bool:
    """Whether a passage comes to rest, with no note after the middle of its last bar."""
    return passage.notes[-1].start <= passage.bars[-1].start + passage.meter.length / 2


def verbs(model: Folder, style: str | None = None) -> dict[str, Writer]:
    """Each verb with its default options, and with the passage's chords if it has any.

    Only those that start from no notes are told the `style`.
    """

    def extended(passage: Tune, seed: int) -> list[Tune]:
        opening = replace(passage.excerpt(0, 4), chords=passage.chords)
        return extend(opening, seed=seed, model=model)

    def filled(passage: Tune, seed: int) -> list[Tune]:
        empty = baselines.spliced(passage, replace(passage, notes=()), 4, 6)
        return fill(empty, bars="5-6", seed=seed, model=model)

    def over_chords(passage: Tune, seed: int) -> list[Tune]:
        options: dict[str, Any] = {"key": passage.key, "style": style, "seed": seed, "model": model}
        end = passage.bars[-1].end
        return topline(Progression(passage.chords, end, passage.meters), **options)

    return {
        "extend": extended,
        "fill": filled,
        "topline": over_chords,
        "sample": lambda passage, seed: sample(
            n=2, bars=8, key=passage.key, meter=passage.meter, style=style, seed=seed, model=model
        ),
    }


def rivals(train: Sequence[Tune]) -> dict[str, Writer]:
    walk = baselines.TrigramWalk(train)

    def walked(passage: Tune, seed: int) -> list[Tune]:
        twice = baselines.repeated(passage)
        return [walk.redrawn(twice, len(twice.notes) // 2, np.random.default_rng(seed))]

    return {
        "a plain repeat": lambda passage, _: [baselines.repeated(passage)],
        "a trigram walk": walked,
    }


def as_filler(writer: Writer) -> Writer:
    """Bars 5 and 6 of a writer's continuations, in the real passage."""
    return lambda real, seed: [baselines.spliced(real, each, 4, 6) for each in writer(real, seed)]


def chord_tones(toplines: Trial, corpora: Mapping[str, Sequence[Tune]]) -> Table:
    """Of whole real tunes, their passages, the toplines, and passages over another's chords."""
    table: Table = {}
    for name, whole in corpora.items():
        _, real, made = zip(*toplines.made[name], strict=True)
        others = [*real[len(real) // 2 :], *real[: len(real) // 2]]
        mismatched = [
            replace(
                tune, chords=other.transposed(7 * (tune.key.fifths - other.key.fifths) % 12).chords
            )
            for tune, other in zip(real, others, strict=True)
        ]
        rows = {
            "whole tunes": whole,
            "passages": real,
            "topline": [*chain(*made)],
            "another tune's chords": mismatched,
        }
        table |= {f"{name}, {row}": measures.chord_tone_shares(t) for row, t in rows.items()}
    return table


def controls(openings: Sequence[Tune], model: Folder) -> Table:
    """Four bars after openings of four bars in 4/4, under each setting of each control."""
    settings: list[dict[str, Any]] = [{}]
    settings += [{name: x} for name in ("density", "register") for x in (-1, -0.5, 0, 0.5, 1)]
    settings += [{"ending": "open"}, {"ending": "closed"}, *({"style": each} for each in STYLES)]
    table = {}
    for setting in settings:
        made = [
            extend(tune, seed=seed, model=model, **setting) for seed, tune in enumerate(openings)
        ]
        name = " ".join(map(str, chain(*setting.items()))) or "default"
        table[name] = measures.control_measures([*chain(*made)], Fraction(16), Fraction(32))
    return table
