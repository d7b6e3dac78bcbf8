"""Finding songs by their harmony."""
