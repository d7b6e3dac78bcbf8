"""The parts of the default VAE. They differ from the paper's, in `paper.symbolwise`, in four ways.

- The LSTMs take a beat at a time, and a small head predicts the beat's six tokens in order.
- Each beat has its own few latent dimensions, so a tune may have any length.
- The latent is mixed with Gaussian noise. The decoder gets the noise level as an input, and is
  trained at every level. At 0 it reconstructs, at 1 it samples freely, and in between it replaces
  what the noise removed with something that a real tune would do.
- An auxiliary loss makes each beat's latent hold what should survive a change of concept.

Equation numbers are those of the ExtRes paper.
Shapes: B rows, N beats, 6 slots a beat, C conditioning size, E embedding size, W width, H head
width, Z latent size, V tokens.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu, pad, relu

from motivic.concepts.conditioning import CONDITIONING_SIZE, METER
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.training.melody.config import EMBEDDING_SIZE, VaeConfig
from motivic.training.stored_names import StoredModule

#: In semitones. Larger intervals share this one's embedding.
_MAX_INTERVAL = 16
_INTERVALS = 2 * _MAX_INTERVAL + 2


def _interval_index(before: Tensor, after: Tensor) -> Tensor:
    """The index of the interval between two tokens, or 0 unless both are pitches."""
    index = (after - before).clamp(-_MAX_INTERVAL, _MAX_INTERVAL) + _MAX_INTERVAL + 1
    return index * (torch.minimum(before, after) >= PITCH)


def _latent_features(latent: Tensor, noise_level: Tensor) -> Tensor:
    """(B N 2Z+2) The latent, scaled by its share of signal, and its noise level."""
    noise_level = noise_level[..., None]
    signal = (1 - noise_level * noise_level).sqrt()
    return torch.cat([latent * signal, latent * signal * noise_level, noise_level, signal], -1)


def _concatenate_slots(slots: Tensor) -> Tensor:
    """From (B N 6 E) to (B N 6E). Unlike `flatten`, this is exported as a single ONNX node."""
    return slots.reshape(slots.shape[0], slots.shape[1], -1)


class BeatEncoder(StoredModule):
    """A bidirectional LSTM over beats, with a skip connection."""

    def __init__(self, width: int, conditioning_size: int, dropout: float) -> None:
        super().__init__()
        self.slots = nn.Linear(SLOTS * EMBEDDING_SIZE, width)
        self.conditioning = nn.Linear(conditioning_size, width)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)

    def forward(self, slots: Tensor, conditioning: Tensor) -> Tensor:
        beats = self.slots(_concatenate_slots(slots)) + self.conditioning(conditioning)  # B N W
        states: Tensor = self.dropout(self.lstm(self.dropout(gelu(beats)))[0])
        return gelu(beats) + states  # B N W


class Encoder(StoredModule):
    """The posterior q(z | tokens, labels): equations 6 to 9."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.interval = nn.Embedding(_INTERVALS, EMBEDDING_SIZE)
        self.label = nn.Embedding(config.labels, EMBEDDING_SIZE)
        self.beat_encoder = BeatEncoder(config.width, METER.stop, 0.0)
        self.hidden = nn.Linear(config.width, config.width)
        self.moments = nn.Linear(config.width, 2 * config.latent)

    def forward(
        self, tokens: Tensor, last_pitch: Tensor, labels: Tensor, conditioning: Tensor
    ) -> tuple[Tensor, Tensor]:
        intervals = _interval_index(last_pitch, tokens)
        slots = self.token(tokens) + self.interval(intervals) + self.label(labels)  # B N 6 E
        beats = self.beat_encoder(slots, conditioning[..., METER])  # equations 6 and 8
        mean, log_variance = self.moments(gelu(self.hidden(beats))).chunk(2, -1)  # 7 and 9
        return mean, log_variance  # B N Z


