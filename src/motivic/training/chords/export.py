"""A chord network as a model folder, and back again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from motivic.chords.language.context import AFTER, BEFORE
from motivic.chords.language.model import NETWORK, VOCABULARY_FILE, ChordModel, graph_file
from motivic.chords.language.vocabulary import Vocabulary
from motivic.runtime.folder import SEEN
from motivic.training.chords.network import ChordNetwork, Shape
from motivic.training.onnx_export import example_input, load_weights, to_onnx


def export(
    network: ChordNetwork, folder: Path, *, seen: Iterable[str], styles: Sequence[str] = ()
) -> None:
    """Write the model. The graph of the neighbours is there only for further training."""
    before, one = example_input(("rows", BEFORE), torch.long), example_input(("rows",), torch.long)
    after = example_input(("rows", AFTER), torch.long)
    situation = {"before": before, "after": after, "run": before, "shared": before}
    parts = {
        "encoder": (network.context.encoder, {"features": example_input(("chords", 2, 12))}),
        "context": (network.context, situation | {"echo": one, "style": one}),
        "neighbours": (
            network.neighbours,
            {"vectors": example_input(("chords", 12 * network.shape.depth))},
        ),
    }
    files = {graph_file(part): to_onnx(*given, quantize=False) for part, given in parts.items()}
    words = {"shapes": [*network.vocabulary.songs.items()], "styles": [*styles]}
    files |= {
        VOCABULARY_FILE: json.dumps(words).encode(),
        SEEN: json.dumps(sorted({*seen})).encode(),
    }
    ChordModel.write(folder, {NETWORK: asdict(network.shape)}, files)


def imported(model: ChordModel, vocabulary: Vocabulary) -> ChordNetwork:
    """An exported model in PyTorch again, to answer from another vocabulary."""
    network = ChordNetwork(Shape(**model.shape), vocabulary)
    for part in ("context", "neighbours"):
        module, weights = network.get_submodule(part), load_weights(model.read(graph_file(part)))
        module.load_state_dict({name: weights[name] for name in module.state_dict()})
    return network
