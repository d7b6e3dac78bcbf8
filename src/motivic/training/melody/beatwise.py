"""The parts of the default VAE. They differ from the paper's, in `symbolwise`, in four ways.

- The LSTMs take a beat at a time, and a small head chooses the beat's six tokens in order.
- Each beat has its own few latent dimensions, so a tune may have any length.
- The decoder is told how far the latent was turned toward a prior draw (its `blur`), and is
  trained at every blur. At 0 it reconstructs, at 1 it invents, and between them it fills in what
  the latent no longer says with something that a real tune would do.
- An extra loss anchors each beat's latent to what should outlast a change of concept.

Shapes: B rows, N beats, 6 slots, W width, H head width, Z latent size, V tokens.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu, pad, relu

from motivic.concepts.conditioning import CONDITIONING_SIZE, METER
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.training.melody.shape import EMBEDDING, Shape

_WIDEST_STEP = 16  # larger intervals share an embedding
_STEPS = 2 * _WIDEST_STEP + 2


def interval(before: Tensor, after: Tensor) -> Tensor:
    """An index for the interval between two tokens, or 0 unless both are pitches."""
    step = (after - before).clamp(-_WIDEST_STEP, _WIDEST_STEP) + _WIDEST_STEP + 1
    return step * (torch.minimum(before, after) >= PITCH)


def with_blur(latent: Tensor, blur: Tensor) -> Tensor:
    """(B N 2Z+2) A latent and how far to trust it. At full blur nothing of it is left."""
    blur = blur[..., None]
    sharp = (1 - blur * blur).sqrt()
    return torch.cat([latent * sharp, latent * sharp * blur, blur, sharp], -1)


def _joined(slots: Tensor) -> Tensor:
    """Each beat's six embeddings as one. Unlike `flatten`, this runs as a single ONNX node."""
    return slots.reshape(slots.shape[0], slots.shape[1], -1)


