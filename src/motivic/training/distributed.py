"""The processes that train together through PyTorch DDP: one, unless `torchrun` started them."""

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


def _device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


@dataclass(frozen=True)
class Distributed:
    """The first process leads: it alone reads and writes files, keeps time and reports."""

    rank: int = 0
    size: int = 1
    device: torch.device = field(default_factory=_device)

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def agree(self, value: _Value) -> _Value:
        """The leader's value, in every process."""
        box: list[Any] = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def from_leader(self, work: Callable[[], _Value]) -> _Value | None:
        """What the leader's work gives. If it fails, the leader raises, and the others get None."""
        try:
            value = work() if self.leads else None
        except MotivicError:
            self.agree(None)
            raise
        return self.agree(value)

    def together(self, network: nn.Module) -> nn.Module:
        """The network, with its gradients averaged over the team."""
        return DistributedDataParallel(network) if self.size > 1 else network

    def autocast(self) -> torch.autocast:
        """Work in bfloat16 where the hardware has it, which halves the time."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = any(torch.cpu.get_capabilities().get(f) for f in ("avx512_bf16", "amx_bf16"))
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)


@contextmanager
def assembled() -> Iterator[Distributed]:
    """Join the team that `RANK`, `WORLD_SIZE`, `MASTER_ADDR` and `MASTER_PORT` describe, if any."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Distributed()
        return
    backend = "cpu:gloo,cuda:nccl" if _device().type == "cuda" else "gloo"
    # The others wait while the leader reads the corpus.
    distributed.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        yield Distributed(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
