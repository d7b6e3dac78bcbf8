"""Runs the decoders: slot by slot, under steering."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from motivic.arrays import Bools, Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.pitch_window import PitchWindow
from motivic.concepts.repeats import Repeats
from motivic.concepts.symbols import HOLD, REST, SLOTS
from motivic.melody.gait import Gait
from motivic.melody.steering import FreeSteering, LabelSteering, MelodySteering, Steering
from motivic.melody.vae.network import Network
from motivic.melody.walk import Latents, Walk
from motivic.melody.wishes import REPEATS, Wishes

_REPEAT_BONUS = -np.log(REPEATS)
#: A choice that leads by this many nats in every row is made without asking the network.
_SETTLED = 40
#: The most beats that are decoded at once, over all rows.
_BATCH_BEATS = 64_000
#: A step of the decoder costs little more for this many rows than for one.
_FEWEST_ROWS = 4

Wrap: TypeAlias = Callable[[Steering], Steering]


def row_batches(rows: int, beats: int, fewest: int = _FEWEST_ROWS) -> list[int]:
    """How many rows to decode at a time, so that memory doesn't grow with their number."""
    most = max(_BATCH_BEATS // beats, fewest)
    return [min(most, rows - done) for done in range(0, rows, most)]


class Pull(NamedTuple):
    """Sequences that rows are drawn toward, slot by slot."""

    sequences: Ints  # sequences x slots
    nats: Floats  # rows x sequences

    def toward(self, choices: Ints, slots: Bools) -> Floats:
        """(slots, rows, choices) The nats for each choice at some of the slots."""
        chosen = self.sequences.T[slots, :, None] == choices
        return self.nats.astype(np.float32) @ chosen.astype(np.float32)


class _Given(NamedTuple):
    """The label tokens and the cues of each kind of row, and each row's kind."""

    labels: Ints
    cues: Floats
    kinds: Ints
    #: (last token, choices) Nats to add to the logits.
    lean: Floats | None
    pull: Pull | None
    wrap: Wrap | None
    #: (slots,) Where the masks may well leave no choice.
    pinned: Bools | bool = False


@dataclass(frozen=True)
class Decoder:
    """Decodes rows of one length. A `temperature` of 0 takes the likeliest token."""

    concept: Concept
    view: PitchWindow
    repeats: Repeats
    random: np.random.Generator
    #: Whether all rows share their sampling noise, so that near latents give near melodies.
    together: bool = False
    gait: Gait | None = None

    def labels(
        self,
        network: Network,
        latents: Latents,
        cues: Floats,
        wishes: Sequence[Wishes],
        *,
        temperature: float,
        pull: Pull | None = None,
        wrap: Wrap | None = None,
    ) -> Ints:
        """(rows, slots) Sequences of the concept. `cues` and `wishes` are shared or per row."""
        rows, beats = latents.blur.shape
        steering: Steering
        if self.concept.exact:
            steering = LabelSteering(self.concept.known, wishes, rows)
        else:
            steering = FreeSteering(len(self.concept.label_names), rows, beats * SLOTS)
        tokens = self.view.label_tokens(self.concept)[steering.choices]
        nothing = np.zeros((len(cues), beats * SLOTS), np.int64)
        lean = self.gait.of_labels(self.concept.known, tokens) if self.gait else None
        given = _Given(nothing, cues, np.arange(rows) % len(cues), lean, pull, wrap)
        return self._run(network, latents, given, steering, tokens, temperature)

    def melodies(
        self,
        network: Network,
        latents: Latents,
        labels: Ints,
        cues: Floats,
        wishes: Sequence[Wishes],
        *,
        temperature: float,
        kinds: Ints | None = None,
        pull: Pull | None = None,
        wrap: Wrap | None = None,
    ) -> Ints:
        """(rows, slots) Symbols that have the given labels: exactly, for a stepwise concept.

        `labels`, `cues` and `wishes` are shared, per row, or for each of the rows' `kinds`.
        """
        kinds = np.arange(len(latents.blur)) % len(labels) if kinds is None else kinds
        held = labels * self.concept.exact
        steering = MelodySteering(self.concept.known, held, wishes, kinds, self.repeats)
        cues = cues.repeat(len(labels) // len(cues), 0)
        tokens = self.view.tokens[steering.choices]
        lean = self.gait.of_pitches(tokens) if self.gait else None
        told = self.view.label_tokens(self.concept)[labels]
        given = _Given(told, cues, kinds, lean, pull, wrap, steering.pinned)
        return self._run(network, latents, given, steering, tokens, temperature)

    def _run(
        self,
        network: Network,
        latents: Latents,
        given: _Given,
        steering: Steering,
        tokens: Ints,
        temperature: float,
    ) -> Ints:
        rows, beats = latents.blur.shape
        steering = given.wrap(steering) if given.wrap else steering
        walk = Walk(network, latents, given.labels, given.cues, given.kinds)
        chosen = steering.forced.T.copy()  # slots x rows
        # After the last choice, all that is left is forced.
        last = steering.open.nonzero()[0].max(initial=-1)
        slots = (steering.open | chosen.any(1))[: last + 1].nonzero()[0].tolist()
        is_open, origins = steering.open.tolist(), self.repeats.slots.tolist()
        pinned, every = (steering.open & given.pinned).tolist(), np.arange(rows)

        # Only above 1 does the temperature rescale logits, so that they never outweigh a wish.
        cooling = 1 / max(temperature, 1)
        if self.together:  # by slot, so that it is the same whichever rows are asked for
            draws = gumbel(self.random, (beats * SLOTS, 1, len(tokens)))[steering.open]
        else:
            draws = gumbel(self.random, (sum(is_open), rows, len(tokens)))
        draws *= temperature * cooling
        if given.pull:
            draws = draws + given.pull.toward(steering.choices, steering.open)
        lean, noise = given.lean, iter(draws)

        with np.errstate(divide="ignore"):
            for slot in slots:
                if is_open[slot]:
                    scores = next(noise) + steering.bias(slot)
                    if repeated := origins[slot] != slot:
                        scores[every, chosen[origins[slot]]] += _REPEAT_BONUS
                    if not ((repeated or pinned[slot] or slot == last) and _settled(scores)):
                        logits = walk.logits(slot).take(tokens, 1)
                        scores += logits if cooling == 1 else logits * cooling
                        if lean is not None:
                            scores += lean.take(walk.recent[:, 0], 0)
                    scores.argmax(1, chosen[slot])
                if slot != last:
                    steering.advance(slot, choice := chosen[slot])
                    walk.take(slot, tokens.take(choice))
        return steering.choices[chosen.T]


def _settled(scores: Floats) -> bool:
    return np.count_nonzero(scores > scores.max(1, keepdims=True) - _SETTLED) == len(scores)


def gumbel(random: np.random.Generator, size: tuple[int, ...]) -> Floats:
    """Noise under which the largest logit is a sample from their softmax."""
    return -np.log(random.standard_exponential(size, np.float32) + 1e-30)


def tidy(symbols: Ints) -> Ints:
    """Drop rests that start during a rest, so that equal melodies have equal symbols."""
    rows, slots = symbols.nonzero()
    rests = symbols[rows, slots] == REST
    again = rests[1:] & rests[:-1] & (rows[1:] == rows[:-1])
    symbols[rows[1:][again], slots[1:][again]] = HOLD
    return symbols
