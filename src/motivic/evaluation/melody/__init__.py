"""Measures of generated melodies."""
