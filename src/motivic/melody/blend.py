"""Concept-axes interpolation (ExtRes section 2.3)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from motivic import arguments
from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept, to_c_major
from motivic.concepts.grid import Grid
from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats, beat_contents, beat_onsets
from motivic.concepts.symbols import HOLD, PITCH
from motivic.melody import wishes as ranks
from motivic.melody.decode import Decoder, Pull, row_batches, tidy
from motivic.melody.frame import Frame, check_meters
from motivic.melody.gait import Gait
from motivic.melody.source import Source, encode
from motivic.melody.tuning import FOREIGN_BLUR, tuning_for
from motivic.melody.vae import model as models
from motivic.melody.walk import Latents
from motivic.melody.wishes import WIDEST_MARGIN, Wishes, near_range
from motivic.music import Note, Tune
from motivic.render.notebook import Rows
from motivic.runtime.folder import Folder


class _Place(NamedTuple):
    """A cell's place between `a` (0) and `b` (1) on each axis."""

    concept: float
    rest: float


def blend(
    a: Tune,
    b: Tune,
    *,
    concept: str | Concept = "contour",
    steps: int = 5,
    seed: int | None = None,
    match_key: bool = False,
    model: Folder = None,
) -> list[list[Tune]]:
    """Make a grid of tunes between two: `grid[row][column]`.

    Columns go from `a`'s concept to `b`'s, and the cells of one share its sequence exactly. Rows
    go from `a`'s rest to `b`'s. `grid[0][0]` is `a` and `grid[-1][-1]` is `b`. Each cell is in
    the nearer tune's key; `match_key` first transposes `b` to the key signature of `a`.

    >>> import motivic
    >>> a, b = motivic.read("examples/lanterns.abc"), motivic.read("examples/harbour.abc")
    >>> grid = motivic.blend(a, b, concept="contour", steps=3, seed=1)
    >>> len(grid), grid[0][0] == a, grid[-1][-1] == b
    (3, True, True)
    """
    steps = arguments.whole("steps", steps, 2, arguments.MOST_STEPS)
    axis = [step / (steps - 1) for step in range(steps)]
    places = [_Place(column, row) for row in axis for column in axis]
    cells = _Blender(a, b, concept, seed, match_key, model).cells(places)
    return Rows(cells[row * steps : (row + 1) * steps] for row in range(steps))


def blend_at(
    a: Tune,
    b: Tune,
    at: tuple[float, float],
    *,
    concept: str | Concept = "contour",
    seed: int | None = None,
    match_key: bool = False,
    model: Folder = None,
) -> Tune:
    """Make the one blend at `(concept, rest)`, each from 0 for `a`'s to 1 for `b`'s."""
    place = _Place(*arguments.pair("at", at))
    return _Blender(a, b, concept, seed, match_key, model).cells([place])[0]


