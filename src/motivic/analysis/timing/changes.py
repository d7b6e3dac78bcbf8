"""The former name of `meters`."""

from motivic.analysis.timing.meters import check_length, on_barlines

__all__ = ["check_length", "on_barlines"]
