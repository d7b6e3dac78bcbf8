"""Decodes a blend's cells from latents on the line between the two tunes'."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.motifs import Motifs
from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.symbols import HOLD, PITCH, merge_rests
from motivic.melody.blending.alignment import BlendAlignment
from motivic.melody.blending.constraints import blend_constraints, required_notes
from motivic.melody.blending.inputs import BlendInputs, Position
from motivic.melody.blending.schedule import even_weights, staggered_weights
from motivic.melody.blending.settings import blend_settings
from motivic.melody.decoding.biases import IntervalPrior, LogitBias
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.decoder import Sampling, batch_sizes, decode
from motivic.melody.vae.extres import ExtRes
from motivic.melody.vae.hyperparameters import MISMATCH_NOISE_LEVEL
from motivic.melody.vae.latents import Latents
from motivic.melody.vae.model import VaePair
from motivic.melody.vae.network import VaeConditioning
from motivic.melody.variation.biases import RunBias
from motivic.melody.variation.skeletons import SkeletonAsMelody
from motivic.music import Tune


class Interpolator:
    def __init__(self, pair: VaePair, inputs: BlendInputs, random: np.random.Generator) -> None:
        self.inputs, self.settings = inputs, blend_settings(pair)
        window = PitchWindow((inputs.pitch_range.low + inputs.pitch_range.high) / 2)
        self.model = ExtRes.of(pair, inputs.tunes[0].key, window)
        #: For the labels and the melodies. Every batch starts afresh from these.
        self.seeds = random.integers(2**63, size=2)
        #: The order in which the half bars cross.
        self.order = random.random(2 * max(len(each.tune.bars) for each in inputs.sources) + 4)
        self.concept_means = [each.mean for each in self.model.encode(inputs.sources, "extraction")]
        self.residual_means = [each.mean for each in self.model.encode(inputs.sources, "residual")]
        self._known_constraints: dict[tuple[BlendAlignment, int, bool], Constraints] = {}

    def cells(self, positions: Sequence[Position]) -> list[Tune]:
        """The tune at each position. Columns with the same alignment are decoded together."""
        made = {Position(0, 0): self.inputs.tunes[0], Position(1, 1): self.inputs.tunes[1]}
        columns: dict[float, list[Position]] = defaultdict(list)
        for position in positions:
            if position not in made:
                columns[position.concept].append(position)
        together: dict[BlendAlignment, list[list[Position]]] = defaultdict(list)
        for column, alignment in BlendAlignment.between(self.inputs.sources, columns).items():
            together[alignment].append(columns[column])
        for alignment, waiting in together.items():
            beats = len(waiting[0]) * alignment.grid.beats
            for count in batch_sizes(len(waiting), beats, fewest=1):
                batch = [position for cells in waiting[:count] for position in cells]
                made.update(zip(batch, self._decode(batch, alignment), strict=True))
                del waiting[:count]
        return [made[position] for position in positions]

    def _decode(self, positions: list[Position], alignment: BlendAlignment) -> list[Tune]:
        """Each column has an input's own concept sequence at the edges, and a new one between."""
        concept, sources = self.model.concept, self.inputs.sources
        labels = {float(side): source.labels(concept) for side, source in enumerate(sources)}
        if inner := sorted({each.concept for each in positions} - labels.keys()):
            labels.update(zip(inner, self._labels(np.array(inner), alignment), strict=True))
        symbols = self._melodies(positions, labels, alignment)
        for row, position in enumerate(positions):
            if {*position} == {0, 1} and concept.exact and concept.known.lets_notes_split:
                _split_if_unchanged(symbols[row], alignment)
        sides = [self.inputs.nearer(position) for position in positions]
        velocities = np.array(alignment.at_slots([source.velocities for source in sources]))
        melodies = zip(alignment.grid.notes(symbols, velocities[sides]), positions, strict=True)
        return [self.inputs.tune(notes, alignment, position) for notes, position in melodies]

    def _labels(self, columns: Floats, alignment: BlendAlignment) -> Ints:
        """(columns, slots) The concept sequences of some inner columns."""
        model, known, side = self.model, self.model.concept.known, alignment.side
        weights = self._concept_weights(columns, alignment)
        latents = _interpolate(
            alignment.at_beats(self.concept_means), weights, self.settings.concept_noise
        )
        conditioning = alignment.conditioning(side)[None]
        constraints = self._constraints(alignment, side, rhythm=True)
        if known.names_pitches:
            # These labels are themselves a melody, which can follow the motifs and the chords.
            own = alignment.symbols[side]
            repeats = required_notes(alignment) | (own >= PITCH) & (known.extract(own) == HOLD)
            groups = np.zeros(len(columns), np.int64)
            given = VaeConditioning(
                latents, 0 * own[None], conditioning, groups, model.window.tokens
            )
            network = SkeletonAsMelody(model.extraction, repeats)
            biases = self._pitch_biases(self.settings.notes)
            melodies = decode(network, given, [constraints], biases, self._sampling(0))
            return known.extract(melodies)
        labels = model.decode_labels(latents, conditioning, [constraints], (), self._sampling(0))
        has_shapes = alignment.motifs and len(alignment.motifs.copies)
        if has_shapes and known.has_rhythm and known.stateful:
            return self._suited_to_motifs(labels, columns, alignment)
        return labels

    def _suited_to_motifs(self, labels: Ints, columns: Floats, alignment: BlendAlignment) -> Ints:
        """The labels of melodies that follow some labels, but put the motifs first.

        A contour that goes up into a motif may leave no way to start it on its own pitch.
        """
        model, side, rhythm = self.model, alignment.side, CONCEPTS["rhythm"]
        given = VaeConditioning(
            self._residuals([Position(each, each) for each in columns.tolist()], alignment),
            model.window.label_tokens(model.concept)[labels],
            alignment.conditioning(side)[None].repeat(len(labels), 0),
            np.arange(len(labels)),
            model.window.tokens,
        )
        known = model.concept.known
        rhythms = np.where(
            labels >= known.first_note_label, PITCH, labels != known.table[HOLD, HOLD]
        )
        constraints = self._constraints(alignment, side, rhythm=False).keeping(rhythm, rhythms)
        biases, sampling = self._pitch_biases(), self._sampling(1)
        return known.extract(decode(model.residual, given, [constraints], biases, sampling))

    def _melodies(
        self, positions: list[Position], labels: Mapping[float, Ints], alignment: BlendAlignment
    ) -> Ints:
        """(cells, slots) Where the residual holds all of the pitch, it also decides the shapes."""
        only_rhythm = self.model.concept is CONCEPTS["rhythm"]
        is_far = [only_rhythm and abs(each.residual - alignment.side) > 0.5 for each in positions]
        symbols = np.empty((len(positions), len(alignment.grid.symbols)), np.int64)
        for far in {*is_far}:
            rows = [row for row, each in enumerate(is_far) if each == far]
            motifs = alignment.common_motifs if far else alignment.motifs
            symbols[rows] = self._decode_cells(
                [positions[row] for row in rows], labels, alignment, motifs
            )
        return merge_rests(symbols)

    def _decode_cells(
        self,
        positions: list[Position],
        labels: Mapping[float, Ints],
        alignment: BlendAlignment,
        motifs: Motifs | None,
    ) -> Ints:
        # Cells in one column and near one input differ only in their latents: they are a group.
        groups: dict[tuple[float, int], int] = {}
        of_row = [
            groups.setdefault((each.concept, self.inputs.nearer(each)), len(groups))
            for each in positions
        ]
        free_rhythm = not self.model.concept.known.has_rhythm
        constraints = {
            side: replace(self._constraints(alignment, side, rhythm=free_rhythm), motifs=motifs)
            for side in {side for _, side in groups}
        }
        return self.model.decode_melodies(
            self._residuals(positions, alignment),
            np.array([labels[column] for column, _ in groups]),
            np.array([alignment.conditioning(side) for _, side in groups]),
            [constraints[side] for _, side in groups],
            self._pitch_biases(),
            self._sampling(1),
            np.array(of_row),
        )

    def _concept_weights(self, columns: Floats, alignment: BlendAlignment) -> Floats:
        own = alignment.at_slots([each.labels(self.model.concept) for each in self.inputs.sources])
        even = even_weights(alignment, columns, np.array([alignment.side]))
        staggered = staggered_weights(alignment, columns, self.order, np.not_equal(*own))
        return even + self.settings.stagger * (staggered - even)

    def _residuals(self, positions: list[Position], alignment: BlendAlignment) -> Latents:
        """A residual fits another tune's labels only loosely, so there it has more noise."""
        columns, rows = np.array(positions).T
        weights = even_weights(alignment, rows, np.array([*map(self.inputs.nearer, positions)]))
        means = alignment.at_beats(self.residual_means)
        latents = _interpolate(means, weights, self.settings.residual_noise)
        mismatch = abs(self._concept_weights(columns, alignment) - weights)
        return latents.at_least(MISMATCH_NOISE_LEVEL * np.sqrt(mismatch))

    def _constraints(self, alignment: BlendAlignment, side: int, *, rhythm: bool) -> Constraints:
        if (asked := (alignment, side, rhythm)) not in self._known_constraints:
            self._known_constraints[asked] = blend_constraints(
                alignment, side, self.inputs.pitch_range, self.model.window, rhythm
            )
        return self._known_constraints[asked]

    def _pitch_biases(self, notes: float = 0) -> list[LogitBias]:
        settings, biases = self.settings, list[LogitBias]()
        if settings.repeats or settings.leaps or notes:
            biases.append(IntervalPrior(settings.repeats, settings.leaps, notes))
        return [*biases, RunBias(settings.runs)] if settings.runs else biases

    def _sampling(self, stage: int) -> Sampling:
        random = np.random.default_rng(self.seeds[stage])
        return Sampling(random, self.settings.temperature, shared_noise=True)


def _interpolate(ends: Sequence[Floats], weights: Floats, midway_noise: float) -> Latents:
    """Points on the line between two latents, with a noise level that peaks halfway."""
    values = ends[0] + weights[..., None] * (ends[1] - ends[0])
    return Latents(values, midway_noise * np.sqrt(4 * weights * (1 - weights)))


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
