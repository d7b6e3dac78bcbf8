"""Melodies as the ExtRes paper sees them: symbols on a grid, and concepts as tables over them."""

from motivic.concepts.concept import CONCEPTS, Concept, find_concept
from motivic.concepts.grid import Grid

__all__ = ["CONCEPTS", "Concept", "Grid", "find_concept"]
