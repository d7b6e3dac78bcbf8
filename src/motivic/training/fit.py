"""Fits one VAE by its evidence lower bound (ExtRes equations 3 and 4), with KL annealing."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from motivic.concepts import Concept
from motivic.concepts.symbols import HOLD
from motivic.melody.view import TOKENS
from motivic.training.batches import Batches
from motivic.training.corpus import Corpus
from motivic.training.network import Shape, Vae

#: The beats in a fragment, step by step.
_LENGTHS = (32, 16, 32, 16, 32, 4)


@dataclass(frozen=True)
class Settings:
    """One training run."""

    steps: int
    beats_per_step: int = 16384
    #: The weights of the KL divergence and of the anchor loss.
    beta: float = 0.15
    anchor: float = 0.25
    learning_rate: float = 6e-3
    weight_decay: float = 0.1
    width: int = 192
    dropout: float = 0.1
    checkpoints: int = 10
    seed: int = 0


def fit(
    concept: Concept,
    space: str,
    train: Corpus,
    validation: Corpus,
    settings: Settings,
    folder: Path,
) -> Vae:
    """Train a concept's "extraction" or "residual" VAE, resuming from a checkpoint in `folder`."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_float32_matmul_precision("high")
    torch.manual_seed(settings.seed)
    vae = Vae(_shape(concept, space, settings)).to(device)
    optimizers = _optimizers(vae, settings)
    batches, held_out = (Batches(part, concept, space, device) for part in (train, validation))

    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / f"{concept.name}-{space}.pt"
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        done = saved["step"]
        vae.load_state_dict(saved["weights"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        torch.manual_seed(settings.seed + done)

    for step in range(done + 1, settings.steps + 1):
        progress = step / settings.steps
        beats = _LENGTHS[step % len(_LENGTHS)]
        rows = max(settings.beats_per_step // beats, 1)
        batch = batches.draw(rows, beats)
        losses = vae(*batch, batches.blur(rows, beats))
        beta = settings.beta * min(progress / 0.2, 1)
        (losses.surprise + beta * losses.divergence + settings.anchor * losses.anchor).backward()
        torch.nn.utils.clip_grad_norm_(vae.parameters(), 1.0)
        for optimizer in optimizers:
            rate = min(progress / 0.02, 1, 0.02 + (1 - progress) / 0.6)
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            optimizer.step()
            optimizer.zero_grad()

        if step == settings.steps or step % max(settings.steps // settings.checkpoints, 1) == 0:
            report = {"step": step, "train": _check(vae, batches), "held": _check(vae, held_out)}
            print(checkpoint.stem, json.dumps(report), flush=True)
            state = {"step": step, "shape": asdict(vae.shape), "weights": vae.state_dict()}
            state["optimizers"] = [optimizer.state_dict() for optimizer in optimizers]
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
    return vae.cpu().eval()


def load_checkpoint(path: Path) -> Vae:
    saved = torch.load(path, "cpu", weights_only=True)
    vae = Vae(Shape(**saved["shape"]))
    vae.load_state_dict(saved["weights"])
    return vae.eval()


def _shape(concept: Concept, space: str, settings: Settings) -> Shape:
    labels = len(concept.label_names) or TOKENS
    if space == "extraction":
        shape = Shape(labels, 1, "pitch" if concept.names_pitches else "nothing")
    else:
        shape = Shape(TOKENS, labels, "rhythm" if concept.names_pitches else "pitch")
    return replace(shape, width=settings.width, dropout=settings.dropout)


def _optimizers(vae: Vae, settings: Settings) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for embeddings, biases and outputs."""
    edges = ("token", "interval", "label", "rhythm", "table", "moments")
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in vae.named_parameters():
        hidden = parameter.ndim == 2 and not any(edge in name for edge in edges)
        (matrices if hidden else others).append(parameter)
    return [
        torch.optim.Muon(
            matrices, weight_decay=settings.weight_decay, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01),
    ]


@torch.no_grad()
def _check(vae: Vae, batches: Batches, rows: int = 1024, beats: int = 16) -> dict[str, float]:
    """Teacher-forced figures per beat, on the same fragments every time."""
    vae.eval()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        batch = batches.draw(rows, beats)
        sharp = torch.zeros(rows, beats, device=batches.device)
        logits, _, divergence, anchor = vae(*batch, sharp, draw=False)
        right = (logits.argmax(-1) == batch.tokens)[batch.tokens != HOLD]
        figures = {"events_right": right.float().mean(), "kl": divergence, "anchor": anchor}
        for blur in (0.0, 0.7, 1.0):
            figures[f"nll_{blur}"] = vae(*batch, sharp + blur).surprise
    vae.train()
    return {name: round(float(value), 4) for name, value in figures.items()}
