"""Trains the networks with PyTorch, and exports them as ONNX graphs. It needs the `train` extra.

The modules here serve every network. A subpackage gives `loop.train` a network and a `loop.Task`,
and writes the result as a model folder with `onnx_export`.
"""