class _Blender:
    def __init__(
        self,
        a: Tune,
        b: Tune,
        concept: str | Concept,
        seed: int | None,
        match_key: bool,
        model: Folder,
    ) -> None:
        pair = models.load(concept, model)
        self.extraction, self.residual = pair.extraction, pair.residual
        self.tuning = tuning_for(pair)
        self.seeds = arguments.generator(seed).integers(2**63, size=2)
        first, second = Source(a), Source(b)
        check_meters(a, b)
        if match_key:
            semitones = (7 * (a.key.fifths - b.key.fifths) + 6) % 12 - 6
            second = Source(b.transposed(semitones))
        self.ends = (a, second.tune)
        self.concept = pair.concept.for_key(a.key)
        # A concept that reads tunes in their keys is blended in the first's.
        self.to_key = to_c_major(second.tune.key) - to_c_major(a.key) if self.concept.in_key else 0
        movable = self.concept.known.ignores_octave or self.concept.known.names_pitches
        self.octaves = _octaves_apart(first, second) if movable else 0
        if shift := self.to_key - 12 * self.octaves:
            second = Source(replace(second.tune, accompaniment=()).transposed(shift))
        self.sources = (first, second)
        self._shared_wishes: dict[tuple[Frame, int], Wishes] = {}
        self.gait = Gait(
            [first.pitches, second.pitches],
            repeats=self.tuning.repeats,
            leaps=self.tuning.leaps,
            notes=self.tuning.notes,
        )
        self.span = near_range(min(first.low, second.low), max(first.high, second.high))
        self.view = PitchWindow(sum(self.span) / 2)
        self.own, self.rests = (
            [each.mean for each in encode(self.sources, network, self.view, self.concept, rest)]
            for network, rest in ((self.extraction, False), (self.residual, True))
        )

    def cells(self, places: Sequence[_Place]) -> list[Tune]:
        arguments.check_size(len(places), max(source.grid.beats for source in self.sources))
        made = {_Place(0, 0): self.ends[0], _Place(1, 1): self.ends[1]}
        columns: dict[float, list[_Place]] = defaultdict(list)
        for place in places:
            if place not in made:
                columns[place.concept].append(place)
        frames = Frame.between(self.sources, columns)
        alike: dict[bytes, list[list[_Place]]] = defaultdict(list)
        for position, column in columns.items():
            alike[frames[position].layout].append(column)
        for group in alike.values():
            beats = len(group[0]) * frames[group[0][0].concept].grid.beats
            for count in row_batches(len(group), beats, 1):
                made |= self._decode(
                    [place for column in group[:count] for place in column], frames
                )
                del group[:count]
        return [made[place] for place in places]

    def _decode(self, places: list[_Place], frames: dict[float, Frame]) -> dict[_Place, Tune]:
        """The cells of columns whose beats line up, decoded together."""
        any_frame = frames[places[0].concept]
        repeats = self._repeats(any_frame)
        first, decoder = (
            Decoder(self.concept, self.view, repeats, np.random.default_rng(seed), True, self.gait)
            for seed in self.seeds
        )
        labels = self._labels(first, sorted({place.concept for place in places}), frames)

        # Cells in one column and near one input differ only in their latents.
        kinds: dict[tuple[float, int], list[int]] = defaultdict(list)
        for row, place in enumerate(places):
            kinds[place.concept, self._nearer(place)].append(row)
        kind_of = np.empty(len(places), np.int64)
        for kind, rows in enumerate(kinds.values()):
            kind_of[rows] = kind

        concepts, rests = np.array(places).T
        latents = _between(any_frame.aligned(self.rests), rests, self.tuning.rest_halfway)
        foreign = FOREIGN_BLUR * np.sqrt(abs(concepts - rests))[:, None]
        # Their wishes depend on the column only through its frame and its last note.
        asked = [(frames[column], side, self._last_note(labels[column])) for column, side in kinds]
        wishes = {each: self._melody_wishes(*each, repeats) for each in {*asked}}
        symbols = decoder.melodies(
            self.residual,
            latents._replace(blur=np.maximum(latents.blur, foreign)),
            np.array([labels[column] for column, _ in kinds]),
            np.array([frames[column].cues(side) for column, side in kinds]),
            [wishes[each] for each in asked],
            temperature=self.tuning.blend_temperature,
            kinds=kind_of,
            pull=_pull(any_frame.symbols, rests, self.tuning.rest_pull),
        )
        symbols = tidy(symbols)
        for row, place in enumerate(places):
            if {*place} == {0, 1} and self.concept.exact and self.concept.known.lets_notes_split:
                _unlike_input(symbols[row], frames[place.concept])
        on_grid: dict[Grid, list[int]] = defaultdict(list)
        for row, place in enumerate(places):
            on_grid[frames[place.concept].grid].append(row)
        loudness = [
            s.velocities[slots] for s, slots in zip(self.sources, any_frame.slots, strict=True)
        ]
        velocities = np.array([loudness[side] for _, side in kinds])[kind_of]
        return {
            places[row]: self._tune(notes, frames[places[row].concept], places[row])
            for grid, rows in on_grid.items()
            for row, notes in zip(rows, grid.notes(symbols[rows], velocities[rows]), strict=True)
        }

    def _labels(
        self, decoder: Decoder, columns: list[float], frames: dict[float, Frame]
    ) -> dict[float, Ints]:
        """Each column's concept sequence: an input's own at the edges, and decoded between."""
        labels = {float(side): s.labels(self.concept) for side, s in enumerate(self.sources)}
        if positions := [column for column in columns if column not in labels]:
            inner = [frames[position] for position in positions]
            wishes = {frame: self._label_wishes(frame, decoder.repeats) for frame in {*inner}}
            own = [labels[side][slots] for side, slots in enumerate(inner[0].slots)]
            decoded = decoder.labels(
                self.extraction,
                _between(
                    inner[0].aligned(self.own), np.array(positions), self.tuning.concept_halfway
                ),
                np.array([frame.cues(frame.side) for frame in inner]),
                [wishes[frame] for frame in inner],
                temperature=self.tuning.blend_temperature,
                pull=_pull(own, np.array(positions), self.tuning.concept_pull),
            )
            labels.update(zip(positions, decoded, strict=True))
        return labels

    def _nearer(self, place: _Place) -> int:
        """Which input a cell is nearer to. A tie goes to the axis that carries the pitches."""
        lean = place.concept + place.rest - 1
        return int(lean > 0 if abs(lean) > 1e-9 else self._pitch_position(place) > 0.5)

    def _pitch_position(self, place: _Place) -> float:
        return place.concept if self.concept.known.names_pitches else place.rest

    def _repeats(self, frame: Frame) -> Repeats:
        """What both inputs repeat, the blend repeats."""
        held = [
            [contents[beat] for beat in beats.tolist()]
            for contents, beats in zip(
                (beat_contents(source.grid) for source in self.sources), frame.beats, strict=True
            )
        ]
        onsets = np.maximum(*frame.aligned([beat_onsets(source.grid) for source in self.sources]))
        return Repeats.find(frame.grid, list(zip(*held, strict=True)), onsets)

    def _wishes(self, frame: Frame, side: int) -> Wishes:
        """A cell's wishes for key, register and onsets."""
        if (frame, side) not in self._shared_wishes:
            wishes = self._shared_wishes[frame, side] = Wishes(frame.usable, *self.span)
            wishes.in_key(self.sources[side].palette[frame.beats[side]])
            wishes.in_register(self.sources[side], self.view, frame.slots[side])
        return self._shared_wishes[frame, side].copy()

    def _label_wishes(self, frame: Frame, repeats: Repeats) -> Wishes:
        """A column starts and ends as its nearer input does, and has a note wherever both do."""
        wishes = self._wishes(frame, frame.side)
        wishes.share_pitches(repeats)
        first, last = frame.outer_notes
        wishes.weights[:first, PITCH:] = wishes.weights[last + 1 :, PITCH:] = ranks.MUST
        wishes.weights[[first, last], :PITCH] = ranks.MUST
        wishes.weights[(np.minimum(*frame.symbols) >= PITCH) & frame.usable, :PITCH] = ranks.MUST
        wishes.end_on(self.sources[frame.side].pitches[-1], last, ranks.ENDING)
        return wishes

    def _last_note(self, labels: Ints) -> int | None:
        """The last slot at which the labels call for a note, if the concept's do."""
        known = self.concept.known
        if known.has_rhythm or known is CONCEPTS["skeleton"]:
            return int((labels >= known.first_note_label).nonzero()[0][-1])
        return None

    def _melody_wishes(self, frame: Frame, side: int, last: int | None, repeats: Repeats) -> Wishes:
        wishes = self._wishes(frame, side)
        if last is None:
            first, last = frame.outer_notes
            wishes.weights[[first, last], :PITCH] = wishes.weights[last + 1 :, PITCH:] = ranks.MUST
        wishes.end_on(self.sources[side].pitches[-1], last, ranks.ENDING)
        wishes.share_pitches(repeats)
        return wishes

    def _tune(self, notes: tuple[Note, ...], frame: Frame, place: _Place) -> Tune:
        side = self._nearer(place)
        first, second = self.ends
        tempo = first.tempo + (second.tempo - first.tempo) * sum(place) / 2
        tune = Tune(
            notes,
            meters=frame.meters,
            keys=frame.keys(side),
            tempos=((frame.meters[0][0], float(round(tempo))),),
            title=" + ".join(tune.title for tune in self.ends if tune.title),
            written_pickup=self.ends[frame.side].has_pickup,
            program=self.ends[side].program,
        )
        shift = 12 * round(self.octaves * self._pitch_position(place)) - side * self.to_key
        return tune.transposed(shift) if shift else tune


