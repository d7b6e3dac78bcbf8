"""Vary and blend your own melodies."""
