"""The names in stored files and JSON reports, wherever they differ from the names in the code.

Model folders and checkpoints outlive the code that wrote them, so their names never change.
"""

from dataclasses import fields, is_dataclass

#: The tensor of a checkpoint that holds the validation history.
HISTORY = "run/checks"

#: The classes of settings and metrics.
_CLASSES = {"ValidationMetrics": "Check"}
#: Their fields. No two of these classes use one field name for different things.
_FIELDS = {"kl": "divergence", "validations": "checks"}


def field(name: str) -> str:
    """The stored name of a field of a dataclass or named tuple."""
    return _FIELDS.get(name, name)


def text(value: object) -> str:
    """`repr(value)`, with the stored names of classes and fields. Checkpoint names hash this."""
    if is_dataclass(value):
        names = [each.name for each in fields(value)]
    elif hasattr(value, "_fields"):
        names = value._fields
    elif isinstance(value, list | tuple):
        items = ", ".join(map(text, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    else:
        return repr(value)
    kind = type(value).__name__
    items = ", ".join(f"{field(name)}={text(getattr(value, name))}" for name in names)
    return f"{_CLASSES.get(kind, kind)}({items})"
