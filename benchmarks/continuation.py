"""Eight continuations of four bars, beside a peer's Transformer and our own in eager PyTorch."""

from collections.abc import Callable
from copy import copy
from pathlib import Path
from statistics import median_low
from typing import Any
from unittest.mock import patch

import torch
from anticipatory import Anticipatory
from measure import heading, milliseconds, row
from tunes import four_bars

import motivic
from motivic.melody.language.model import LanguageModel
from motivic.training.language.export import network_of

ROWS = 8


def in_pytorch(model: LanguageModel) -> LanguageModel:
    """The same model and cache, with PyTorch's modules in place of its ONNX graphs."""
    network, twin = network_of(model), copy(model)

    def graph(module: torch.nn.Module, *names: str) -> Callable[..., Any]:
        @torch.inference_mode()
        def run(**inputs: Any) -> list[Any]:
            outputs = module(*(torch.from_numpy(inputs[name]) for name in names or inputs))
            return [each.numpy() for each in (outputs if type(outputs) is tuple else [outputs])]

        return run

    cached = model.empty_cache(1)
    twin.transformer = graph(network.transformer, "notes", "rotation", "classes", "mask", *cached)
    twin._rhythm_head, twin._pitch_head = graph(network.rhythm_head), graph(network.pitch_head)
    return twin


def run(data: Path, scratch: Path) -> None:
    tunes, eager = four_bars(data)[:40], in_pytorch(LanguageModel.open())

    def ours(run: int) -> list[motivic.Tune]:
        return motivic.extend(tunes[run], n=ROWS, seed=abs(run))

    def in_eager(run: int) -> object:
        with patch("motivic.melody.language.writing.load", lambda model: eager):
            return ours(run)

    ms, eager_ms = milliseconds(ours, in_eager, runs=len(tunes))
    given = median_low(len(tune.notes) for tune in tunes)
    new = median_low(len(ours(run)[0].notes) - len(tunes[run].notes) for run in range(len(tunes)))
    peer = Anticipatory()
    (peer_ms,) = milliseconds(lambda _: peer.extend(given, new, ROWS), runs=3)
    heading("Four more bars", "Motivic, ms", "The same in eager PyTorch", "A peer's shape")
    rivals = (f"{taken:,.0f} ms, {taken / ms:.1f}×" for taken in (eager_ms, peer_ms))
    row(f"{ROWS} continuations of {new} notes", ms, *rivals)
