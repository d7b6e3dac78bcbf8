"""Trains the ExtRes VAEs."""
