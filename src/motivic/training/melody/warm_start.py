"""Networks that start from an exported model's weights."""

from dataclasses import replace

import torch
from torch import Tensor

from motivic.melody.vae.network import PARTS, Network
from motivic.training.melody.network import Vae
from motivic.training.melody.shape import Shape
from motivic.training.onnx_export import load_weights


def imported(network: Network) -> Vae:
    """An exported VAE in PyTorch again. Only its anchor, which isn't exported, is new."""
    vae = Vae(Shape(**network.shape))
    vae.load_state_dict(vae.state_dict() | _weights(network))
    return vae


def adapted(network: Network, shape: Shape) -> Vae:
    """A VAE for other alphabets that takes over every weight that doesn't depend on them."""
    old = Shape(**network.shape)
    vae = Vae(replace(old, tokens=shape.tokens, labels=shape.labels, anchor=shape.anchor))
    own = vae.state_dict()
    for name, weight in _weights(network).items():
        if weight.shape == own[name].shape:
            own[name] = weight
        elif name.endswith("table.weight"):  # A row for each token, and then the intervals'.
            own[name] = torch.cat([_rows(weight[: old.tokens], shape.tokens), weight[old.tokens :]])
        else:
            own[name] = _rows(weight, len(own[name]))
    vae.load_state_dict(own)
    return vae


def _rows(weight: Tensor, count: int) -> Tensor:
    """Holds and rests keep their rows, and every other label starts near the mean note."""
    notes = weight[2:].mean(0) + 0.3 * weight.std() * torch.randn(count, *weight.shape[1:])
    return torch.cat([weight[:2], notes])[:count]


def _weights(network: Network) -> dict[str, Tensor]:
    return {
        f"{part}.{name}": weight
        for part in PARTS
        for name, weight in load_weights(network.graph(part)).items()
    }
