"""The names in stored files and JSON reports, wherever they differ from the names in the code.

Model folders and checkpoints outlive the code that wrote them, so the names in them never change.
Each table here maps a name in the code to the stored name.
"""

from collections.abc import Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any, TypeVar

from torch import Tensor, nn

#: The tensor of a checkpoint that holds the validation history.
HISTORY = "run/checks"

#: Submodules, and so the weights in ONNX graphs and checkpoints. See `StoredModule`.
SUBMODULES = {
    # The melody VAE.
    "condition_encoder": "guide",
    "auxiliary_head": "anchor",
    "beat_encoder": "reader",
    "conditioning": "cues",
    "to_slot_states": "plan",
    # The chord model.
    "to_query": "wish",
    "scorer": "answers",
    # The Chord2Vec models.
    "note_decoder": "writer",
    "to_condition": "plan",
    "recurrent": "loops",
    "from_windows": "near",
}
#: The inputs of the melody VAE's ONNX graphs.
VAE_INPUTS = {
    "conditioning": "cues",
    "noise_level": "blur",
    "condition_index": "kinds",
    "context": "guide",
    "slot_state": "plan",
}
#: The inputs of the chord model's context graph.
CHORD_INPUTS = {"match_length": "run", "match_count": "shared", "best_match": "echo"}
#: The fields of settings and metrics, in manifests, JSON reports and the hashes of checkpoints.
_FIELDS = {
    "kl": "divergence",
    "validations": "checks",
    "auxiliary_target": "anchor",
    "auxiliary_weight": "anchor",
    "feature_dropout": "forgetting",
}
#: Fields that version 0.1.0 lacked. They are stored only if they are set.
_OPTIONAL_FIELDS = {"per_beat"}
#: Their classes, in the hashes of checkpoints.
_CLASSES = {
    "ValidationMetrics": "Check",
    "VaeConfig": "Shape",
    "VaeSettings": "Settings",
    "ChordConfig": "Shape",
    "ModelSettings": "Plan",
}

_Record = TypeVar("_Record")


class StoredModule(nn.Module):
    """A module whose `state_dict` has its submodules under their stored names."""

    def __init__(self) -> None:
        super().__init__()
        self.register_state_dict_post_hook(_after_saving)  # type: ignore[no-untyped-call]
        self.register_load_state_dict_pre_hook(_before_loading)  # type: ignore[no-untyped-call]


def _after_saving(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    _rename(state, prefix, SUBMODULES)


def _before_loading(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    _rename(state, prefix, {submodule(name): name for name, _ in module.named_children()})


def _rename(state: dict[str, Tensor], prefix: str, names: Mapping[str, str]) -> None:
    """Rename the first part after `prefix` of each key, in place."""
    for key in [key for key in state if key.startswith(prefix)]:
        name, dot, tail = key.removeprefix(prefix).partition(".")
        state[prefix + names.get(name, name) + dot + tail] = state.pop(key)


def submodule(name: str) -> str:
    return SUBMODULES.get(name, name)


def to_dict(record: Any) -> dict[str, Any]:
    """The fields of a dataclass or named tuple, under their stored names."""
    values = record._asdict() if isinstance(record, tuple) else asdict(record)  # type: ignore[attr-defined]
    kept = (name for name, value in values.items() if value or name not in _OPTIONAL_FIELDS)
    return {_FIELDS.get(name, name): values[name] for name in kept}


def from_dict(kind: type[_Record], stored: Mapping[str, Any]) -> _Record:
    """The dataclass that `to_dict` gave `stored` for. Other keys are ignored."""
    names = {_FIELDS.get(f.name, f.name): f.name for f in fields(kind)}  # type: ignore[arg-type]
    return kind(**{names[name]: value for name, value in stored.items() if name in names})


def to_text(value: object) -> str:
    """`repr(value)`, with the stored names of classes and fields."""
    if is_dataclass(value) or hasattr(value, "_fields"):
        kind = type(value).__name__
        items = ", ".join(f"{name}={item!r}" for name, item in to_dict(value).items())
        return f"{_CLASSES.get(kind, kind)}({items})"
    if isinstance(value, list | tuple):
        items = ", ".join(map(to_text, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(value)
