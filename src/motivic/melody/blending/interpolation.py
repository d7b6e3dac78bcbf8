"""Decodes a blend's cells from latents on the line between the two tunes'."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, PITCH, merge_rests
from motivic.melody.blending.alignment import BlendAlignment
from motivic.melody.blending.constraints import cell_constraints, column_constraints
from motivic.melody.blending.inputs import BlendInputs, Position
from motivic.melody.decoding.biases import (
    CopyBias,
    IntervalPrior,
    LogitBias,
    interval_nats,
    label_interval_prior,
)
from motivic.melody.decoding.decoder import Sampling, batch_sizes
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import MISMATCH_NOISE_LEVEL, blend_settings
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import VaePair
from motivic.music import Tune


class Interpolator:
    def __init__(self, pair: VaePair, inputs: BlendInputs, random: np.random.Generator) -> None:
        self.inputs, self.settings = inputs, blend_settings(pair)
        window = PitchWindow((inputs.pitch_range.low + inputs.pitch_range.high) / 2)
        self.model = ExtRes.of(pair, inputs.tunes[0].key, window)
        #: For the labels and the melodies. Every batch starts afresh from these.
        self.seeds = random.integers(2**63, size=2)
        self.interval_nats = interval_nats(
            [source.pitches for source in inputs.sources],
            repeats=self.settings.repeats,
            leaps=self.settings.leaps,
        )
        self.concept_means = [each.mean for each in self.model.encode(inputs.sources, "extraction")]
        self.residual_means = [each.mean for each in self.model.encode(inputs.sources, "residual")]

    def cells(self, positions: Sequence[Position]) -> list[Tune]:
        """The tune at each position. Columns whose beats line up are decoded together."""
        made = {Position(0, 0): self.inputs.tunes[0], Position(1, 1): self.inputs.tunes[1]}
        columns: dict[float, list[Position]] = defaultdict(list)
        for position in positions:
            if position not in made:
                columns[position.concept].append(position)
        alignments = BlendAlignment.between(self.inputs.sources, columns)
        by_layout: dict[bytes, list[list[Position]]] = defaultdict(list)
        for column, cells in columns.items():
            by_layout[alignments[column].layout].append(cells)
        for waiting in by_layout.values():
            beats = len(waiting[0]) * alignments[waiting[0][0].concept].grid.beats
            for count in batch_sizes(len(waiting), beats, fewest=1):
                batch = [position for cells in waiting[:count] for position in cells]
                made |= self._decode(batch, alignments)
                del waiting[:count]
        return [made[position] for position in positions]

    def _decode(
        self, positions: list[Position], alignments: Mapping[float, BlendAlignment]
    ) -> dict[Position, Tune]:
        shared = alignments[positions[0].concept]
        ties = shared.common_repeats()
        labels = self._labels(sorted({each.concept for each in positions}), alignments, ties)
        symbols = self._melodies(positions, labels, alignments, ties)

        concept = self.model.concept
        by_alignment: dict[BlendAlignment, list[int]] = defaultdict(list)
        for row, position in enumerate(positions):
            by_alignment[alignments[position.concept]].append(row)
            if {*position} == {0, 1} and concept.exact and concept.known.lets_notes_split:
                _split_if_unchanged(symbols[row], alignments[position.concept])
        sides = [self.inputs.nearer(position) for position in positions]
        velocities = np.array(shared.at_slots([s.velocities for s in self.inputs.sources]))[sides]
        return {
            positions[row]: self.inputs.tune(notes, alignment, positions[row])
            for alignment, rows in by_alignment.items()
            for row, notes in zip(
                rows, alignment.grid.notes(symbols[rows], velocities[rows]), strict=True
            )
        }

    def _labels(
        self, columns: list[float], alignments: Mapping[float, BlendAlignment], ties: Repeats
    ) -> dict[float, Ints]:
        """Each column's concept sequence: an input's own at the edges, and decoded between."""
        model, settings = self.model, self.settings
        own = [source.labels(model.concept) for source in self.inputs.sources]
        labels = {0.0: own[0], 1.0: own[1]}
        if inner := [column for column in columns if column not in labels]:
            aligned = [alignments[column] for column in inner]
            constraints = {
                each: column_constraints(each, self.inputs.pitch_range, model.window, ties)
                for each in {*aligned}
            }
            places = np.array(inner)
            decoded = model.decode_labels(
                _interpolate(
                    aligned[0].at_beats(self.concept_means), places, settings.concept_noise
                ),
                np.array([each.conditioning(each.side) for each in aligned]),
                [constraints[each] for each in aligned],
                [
                    *_copy_bias(aligned[0].at_slots(own), places, settings.copy_labels),
                    label_interval_prior(model.concept.known, self.interval_nats, settings.notes),
                ],
                self._sampling(0),
            )
            labels.update(zip(inner, decoded, strict=True))
        return labels

    def _melodies(
        self,
        positions: list[Position],
        labels: Mapping[float, Ints],
        alignments: Mapping[float, BlendAlignment],
        ties: Repeats,
    ) -> Ints:
        model, settings, shared = self.model, self.settings, alignments[positions[0].concept]
        # Cells in one column and near one input differ only in their latents: they are a group.
        groups: dict[tuple[float, int], int] = {}
        of_row = [
            groups.setdefault((each.concept, self.inputs.nearer(each)), len(groups))
            for each in positions
        ]
        asked = [(alignments[col], side, self._last_note(labels[col])) for col, side in groups]
        constraints = {
            each: cell_constraints(*each, self.inputs.pitch_range, model.window, ties)
            for each in {*asked}
        }
        concepts, residuals = np.array(positions).T
        means = shared.at_beats(self.residual_means)
        mismatch = MISMATCH_NOISE_LEVEL * np.sqrt(abs(concepts - residuals))[:, None]
        symbols = model.decode_melodies(
            _interpolate(means, residuals, settings.residual_noise).at_least(mismatch),
            np.array([labels[column] for column, _ in groups]),
            np.array([alignments[column].conditioning(side) for column, side in groups]),
            [constraints[each] for each in asked],
            [
                *_copy_bias(shared.symbols, residuals, settings.copy_notes),
                IntervalPrior(self.interval_nats),
            ],
            self._sampling(1),
            np.array(of_row),
        )
        return merge_rests(symbols)

    def _sampling(self, stage: int) -> Sampling:
        random = np.random.default_rng(self.seeds[stage])
        return Sampling(random, self.settings.temperature, shared_noise=True)

    def _last_note(self, labels: Ints) -> int | None:
        """The last slot at which the labels call for a note, if the concept's do."""
        known = self.model.concept.known
        if known.has_rhythm or known is CONCEPTS["skeleton"]:
            return int((labels >= known.first_note_label).nonzero()[0][-1])
        return None


