"""Lets a package offer names from its modules without importing them itself.

That keeps `import motivic` quick. It also keeps threads safe: if a package imports its own module
while another thread is importing that module, each waits for the other, and Python fails one.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def exports(package: str, names: Mapping[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for a package, which imports each name when it is first used.

    `names` gives each one's module within the package, or `module:name` if it has another there.
    """

    def __getattr__(name: str) -> Any:
        if name not in names:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module, _, own_name = names[name].partition(":")
        return getattr(import_module(f"{package}.{module}"), own_name or name)

    return __getattr__
