"""From a PyTorch module to an ONNX graph, and from the graph back to the module's weights."""

import io
import warnings
from collections.abc import Mapping
from typing import TypeAlias

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from motivic.training.shrink import HALF, multiply_in_integers, store_in_half

#: An input's example, and the names of the axes that may change size.
Input: TypeAlias = tuple[Tensor, dict[int, str]]


def example(axes: tuple[str | int, ...], dtype: torch.dtype = torch.float32) -> Input:
    """An input whose axes have a size, or a name if it is free."""
    size = [2 if isinstance(axis, str) else axis for axis in axes]
    free = {index: axis for index, axis in enumerate(axes) if isinstance(axis, str)}
    return torch.zeros(size, dtype=dtype), free


def to_onnx(module: nn.Module, inputs: Mapping[str, Input], *, integers: bool) -> bytes:
    """With `integers`, matrices are multiplied in 8 bits."""
    written = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is the one that keeps an LSTM as a single node of any length.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(tensor for tensor, _ in inputs.values()),
            written,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=20,
            do_constant_folding=False,  # so that weights keep their PyTorch names and layout
            dynamo=False,
        )
    graph = onnx.load_from_string(written.getvalue())
    store_in_half(graph)
    if integers:
        multiply_in_integers(graph)
    data: bytes = graph.SerializeToString()
    return data


def weights_of(graph: bytes) -> dict[str, Tensor]:
    return {
        weight.name.removesuffix(HALF): torch.tensor(numpy_helper.to_array(weight)).float()
        for weight in onnx.load_from_string(graph).graph.initializer
        if weight.name.endswith(HALF)
    }
