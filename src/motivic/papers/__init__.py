"""The two papers' experiments. Nothing that a musician uses depends on them."""
