"""The size, budget and regularization of each model on each data set."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from motivic.training.loop import Schedule

PRESETS = ("default", "paper")
_PAPER_EPOCHS = 200


@dataclass(frozen=True)
class ModelSettings(Schedule):
    validations: int = 10
    width: int = 256
    layers: int = 1
    dropout: float = 0
    #: For the temporal model, the dropout of its history features and older reference chords.
    feature_dropout: float = 0
    #: Examples, or steps of pieces, in each batch.
    batch: int = 1024
    #: The share of examples that stay in their own key. The rest get any of the 12 transpositions.
    own_key: float = 0


class _Tuned(NamedTuple):
    """The settings for one data set, tuned on its validation pieces."""

    seq2seq: ModelSettings
    temporal: ModelSettings


_SMALL = ModelSettings(width=160, dropout=0.15, weight_decay=0.5, batch=512, learning_rate=0.015)
_LARGE = ModelSettings(width=224, weight_decay=0.03, learning_rate=0.012)
_TEMPORAL = ModelSettings(
    layers=2, dropout=0.05, feature_dropout=0.05, weight_decay=0.2, learning_rate=8e-3
)
_TEMPORAL_SMALL = replace(
    _TEMPORAL, width=128, dropout=0.22, feature_dropout=0.3, weight_decay=2, batch=512
)
_TUNED = {
    "jsb": _Tuned(replace(_SMALL, seconds=120), replace(_TEMPORAL_SMALL, seconds=180)),
    # The paper's Marginal figure shows that it did not transpose this set.
    "nottingham": _Tuned(
        replace(_LARGE, seconds=180, width=160, dropout=0.1, weight_decay=0.1, own_key=0.8),
        replace(
            _TEMPORAL, seconds=180, width=192, dropout=0.1, feature_dropout=0.1, weight_decay=0.5
        ),
    ),
    "musedata": _Tuned(replace(_LARGE, seconds=480), replace(_TEMPORAL, seconds=480)),
    "piano-midi": _Tuned(
        replace(_SMALL, seconds=180), replace(_TEMPORAL_SMALL, seconds=180, weight_decay=1)
    ),
    "mix": _Tuned(replace(_LARGE, seconds=600), replace(_TEMPORAL, seconds=480)),
}
#: The share of the seq2seq model's budget that the others get.
_BUDGET_SHARES = {"bilinear": 0.1, "autoregressive": 0.1, "per-token": 0.2, "fast": 0.2}


def settings(
    model: str, data: str, preset: str, examples: int, seconds: float, steps: float
) -> ModelSettings:
    """`seconds` and `steps` are the budget of seq2seq and temporal. Infinite means the default."""
    tuned = _TUNED[data].temporal if model == "temporal" else _TUNED[data].seq2seq
    linear, share = model in ("bilinear", "autoregressive"), _BUDGET_SHARES.get(model, 1)
    if preset == "paper" and model not in ("fast", "temporal"):  # section 3.1.1
        epochs = _PAPER_EPOCHS * (share if model == "per-token" else 1)
        tuned = ModelSettings(
            steps=math.ceil(epochs * 12 * examples / 128),
            width=1024 if linear else 512,
            layers=2,
            batch=128,
            adam=True,
            learning_rate=1e-3,
        )
    elif linear:
        tuned = replace(tuned, width=256, adam=True, learning_rate=0.01, batch=1024)
    elif model == "per-token":
        tuned = replace(tuned, learning_rate=tuned.learning_rate / 3)
    elif model == "fast":
        tuned = replace(tuned, width=256, batch=1024)
    if min(seconds, steps) < math.inf:
        tuned = replace(tuned, seconds=seconds, steps=steps)
    return replace(tuned, seconds=tuned.seconds * share)
