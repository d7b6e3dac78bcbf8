"""A small temporal convolutional network, in NumPy. `recipes/beat_networks.py` trains its weights.

One set of weights reads a sequence of onsets, and another a sequence of beats.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from motivic.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights")
DILATIONS: dict["Name", tuple[int, ...]] = {
    "onsets": (1, 2, 4, 8, 16, 1, 3),
    "beats": (1, 2, 4, 3, 8, 6, 1),
}
#: The beat periods that the network tells apart, in seconds: from 40 to 240 beats a minute.
PERIODS = np.geomspace(0.25, 1.5, 16)
#: The numbers of beats in a bar that it tells apart.
BAR_LENGTHS = (2, 3, 4)
#: The classes of each output. Onsets have a place in the beat, a beat period, and whether they
#: are on a downbeat. Beats have whether they are a downbeat, the bar's length, and whether the
#: meter is compound.
OUTPUTS = {"onsets": (12, len(PERIODS), 2), "beats": (2, len(BAR_LENGTHS), 2)}

Name = Literal["onsets", "beats"]


def forward(name: Name, weights: Mapping[str, Any], features: Any) -> list[Any]:
    """The logits of each output, from NumPy arrays or PyTorch tensors as (..., steps, features).

    The result is shorter than the input by the sum of the dilations at each end.
    """
    x = features @ weights["in"] + weights["in bias"]
    for layer, step in enumerate(DILATIONS[name]):
        before, here, after = weights[f"{layer} convolution"]
        centre = x[..., step:-step, :]
        hidden = x[..., : -2 * step, :] @ before + centre @ here + x[..., 2 * step :, :] @ after
        x = centre + (hidden + weights[f"{layer} bias"]).clip(min=0) @ weights[f"{layer} mix"]
    return [x @ weights[f"out {n}"] + weights[f"out {n} bias"] for n in range(len(OUTPUTS[name]))]


def padded(name: Name, features: Floats) -> Floats:
    return np.pad(features, ((sum(DILATIONS[name]),) * 2, (0, 0)))


def predict(name: Name, features: Floats) -> list[Floats]:
    """The log-probabilities of each output, as (steps, classes)."""
    logits = forward(name, _weights(name), padded(name, features))
    return [each - np.logaddexp.reduce(each, axis=1, keepdims=True) for each in logits]


@cache
def _weights(name: Name) -> dict[str, Floats]:
    with np.load(WEIGHTS / f"{name}.npz") as file:
        return {key: file[key].astype(np.float32) for key in file}
