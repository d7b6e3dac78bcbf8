"""Exports a PyTorch module as an ONNX graph, and reads its weights back from the graph."""

import io
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import cache
from typing import TypeAlias

import onnx
import torch
from joblib.externals.loky import ProcessPoolExecutor
from onnx import numpy_helper
from torch import Tensor, nn

from motivic.training.quantization import FLOAT16_SUFFIX, quantize_to_int8, store_as_float16

#: An example tensor to trace the module with, and the names of its dynamic axes.
Input: TypeAlias = tuple[Tensor, dict[int, str]]


def example_input(axes: tuple[str | int, ...], dtype: torch.dtype = torch.float32) -> Input:
    """An input of zeros. Each axis is given as its size, or as a name if it is dynamic."""
    shape = [2 if isinstance(axis, str) else axis for axis in axes]
    dynamic = {index: axis for index, axis in enumerate(axes) if isinstance(axis, str)}
    return torch.zeros(shape, dtype=dtype), dynamic


def to_onnx(module: nn.Module, inputs: Mapping[str, Input], *, quantize: bool) -> bytes:
    """The graph, with float16 weights. With `quantize`, its matrix products run in 8 bits.

    `inputs` are in the order of the module's arguments, under their names in the graph.
    """
    model = onnx.load_from_string(_exporter().submit(_trace, module.eval(), inputs).result())
    store_as_float16(model)
    if quantize:
        quantize_to_int8(model)
    data: bytes = model.SerializeToString()
    return data


def load_weights(graph: bytes) -> dict[str, Tensor]:
    """The weights in a graph from `to_onnx`, under their names in the module's `state_dict`."""
    return {
        weight.name.removesuffix(FLOAT16_SUFFIX): torch.tensor(
            numpy_helper.to_array(weight)
        ).float()
        for weight in onnx.load_from_string(graph).graph.initializer
        if weight.name.endswith(FLOAT16_SUFFIX)
    }


@cache
def _exporter() -> Executor:
    """A worker process, which ends after a minute without work.

    PyTorch's exporter gives warnings that users can't act on, and isn't safe in threads. In a
    process of its own, it can be silenced without touching the caller's warning filters.
    """
    executor: Executor = ProcessPoolExecutor(1, timeout=60, env={"PYTHONWARNINGS": "ignore"})
    return executor


def _trace(module: nn.Module, inputs: Mapping[str, Input]) -> bytes:
    graph = io.BytesIO()
    torch.onnx.export(
        module,
        tuple(tensor for tensor, _ in inputs.values()),
        graph,  # type: ignore[arg-type]
        input_names=list(inputs),
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
        opset_version=20,
        do_constant_folding=False,  # so that weights keep their PyTorch names and layout
        dynamo=False,  # Only the tracing exporter keeps an LSTM as one node of any length.
    )
    return graph.getvalue()
