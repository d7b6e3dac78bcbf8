"""Chords as sets of notes: naming them, spelling them and hearing them. It needs no model."""
