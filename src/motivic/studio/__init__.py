"""The studio: a page, and a thin local server between it and the Python API."""
