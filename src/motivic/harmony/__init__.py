"""Chords without a model: their ids, names, spelling, recognition and voicing."""
