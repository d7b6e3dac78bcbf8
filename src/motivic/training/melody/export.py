"""Writes trained VAEs as a model folder for ONNX Runtime, and loads them back for fine-tuning."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from motivic.concepts import stored
from motivic.concepts.concept import NOTHING, Concept
from motivic.concepts.conditioning import CONDITIONING_SIZE
from motivic.concepts.named import CONCEPTS
from motivic.concepts.pitch_window import RECENT
from motivic.concepts.symbols import PITCH, SLOTS
from motivic.melody.vae.model import Model, concept_file
from motivic.melody.vae.network import Network
from motivic.runtime.folder import SEEN
from motivic.training import stored_names
from motivic.training.melody.config import VaeConfig
from motivic.training.melody.network import Vae
from motivic.training.onnx_export import Input, example_input, load_weights, to_onnx

#: The submodules of a `Vae` that are exported, each as one graph.
_PARTS = ("encoder", "condition_encoder", "recurrence", "head")


def export(
    networks: Mapping[str, Vae],
    folder: Path,
    *,
    concepts: Iterable[Concept] = (),
    seen: Iterable[str] = (),
    base: Model | None = None,
) -> None:
    """Write `networks`, named like `rhythm-residual`, and everything else that `base` holds.

    `concepts` are those that the networks were trained for, and `seen` the tunes' fingerprints.
    """
    files: dict[str, bytes] = {}
    configs: dict[str, Mapping[str, Any]] = {}
    if base:
        configs |= base.shapes
        files |= {name: base.read(name) for name in base.files}
    for name, vae in networks.items():
        levels = {key: old for key, old in configs.get(name, {}).items() if key == "noise_levels"}
        configs[name] = stored_names.to_dict(vae.config) | levels
        for part in _PARTS:
            files[f"{name}-{stored_names.submodule(part)}.onnx"] = _to_graph(vae, part)
    for concept in concepts:
        if concept.name not in (*CONCEPTS, NOTHING.name):
            definition = json.dumps(stored.as_data(concept), separators=(",", ":"))
            files[concept_file(concept.name)] = definition.encode()
    files[SEEN] = json.dumps(sorted({*seen, *(base.seen if base else ())})).encode()
    Model.write(folder, configs, files)


def load_vae(network: Network) -> Vae:
    """An exported VAE in PyTorch. Its auxiliary head, which isn't exported, has random weights."""
    vae = Vae(stored_names.from_dict(VaeConfig, network.shape))
    vae.load_state_dict(vae.state_dict() | _state_dict(network))
    return vae


def load_vae_resized(network: Network, config: VaeConfig) -> Vae:
    """An exported VAE in PyTorch, with the vocabularies and auxiliary target of `config`."""
    old = stored_names.from_dict(VaeConfig, network.shape)
    sized = replace(old, tokens=config.tokens, labels=config.labels)
    vae = Vae(replace(sized, auxiliary_target=config.auxiliary_target))
    state = vae.state_dict()
    for name, weight in _state_dict(network).items():
        if weight.shape == state[name].shape:
            state[name] = weight
        elif name.endswith("table.weight"):  # A row for each token, and then the intervals' rows.
            by_token, by_interval = weight[: old.tokens], weight[old.tokens :]
            state[name] = torch.cat([_resize(by_token, config.tokens), by_interval])
        else:
            state[name] = _resize(weight, len(state[name]))
    vae.load_state_dict(state)
    return vae


def _resize(weight: Tensor, rows: int) -> Tensor:
    """The hold and the rest keep their rows. Every other row starts near the mean of the notes'."""
    noise = 0.3 * weight.std() * torch.randn(rows, *weight.shape[1:])
    return torch.cat([weight[:PITCH], weight[PITCH:].mean(0) + noise])[:rows]


def _state_dict(network: Network) -> dict[str, Tensor]:
    return {
        f"{part}.{name}": weight
        for part in map(stored_names.submodule, _PARTS)
        for name, weight in load_weights(network.graph(part)).items()
    }


def _to_graph(vae: Vae, part: str) -> bytes:
    examples = _example_inputs(vae.config)[part]
    inputs = {stored_names.VAE_INPUTS.get(name, name): each for name, each in examples.items()}
    # The head is too small to gain from quantization, and 8 bits would blur a counter of steps.
    exact = part == "head" or (part == "encoder" and vae.config.per_beat)
    return to_onnx(vae.get_submodule(part), inputs, quantize=not exact)


def _example_inputs(config: VaeConfig) -> dict[str, dict[str, Input]]:
    slots = example_input(("given", "beats", SLOTS), torch.long)
    conditioning = example_input(("given", "beats", CONDITIONING_SIZE))
    state = example_input((2, "rows", config.width))
    read = example_input(("given", config.fragment or "beats", SLOTS), torch.long)
    return {
        "encoder": {"tokens": read, "last": read, "labels": read, "conditioning": conditioning},
        "condition_encoder": {
            "labels": slots,
            "conditioning": conditioning,
            "latent": example_input(("rows", "beats", config.latent)),
            "noise_level": example_input(("rows", "beats")),
            "condition_index": example_input(("rows",), torch.long),
        },
        "recurrence": {
            "context": example_input(("rows", 1, config.context_size)),
            "previous": example_input(("rows", 1, config.stride), torch.long),
            "recent": example_input(("rows", 1, RECENT), torch.long),
            "hidden": state,
            "cell": state,
        },
        "head": {
            "slot_state": example_input(
                ("rows", config.width if config.stride == 1 else config.head)
            ),
            "earlier": example_input(("rows", config.stride), torch.long),
            "recent": example_input(("rows", RECENT), torch.long),
            "label": example_input(("rows",), torch.long),
        },
    }
