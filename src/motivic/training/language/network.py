"""The melody language model: a causal Transformer over notes, with heads for rhythm and pitch.

Shapes: B sequences, T tokens, P tokens in the cache, S slots, C candidate pitches. Each `reshape`
leaves T to be inferred and has plain numbers otherwise, which keeps the exported graphs short.
"""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from motivic.melody.language import features
from motivic.melody.language.tokens import PAIR_FACTORS

#: Added to the score of what may not be attended to.
_MASKED = -60.0


@dataclass(frozen=True)
class Config:
    layers: int = 4
    width: int = 128
    heads: int = 4
    feedforward: int = 384
    #: The widths of a head of the match attention, a head of the pointer, and the rhythm head.
    match: int = 32
    pointer: int = 16
    rhythm: int = 48


class FeatureEmbedding(nn.Module):
    """The sum of an embedding for each feature."""

    def __init__(self, values: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(values, width) * 0.15)

    def forward(self, indices: Tensor) -> Tensor:
        if not self.training:
            return F.embedding(indices, self.table).sum(-2)
        summed = F.embedding_bag(indices.flatten(0, -2), self.table, mode="sum")  # quicker
        return summed.view(*indices.shape[:-1], -1)


class PairBias(nn.Module):
    """Two attention biases for each class of a pair of notes, from a network of its factors."""

    def __init__(self, start: float) -> None:
        super().__init__()
        self.tables = nn.ParameterList(torch.randn(size, 16) * 0.4 for size in PAIR_FACTORS)
        self.output_table = nn.Parameter(torch.randn(16, 2) * 0.1)
        # From the start, a longer match scores higher.
        self.match_table = nn.Parameter(torch.tensor([[0.6, 0.0], [0.2, 0.5], [0.2, 0.5]]))
        self.offset = nn.Parameter(torch.full((2,), start))

    def forward(self, classes: Tensor) -> Tensor:
        """(B, T, T) to (2, B, T, T)"""
        with torch.autocast(classes.device.type, enabled=False):
            hidden = self.tables[0]
            for table in self.tables[1:]:
                hidden = (hidden[:, None] + table).flatten(0, 1)
            lengths = torch.cartesian_prod(*(torch.arange(float(n)) for n in PAIR_FACTORS[:3]))
            by_length = lengths.to(hidden.device) @ self.match_table + self.offset
            biases = (F.relu(hidden) @ self.output_table).view(len(lengths), -1, 2)
            biases = F.pad((biases + by_length[:, None]).flatten(0, 1).T, (0, 1), value=_MASKED)
        if self.training:  # The gradient of `gather` is the quickest.
            return biases.gather(1, classes.view(1, -1).expand(2, -1)).view(2, *classes.shape)
        return biases[:, classes]


class MatchAttention(nn.Module):
    """Reads the notes that followed where the melody has been before: a built-in induction head."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.width, self.bias = config.match, PairBias(-5.0)
        self.value = nn.Linear(config.width, 2 * config.match, bias=False)
        self.out = nn.Linear(2 * config.match, config.width, bias=False)

    def forward(self, x: Tensor, classes: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        values = _split_heads(self.value(x), 2, self.width).transpose(0, 1)  # 2, B, T, match
        weights = self.bias(classes).exp()
        # The 1 lets the weights sum to little where nothing matches.
        read = _weighted(weights, values, past) / (1 + weights.sum(-1, keepdim=True))
        return self.out(read.permute(1, 2, 0, 3).reshape(len(x), -1, 2 * self.width)), values


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads, self.size = config.heads, config.width // config.heads
        self.norm1, self.norm2 = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.qkv = nn.Linear(config.width, 3 * config.width, bias=False)
        self.out = nn.Linear(config.width, config.width, bias=False)
        self.up = nn.Linear(config.width, config.feedforward, bias=False)
        self.down = nn.Linear(config.feedforward, config.width, bias=False)
        nn.init.zeros_(self.out.weight)
        nn.init.zeros_(self.down.weight)

    def attend(
        self, x: Tensor, turn: tuple[Tensor, Tensor], past: tuple[Tensor, Tensor, Tensor] | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """`past` holds the cached keys and values, and a mask over them and the new tokens."""
        qkv = _split_heads(self.qkv(self.norm1(x)), 3 * self.heads, self.size)
        qk, v = torch.split(qkv, [2 * self.heads, self.heads], 1)  # B, heads, T, size
        first, second = torch.split(qk, [self.size // 2] * 2, -1)
        q, k = torch.split(
            qk * turn[0] + torch.cat([second, first], -1) * turn[1], [self.heads] * 2, 1
        )
        if past is None:
            read = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            keys, values, mask = past
            scores = torch.cat([q @ keys, q @ k.transpose(2, 3)], -1)
            read = _weighted((scores * self.size**-0.5 + mask).softmax(-1), v, values)
        return self.out(read.transpose(1, 2).reshape(len(x), -1, self.heads * self.size)), k, v

    def feed(self, x: Tensor) -> Tensor:
        return self.down(F.relu(self.up(self.norm2(x))))


class Transformer(nn.Module):
    """Turns each note into a state, from which the heads predict the next note."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, self.dropout = config, 0.0
        self.embedding = FeatureEmbedding(features.NOTE_VALUES, config.width)
        self.matches = MatchAttention(config)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width)
        self.rhythm = nn.Linear(config.width, config.rhythm + 2 * features.GAPS)
        self.pointer = nn.Linear(config.width, 2 * config.pointer, bias=False)

    def forward(
        self, notes: Tensor, rotation: Tensor, classes: Tensor, *cache: Tensor
    ) -> tuple[Tensor, ...]:
        """Each token's state, input to the rhythm head and pointer key, and what a cache keeps.

        `cache` is a mask (T, P + T), the match attention's values and each layer's keys and values.
        """
        x = self.embedding(notes)
        read, values = self.matches(x, classes, cache[1] if cache else None)
        x = self._drop(x.float() + read)
        cos, sin = torch.split(rotation.transpose(1, 2), [1, 1], 1)  # B, 1, T, ROTARY
        turn = torch.cat([cos, cos], -1), torch.cat([-sin, sin], -1)
        kept = []
        for index, block in enumerate(self.blocks):
            assert isinstance(block, Block)
            past = (cache[2 + 2 * index], cache[3 + 2 * index], cache[0]) if cache else None
            read, *keys_and_values = block.attend(x, turn, past)
            x = x + self._drop(read)
            x = x + self._drop(block.feed(x))
            kept += keys_and_values
        state = self._drop(self.norm(x))
        return state, self.rhythm(state), self.pointer(state), values, torch.cat(kept)

    def _drop(self, x: Tensor) -> Tensor:
        """Dropout with a random stretch of one long mask, since drawing masks is slow on a CPU."""
        if not (self.training and self.dropout):
            return x
        mask = _dropout_mask(self.dropout, x.dtype, x.device)
        start = int(torch.randint(len(mask) - x.numel(), ()))
        return x * mask[start : start + x.numel()].view(x.shape)