class BeatReader(nn.Module):
    """Reads a sequence of beats in both directions."""

    def __init__(self, shape: Shape, cues: int, dropout: float) -> None:
        super().__init__()
        self.slots = nn.Linear(SLOTS * EMBEDDING, shape.width)
        self.cues = nn.Linear(cues, shape.width)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(shape.width, shape.width // 2, batch_first=True, bidirectional=True)

    def forward(self, slots: Tensor, cues: Tensor) -> Tensor:
        beats = self.slots(_joined(slots)) + self.cues(cues)  # B N W
        around: Tensor = self.dropout(self.lstm(self.dropout(gelu(beats)))[0])
        return gelu(beats) + around


class Encoder(nn.Module):
    """q(z | tokens, labels): equations 6 to 9."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.token = nn.Embedding(shape.tokens, EMBEDDING)
        self.interval = nn.Embedding(_STEPS, EMBEDDING)
        self.label = nn.Embedding(shape.labels, EMBEDDING)
        self.reader = BeatReader(shape, METER.stop, 0.0)
        self.hidden = nn.Linear(shape.width, shape.width)
        self.moments = nn.Linear(shape.width, 2 * shape.latent)

    def forward(
        self, tokens: Tensor, last: Tensor, labels: Tensor, cues: Tensor
    ) -> tuple[Tensor, Tensor]:
        slots = self.token(tokens) + self.interval(interval(last, tokens)) + self.label(labels)
        beats = self.reader(slots, cues[..., METER])  # equations 6 and 8
        mean, log_variance = self.moments(gelu(self.hidden(beats))).chunk(2, -1)  # 7 and 9
        return mean, log_variance  # B N Z


class Guide(nn.Module):
    """All that the decoder knows beforehand, as one vector a beat: labels, cues and latent."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.label = nn.Embedding(shape.labels, EMBEDDING)
        self.reader = BeatReader(shape, CONDITIONING_SIZE, shape.dropout)
        self.latent = nn.Linear(3 * (2 * shape.latent + 2), shape.width)
        self.mix = nn.Linear(shape.width, shape.width)

    def forward(
        self, labels: Tensor, cues: Tensor, latent: Tensor, blur: Tensor, kinds: Tensor
    ) -> Tensor:
        """Rows may share their labels and cues: `kinds` says which are each row's."""
        told = pad(with_blur(latent, blur), (0, 0, 1, 1))
        nearby = torch.cat([told[:, :-2], told[:, 1:-1], told[:, 2:]], -1)
        both: Tensor = self.reader(self.label(labels), cues)[kinds] + self.latent(nearby)
        guide: Tensor = both + self.mix(gelu(both))
        return guide  # B N W


class History(nn.Module):
    """Embeds the last pitch and the intervals that led to it."""

    rows: Tensor
    later: Tensor
    starts: Tensor

    def __init__(self, tokens: int, size: int) -> None:
        super().__init__()
        self.tokens = tokens
        self.table = nn.Embedding(tokens + (RECENT - 1) * _STEPS, size)
        nn.init.normal_(self.table.weight, std=0.3)
        # The table's row for each place in the history, token there, and token after it. A
        # look-up runs in half the ONNX nodes that working it out would.
        every, places = torch.arange(tokens), torch.arange(RECENT)
        steps = tokens + interval(every[:, None], every) + _STEPS * places[:-1, None, None]
        rows = torch.cat([every[None, :, None].expand(1, -1, tokens), steps])
        self.register_buffer("starts", places * tokens**2, persistent=False)
        self.register_buffer("rows", rows.flatten().int(), persistent=False)
        self.register_buffer("later", (places - 1).clamp(min=0), persistent=False)

    def forward(self, recent: Tensor) -> Tensor:
        pairs = recent * self.tokens + recent.index_select(-1, self.later)
        rows: Tensor = self.table(self.rows[pairs + self.starts])
        return rows.sum(-2)


class Recurrence(nn.Module):
    """Plans each slot of a beat from the beats before: equations 11, 12, 16 and 17."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.token = nn.Embedding(shape.tokens, EMBEDDING)
        self.previous = nn.Linear(SLOTS * EMBEDDING, shape.width)
        self.history = History(shape.tokens, shape.width)
        self.dropout = nn.Dropout(shape.dropout)
        self.lstm = nn.LSTM(shape.width, shape.width, 2, batch_first=True, dropout=shape.dropout)
        self.plan = nn.Linear(shape.width, SLOTS * shape.head)

    def forward(
        self, guide: Tensor, previous: Tensor, recent: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        heard = self.previous(_joined(self.token(previous))) + self.history(recent)
        states, (hidden, cell) = self.lstm(guide + self.dropout(heard), (hidden, cell))
        return self.plan(self.dropout(states) + 0.5 * guide), hidden, cell  # B N 6*H


class Head(nn.Module):
    """The logits of one slot's token: equations 13 and 18."""

    steps: Tensor
    digits: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.rhythm = nn.Embedding(3 ** (SLOTS - 1), shape.head)
        self.label = nn.Embedding(shape.labels, shape.head)
        for table in (self.rhythm, self.label):
            nn.init.normal_(table.weight, std=0.3)
        self.history = History(shape.tokens, shape.head)
        self.hidden = nn.Linear(shape.head, shape.head)
        self.by_token = nn.Linear(shape.head, shape.tokens)
        self.by_interval = nn.Linear(shape.head, _STEPS)
        every = torch.arange(shape.tokens)
        self.register_buffer("steps", interval(every[:, None], every), persistent=False)
        self.register_buffer("digits", 3 ** torch.arange(SLOTS), persistent=False)

    def forward(self, plan: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        """`earlier` holds the beat's tokens so far, and holds from this slot on."""
        rhythm = (earlier.clamp(max=PITCH) * self.digits).sum(-1)
        known = relu(plan + self.rhythm(rhythm) + self.history(recent) + self.label(label))
        known = known + relu(self.hidden(known))
        relative = self.by_interval(known).gather(-1, self.steps[recent[..., 0]])
        logits: Tensor = self.by_token(known) + relative
        return logits  # ... V


class Anchor(nn.Module):
    """A loss for training only: each beat's latent must tell its pitches, or its rhythm, alone.

    The decoder hears the notes before, so left to itself the latent would hold only intervals,
    and one changed note would transpose all that follow. Where the labels give the pitches, it
    would hold only the onsets that they lack, and a new skeleton would lose the rhythm.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.pitch = shape.anchor == "pitch"
        self.hidden = nn.Linear(2 * shape.latent + 2, shape.head)
        self.by_token = nn.Linear(shape.head, 2 * shape.tokens if self.pitch else SLOTS * 3)

    def forward(self, latent: Tensor, blur: Tensor, tokens: Tensor, last: Tensor) -> Tensor:
        if self.pitch:  # on the beat, and halfway through it
            targets = torch.where(tokens >= PITCH, tokens, last)[..., :: SLOTS // 2]
        else:
            targets = tokens.clamp(max=PITCH)
        logits = self.by_token(gelu(self.hidden(with_blur(latent, blur))))
        total = cross_entropy(logits.view(targets.numel(), -1), targets.flatten(), reduction="sum")
        return total / blur.numel()
