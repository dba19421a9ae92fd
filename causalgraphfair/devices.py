"""The device that work runs on, and code that takes NumPy's arrays and torch's tensors alike.

Torch is loaded only once a device is named.
"""

import contextlib
import re
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from .common import Array, unknown

if TYPE_CHECKING:
    import torch

#: A GPU, or None for NumPy.
type Gpu = torch.device | None

_WORTH_A_GPU = 200_000  # edges; an estimate of where the work outlasts starting its kernels
_BYTES_FOR_AN_EDGE = 200
_in_use: ContextVar[Gpu] = ContextVar("gpu", default=None)


def resolve_device(device: "str | torch.device") -> "torch.device":
    import torch

    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"(cpu|cuda)(:(0|[1-9]\d?))?", str(device)):
        raise unknown("device", str(device), ["auto", "cpu", "cuda"])
    if torch.device(device).type == "cuda" and not torch.cuda.is_available():
        raise ValueError("CUDA was asked for, but torch sees no GPU. Use device='cpu' or 'auto'.")
    return torch.device(device)


@contextlib.contextmanager
def seeded(seed: int, device: "torch.device") -> Iterator[None]:
    """Layers draw from torch's global generator, so lend them a seeded one and put it back."""
    import torch

    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(int(seed))
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(int(seed))
        yield


@contextlib.contextmanager
def edges_on(device: "str | torch.device") -> Iterator[None]:
    """Within this, large graphs' ties are drawn and sorted on the device, with the same noise.

    `train`, `audit` and the queries do this by themselves, with the model's device.

    Examples:
        >>> with cgf.edges_on("auto"):
        ...     world = scm.counterfactual(graph, {"gender": "male"})
    """
    found = resolve_device(device)
    token = _in_use.set(None if found.type == "cpu" else found)
    try:
        yield
    finally:
        _in_use.reset(token)


def gpu_for(edges: int) -> Gpu:
    """The GPU in use, if work on so many edges is worth sending there, and fits."""
    if (gpu := _in_use.get()) is None or edges < _WORTH_A_GPU:
        return None
    return gpu if edges * _BYTES_FOR_AN_EDGE < _free_bytes(gpu) else None


def _free_bytes(gpu: Gpu) -> int:
    cuda = sys.modules["torch"].cuda
    return cuda.mem_get_info(gpu)[0] + cuda.memory_reserved(gpu) - cuda.memory_allocated(gpu)


def sent(array: Array, gpu: Gpu) -> Array:
    """The array on the GPU, if any. Its integers become int64, which torch can do all with."""
    if gpu is None:
        return array
    array = np.require(array, requirements=["C_CONTIGUOUS", "WRITEABLE"])
    signed = array.view(np.int64) if array.dtype == np.uint64 else array
    tensor = sys.modules["torch"].as_tensor(signed, device=gpu)
    return tensor.long() if signed.dtype.kind == "i" else tensor


def fetched(array: Any) -> Array:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def gpu_of(array: Any) -> Gpu:
    return None if isinstance(array, np.ndarray) else array.device


def library_of(array: Any) -> Any:
    """NumPy or torch, for the functions that they spell alike."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def cast(array: Array, dtype: str) -> Array:
    library = library_of(array)
    return library.asarray(array, dtype=getattr(library, dtype), device=array.device)


def counting(start: int, stop: int, like: Array) -> Array:
    return library_of(like).arange(start, stop, device=like.device)


def repeated(values: Any, counts: Array) -> Array:
    return values.repeat(counts) if gpu_of(values) is None else values.repeat_interleave(counts)


def sort_in_place(keys: Array) -> None:
    if (gpu := gpu_for(len(keys))) is None:
        keys.sort()
    else:
        torch = sys.modules["torch"]
        torch.from_numpy(keys).copy_(torch.sort(sent(keys, gpu)).values)
