"""Beats, barlines and written note values, from times as they were played."""
