"""The melody language model at run time: its inputs, its cache and its decoder state."""
