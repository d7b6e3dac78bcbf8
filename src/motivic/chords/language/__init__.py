"""The language model of chord progressions."""
