"""The key-value cache of rows that are decoded together.

The tokens of all rows lie in one list, and each row sees the shared opening and its own notes. So
the opening is read once, and a step is a few matrix products for only the rows that start a note.
"""

import numpy as np

from motivic.arrays import A, Floats, Ints
from motivic.melody.language import tokens as tokenizer
from motivic.melody.language.model import MASKED, LanguageModel
from motivic.melody.language.tokens import HIDDEN, LONGEST_MATCH, Tokens

#: The cache grows by only so many tokens, or so much of itself, since a step costs as if full.
_GROWTH, _GROWTH_SHARE = 48, 0.08


class Cache:
    def __init__(self, model: LanguageModel, rows: int) -> None:
        self._model = model
        #: (rows,) How many tokens each row sees.
        self.lengths = np.zeros(rows, np.int64)
        #: The outputs for each row's latest token.
        self.state, self.rhythm = (np.zeros((rows, n), np.float32) for n in model.output_widths[:2])
        # Entry 0 is never seen. It stands before the first token of each sequence.
        self._count, self._latest = 1, np.zeros(rows, np.int64)
        self._inputs = model.empty_cache(1)
        #: For each entry: the pointer's key, the traits, the time, and the entry before it.
        self.keys = np.zeros((1, model.output_widths[2]), np.float32)
        self.traits = np.zeros((1, 3), np.int64)
        self._bar_time, self._parent = np.zeros((2, 1), np.int64)
        #: For each row and entry: whether it is seen, the lengths of its three matches with the
        #: row's latest token, and the match code of the entry before it.
        self._seen = np.zeros((rows, 1), bool)
        self._agreed = np.zeros((3, rows, 1), np.int64)
        self._matches = np.zeros((rows, 1), np.int64)

    def prefill(self, rows: Ints, tokens: Tokens) -> None:
        """Start some rows, which see nothing yet, with one sequence."""
        count = len(tokens.slot)
        agreed = tokenizer.match_lengths(tokens.traits)
        rotation = tokenizer.rotation(tokens.bar_time, np.arange(count))
        classes, _ = tokenizer.pair_classes(tokens, agreed)
        outputs = self._model.read_sequence(tokens.features, rotation, classes)
        new = self._add(tokens, np.append(0, self._count + np.arange(count - 1)))
        self._store(new, outputs)
        self.state[rows], self.rhythm[rows] = outputs[0][0, -1], outputs[1][0, -1]
        self._seen[rows, new], self._agreed[:, rows, new] = True, agreed[:, -1:]
        self._match(rows, self._agreed[:, rows])
        self._latest[rows], self.lengths[rows] = new.stop - 1, count

    def step(self, rows: Ints, tokens: Tokens) -> None:
        """Add one token to each of some rows."""
        new = self._add(tokens, self._latest[rows])
        own, each, size = np.arange(new.start, new.stop), np.arange(len(rows)), len(self._parent)
        self._latest[rows], self._seen[rows, own] = own, True
        agreed = np.minimum(self._agreed[:, rows].take(self._parent, 2) + 1, LONGEST_MATCH)
        agreed *= tokens.traits.T[:, :, None] == self.traits.T[:, None]
        self._agreed[:, rows] = agreed
        matches = self._match(rows, agreed)
        timing = self._timing(tokens.bar_time, tokens.traits[:, 2]).take(self._parent, 1)

        # The graph takes the new tokens after the whole cache, in which they have no values yet.
        classes = np.minimum(matches + timing, HIDDEN)
        classes = np.concatenate([classes, classes[:, new]], 1, dtype=np.int64)
        classes[:, new] = HIDDEN
        mask = np.full(classes.shape, MASKED)
        np.putmask(mask[:, : new.start], self._seen[rows, : new.start], 0)
        mask[each, size + each] = 0
        outputs = self._model.transformer(
            notes=tokens.features[None],
            rotation=tokenizer.rotation(tokens.bar_time, self.lengths[rows])[None],
            classes=classes[None],
            mask=mask,
            **self._inputs,
        )
        self._store(new, outputs)
        self.state[rows], self.rhythm[rows] = outputs[0][0], outputs[1][0]
        self.lengths[rows] += 1

    def classes(self, bar_time: Ints, gaps: Ints) -> Ints:
        """(rows, entries) The class of each entry, as the pointer's match for a row's next note."""
        return np.minimum(self._matches + self._timing(bar_time, gaps), HIDDEN)

    def _timing(self, bar_time: Ints, gaps: Ints) -> Ints:
        return tokenizer.timing_codes(bar_time, gaps, self._bar_time, self.traits[:, 2])

    def _match(self, rows: Ints, agreed: Ints) -> Ints:
        codes = tokenizer.match_codes(agreed).take(self._parent, 1)
        self._matches[rows] = codes = np.where(self._seen[rows] & (self._parent > 0), codes, HIDDEN)
        return codes

    def _add(self, tokens: Tokens, parents: Ints) -> slice:
        new = slice(self._count, self._count + len(parents))
        if new.stop > len(self._parent):
            room = max(_GROWTH, int(_GROWTH_SHARE * new.stop))
            self._grow(new.stop + room - len(self._parent))
        self.traits[new], self._bar_time[new] = tokens.traits, tokens.bar_time
        self._parent[new], self._count = parents, new.stop
        return new

    def _store(self, new: slice, outputs: list[Floats]) -> None:
        _, _, keys, matches, layers = outputs
        self.keys[new], self._inputs["matches"][:, :, new] = keys[0], matches
        for layer in range(self._model.layers):
            self._inputs[f"keys{layer}"][0, :, :, new] = layers[2 * layer].swapaxes(1, 2)
            self._inputs[f"values{layer}"][0, :, new] = layers[2 * layer + 1]

    def _grow(self, more: int) -> None:
        def longer(array: A, axis: int, fill: int = 0) -> A:
            shape = [*array.shape[:axis], more, *array.shape[axis + 1 :]]
            return np.concatenate([array, np.full(shape, fill, array.dtype)], axis)  # type: ignore[return-value]

        for name, array in self._inputs.items():
            self._inputs[name] = longer(array, 3 if name.startswith("keys") else 2)
        self.keys, self.traits = longer(self.keys, 0), longer(self.traits, 0)
        self._bar_time, self._parent = longer(self._bar_time, 0), longer(self._parent, 0)
        self._seen, self._agreed = longer(self._seen, 1), longer(self._agreed, 2)
        self._matches = longer(self._matches, 1, HIDDEN)
