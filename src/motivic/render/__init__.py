"""Tunes to look at and listen to: SVG, WAV and notebooks."""
