"""Writing a tune into the ABC text that it was read from. `edit.edited` is the way in."""
