"""Measures of the melody language model and its verbs, and their baselines."""
