"""Chord charts in plain text."""
