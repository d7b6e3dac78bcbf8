"""Trains the chord models that `motivic.chords` runs."""
