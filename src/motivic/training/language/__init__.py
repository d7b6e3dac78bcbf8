"""Training and exporting the melody language model."""
