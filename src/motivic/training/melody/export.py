"""Writes trained VAEs as a model folder, which runs on ONNX Runtime without PyTorch."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from motivic.concepts import stored
from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.conditioning import CONDITIONING_SIZE
from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import SLOTS
from motivic.melody.vae.model import Model, concept_file
from motivic.melody.vae.network import PARTS
from motivic.runtime.folder import SEEN
from motivic.training.melody.network import Vae
from motivic.training.onnx_export import Input, example_input, to_onnx


def export(
    networks: Mapping[str, Vae],
    folder: Path,
    *,
    concepts: Iterable[Concept] = (),
    seen: Iterable[str] = (),
    base: Model | None = None,
) -> None:
    """Write networks, named like `rhythm-residual`, and all else that `base` holds.

    `concepts` are those that the networks were trained for, and `seen` the tunes' fingerprints.
    """
    files: dict[str, bytes] = {}
    shapes: dict[str, Mapping[str, Any]] = {}
    if base:
        shapes |= base.shapes
        files |= {name: base.read(name) for name in base.files}
    for name, vae in networks.items():
        shapes[name] = asdict(vae.shape)
        files |= {f"{name}-{part}.onnx": _graph(vae, part) for part in PARTS}
    for concept in concepts:
        if concept.name not in (*CONCEPTS, NOTHING.name):
            described = json.dumps(stored.as_data(concept), separators=(",", ":"))
            files[concept_file(concept.name)] = described.encode()
    files[SEEN] = json.dumps(sorted({*seen, *(base.seen if base else ())})).encode()
    Model.write(folder, shapes, files)


def _graph(vae: Vae, part: str) -> bytes:
    # The head is too small to gain from integers.
    return to_onnx(vae.get_submodule(part), _inputs(vae)[part], quantize=part != "head")


def _inputs(vae: Vae) -> dict[str, dict[str, Input]]:
    shape = vae.shape
    slots = example_input(("given", "beats", SLOTS), torch.long)
    cues = example_input(("given", "beats", CONDITIONING_SIZE))
    state = example_input((2, "rows", shape.width))
    return {
        "encoder": {"tokens": slots, "last": slots, "labels": slots, "cues": cues},
        "guide": {
            "labels": slots,
            "cues": cues,
            "latent": example_input(("rows", "beats", shape.latent)),
            "blur": example_input(("rows", "beats")),
            "kinds": example_input(("rows",), torch.long),
        },
        "recurrence": {
            "guide": example_input(("rows", 1, shape.guide_size)),
            "previous": example_input(("rows", 1, shape.stride), torch.long),
            "recent": example_input(("rows", 1, RECENT), torch.long),
            "hidden": state,
            "cell": state,
        },
        "head": {
            "plan": example_input(("rows", shape.width if shape.fragment else shape.head)),
            "earlier": example_input(("rows", shape.stride), torch.long),
            "recent": example_input(("rows", RECENT), torch.long),
            "label": example_input(("rows",), torch.long),
        },
    }
