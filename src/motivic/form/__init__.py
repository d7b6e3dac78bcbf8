"""Whole pieces from a motif and a form."""
