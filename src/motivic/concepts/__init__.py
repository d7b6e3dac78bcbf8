"""Melodies as the ExtRes paper sees them: symbols on a grid, and concepts as functions of them."""

from motivic.concepts.concept import NOTHING, Concept, StepConcept
from motivic.concepts.grid import Grid
from motivic.concepts.named import CONCEPTS, NAMED

__all__ = ["CONCEPTS", "NAMED", "NOTHING", "Concept", "Grid", "StepConcept"]
