"""An exported network, as a function from named arrays to arrays."""

from collections.abc import Callable
from typing import Any, TypeAlias

import onnxruntime
from numpy.typing import NDArray

from motivic.errors import ModelError

Graph: TypeAlias = Callable[..., list[NDArray[Any]]]


def load_graph(data: bytes, file: str) -> Graph:
    options = onnxruntime.SessionOptions()
    # The graphs are too small to gain from threads, and one thread gives one result.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no common base of their own.
        raise ModelError(f"the model file {file} is damaged") from error
    outputs = [output.name for output in session.get_outputs()]
    used = [given.name for given in session.get_inputs()]
    return lambda **inputs: session.run(outputs, {name: inputs[name] for name in used})
