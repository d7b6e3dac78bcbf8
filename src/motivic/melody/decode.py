"""Runs the decoders: a beat at a time, slot by slot, under steering."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motivic.concepts import Concept
from motivic.concepts.symbols import HOLD, PITCH, REST, SLOTS, Bools, Floats, Ints
from motivic.melody.gait import Gait
from motivic.melody.model import Network
from motivic.melody.repeats import Repeats
from motivic.melody.steering import LabelSteering, MelodySteering, Steering
from motivic.melody.view import RECENT, View
from motivic.melody.wishes import REPEATS, Wishes

_REPEAT_BONUS = -np.log(REPEATS)
#: The most beats that are decoded at once, over all rows.
_BATCH_BEATS = 64_000


def row_batches(rows: int, beats: int) -> list[int]:
    """How many rows to decode at a time, so that memory stays bounded."""
    most = max(_BATCH_BEATS // beats, 1)
    return [min(most, rows - done) for done in range(0, rows, most)]


class Latents(NamedTuple):
    """Points in one latent space, a row each."""

    values: Floats  # rows x beats x latent size
    #: (rows, beats) How much of each is noise, from 0 to 1. See `motivic.training.network`.
    blur: Floats


class Pull(NamedTuple):
    """Sequences that rows are drawn toward, slot by slot."""

    sequences: Ints  # sequences x slots
    nats: Floats  # rows x sequences

    def toward(self, choices: Ints, slots: Bools) -> Floats:
        """(slots, rows, choices) The nats for each choice at some of the slots."""
        return self.nats @ (self.sequences.T[slots, :, None] == choices)


class _Given(NamedTuple):
    """The label tokens and the cues of each kind of row, and each row's kind."""

    labels: Ints
    cues: Floats
    kinds: Ints
    #: (last token, choices) Nats to add to the logits.
    lean: Floats | None
    pull: Pull | None


def turn(mean: Floats, blur: Floats, noise: Floats) -> Latents:
    """Turn a posterior mean toward a draw from the prior, by an angle whose sine is `blur`."""
    sine = blur[..., None]
    return Latents(np.sqrt(1 - sine**2) * mean + sine * noise, blur)


@dataclass(frozen=True)
class Decoder:
    """Decodes rows of one length. A `temperature` of 0 takes the likeliest token."""

    concept: Concept
    view: View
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
    ) -> Ints:
        """(rows, slots) Sequences of the concept. `cues` and `wishes` are shared or per row."""
        rows, beats = latents.blur.shape
        steering = LabelSteering(self.concept, wishes, rows)
        tokens = self.view.label_tokens(self.concept)[steering.choices]
        nothing = np.zeros((len(cues), beats * SLOTS), np.int64)
        lean = self.gait.of_labels(self.concept, tokens) if self.gait else None
        given = _Given(nothing, cues, np.arange(rows) % len(cues), lean, pull)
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
    ) -> Ints:
        """(rows, slots) Symbols that have exactly the given labels.

        `labels`, `cues` and `wishes` are shared, per row, or for each of the rows' `kinds`.
        """
        kinds = np.arange(len(latents.blur)) % len(labels) if kinds is None else kinds
        steering = MelodySteering(self.concept, labels, wishes, kinds, self.repeats)
        cues = np.broadcast_to(cues, (len(labels), *cues.shape[1:]))
        tokens = self.view.tokens[steering.choices]
        lean = self.gait.of_pitches(tokens) if self.gait else None
        given = _Given(self.view.label_tokens(self.concept)[labels], cues, kinds, lean, pull)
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
        (guide,) = network.guide(
            labels=given.labels.reshape(-1, beats, SLOTS),
            cues=given.cues,
            latent=latents.values.astype(np.float32),
            blur=latents.blur.astype(np.float32),
            kinds=given.kinds,
        )
        labels = given.labels[given.kinds].T.copy()
        chosen = steering.forced.T.copy()  # slots x rows
        is_open, moves = steering.open.tolist(), (chosen.max(1) > HOLD).tolist()
        origins, every = self.repeats.slots.tolist(), np.arange(rows)

        # Only above 1 does the temperature rescale logits, so that they never outweigh a wish.
        cooling = 1 / max(temperature, 1)
        if self.together:  # by slot, so that it is the same whichever rows are asked for
            draws = self._gumbel((beats * SLOTS, 1, len(tokens)))[steering.open]
        else:
            draws = self._gumbel((sum(is_open), rows, len(tokens)))
        draws = draws * (temperature * cooling)
        if given.pull:
            draws = draws + given.pull.toward(steering.choices, steering.open)
        noise = iter(draws)

        # After the last choice, all that is left is forced.
        needed = np.flatnonzero(steering.open).max(initial=-1) // SLOTS + 1
        hidden = cell = np.zeros((2, rows, network.width), np.float32)
        earlier = np.zeros((rows, SLOTS), np.int64)
        recent = np.zeros((rows, RECENT), np.int64)
        with np.errstate(divide="ignore"):
            for beat in range(needed):
                plans, hidden, cell = network.recurrence(
                    guide=guide[:, beat : beat + 1],
                    previous=earlier[:, None],
                    recent=recent[:, None],
                    hidden=hidden,
                    cell=cell,
                )
                plans = plans.reshape(rows, SLOTS, -1)
                earlier = np.zeros((rows, SLOTS), np.int64)
                for step, slot in enumerate(range(beat * SLOTS, (beat + 1) * SLOTS)):
                    if is_open[slot]:
                        (logits,) = network.head(
                            plan=plans[:, step], earlier=earlier, recent=recent, label=labels[slot]
                        )
                        scores = steering.bias(slot)
                        scores += logits.take(tokens, 1) * cooling + next(noise)
                        if given.lean is not None:
                            scores += given.lean.take(recent[:, 0], 0)
                        if origins[slot] != slot:
                            scores[every, chosen[origins[slot]]] += _REPEAT_BONUS
                        chosen[slot] = scores.argmax(1)
                    elif not moves[slot]:
                        continue
                    steering.advance(slot, chosen[slot])
                    earlier[:, step] = token = tokens[chosen[slot]]
                    later = np.concatenate([token[:, None], recent[:, :-1]], 1)
                    recent = np.where(later[:, :1] >= PITCH, later, recent)
        return steering.choices[chosen.T]

    def _gumbel(self, size: tuple[int, ...]) -> Floats:
        """Noise under which the largest logit is a sample from their softmax."""
        return -np.log(self.random.standard_exponential(size, np.float32) + 1e-30)


def tidy(symbols: Ints) -> Ints:
    """Drop rests that start during a rest, so that equal melodies have equal symbols."""
    slots = np.arange(symbols.shape[1])
    latest = np.maximum.accumulate(np.where(symbols > HOLD, slots, 0), 1)
    sounding = np.take_along_axis(symbols, latest, 1)
    symbols[:, 1:][(symbols[:, 1:] == REST) & (sounding[:, :-1] == REST)] = HOLD
    return symbols
