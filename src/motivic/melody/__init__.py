"""Vary, blend, sample and reconstruct melodies, on exported models."""
