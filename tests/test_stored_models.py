"""The parts of model format 2 that the shipped weights don't use, as version 0.1.0 wrote them."""

import json
import runpy
from dataclasses import replace

import pytest
from melodies import EXAMPLES, LANTERNS

from motivic.chords.inputs import progression
from motivic.chords.retrieval.songs import Song
from motivic.concepts import stored
from motivic.concepts.named import CONCEPTS
from motivic.corpus.piece import Piece
from motivic.runtime.folder import checksum


def test_fingerprints_never_change():
    assert Piece.of(LANTERNS).fingerprint == "7641e2eb28"
    assert Song.of(progression("C Am Dm7 G7 C/E")).fingerprint == "6058c7b004"


def test_a_stepwise_concepts_file_never_changes():
    stride = runpy.run_path(EXAMPLES / "concepts.py")["STRIDE"]
    text = json.dumps(stored.as_data(stride), separators=(",", ":"))
    assert checksum(text.encode()).startswith("c9df6b6d3c2b594f")
    assert stored.from_data("stride", json.loads(text)).of(LANTERNS) == stride.of(LANTERNS)


def test_the_papers_model_keeps_its_sizes_and_the_names_of_its_weights():
    pytest.importorskip("torch")
    from motivic.training.melody.paper.presets import PAPER_PRESETS
    from motivic.training.stored_names import to_dict

    vae = replace(PAPER_PRESETS["paper-24"], width=16).network(CONCEPTS["rhythm"], "residual")
    sizes = {"tokens": 50, "labels": 3, "width": 16, "head": 128, "latent": 16, "fragment": 4}
    assert to_dict(vae.config) == sizes | {"anchor": "nothing", "dropout": 0}
    assert {name.rpartition(".")[0] for name in vae.state_dict()} == {
        *("encoder.token", "encoder.label", "encoder.lstm"),
        *("encoder.moments.0", "encoder.moments.2"),
        *("guide.label", "guide.start.0", "guide.start.2"),
        *("recurrence.token", "recurrence.lstm", "head.by_token.0", "head.by_token.2"),
    }
