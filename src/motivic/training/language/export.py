"""Writes the language model as a model folder, and reads it back for more training."""

from dataclasses import asdict
from pathlib import Path

import torch

from motivic.melody.language import features
from motivic.melody.language.copies import CopyFilter
from motivic.melody.language.model import COPIES, NETWORK, PARTS, LanguageModel
from motivic.melody.language.tokens import ROTARY
from motivic.training.language.network import Config, Network
from motivic.training.onnx_export import Input, example_input, load_weights, to_onnx


def export(network: Network, copies: CopyFilter, folder: Path) -> None:
    inputs = _inputs(network.config)
    # The matrices are too small to gain from 8 bits, which would also make rows affect each other.
    files = {
        f"{part}.onnx": to_onnx(network.get_submodule(part), inputs[part], quantize=False)
        for part in PARTS
    }
    shapes = {NETWORK: asdict(network.config)}
    LanguageModel.write(folder, shapes, files | {COPIES: copies.to_bytes()})


def network_of(model: LanguageModel) -> Network:
    network = Network(Config(**model.shapes[NETWORK]))
    for part in PARTS:
        network.get_submodule(part).load_state_dict(load_weights(model.read(f"{part}.onnx")))
    return network.eval()


def _inputs(config: Config) -> dict[str, dict[str, Input]]:
    def indices(*axes: str | int) -> Input:
        return example_input(axes, torch.long)

    size, attended = config.width // config.heads, {1: "attended"}
    transformer = {
        "notes": indices(1, "tokens", features.NOTE_FEATURES),
        "rotation": example_input((1, "tokens", 2, ROTARY)),
        # A token attends to the cache and the new tokens, of which the examples have two each.
        "classes": (indices(1, 2, 4)[0], {1: "tokens", 2: "attended"}),
        "mask": (torch.zeros(2, 4), {0: "tokens"} | attended),
        "matches": example_input((2, 1, "cached", config.match)),
    }
    for layer in range(config.layers):
        transformer[f"keys{layer}"] = example_input((1, config.heads, size, "cached"))
        transformer[f"values{layer}"] = example_input((1, config.heads, "cached", size))
    return {
        "transformer": transformer,
        "rhythm_head": {
            "rhythm": example_input(("tokens", config.rhythm + 2 * features.GAPS)),
            "owners": indices("slots"),
            "slots": indices("slots", features.SLOT_FEATURES),
        },
        "pitch_head": {
            "state": example_input((1, "tokens", config.width)),
            "slots": indices(1, "tokens", features.SLOT_FEATURES),
            "relations": indices(1, "tokens", features.RELATIONS + 1, "candidates"),
            "candidates": indices(1, "candidates"),
            "keys": example_input((1, "cached", 2 * config.pointer)),
            "traits": indices(1, "cached", 3),
            "classes": indices(1, "tokens", "cached"),
        },
    }