def _eased(positions: Floats) -> Floats:
    """Positions moved toward the middle, since notes change little until a latent nears it."""
    offset = 2 * positions - 1
    return (1 + offset * abs(offset) ** 0.7) / 2


def _interpolate(ends: Sequence[Floats], positions: Floats, midway_noise: float) -> Latents:
    """Points on the line between two latents, with a noise level that peaks halfway."""
    weight = _eased(positions)
    noise_level = midway_noise * np.sqrt(4 * weight * (1 - weight))
    values = ends[0] + weight[:, None, None] * (ends[1] - ends[0])
    return Latents(values, noise_level[:, None].repeat(len(ends[0]), 1))


def _copy_bias(ends: Sequence[Ints], positions: Floats, nats: float) -> list[LogitBias]:
    """Favour the choices of both inputs, the nearer one's more."""
    weight = _eased(positions)
    return [CopyBias(np.array(ends), nats * np.array([1 - weight, weight]).T)] if nats else []


def _split_if_unchanged(symbols: Ints, alignment: BlendAlignment) -> None:
    """If a corner has come out as the input that gave it its skeleton, split some of its notes.

    They are repeated wherever the other input starts a note. If that is nowhere, because this one
    already has all of the other's onsets, the longest note is split.
    """
    source, other = alignment.sources[alignment.side], alignment.symbols[1 - alignment.side]
    if (symbols != source.symbols).any() or (symbols == other).all():
        return
    held = (symbols == HOLD) & ~source.grid.resting & alignment.grid.usable
    slots = np.flatnonzero(held & (other >= PITCH))
    if not len(slots) and (free := np.flatnonzero(held & ~source.unused_subdivisions)).size:
        longest = free[source.note_index[free] == np.bincount(source.note_index[free]).argmax()]
        slots = longest[len(longest) // 2 :][:1]
    symbols[slots] = PITCH + source.pitches[source.note_index[slots]]
