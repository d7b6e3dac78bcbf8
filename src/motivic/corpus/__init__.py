"""Collections of tunes, for training and for evaluation."""
