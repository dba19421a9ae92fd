"""A stand-in for CUDA. It computes on the CPU, and refuses to mix its tensors with the host's.

So it finds a tensor on the wrong device. It says nothing of kernels, rounding, memory or speed.
"""

import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch._dynamo  # or an optimiser would load it while torch is patched
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cuda", 0)
_BYTES = 80 * 10**9
_MAY_MIX = ("copy_", "new_tensor", "_has_compatible_shallow_copy_type", "__set__", "expand_as")


def _is_far(value):
    return torch.is_tensor(value) and hasattr(_storage(value), "is_far")


def _storage(tensor):
    with torch._C.DisableTorchFunction():  # a lazy parameter refuses to be looked at
        return (tensor if tensor.layout == torch.strided else tensor.values()).untyped_storage()


def _is_near(value):
    return isinstance(value, torch.Tensor | np.ndarray) and not _is_far(value) and value.ndim > 0


def _marked(result):
    for tensor in filter(torch.is_tensor, tree_leaves(result)):
        _storage(tensor).is_far = True
    return result


def _moved(tensor, is_far):
    if _is_far(tensor) == is_far:
        return tensor
    return _marked(tensor.clone()) if is_far else tensor.clone()


class _StandIn(TorchFunctionMode):
    is_strict = True

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        given = tree_leaves((args, kwargs))
        is_far = any(map(_is_far, given))
        if name == "__get__" and is_far:
            facts = {"device": GPU, "is_cuda": True, "is_cpu": False}
            return facts.get(function.__self__.__name__, _marked(function(*args)))
        if name == "cpu":
            return _moved(args[0], False)
        if name == "to":
            device, dtype, *_ = torch._C._nn._parse_to(*args[1:], **kwargs)
            wanted = is_far if device is None else device.type == "cuda"
            wanted = _is_far(args[1]) if args[1:] and torch.is_tensor(args[1]) else wanted
            result = args[0].to(dtype or args[0].dtype)
            return _moved(_marked(result) if _is_far(args[0]) else result, wanted)
        if kwargs.get("device") is not None and name != "_parse_to":
            wanted = torch.device(kwargs["device"]).type == "cuda"
            kwargs["device"] = "cpu" if wanted else kwargs["device"]
            return _moved(function(*args, **kwargs), wanted)
        if is_far and self.is_strict:
            self._check(name, args, given)
        result = function(*args, **kwargs)
        return _marked(result) if is_far and name != "copy_" else result

    def _check(self, name, args, given):
        if name in ("numpy", "__array__"):
            raise TypeError("NumPy cannot read a GPU's memory")
        if name in ("__getitem__", "__setitem__"):  # a GPU takes indices from the host
            given = [args[0], *args[2:]]
        if name not in _MAY_MIX and any(map(_is_near, given)):
            raise RuntimeError(f"{name} was given arrays on two devices")


@contextlib.contextmanager
def pretend_gpu():
    mode, backward, generator = _StandIn(), torch.autograd._engine_run_backward, torch.Generator

    def lenient_backward(*args, **keywords):
        """Gradients are made out of sight, and so bear no mark."""
        was_strict, mode.is_strict = mode.is_strict, False
        try:
            with mode:
                return backward(*args, **keywords)
        finally:
            mode.is_strict = was_strict

    class Generator(generator):
        def __new__(cls, device="cpu"):
            return generator()

    answers = {
        "is_available": True,
        "get_device_properties": SimpleNamespace(total_memory=_BYTES),
        "mem_get_info": (_BYTES, _BYTES),
        "get_rng_state": torch.zeros(1, dtype=torch.uint8),
        "device": contextlib.nullcontext(),
        "is_current_stream_capturing": False,
        **dict.fromkeys(["memory_reserved", "memory_allocated", "current_device"], 0),
        **dict.fromkeys(["manual_seed", "set_rng_state"]),
    }
    with pytest.MonkeyPatch.context() as patch, mode:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
        # Optimisers ask this whether a CUDA graph is being recorded.
        idle = SimpleNamespace(is_capturing=lambda: False)
        patch.setattr(torch.accelerator, "current_stream", lambda *_: idle)
        patch.setattr(torch.autograd, "_engine_run_backward", lenient_backward)
        patch.setattr(torch, "Generator", Generator)
        yield
