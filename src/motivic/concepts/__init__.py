"""Melodies as the ExtRes paper sees them: symbols on a grid, and concepts as functions of them."""
