"""Networks, corpora, fitting and export: the only place with PyTorch (the `train` extra)."""
