"""The decoding loop, through which every melody that Motivic writes is made."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.concept import Concept
from motivic.concepts.symbols import PITCH
from motivic.melody.decoding.biases import Choices, LogitBias, StaticBias
from motivic.melody.decoding.constraints import Constraints
from motivic.melody.decoding.masks import LabelMask, Mask, MelodyMask, OpenMask
from motivic.melody.decoding.motif_ties import RhythmTies, Ties, label_ties
from motivic.melody.decoding.note_count import NoteCountMask
from motivic.melody.decoding.rules import WEIGHTS, Priority

Conditioning = TypeVar("Conditioning", contravariant=True)

#: Nats for the choice that a repeated slot made the first time.
_REPEAT_BONUS = float(-np.log(WEIGHTS[Priority.REPEATS]))
#: A choice that leads by this many nats in every row is made without running the model.
_DECISIVE_LEAD = 40
#: The most beats that are decoded at once, over all rows.
_BATCH_BEATS = 64_000


class DecoderState(Protocol):
    """A model part way through a batch of rows. Slots are visited in order."""

    #: The model's token for each symbol or, if it writes a concept's labels, for each label.
    vocabulary: Ints
    #: (rows,) Which of the constraints each row is under.
    groups: Ints
    slots: int

    def logits(self, slot: int) -> Floats:
        """(rows, tokens) Not every slot is asked for."""

    def advance(self, slot: int, tokens: Ints) -> None:
        """Take each row's token. A slot that is skipped is a hold in every row."""


class Model(Protocol[Conditioning]):
    def start(self, conditioning: Conditioning) -> DecoderState: ...


class Sampling(NamedTuple):
    """How choices are drawn. With no `random`, or a temperature of 0, the likeliest is taken."""

    random: np.random.Generator | None = None
    temperature: float = 1
    #: Whether all rows share their noise, so that near conditioning gives near melodies.
    shared_noise: bool = False


GREEDY = Sampling()


def decode(
    model: Model[Conditioning],
    conditioning: Conditioning,
    constraints: Sequence[Constraints],
    biases: Sequence[LogitBias | StaticBias] = (),
    sampling: Sampling = GREEDY,
    *,
    labels_of: Concept | None = None,
) -> Ints:
    """(rows, slots) A melody's symbols for each row or, with `labels_of`, that concept's labels.

    `constraints` has one entry for all rows, one for each group of rows, or none. They must share
    their range, ties and motifs. At each slot, the choice is the largest sum of the model's logits,
    the mask, the biases and Gumbel noise, which makes it a sample from their softmax.
    """
    state = model.start(conditioning)
    mask = _mask(state, constraints, [b for b in biases if isinstance(b, StaticBias)], labels_of)
    tokens, rows = state.vocabulary[mask.choices], np.arange(len(state.groups))
    stepwise = [bias for bias in biases if isinstance(bias, LogitBias)]
    for bias in stepwise:
        bias.start(Choices(mask.choices, tokens, len(rows), mask.open))

    ties = constraints[0].ties if constraints else None
    origins = ties.slots.tolist() if ties else range(state.slots)
    motif_ties = _motif_ties(constraints, mask, labels_of)
    is_open, determined = mask.open.tolist(), (mask.open & mask.determined).tolist()
    # A low temperature scales the noise down, not the logits up: they never outweigh a rule.
    logit_scale = 1 / max(sampling.temperature, 1)
    noise = _noise(sampling, sampling.temperature * logit_scale, mask, len(rows))
    chosen = mask.forced.T.copy()  # slots x rows
    last = mask.open.nonzero()[0].max(initial=-1)  # All that comes after it is forced.

    with np.errstate(divide="ignore"):
        for slot in (mask.open | chosen.any(1))[: last + 1].nonzero()[0].tolist():
            if is_open[slot]:
                scores = next(noise) + mask.logits(slot)
                for bias in stepwise:
                    scores += bias.logits(slot)
                if tied := origins[slot] != slot:
                    scores[rows, chosen[origins[slot]]] += _REPEAT_BONUS
                for each in () if tied else motif_ties:
                    tied |= each.add_to(scores, slot, chosen)
                if not ((tied or determined[slot] or slot == last) and _is_decided(scores)):
                    logits = state.logits(slot).take(tokens, 1)
                    scores += logits if logit_scale == 1 else logits * logit_scale
                scores.argmax(1, chosen[slot])
            if slot != last:
                mask.advance(slot, choice := chosen[slot])
                for bias in stepwise:
                    bias.advance(slot, choice)
                state.advance(slot, tokens.take(choice))
    return mask.choices[chosen.T]


def batch_sizes(rows: int, beats: int, fewest: int = 4) -> list[int]:
    """How many rows to decode at a time, so that memory doesn't grow with their number."""
    most = max(_BATCH_BEATS // beats, fewest)
    return [min(most, rows - done) for done in range(0, rows, most)]


def _mask(
    state: DecoderState,
    constraints: Sequence[Constraints],
    biases: Sequence[StaticBias],
    labels_of: Concept | None,
) -> Mask:
    rows = len(state.groups)
    if not constraints or (labels_of and not labels_of.exact):
        return OpenMask(len(state.vocabulary), rows, state.slots)
    if not labels_of:
        return MelodyMask(constraints, state.groups, biases)
    if (boundaries := constraints[0].note_boundaries) is not None:
        return NoteCountMask(constraints[0], boundaries, rows)
    return LabelMask(labels_of.known, constraints, rows)


def _motif_ties(
    constraints: Sequence[Constraints], mask: Mask, labels_of: Concept | None
) -> list[Ties]:
    if not constraints or (motifs := constraints[0].motifs) is None:
        return []
    source, kept = constraints[0].grid.symbols, constraints[0].kept
    if labels_of:
        return label_ties(motifs, source, labels_of.known, mask.choices)
    ties: list[Ties] = []
    if not (kept and kept.concept.has_rhythm):
        ties.append(RhythmTies(motifs, source, mask.choices >= PITCH))
    if isinstance(mask, MelodyMask) and mask.shape_ties:
        ties.append(mask.shape_ties)
    return ties


def _noise(sampling: Sampling, scale: float, mask: Mask, rows: int) -> Iterator[Floats | float]:
    """Gumbel noise for each open slot in turn."""
    if sampling.random is None:
        return repeat(0.0)
    # Shared noise is drawn for every slot, so that it is the same whichever rows are asked for.
    size = (len(mask.open), 1) if sampling.shared_noise else (int(mask.open.sum()), rows)
    draws = sampling.random.standard_exponential((*size, len(mask.choices)), np.float32)
    draws = draws[mask.open] if sampling.shared_noise else draws
    return iter(np.log(draws + 1e-30) * -scale)


def _is_decided(scores: Floats) -> bool:
    return np.count_nonzero(scores > scores.max(1, keepdims=True) - _DECISIVE_LEAD) == len(scores)
