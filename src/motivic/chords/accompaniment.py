"""The old home of `harmony.accompaniment.accompanied`."""

from motivic.harmony.accompaniment import accompanied

__all__ = ["accompanied"]