class ConditionEncoder(StoredModule):
    """Encodes the labels, the conditioning and the latent as one context vector a beat."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.label = nn.Embedding(config.labels, EMBEDDING_SIZE)
        self.beat_encoder = BeatEncoder(config.width, CONDITIONING_SIZE, config.dropout)
        self.latent = nn.Linear(3 * (2 * config.latent + 2), config.width)
        self.mix = nn.Linear(config.width, config.width)

    def forward(
        self,
        labels: Tensor,
        conditioning: Tensor,
        latent: Tensor,
        noise_level: Tensor,
        condition_index: Tensor,
    ) -> Tensor:
        """Several latents may share one row of labels and conditioning, which is encoded once.

        `condition_index` (B) gives that row for each row of `latent`.
        """
        features = pad(_latent_features(latent, noise_level), (0, 0, 1, 1))
        # Each beat sees its own latent and those of the beats on either side.
        window = torch.cat([features[:, :-2], features[:, 1:-1], features[:, 2:]], -1)
        conditions = self.beat_encoder(self.label(labels), conditioning)[condition_index]
        hidden: Tensor = conditions + self.latent(window)
        context: Tensor = hidden + self.mix(gelu(hidden))
        return context  # B N W


class PitchHistoryEmbedding(nn.Module):
    """The sum of an embedding of the last pitch and one of each interval that led to it."""

    rows: Tensor
    following: Tensor
    offsets: Tensor

    def __init__(self, tokens: int, size: int) -> None:
        super().__init__()
        self.tokens = tokens
        self.table = nn.Embedding(tokens + (RECENT - 1) * _INTERVALS, size)
        nn.init.normal_(self.table.weight, std=0.3)
        # `rows` gives the table's row for each position in the history, token there, and token
        # after it. Looking that up takes half as many ONNX nodes as computing it.
        vocabulary, positions = torch.arange(tokens), torch.arange(RECENT)
        intervals = _interval_index(vocabulary[:, None], vocabulary)
        interval_rows = tokens + intervals + _INTERVALS * positions[:-1, None, None]
        rows = torch.cat([vocabulary[None, :, None].expand(1, -1, tokens), interval_rows])
        self.register_buffer("offsets", positions * tokens**2, persistent=False)
        self.register_buffer("rows", rows.flatten().int(), persistent=False)
        self.register_buffer("following", (positions - 1).clamp(min=0), persistent=False)

    def forward(self, recent: Tensor) -> Tensor:
        """From (... RECENT) pitch tokens, latest first, to (... size)."""
        pairs = recent * self.tokens + recent.index_select(-1, self.following)
        embeddings: Tensor = self.table(self.rows[pairs + self.offsets])
        return embeddings.sum(-2)


class Recurrence(StoredModule):
    """The decoder's LSTM, which gives each slot of a beat a state: equations 11, 12, 16 and 17."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        width = config.width
        self.token = nn.Embedding(config.tokens, EMBEDDING_SIZE)
        self.previous = nn.Linear(SLOTS * EMBEDDING_SIZE, width)
        self.history = PitchHistoryEmbedding(config.tokens, width)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(width, width, 2, batch_first=True, dropout=config.dropout)
        self.to_slot_states = nn.Linear(width, SLOTS * config.head)

    def forward(
        self, context: Tensor, previous: Tensor, recent: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`previous` (B N 6) holds the tokens of the beat before each."""
        past = self.previous(_concatenate_slots(self.token(previous))) + self.history(recent)
        states, (hidden, cell) = self.lstm(context + self.dropout(past), (hidden, cell))
        return self.to_slot_states(self.dropout(states) + 0.5 * context), hidden, cell  # B N 6H


class Head(nn.Module):
    """The logits of one slot's token: equations 13 and 18.

    A pitch's logit is the sum of one for the pitch itself and one for the interval to it.
    """

    intervals: Tensor
    place_values: Tensor

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.rhythm = nn.Embedding(3 ** (SLOTS - 1), config.head)
        self.label = nn.Embedding(config.labels, config.head)
        for embedding in (self.rhythm, self.label):
            nn.init.normal_(embedding.weight, std=0.3)
        self.history = PitchHistoryEmbedding(config.tokens, config.head)
        self.hidden = nn.Linear(config.head, config.head)
        self.by_token = nn.Linear(config.head, config.tokens)
        self.by_interval = nn.Linear(config.head, _INTERVALS)
        vocabulary = torch.arange(config.tokens)
        intervals = _interval_index(vocabulary[:, None], vocabulary)
        self.register_buffer("intervals", intervals, persistent=False)
        self.register_buffer("place_values", 3 ** torch.arange(SLOTS), persistent=False)

    def forward(self, slot_state: Tensor, earlier: Tensor, recent: Tensor, label: Tensor) -> Tensor:
        """`earlier` (... 6) has the beat's tokens so far, and holds from this slot on."""
        # The beat's rhythm so far as a number in base 3: each slot is a hold, a rest or a note.
        rhythm = (earlier.clamp(max=PITCH) * self.place_values).sum(-1)
        hidden = relu(slot_state + self.rhythm(rhythm) + self.history(recent) + self.label(label))
        hidden = hidden + relu(self.hidden(hidden))
        relative = self.by_interval(hidden).gather(-1, self.intervals[recent[..., 0]])
        logits: Tensor = self.by_token(hidden) + relative
        return logits  # ... V


class AuxiliaryHead(nn.Module):
    """The auxiliary loss: predict each beat's pitches, or its rhythm, from its latent alone.

    The decoder sees the earlier notes, so without this loss the latent would hold only intervals,
    and one changed note would transpose all that follow. Where the labels give the pitches, it
    would hold only the onsets that they lack, and a new skeleton would lose the rhythm.
    """

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.predicts_pitch = config.auxiliary_target == "pitch"
        outputs = 2 * config.tokens if self.predicts_pitch else SLOTS * 3
        self.hidden = nn.Linear(2 * config.latent + 2, config.head)
        self.by_token = nn.Linear(config.head, outputs)

    def forward(
        self, latent: Tensor, noise_level: Tensor, tokens: Tensor, last_pitch: Tensor
    ) -> Tensor:
        """The cross-entropy, in nats a beat."""
        if self.predicts_pitch:  # on the beat, and halfway through it
            targets = torch.where(tokens >= PITCH, tokens, last_pitch)[..., :: SLOTS // 2]
        else:  # hold, rest or note, in each slot
            targets = tokens.clamp(max=PITCH)
        logits = self.by_token(gelu(self.hidden(_latent_features(latent, noise_level))))
        total = cross_entropy(logits.view(targets.numel(), -1), targets.flatten(), reduction="sum")
        return total / noise_level.numel()
