"""Writes trained networks as a model folder, which runs on ONNX Runtime without PyTorch."""

import io
import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from motivic.concepts.cues import CUES
from motivic.concepts.symbols import SLOTS
from motivic.melody.model import FORMAT, MANIFEST
from motivic.melody.view import RECENT
from motivic.training.network import Vae
from motivic.training.shrink import multiply_in_integers, store_in_half

# An input's example, and the names of the axes that may change size.
_Input = tuple[Tensor, dict[int, str]]


def export(networks: Mapping[str, Vae], folder: Path) -> None:
    """Write each network, named like `rhythm-residual`, as four graphs."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, vae in networks.items():
        for part, inputs in _inputs(vae).items():
            graph = _trace(vae.eval().get_submodule(part), inputs)
            store_in_half(graph)
            if part != "head":  # It is too small to gain.
                multiply_in_integers(graph)
            onnx.save(graph, folder / f"{name}-{part}.onnx")
    shapes = {name: asdict(vae.shape) for name, vae in networks.items()}
    manifest = {"format": FORMAT, "kind": "melody", "networks": shapes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def _inputs(vae: Vae) -> dict[str, dict[str, _Input]]:
    shape = vae.shape

    def example(axes: tuple[str | int, ...], dtype: torch.dtype = torch.float32) -> _Input:
        size = [2 if isinstance(axis, str) else axis for axis in axes]
        free = {index: axis for index, axis in enumerate(axes) if isinstance(axis, str)}
        return torch.zeros(size, dtype=dtype), free

    slots = example(("given", "beats", SLOTS), torch.long)
    cues = example(("given", "beats", CUES))
    state = example((2, "rows", shape.width))
    return {
        "encoder": {"tokens": slots, "last": slots, "labels": slots, "cues": cues},
        "guide": {
            "labels": slots,
            "cues": cues,
            "latent": example(("rows", "beats", shape.latent)),
            "blur": example(("rows", "beats")),
            "kinds": example(("rows",), torch.long),
        },
        "recurrence": {
            "guide": example(("rows", 1, shape.width)),
            "previous": example(("rows", 1, SLOTS), torch.long),
            "recent": example(("rows", 1, RECENT), torch.long),
            "hidden": state,
            "cell": state,
        },
        "head": {
            "plan": example(("rows", shape.head)),
            "earlier": example(("rows", SLOTS), torch.long),
            "recent": example(("rows", RECENT), torch.long),
            "label": example(("rows",), torch.long),
        },
    }


def _trace(module: nn.Module, inputs: dict[str, _Input]) -> onnx.ModelProto:
    written = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is the one that keeps an LSTM as a single node of any length.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(tensor for tensor, _ in inputs.values()),
            written,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=20,
            do_constant_folding=False,  # so that weights keep their PyTorch names and layout
            dynamo=False,
        )
    return onnx.load_from_string(written.getvalue())
