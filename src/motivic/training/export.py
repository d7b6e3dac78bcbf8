"""Writes trained networks as a model folder, which runs on ONNX Runtime without PyTorch."""

import io
import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from motivic.concepts import CONCEPTS, NOTHING, Concept, stored
from motivic.concepts.cues import CUES
from motivic.concepts.symbols import SLOTS
from motivic.errors import ModelError
from motivic.formats.files import save_together
from motivic.melody import model as models
from motivic.melody.network import PARTS
from motivic.melody.view import RECENT
from motivic.training.network import Vae
from motivic.training.shrink import multiply_in_integers, store_in_half

# An input's example, and the names of the axes that may change size.
_Input = tuple[Tensor, dict[int, str]]


def export(
    networks: Mapping[str, Vae],
    folder: Path,
    *,
    concepts: Iterable[Concept] = (),
    seen: Iterable[str] = (),
    base: models.Model | None = None,
) -> None:
    """Write networks, named like `rhythm-residual`, and all else that `base` holds.

    `concepts` are those that the networks were trained for, and `seen` the tunes' fingerprints.
    """
    files: dict[str, bytes] = {}
    shapes: dict[str, Mapping[str, Any]] = {}
    if base:
        shapes |= {name: network.shape for name, network in base.networks.items()}
        files |= {name: base.read(name) for name in base.files}
    for name, vae in networks.items():
        shapes[name] = asdict(vae.shape)
        files |= {f"{name}-{part}.onnx": _graph(vae, part) for part in PARTS}
    for concept in concepts:
        if concept.name not in (*CONCEPTS, NOTHING.name):
            described = json.dumps(stored.as_data(concept), separators=(",", ":"))
            files[models.concept_file(concept.name)] = described.encode()
    files[models.SEEN] = json.dumps(sorted({*seen, *(base.seen if base else ())})).encode()

    checksums = {name: models.checksum(data) for name, data in files.items()}
    manifest = {"format": models.FORMAT, "kind": "melody", "networks": shapes}
    manifest |= {"sizes": models.sizes_checksum(shapes), "files": checksums}
    files[models.MANIFEST] = json.dumps(manifest, indent=2).encode() + b"\n"
    try:
        replaced = {*models.Model(folder).files} - {*files}
    except ModelError:
        replaced = set()
    save_together(files, folder)
    for name in replaced:
        (folder / name).unlink(missing_ok=True)


def _graph(vae: Vae, part: str) -> bytes:
    graph = _trace(vae.eval().get_submodule(part), _inputs(vae)[part])
    store_in_half(graph)
    if part != "head":  # It is too small to gain.
        multiply_in_integers(graph)
    data: bytes = graph.SerializeToString()
    return data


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
            "guide": example(("rows", 1, shape.guide_size)),
            "previous": example(("rows", 1, shape.stride), torch.long),
            "recent": example(("rows", 1, RECENT), torch.long),
            "hidden": state,
            "cell": state,
        },
        "head": {
            "plan": example(("rows", shape.width if shape.fragment else shape.head)),
            "earlier": example(("rows", shape.stride), torch.long),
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
