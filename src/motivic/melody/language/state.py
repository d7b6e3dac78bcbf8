"""The language model as the decoding loop sees it: logits for each slot, for a batch of rows."""

from typing import NamedTuple

import numpy as np

from motivic.arrays import Floats, Ints
from motivic.concepts.symbols import HOLD, PITCH, REST
from motivic.melody.language import tokens as tokenizer
from motivic.melody.language.cache import Cache
from motivic.melody.language.features import (
    NOTE,
    Features,
    History,
    onsets_of,
    relations,
)
from motivic.melody.language.model import LanguageModel, log_softmax
from motivic.melody.language.tokens import CONTEXT, MOST_AHEAD, Tokens

#: When the context is full, it is read again with room for this many notes.
_ROOM = 128
#: In nats.
_MOST_GUIDANCE = 2.0


class Temperatures(NamedTuple):
    """Rhythm and pitch have one each, so that an uncertain pitch doesn't make a note rarer."""

    rhythm: float = 1
    pitch: float = 1


class Prompt(NamedTuple):
    """All that the model is given."""

    features: Features
    #: (slots,) The symbols that are known, and holds elsewhere.
    symbols: Ints
    #: The MIDI pitch around which the melody lies.
    centre: int


class LanguageState:
    """Its tokens are hold, rest, and the MIDI pitches from `low` to `high`.

    It reads everything before the first slot that it is asked about as one sequence.
    """

    def __init__(
        self,
        model: LanguageModel,
        prompt: Prompt,
        rows: int,
        low: int,
        high: int,
        temperatures: Temperatures,
    ) -> None:
        self._model, self._prompt, self._temperatures = model, prompt, temperatures
        self._low, self._candidates = low, np.arange(low, high + 1)
        self._relations = relations()[:, low : high + 1]
        self._rows, self.groups = np.arange(rows), np.zeros(rows, np.int64)
        self.slots = len(prompt.symbols)
        self.vocabulary = np.append([HOLD, REST], PITCH + np.arange(128) - low)
        self._symbols = np.tile(prompt.symbols.astype(np.int16), (rows, 1))
        self._cache: Cache | None = None
        self._history = History(*np.zeros((5, rows), np.int64))
        variants = prompt.features.variants  # The rows take them in turn.
        self._history.variant[:] = np.resize([*map(variants.index, variants)], rows)
        #: (2, rows) The sum and the number of the pitches in each row's context.
        self._totals = np.zeros((2, rows))

    def logits(self, slot: int) -> Floats:
        """(rows, tokens) Log-probabilities."""
        cache = self._cache or self._read_up_to(slot)
        features, slots = self._prompt.features, np.full(len(self._rows), slot)
        inputs = features.of_slots(slots, self._history)
        events = self._model.events(cache.rhythm, self._rows, inputs)
        pitches = self._model.pitches(
            state=cache.state,
            slots=inputs,
            relations=self._relations[features.references(slots, self._history)].astype(np.int64),
            candidates=self._candidates,
            keys=cache.keys,
            traits=cache.traits,
            classes=cache.classes(features.timeline.bar_time[slot : slot + 1], inputs[:, 0]),
        )
        events = log_softmax(events / self._temperatures.rhythm)
        pitches = log_softmax(pitches / self._temperatures.pitch) + events[:, PITCH:]
        return np.concatenate([events[:, :PITCH], pitches], 1)

    def advance(self, slot: int, tokens: Ints) -> None:
        self._symbols[:, slot] = np.where(tokens < PITCH, tokens, tokens + self._low)
        if not (self._cache and tokens.any()):
            return
        history = self._history
        np.putmask(history.release, (tokens == REST) & (history.release < 0), slot)
        if not len(rows := np.flatnonzero(tokens >= PITCH)):
            return
        if self._cache.lengths.max() >= CONTEXT:
            self._cache = None
            return
        pitches, slots = self._candidates[tokens[rows] - PITCH], np.full(len(rows), slot)
        before = History(*(each[rows] for each in history))
        self._cache.step(rows, Tokens.of(self._prompt.features, slots, pitches, before, NOTE))
        self._totals[0, rows] += pitches
        self._totals[1, rows] += 1
        history.onset[rows], history.pitch[rows], history.release[rows] = slot, pitches, -1
        history.mean[:] = np.rint(self._totals[0] / self._totals[1])

    def _read_up_to(self, slot: int) -> Cache:
        """Fill a new cache with the given notes from `slot` on, and the latest ones before it."""
        features, known, centre = self._prompt
        ahead = slot + onsets_of(known[slot:])[:MOST_AHEAD]
        self._cache = cache = Cache(self._model, len(self._rows))
        # Rows that have been alike so far share one reading.
        alike: dict[tuple[bytes, int], list[int]] = {}
        for row, variant in enumerate(self._history.variant.tolist()):
            alike.setdefault((self._symbols[row].tobytes(), variant), []).append(row)
        for (_, variant), members in alike.items():
            rows = np.array(members)
            symbols = self._symbols[rows[0]].copy()
            onsets = onsets_of(symbols[:slot])[len(ahead) + _ROOM - CONTEXT :]
            first = onsets[0] if len(onsets) else slot
            symbols[:first] = 0
            start = int(features.timeline.bar.searchsorted(features.timeline.bar[first]))
            tokens, after = tokenizer.sequence(
                features, symbols, start, slot, centre, ahead, variant
            )
            cache.prefill(rows, tokens)
            for now, history in zip(self._history, after, strict=True):
                now[rows] = history[-1]
            if len(onsets) and after.release[-1] >= slot:  # That rest is still to come.
                self._history.release[rows] = -1
            self._totals[:, rows] = [[after.pitch.sum()], [len(after.pitch)]]
        return cache


class GuidedState:
    """Classifier-free guidance: goes `strength` times as far from `plain` as `told` does."""

    def __init__(self, told: LanguageState, plain: LanguageState, strength: float) -> None:
        self._told, self._plain, self._strength = told, plain, strength
        self.vocabulary, self.groups, self.slots = told.vocabulary, told.groups, told.slots

    def logits(self, slot: int) -> Floats:
        told, plain = self._told.logits(slot), self._plain.logits(slot)
        # The limit keeps what is very unlikely in both from being drawn.
        return told + ((self._strength - 1) * (told - plain)).clip(-_MOST_GUIDANCE, _MOST_GUIDANCE)

    def advance(self, slot: int, tokens: Ints) -> None:
        self._told.advance(slot, tokens)
        self._plain.advance(slot, tokens)
