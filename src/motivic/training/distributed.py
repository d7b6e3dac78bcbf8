"""The device, and data-parallel training with PyTorch DDP when `torchrun` starts the program."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from motivic.errors import MotivicError

_Value = TypeVar("_Value")


def _default_device() -> torch.device:
    """The processes on one machine take its GPUs in turn, and share them if there are too few."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    local_rank = int(os.environ.get("LOCAL_RANK", os.environ.get("RANK", 0)))
    return torch.device("cuda", local_rank % torch.cuda.device_count())


@dataclass(frozen=True)
class Distributed:
    """This process's place among those that train together. By default it is alone.

    Only the main process (rank 0) reads and writes files, keeps the time and validates.
    """

    rank: int = 0
    world_size: int = 1
    device: torch.device = field(default_factory=_default_device)

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def broadcast(self, value: _Value) -> _Value:
        """Return the main process's value in every process."""
        values: list[Any] = [value]
        if self.world_size > 1:
            distributed.broadcast_object_list(values, device=torch.device("cpu"))
        return values[0]

    def run_on_main(self, function: Callable[[], _Value]) -> _Value | None:
        """Call `function` in the main process, and return its result in every process.

        If it raises a `MotivicError`, the other processes get None.
        """
        try:
            value = function() if self.is_main else None
        except MotivicError:
            self.broadcast(None)
            raise
        return self.broadcast(value)

    def wrap(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over all processes."""
        return DistributedDataParallel(network) if self.world_size > 1 else network

    def autocast(self, network: nn.Module) -> torch.autocast:
        """Mixed precision in bfloat16, if the hardware has it. It halves the training time."""
        if self.device.type == "cuda":
            # Autocast may run cuDNN's LSTMs in float16, whatever type is asked for. Their gradients
            # would underflow without a gradient scaler, so recurrent networks stay in float32.
            recurrent = any(isinstance(module, nn.RNNBase) for module in network.modules())
            enabled = not recurrent and torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            capabilities = torch.cpu.get_capabilities()
            enabled = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def process_group() -> Iterator[Distributed]:
    """Join the group that `RANK`, `WORLD_SIZE`, `MASTER_ADDR` and `MASTER_PORT` name, if any."""
    world_size = int(os.environ.get("WORLD_SIZE", 1))
    if world_size == 1:
        yield Distributed()
        return
    device, backend = _default_device(), "gloo"
    if device.type == "cuda":
        torch.cuda.set_device(device)
        # NCCL needs a GPU for each process. Gloo is slower, but lets processes share one.
        if int(os.environ.get("LOCAL_WORLD_SIZE", world_size)) <= torch.cuda.device_count():
            backend = "cpu:gloo,cuda:nccl"
    # The timeout is long because the other processes wait while the main one reads the corpus.
    distributed.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        yield Distributed(distributed.get_rank(), world_size, device)
    finally:
        distributed.destroy_process_group()
