"""The sequence VAE that serves as both halves of ExtRes, and as its baseline (section 2.2).

The extraction VAE models a concept's labels. The residual VAE models a melody's symbols given
those labels, and the baseline models them given nothing.

Shapes: B rows, N beats, 6 slots, S steps of the LSTMs, Z latent size, V tokens.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.training.melody import beatwise, symbolwise
from motivic.training.melody.shape import Shape


class Pass(NamedTuple):
    """What one pass gives. The losses are nats per beat."""

    logits: Tensor  # B N 6 V
    surprise: Tensor
    divergence: Tensor
    anchor: Tensor


class Vae(nn.Module):
    """Four parts, each exported as its own graph, and the pass that trains them together."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        parts = symbolwise if shape.fragment else beatwise
        self.encoder: nn.Module = parts.Encoder(shape)
        self.guide: nn.Module = parts.Guide(shape)
        self.recurrence: nn.Module = parts.Recurrence(shape)
        self.head: nn.Module = parts.Head(shape)
        self.anchor = None if shape.anchor == "nothing" else beatwise.Anchor(shape)

    def forward(
        self,
        tokens: Tensor,
        labels: Tensor,
        cues: Tensor,
        blur: Tensor,
        *,
        draw: bool = True,
        forcing: bool = True,
    ) -> Pass:
        """Without `draw` the latent is the mean. Without `forcing` the decoder hears itself."""
        last = recent_pitches(tokens)[..., 0]
        mean, log_variance = (part.float() for part in self.encoder(tokens, last, labels, cues))
        divergence = 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).sum()
        latent = mean + draw * (0.5 * log_variance).exp() * torch.randn_like(mean)
        turn = blur[:, : mean.shape[1], None]
        latent = (1 - turn * turn).sqrt() * latent + turn * torch.randn_like(mean)

        told = self.told(labels, cues, latent, blur, tokens if forcing else None)
        logits = self.head(*told).reshape(*tokens.shape, -1)
        # ExtRes equations 14 and 19.
        surprise = SLOTS * cross_entropy(logits.flatten(0, 2), tokens.flatten())
        anchor = self.anchor(latent, blur, tokens, last) if self.anchor else 0 * surprise
        return Pass(logits, surprise, divergence / blur.numel(), anchor)

    def told(
        self, labels: Tensor, cues: Tensor, latent: Tensor, blur: Tensor, tokens: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The head's arguments at every slot, after `tokens` or else the decoder's own choices."""
        guide = self.guide(labels, cues, latent, blur, torch.arange(len(blur), device=blur.device))
        if self.shape.fragment:
            guide, start = guide
        else:
            start = guide.new_zeros(2, len(guide), self.shape.width)
        stride = self.shape.stride
        labels = labels.reshape(len(labels), -1, stride)  # B S stride
        # No gradient passes through a choice, so all steps can be trained at once either way.
        heard = self._run_free(guide, start, labels) if tokens is None else tokens.view_as(labels)
        previous, recent = pad(heard, (0, 0, 1, 0))[:, :-1], recent_pitches(heard)
        plan, _, _ = self.recurrence(guide, previous, recent[:, :, 0], start, 0 * start)
        earlier = heard[:, :, None].expand(-1, -1, stride, -1).tril(-1)
        return plan.unflatten(-1, (stride, -1)), earlier, recent, labels

    @torch.no_grad()
    def _run_free(self, guide: Tensor, start: Tensor, labels: Tensor) -> Tensor:
        """(B S stride) The likeliest token at each slot, given those chosen before."""
        chosen = torch.zeros_like(labels)
        hidden, cell, recent = start, 0 * start, labels.new_zeros(len(labels), RECENT)
        for step in range(labels.shape[1]):
            previous = chosen[:, step - 1, None]  # at first the last step's, which are holds
            plans, hidden, cell = self.recurrence(
                guide[:, step, None], previous, recent[:, None], hidden, cell
            )
            for slot, plan in enumerate(plans[:, 0].chunk(self.shape.stride, -1)):
                token = self.head(plan, chosen[:, step], recent, labels[:, step, slot]).argmax(-1)
                chosen[:, step, slot] = token
                later = torch.cat([token[:, None], recent[:, :-1]], 1)
                recent = torch.where(later[:, :1] >= PITCH, later, recent)
        torch.clear_autocast_cache()  # The weights that it holds would pass on no gradient.
        return chosen


def recent_pitches(tokens: Tensor) -> Tensor:
    """The `RECENT` pitches before each slot, latest first, padded with `NO_PITCH`."""
    flat = tokens.flatten(1)
    pitched = flat >= PITCH
    count = pitched.cumsum(1)
    # The k-th pitch of a row goes to column k, and every other token puts 0 in column 0.
    in_order = pad(torch.zeros_like(flat), (0, 1)).scatter(1, count * pitched, flat * pitched)
    wanted = (count - pitched.long())[..., None] - torch.arange(RECENT, device=tokens.device)
    return in_order.gather(1, wanted.clamp(min=0).flatten(1)).view(*tokens.shape, RECENT)
