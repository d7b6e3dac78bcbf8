"""Plumbing for the disk: atomic writes, text, and the cache."""
