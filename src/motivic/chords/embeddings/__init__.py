"""Chords as vectors, and maps of them."""
