"""Measures of chord models, and their baselines."""
