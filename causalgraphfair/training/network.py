"""An encoder with a linear head."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..annotations import parameters_of
from ..common import Array, unknown
from ..nn import ENCODERS, Encoder, PyGEncoder
from ..nn.blocks import Centered
from ..nn.standardize import Standardize
from .reach import embed_in_parts, is_local
from .reader import Reader, View

_MESSAGES_AT_ONCE = {"cpu": 4_000_000, "cuda": 40_000_000}

#: A name, a built-in encoder, a PyG module, or a function from the number of features to one.
type EncoderSpec = str | nn.Module | Callable[[int], nn.Module]


class Answers(NamedTuple):
    outputs: Array
    embedding: Array

    def take(self, rows: Array) -> "Answers":
        return Answers(self.outputs[rows], self.embedding[rows])

    @classmethod
    def joined(cls, parts: list["Answers"]) -> "Answers":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Design(ABC):
    """A method's change to the network. A `@saveable` dataclass, so that loading can repeat it."""

    @abstractmethod
    def apply(self, network: "Network", reader: Reader) -> None: ...


class Network(nn.Module):
    """With `own_width`, the head also reads `View.own`."""

    def __init__(self, encoder: nn.Module, width: int, outputs: int, own_width: int = 0) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(width, outputs)
        self.own = nn.Linear(own_width, outputs, bias=False) if own_width else None
        if self.own is not None:
            nn.init.zeros_(self.own.weight)
        # What it takes to build the network again. A user's module has no such recipe.
        name = next((name for name, kind in ENCODERS.items() if type(encoder) is kind), None)
        self.recipe: Any = name and (name, encoder.width, encoder.depth)
        self.design: Design | None = None

    @classmethod
    def build(
        cls, encoder: EncoderSpec, reader: Reader, outputs: int, design: Design | None = None
    ) -> "Network":
        network = cls(*build_encoder(encoder, reader.features.width), outputs, reader.own_width)
        if design is not None:
            design.apply(network, reader)
            network.design = design
        return network

    def forward(self, view: View) -> Tensor:
        return self.read_out(self.embed(view), view.own)

    def embed(self, view: View) -> Tensor:
        return self.encoder(view.x, view.messages)

    def read_out(self, embedding: Tensor, own: Tensor | None) -> Tensor:
        outputs = self.head(embedding)
        return outputs if self.own is None else outputs + self.own(own)

    def subtract_last_input(self) -> None:
        """Give the head one more input, which it takes from its outputs."""
        weight = -torch.ones_like(self.head.weight[:, :1])
        weight = weight if self.own is None else torch.cat([self.own.weight, weight], dim=1)
        self.own = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
        self.own.weight = nn.Parameter(weight.detach())

    @torch.no_grad()
    def measure(self, view: View) -> None:
        """Have the layers that standardise take their statistics from this graph."""
        if layers := nn.ModuleList(m for m in self.modules() if isinstance(m, Standardize)):
            layers.train()
            self.embed(view)
            layers.train(self.training)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @torch.no_grad()
    def answers(self, view: View, rows: Array | None = None) -> Answers:
        """Of some nodes, or all. A graph whose messages would not fit is worked out in parts."""
        encoder, topology, device = self.encoder, view.messages.topology, self.device
        count = -(-2 * len(topology) // _MESSAGES_AT_ONCE[device.type])
        at_once = count < 2 or isinstance(view.messages, Centered) or not is_local(encoder)
        if rows is not None:
            is_linear = isinstance(encoder, Encoder) and encoder.layer.aggregate != "attention"
            if at_once or not is_linear:
                return self.answers(view).take(rows)
            embedding = encoder(view.x, Centered(topology, rows, view.x))
            return self.answers_from(embedding, None if view.own is None else view.own[rows])
        if at_once:
            embedding = self.embed(view)
        elif not isinstance(encoder, Encoder):
            embedding = embed_in_parts(encoder, view, _MESSAGES_AT_ONCE[device.type])
        elif encoder.layer.aggregate == "attention":  # the others keep nothing for each message
            embedding = encoder.in_stretches(view.x, view.messages, count, device)
        else:
            embedding = self.embed(view)
        return self.answers_from(embedding, view.own)

    def answers_from(self, embedding: Tensor, own: Tensor | None) -> Answers:
        return Answers(self.read_out(embedding, own).cpu().numpy(), embedding.cpu().numpy())


def build_encoder(spec: EncoderSpec, in_channels: int) -> tuple[nn.Module, int]:
    """A new encoder on the CPU, and the width of its output. The user's object is not touched."""
    module: nn.Module
    if isinstance(spec, str):
        if spec.lower() not in ENCODERS:
            raise unknown("encoder", spec, ENCODERS)
        module = ENCODERS[spec.lower()]()
    elif isinstance(spec, nn.Module):
        module = copy.deepcopy(spec)
    else:
        module = spec() if spec in ENCODERS.values() else spec(in_channels)  # type: ignore[call-arg]
    if isinstance(module, Encoder):
        module.build(in_channels)
        return module, module.width
    reads_edges = len(parameters_of(module.forward)) > 1
    encoder = PyGEncoder(module.cpu(), reads_edges)
    ring = torch.arange(4)
    arguments = (torch.zeros(4, in_channels), torch.stack([ring, ring.roll(1)]))
    try:
        with torch.no_grad():  # which also gives lazy layers their shape
            width = module.eval()(*arguments[: 1 + reads_edges]).numel() // 4
    except (RuntimeError, TypeError, AttributeError) as error:
        raise ValueError(
            f"The encoder must take (x, edge_index), where x has {in_channels} columns, and give "
            "one row for each node. Use in_channels=-1, or pass a function that builds the module "
            f"from the number of columns. It said: {error}"
        ) from error
    return encoder, width
