"""The sequence VAE that serves as both halves of ExtRes, and as its baseline (section 2.2).

The extraction VAE models a concept's labels. The residual VAE models a melody's symbols given
those labels, and the baseline models them given nothing.

Shapes: B rows, N beats, 6 slots a beat, S steps of the LSTMs, C conditioning size, Z latent size,
V tokens.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.melody.vae.latents import add_noise
from motivic.training.melody import beatwise
from motivic.training.melody.config import VaeConfig
from motivic.training.melody.paper import per_beat, symbolwise
from motivic.training.stored_names import StoredModule


class VaeOutput(NamedTuple):
    """The logits and the losses of one batch. The losses are in nats a beat."""

    logits: Tensor  # B N 6 V
    nll: Tensor
    kl: Tensor
    auxiliary_loss: Tensor


class HeadInputs(NamedTuple):
    """The arguments of the output head, for every slot at once. All are (B S stride ...)."""

    slot_state: Tensor
    #: The tokens before each slot within its step.
    earlier: Tensor
    #: The last few pitches before each slot.
    recent: Tensor
    label: Tensor


class Vae(StoredModule):
    """An encoder, and a decoder in three parts. Each of the four is exported as its own graph."""

    def __init__(self, config: VaeConfig) -> None:
        super().__init__()
        self.config = config
        parts = per_beat if config.per_beat else symbolwise if config.fragment else beatwise
        self.encoder: nn.Module = parts.Encoder(config)
        self.condition_encoder: nn.Module = parts.ConditionEncoder(config)
        self.recurrence: nn.Module = parts.Recurrence(config)
        self.head: nn.Module = parts.Head(config)
        has_auxiliary_loss = config.auxiliary_target != "nothing"
        self.auxiliary_head = beatwise.AuxiliaryHead(config) if has_auxiliary_loss else None

    def forward(
        self,
        tokens: Tensor,  # B N 6
        labels: Tensor,  # B N 6
        conditioning: Tensor,  # B N C
        noise_level: Tensor,  # B N
        *,
        sample_posterior: bool = True,
        teacher_forcing: bool = True,
    ) -> VaeOutput:
        """Encode and decode a batch. Without `sample_posterior`, the latent is the mean."""
        last_pitch = recent_pitches(tokens)[..., 0]
        posterior = self.encoder(tokens, last_pitch, labels, conditioning)
        mean, log_variance = (moment.float() for moment in posterior)  # B N Z, or B 1 Z
        kl = 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).sum()
        latent = mean + sample_posterior * (0.5 * log_variance).exp() * torch.randn_like(mean)
        latent = add_noise(latent, noise_level[:, : mean.shape[1]], torch.randn_like(mean))

        forced = tokens if teacher_forcing else None
        inputs = self.head_inputs(labels, conditioning, latent, noise_level, forced)
        logits = self.head(*inputs).reshape(*tokens.shape, -1)
        nll = SLOTS * cross_entropy(logits.flatten(0, 2), tokens.flatten())  # equations 14 and 19
        auxiliary_loss = 0 * nll
        if self.auxiliary_head:
            auxiliary_loss = self.auxiliary_head(latent, noise_level, tokens, last_pitch)
        return VaeOutput(logits, nll, kl / noise_level.numel(), auxiliary_loss)

    def head_inputs(
        self,
        labels: Tensor,
        conditioning: Tensor,
        latent: Tensor,
        noise_level: Tensor,
        tokens: Tensor | None,
    ) -> HeadInputs:
        """Run the decoder up to its head, fed with `tokens`, or else its own greedy choices."""
        rows = torch.arange(len(labels), device=labels.device)
        context = self.condition_encoder(labels, conditioning, latent, noise_level, rows)
        if self.config.fragment:
            context, hidden = context
        else:
            hidden = context.new_zeros(2, len(context), self.config.width)
        stride = self.config.stride
        labels = labels.reshape(len(labels), -1, stride)  # B S stride
        # No gradient passes through a choice, so all steps can be trained at once either way.
        if tokens is None:
            tokens = self._decode_greedily(context, hidden, labels)
        tokens = tokens.view_as(labels)
        previous, recent = pad(tokens, (0, 0, 1, 0))[:, :-1], recent_pitches(tokens)
        slot_states, _, _ = self.recurrence(context, previous, recent[:, :, 0], hidden, 0 * hidden)
        earlier = tokens[:, :, None].expand(-1, -1, stride, -1).tril(-1)
        return HeadInputs(slot_states.unflatten(-1, (stride, -1)), earlier, recent, labels)

    @torch.no_grad()
    def _decode_greedily(self, context: Tensor, hidden: Tensor, labels: Tensor) -> Tensor:
        """(B S stride) The likeliest token at each slot, given those chosen before."""
        tokens = torch.zeros_like(labels)
        cell, recent = 0 * hidden, labels.new_zeros(len(labels), RECENT)
        for step in range(labels.shape[1]):
            previous = tokens[:, step - 1, None]  # At step 0, this wraps around to zeros: holds.
            slot_states, hidden, cell = self.recurrence(
                context[:, step, None], previous, recent[:, None], hidden, cell
            )
            for slot, state in enumerate(slot_states[:, 0].chunk(self.config.stride, -1)):
                token = self.head(state, tokens[:, step], recent, labels[:, step, slot]).argmax(-1)
                tokens[:, step, slot] = token
                shifted = torch.cat([token[:, None], recent[:, :-1]], 1)
                recent = torch.where(shifted[:, :1] >= PITCH, shifted, recent)
        torch.clear_autocast_cache()  # Weights that were cast under no_grad pass on no gradient.
        return tokens


def recent_pitches(tokens: Tensor) -> Tensor:
    """The `RECENT` pitch tokens before each slot, in a new last axis: latest first, 0 for none."""
    flat = tokens.flatten(1)
    is_pitch = flat >= PITCH
    count = is_pitch.cumsum(1)
    # The k-th pitch of a row goes to column k, and every other token puts 0 in column 0.
    pitches = pad(torch.zeros_like(flat), (0, 1)).scatter(1, count * is_pitch, flat * is_pitch)
    columns = (count - is_pitch.long())[..., None] - torch.arange(RECENT, device=tokens.device)
    return pitches.gather(1, columns.clamp(min=0).flatten(1)).view(*tokens.shape, RECENT)
