"""A Transformer of the Anticipatory Music Transformer's small shape in eager PyTorch, to be timed.

The weights are random. The prompt is read once for all rows, and keys and values are cached.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

LAYERS, WIDTH, HEADS, VOCABULARY, CONTEXT = 12, 768, 12, 55_028, 1024
#: A note's time, duration and pitch.
TOKENS_A_NOTE = 3


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor, cache: Tensor, start: int) -> Tensor:
        """`x` is (rows or 1, tokens, width), and `cache` (2, rows, heads, length, head width)."""
        qkv = self.qkv(self.norm1(x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        stop = start + x.shape[1]
        cache[:, :, :, start:stop] = qkv[1:]
        keys, values = cache[:, : len(x), :, :stop]
        read = scaled_dot_product_attention(qkv[0], keys, values, is_causal=not start)
        x = x + self.out(read.transpose(1, 2).flatten(2))
        return x + self.down(gelu(self.up(self.norm2(x))))


class Anticipatory(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)

    @torch.inference_mode()
    def extend(self, given_notes: int, new_notes: int, rows: int) -> None:
        given, new = TOKENS_A_NOTE * given_notes, TOKENS_A_NOTE * new_notes
        caches = torch.empty(LAYERS, 2, rows, HEADS, given + new, WIDTH // HEADS)
        tokens, start = torch.randint(VOCABULARY, (1, given)), 0
        for _ in range(new):
            x = self.tokens(tokens) + self.positions.weight[start : start + tokens.shape[1]]
            for block, cache in zip(self.blocks, caches, strict=True):
                x = block(x, cache, start)
            start += tokens.shape[1]
            logits = self.norm(x[:, -1]) @ self.tokens.weight.T
            tokens = torch.multinomial(logits.softmax(-1).expand(rows, -1), 1)
