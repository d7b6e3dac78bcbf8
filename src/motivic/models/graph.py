"""An exported network, as a function from named arrays to arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from motivic.errors import ModelError

Graph: TypeAlias = Callable[..., list[NDArray[Any]]]


def load_graph(data: bytes, file: str) -> Graph:
    options = onnxruntime.SessionOptions()
    # The graphs are too small to gain from threads, and one thread gives one result.
    options.intra_op_num_threads = 1
    # An arena would keep the memory of the longest tune so far, in every graph.
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(
            data, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors have no common base of their own.
        raise ModelError(f"the model file {file} is damaged") from error
    outputs = [output.name for output in session.get_outputs()]
    used = [given.name for given in session.get_inputs()]

    def run(**inputs: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            return session.run(outputs, {name: inputs[name] for name in used})
        except (KeyError, InvalidArgument) as error:
            raise ModelError(f"the model file {file} doesn't fit the others") from error

    return run