def _unlike_input(symbols: Ints, frame: Frame) -> None:
    """If a corner has come out as the input that gave it its skeleton, split some of its notes.

    They are struck again wherever the other input starts a note. If that is nowhere, because
    this one already strikes wherever the other does, the longest note is split.
    """
    source, others = frame.sources[frame.side], frame.symbols[1 - frame.side]
    held = (symbols == HOLD) & ~source.resting & frame.grid.usable
    if (symbols != source.symbols).any() or (symbols == others).all():
        return
    slots = np.flatnonzero(held & (others >= PITCH))
    if not len(slots) and (free := np.flatnonzero(held & ~source.too_fine)).size:
        longest = free[source.note[free] == np.bincount(source.note[free]).argmax()]
        slots = longest[len(longest) // 2 :][:1]
    symbols[slots] = PITCH + source.pitches[source.note[slots]]


def _octaves_apart(first: Source, second: Source) -> int:
    """Tunes in far registers are blended in the first's, and each cell then moved by octaves."""
    gap = (second.low + second.high - first.low - first.high) / 2
    shift = 12 * round(gap / 12) if abs(gap) > 12 else 0
    low, high = min(first.low, second.low - shift), max(first.high, second.high - shift)
    fits = low + min(shift, 0) >= WIDEST_MARGIN and high + max(shift, 0) <= 127 - WIDEST_MARGIN
    return shift // 12 if fits else 0


def _along(positions: Floats) -> Floats:
    """Positions drawn toward the middle, since notes change little until a latent nears it."""
    offset = 2 * positions - 1
    return (1 + offset * abs(offset) ** 0.7) / 2


def _pull(ends: Sequence[Ints], positions: Floats, nats: float) -> Pull | None:
    """Draw each row toward the choices of both inputs, the nearer one's more."""
    along = _along(positions)
    return Pull(np.array(ends), nats * np.array([1 - along, along]).T) if nats else None


def _between(ends: Sequence[Floats], positions: Floats, halfway: float) -> Latents:
    """Points on the line between two latents, blurred the more the farther from both."""
    along = _along(positions)
    blur = halfway * np.sqrt(4 * along * (1 - along))
    values = ends[0] + along[:, None, None] * (ends[1] - ends[0])
    return Latents(values, blur[:, None].repeat(len(ends[0]), 1))
