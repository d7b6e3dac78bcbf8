"""Muon for the hidden matrices, and AdamW for embeddings, biases and outputs."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

#: A matrix with one of these words in its name is an embedding or an output layer.
_ADAMW_WORDS = ("token", "interval", "label", "rhythm", "table", "moments")


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with approximately orthogonalized updates (Jordan and others, 2024).

    `torch.optim.Muon` always works in bfloat16, which is 50 times as slow on a processor that
    lacks it. This one works in whatever precision autocast gives.
    """

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            update = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.05), 0.95)
            scale = 0.2 * max(matrix.shape) ** 0.5  # matches the size of an AdamW update
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(_orthogonalize(update), alpha=group["lr"] * scale)


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which take every singular value to about 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        factor = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix


def make_optimizers(
    network: nn.Module, weight_decay: float, *, adam: bool = False
) -> list[torch.optim.Optimizer]:
    """The optimizers for all trainable weights. The training loop sets their learning rate."""
    if adam:
        return [torch.optim.Adam(network.parameters())]
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            hidden = parameter.ndim == 2 and not any(word in name for word in _ADAMW_WORDS)
            (matrices if hidden else others).append(parameter)
    adamw = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01)
    return [Muon(matrices, weight_decay), adamw]
