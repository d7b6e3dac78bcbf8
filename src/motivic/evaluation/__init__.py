"""Measures of melodies and models, one module to a question."""
