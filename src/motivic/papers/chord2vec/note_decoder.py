"""A decoder of chords with no recurrence, and the fast Skip-gram-like model that is built on it.

The decoder predicts a chord note by note, given a condition vector and some reference chords. It
sees those chords, and its own notes so far, relative to the previous note. So what it learns at
one pitch holds at all of them.

Shapes: C chords, T tokens of all the chords, R reference chords, P pitches, W width.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from motivic.papers.chord2vec.tokens import Tokens, segment_sum
from motivic.training.stored_names import StoredModule

#: The window of semitones that the decoder sees, and how many of them lie below the previous note.
_WINDOW, _BELOW = 36, 16


class NoteDecoder(StoredModule):
    def __init__(
        self, notes: int, references: int, width: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        self.notes = notes
        self.from_windows = nn.Linear((references + 1) * _WINDOW + 3 * references, width)
        # Takes the origin (see `logits`), the notes so far, and their number.
        self.note_table = nn.Linear(3 * notes + 16, width, bias=False)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        # Gives logits by pitch, logits by interval, and two gates for each reference chord.
        self.output_sizes = (notes + 1, 2 * notes, 2 * references)
        self.score_table = nn.Linear(width, sum(self.output_sizes))

    def forward(self, condition: Tensor, references: Tensor, chords: Tensor) -> Tensor:
        """(C) Each chord's negative log-likelihood."""
        tokens = Tokens.of(chords)
        nll = tokens.nll(self.logits(condition, references, chords, tokens))
        return segment_sum(nll, tokens.chord, len(chords))

    def sample(
        self, condition: Tensor, references: Tensor, random: torch.Generator, temperature: float
    ) -> Tensor:
        """(P) Sample one chord, given a batch of one."""
        chord = references.new_zeros(1, self.notes)
        while True:
            tokens = Tokens.of(chord)
            logits = tokens.mask_logits(self.logits(condition, references, chord, tokens))[-1]
            note = int(torch.multinomial((logits / temperature).softmax(0), 1, generator=random))
            if note == self.notes:
                return chord[0]
            chord[0, note] = 1

    def logits(
        self,
        condition: Tensor,  # C W
        references: Tensor,  # C R P
        chords: Tensor,  # C P
        tokens: Tokens,
    ) -> Tensor:
        """(T P+1) The logits of every token, given the tokens before it."""
        chord, position = tokens.chord, tokens.position
        started = (position > 0)[:, None]
        # A token's origin is the previous note. For a chord's first token, it is the bass of the
        # first reference chord that has notes.
        sounding = (references > 0.5).flatten(1).byte()
        bass = torch.where(sounding.amax(1) > 0, sounding.argmax(1) % self.notes, self.notes // 3)
        origin = torch.where(position > 0, tokens.previous, bass[chord])  # T
        pitches = torch.arange(self.notes + 1, device=chord.device)
        prefix = chords[chord] * (pitches[:-1] <= origin[:, None]) * started  # T P

        # For each reference chord, count its notes that the prefix skipped, the prefix's notes
        # that it lacks, and its notes above the prefix.
        below = functional.pad(references.cumsum(2), (1, 0))  # C R P+1: the notes under a pitch
        passed = below[chord, :, origin + 1] * started
        shared = (references[chord, :, origin] * started).double().cumsum(0)
        shared = (shared - shared[torch.arange(len(chord)).to(chord) - position]).float()
        counts = [passed - shared, position[:, None] - shared, below[chord, :, -1] - passed]
        windows = [_windows(references, chord, origin), _windows(prefix[:, None], None, origin)]
        at_origin = (pitches[:-1] == origin[:, None]).float()
        length = functional.one_hot(position.clamp(max=15), 16)

        relative = torch.cat([*windows, *(count.clamp(max=3) for count in counts)], 1)
        absolute = torch.cat([at_origin * started, at_origin * ~started, prefix, length], 1)
        hidden = self.from_windows(relative) + self.note_table(absolute)
        hidden = hidden + condition.index_select(0, chord)  # T W
        for layer in self.layers:
            hidden = hidden + layer(self.dropout(functional.gelu(hidden)))
        outputs = self.score_table(self.dropout(functional.gelu(hidden))).float()
        by_pitch, by_interval, gates = outputs.split(self.output_sizes, 1)

        # A copy mechanism: one gate raises the logits of a reference chord's notes, and the other
        # lowers those of pitches that would skip them.
        padded = gates.new_zeros(len(chords), int(position.max()) + 1, gates.shape[1])
        with torch.autocast(gates.device.type, enabled=False):
            copy, skip = padded.index_put((chord, position), gates).chunk(2, 2)
            by_copying = functional.pad(copy @ references, (0, 1)) - skip @ below
        interval = functional.pad(pitches[:-1] - origin[:, None] + self.notes, (0, 1))
        return by_pitch + by_interval.gather(1, interval) + by_copying[chord, position]


def _windows(references: Tensor, chord: Tensor | None, origin: Tensor) -> Tensor:
    """(T, window x R) The pitches around each token's origin. Without `chord`, C must equal T."""
    count = references.shape[1]
    padded = functional.pad(references.transpose(1, 2), (0, 0, _BELOW, _WINDOW - _BELOW)).flatten(1)
    rows = torch.arange(len(origin), device=origin.device) if chord is None else chord
    return padded.unfold(1, _WINDOW * count, count)[rows, origin]


class Fast(StoredModule):
    """A Skip-gram-like model with no independence assumption: the paper's first future work.

    A chord's embedding is the sum of its notes', and a `NoteDecoder` predicts its neighbours.
    """

    def __init__(self, notes: int, chords: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.note_table = nn.Linear(notes, width, bias=False)
        self.side_table = nn.Parameter(torch.zeros(chords, width))
        self.note_decoder = NoteDecoder(notes, chords, width, layers, dropout)

    def embed(self, chords: Tensor) -> Tensor:
        return self.note_table(chords)

    def forward(self, centre: Tensor, context: Tensor) -> Tensor:
        """-log p(context | centre), with the shapes of those in `models`."""
        # The centre is a reference chord. So is a joined context's first chord, for its second.
        earlier = functional.pad(context, (0, 0, 1, -1))
        references = torch.stack([centre[:, None].expand_as(context), earlier], 2)
        references = references[:, :, : context.shape[1]].flatten(0, 1)
        condition = (self.embed(centre)[:, None] + self.side_table).flatten(0, 1)
        nll = self.note_decoder(condition, references, context.flatten(0, 1))
        return nll.view(len(centre), -1).sum(1)
