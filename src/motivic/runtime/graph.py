"""An exported network, as a function from named arrays to arrays."""

from collections.abc import Callable
from typing import Any

import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, RuntimeException

from motivic.errors import ModelError


class Graph:
    """It may be given inputs that it has no use for."""

    def __init__(self, data: bytes, file: str) -> None:
        options = onnxruntime.SessionOptions()
        # The graphs are too small to gain from threads, and one thread gives one result.
        options.intra_op_num_threads = 1
        # An arena would keep the memory of the longest tune so far, in every graph.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(
                data, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # ONNX Runtime's errors have no common base of their own.
            raise ModelError(f"the model file {file} is damaged") from error
        self._misfit = f"the model file {file} doesn't fit the others"
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._used = [given.name for given in self._session.get_inputs()]

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            return self._session.run(self._outputs, {name: inputs[name] for name in self._used})
        except (KeyError, InvalidArgument) as error:
            raise ModelError(self._misfit) from error
        except RuntimeException as error:
            raise (
                MemoryError if "bad_alloc" in str(error) else ModelError(self._misfit)
            ) from error

    def bound(self, *outputs: NDArray[Any], **inputs: NDArray[Any]) -> Callable[[], None]:
        """A run that reads and writes these very arrays, which for a small graph is far quicker.

        They must be contiguous. An output may overwrite an input that it is made from.
        """
        binding = self._session.io_binding()
        try:
            for name in self._used:
                binding.bind_cpu_input(name, inputs[name])
            for name, array in zip(self._outputs, outputs, strict=True):
                binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        except (KeyError, ValueError) as error:
            raise ModelError(self._misfit) from error

        def run(_kept_alive: object = (inputs, outputs)) -> None:
            try:
                self._session.run_with_iobinding(binding)
            except RuntimeError as error:
                raise ModelError(self._misfit) from error

        return run