class RhythmHead(nn.Module):
    """The logits of a rest and of a note at a slot, against holding on: a hazard."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.width = config.rhythm
        self.embedding = FeatureEmbedding(features.RHYTHM_VALUES, config.rhythm)
        self.hidden = nn.Linear(config.rhythm, config.rhythm)
        self.output_table = nn.Linear(config.rhythm, 2)

    def forward(self, rhythm: Tensor, owners: Tensor, slots: Tensor) -> Tensor:
        """(S, 2) `owners` says which row of `rhythm` is each slot's latest note."""
        plan, by_gap = torch.split(rhythm, [self.width, 2 * features.GAPS], -1)
        hidden = plan.index_select(0, owners) + self.embedding(slots[:, : features.RHYTHM_FEATURES])
        direct = by_gap.reshape(-1, 2).index_select(0, owners * features.GAPS + slots[:, 0])
        return self.output_table(F.relu(self.hidden(F.relu(hidden)))).float() + direct


class PitchHead(nn.Module):
    """The logits of the candidate pitches of a note that starts at a slot.

    A pointer lets each earlier note vote for its own pitch, and for its own scale step.
    """

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.embedding = FeatureEmbedding(features.SLOT_VALUES, config.width)
        self.up = nn.Linear(config.width, 2 * config.width)
        self.down = nn.Linear(2 * config.width, config.width)
        self.output_table = nn.Linear(config.width, features.RELATION_VALUES)
        self.pointer = config.pointer
        self.query = nn.Linear(config.width, 2 * config.pointer)
        self.bias = PairBias(-4.0)
        nn.init.zeros_(self.output_table.weight)

    def forward(
        self,
        state: Tensor,  # B, T, width
        slots: Tensor,  # B, T, SLOT_FEATURES
        relations: Tensor,  # B, T, RELATIONS + 1, C
        candidates: Tensor,  # B, C
        keys: Tensor,  # B, P, 2 * pointer
        traits: Tensor,  # B, P, 3
        classes: Tensor,  # B, T, P
    ) -> Tensor:
        x = state + self.embedding(slots)
        x = x + self.down(F.relu(self.up(x)))
        scored, steps = torch.split(relations, [features.RELATIONS, 1], 2)
        scores = self.output_table(x).float().gather(2, scored.flatten(2))
        logits = scores.view_as(scored).sum(2)

        query = _split_heads(self.query(x) * 0.125, 2, self.pointer)
        affinity = (query @ _split_heads(keys, 2, self.pointer).transpose(2, 3)).transpose(
            0, 1
        )  # 2, B, T, P
        by_pitch, by_step = (self.bias(classes) + affinity).clamp(-30, 20).exp()
        every_step = torch.arange(2 * features.STEPS + 1, device=traits.device)
        pitch_votes = by_pitch @ (traits[..., :1] == candidates[:, None]).float()
        step_votes = (by_step @ (traits[..., 1:2] == every_step).float()).gather(2, steps[:, :, 0])
        return logits + ((1 + pitch_votes.float()) * (1 + step_votes.float())).log()


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.transformer = Transformer(config)
        self.rhythm_head, self.pitch_head = RhythmHead(config), PitchHead(config)


def _weighted(weights: Tensor, values: Tensor, past: Tensor | None) -> Tensor:
    """Attention's weighted sum over cached and new values, without copying the cache."""
    if past is None:
        return weights @ values
    cached = past.shape[2]
    return weights[..., :cached] @ past + weights[..., cached:] @ values


def _split_heads(x: Tensor, heads: int, size: int) -> Tensor:
    """(B, T, heads * size) to (B, heads, T, size)"""
    return x.reshape(len(x), -1, heads, size).transpose(1, 2)


@cache
def _dropout_mask(rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    kept = torch.rand(1 << 22, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(device, dtype)
