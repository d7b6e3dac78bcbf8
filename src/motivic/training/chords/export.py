"""Writes a chord network as a model folder, and loads it back for fine-tuning."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from motivic.chords.language.context import AFTER, BEFORE
from motivic.chords.language.model import (
    NETWORK,
    RERANKER_FILE,
    VOCABULARY_FILE,
    ChordModel,
    graph_file,
)
from motivic.chords.language.vocabulary import Vocabulary
from motivic.runtime.folder import SEEN
from motivic.training.chords.network import ChordConfig, ChordNetwork
from motivic.training.onnx_export import example_input, load_weights, to_onnx
from motivic.training.stored_names import CHORD_INPUTS


def export(
    network: ChordNetwork,
    folder: Path,
    *,
    seen: Iterable[str],
    styles: Sequence[str] = (),
    base: ChordModel | None = None,
) -> None:
    """Write the model. Only fine-tuning needs the graph of the Skip-gram head.

    A model that was fine-tuned from `base` keeps its reranker, which suits any vocabulary.
    """
    before = example_input(("rows", BEFORE), torch.long)
    one = example_input(("rows",), torch.long)
    context = {
        "before": before,
        "after": example_input(("rows", AFTER), torch.long),
        "match_length": before,
        "match_count": before,
        "best_match": one,
        "style": one,
    }
    embeddings = example_input(("chords", 12 * network.config.depth))
    parts = {
        "encoder": (network.context.encoder, {"features": example_input(("chords", 2, 12))}),
        "context": (network.context, {CHORD_INPUTS.get(n, n): each for n, each in context.items()}),
        "neighbours": (network.neighbours, {"vectors": embeddings}),
    }
    files = {graph_file(part): to_onnx(*given, quantize=False) for part, given in parts.items()}
    vocabulary = {"shapes": [*network.vocabulary.songs.items()], "styles": [*styles]}
    files |= {
        VOCABULARY_FILE: json.dumps(vocabulary).encode(),
        SEEN: json.dumps(sorted({*seen})).encode(),
    }
    if base and RERANKER_FILE in base.files:
        files[RERANKER_FILE] = base.read(RERANKER_FILE)
    ChordModel.write(folder, {NETWORK: asdict(network.config)}, files)


def load_network(model: ChordModel, vocabulary: Vocabulary) -> ChordNetwork:
    """An exported model in PyTorch, with a vocabulary that may differ from its own."""
    network = ChordNetwork(ChordConfig(**model.shape), vocabulary)
    for part in ("context", "neighbours"):
        module, weights = network.get_submodule(part), load_weights(model.read(graph_file(part)))
        module.load_state_dict({name: weights[name] for name in module.state_dict()})
    return network
