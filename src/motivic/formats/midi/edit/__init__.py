"""Editing the MIDI file that a tune came from, so that only what has changed is different."""
