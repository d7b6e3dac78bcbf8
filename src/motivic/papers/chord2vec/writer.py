"""Writes a chord note by note, with no recurrence, looking at other chords as it goes.

The chords that it looks at are its guides. It sees each guide, and its own notes so far, from
the note that it wrote last, so what it learns at one pitch holds at all of them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.papers.chord2vec.tokens import Tokens, totals

#: The semitones that it sees below the last note, and in all.
_BELOW, _WINDOW = 16, 36


class Writer(nn.Module):
    def __init__(self, notes: int, guides: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.notes = notes
        self.near = nn.Linear((guides + 1) * _WINDOW + 3 * guides, width)
        # The last note or the first's reference, the notes so far, and how many those are.
        self.note_table = nn.Linear(3 * notes + 16, width, bias=False)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        self.sizes = (notes + 1, 2 * notes, 2 * guides)
        self.score_table = nn.Linear(width, sum(self.sizes))

    def forward(self, plan: Tensor, guides: Tensor, chords: Tensor) -> Tensor:
        """Each chord's negative log-likelihood."""
        tokens = Tokens.of(chords)
        return totals(
            tokens.surprise(self.logits(plan, guides, chords, tokens)), tokens.chord, len(chords)
        )

    def write(self, plan: Tensor, guides: Tensor, random: torch.Generator, heat: float) -> Tensor:
        """Sample one chord, given a batch of one."""
        chord = guides.new_zeros(1, self.notes)
        while True:
            tokens = Tokens.of(chord)
            logits = tokens.allowed(self.logits(plan, guides, chord, tokens))[-1]
            note = int(torch.multinomial((logits / heat).softmax(0), 1, generator=random))
            if note == self.notes:
                return chord[0]
            chord[0, note] = 1

    def logits(self, plan: Tensor, guides: Tensor, chords: Tensor, tokens: Tokens) -> Tensor:
        """For `plan` (chords, width) and `guides` (chords, guides, notes): tokens x notes + 1."""
        chord, place = tokens.chord, tokens.place
        started = (place > 0)[:, None]
        # The first note is placed from the bass of the first guide that has notes.
        heard = (guides > 0.5).flatten(1).byte()
        bass = torch.where(heard.amax(1) > 0, heard.argmax(1) % self.notes, self.notes // 3)
        origin = torch.where(place > 0, tokens.last, bass[chord])
        pitches = torch.arange(self.notes + 1, device=chord.device)
        written = chords[chord] * (pitches[:-1] <= origin[:, None]) * started

        below = functional.pad(guides.cumsum(2), (1, 0))  # each guide's notes under a pitch
        passed = below[chord, :, origin + 1] * started
        shared = (guides[chord, :, origin] * started).double().cumsum(0)
        shared = (shared - shared[torch.arange(len(chord)).to(chord) - place]).float()
        counts = [passed - shared, place[:, None] - shared, below[chord, :, -1] - passed]
        near = [_around(guides, chord, origin), _around(written[:, None], None, origin)]
        at = (pitches[:-1] == origin[:, None]).float()
        count = functional.one_hot(place.clamp(max=15), 16)

        hidden = self.near(torch.cat([*near, *(c.clamp(max=3) for c in counts)], 1))
        hidden = hidden + self.note_table(
            torch.cat([at * started, at * ~started, written, count], 1)
        )
        hidden = hidden + plan.index_select(0, chord)
        for layer in self.layers:
            hidden = hidden + layer(self.dropout(functional.gelu(hidden)))
        scores = self.score_table(self.dropout(functional.gelu(hidden))).float()
        by_pitch, by_interval, gates = scores.split(self.sizes, 1)

        # A guide draws the choice to its own notes, and from any pitch that would skip one.
        spread = gates.new_zeros(len(chords), int(place.max()) + 1, gates.shape[1])
        with torch.autocast(gates.device.type, enabled=False):
            toward, away = spread.index_put((chord, place), gates).chunk(2, 2)
            pulled = functional.pad(toward @ guides, (0, 1)) - away @ below
        interval = functional.pad(pitches[:-1] - origin[:, None] + self.notes, (0, 1))
        return by_pitch + by_interval.gather(1, interval) + pulled[chord, place]


def _around(guides: Tensor, chord: Tensor | None, origin: Tensor) -> Tensor:
    """For each token, the window of every guide that starts below its origin."""
    count = guides.shape[1]
    padded = functional.pad(guides.transpose(1, 2), (0, 0, _BELOW, _WINDOW - _BELOW)).flatten(1)
    rows = torch.arange(len(origin), device=origin.device) if chord is None else chord
    return padded.unfold(1, _WINDOW * count, count)[rows, origin]
