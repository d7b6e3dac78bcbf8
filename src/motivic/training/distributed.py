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
#: It is long because the other processes wait while the main one reads the corpus.
_TIMEOUT = timedelta(hours=6)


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
    #: The group that averages gradients, if it is not the default one.
    group: "distributed.ProcessGroup | None" = None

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
        if self.world_size == 1:
            return network
        return DistributedDataParallel(network, process_group=self.group)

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
    world_size, device = int(os.environ.get("WORLD_SIZE", 1)), _default_device()
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if world_size == 1:
        yield Distributed(device=device)
        return
    distributed.init_process_group("gloo", timeout=_TIMEOUT)
    try:
        # NCCL needs a GPU for each process, and Gloo lets them share one. Machines may differ, but
        # all must make the same choice.
        local_size = int(os.environ.get("LOCAL_WORLD_SIZE", world_size))
        gpus = torch.cuda.device_count() if device.type == "cuda" else 0
        has_own_gpu = torch.tensor([int(local_size <= gpus)])
        distributed.all_reduce(has_own_gpu, distributed.ReduceOp.MIN)
        group = distributed.new_group(backend="nccl", timeout=_TIMEOUT) if has_own_gpu else None
        yield Distributed(distributed.get_rank(), world_size, device, group)
    finally:
        distributed.destroy_process_group()
