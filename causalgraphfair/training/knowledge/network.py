"""PyG's embedding models, made to score many tails at once."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...common import Array, unknown
from ...storage import saveable
from ..links import Stage

_KINDS = {"complex": "ComplEx", "distmult": "DistMult", "rotate": "RotatE", "transe": "TransE"}
_COMPLEX, _BY_DISTANCE = ("complex", "rotate"), ("rotate", "transe")
_SPREADS = {"node": 0.1, "rel": 0.5}  # of the tables at the start
_GAIN_OF_DISTANCES = 8.0  # at the start: distances are near 1, too close for a softmax


@saveable
@dataclass(frozen=True, eq=False)
class KnowledgeDesign:
    encoder: str
    width: int  # real numbers for each entity
    entities: int
    relations: int
    sensitive: int  # the relation
    values: Array  # its tails
    people: Array  # whom the stage applies to
    stage: Stage | None = None

    def __post_init__(self) -> None:
        if self.encoder not in _KINDS:
            raise unknown("encoder of knowledge graphs", self.encoder, _KINDS)
        if self.encoder in _COMPLEX and self.width % 2:
            raise ValueError(f"{self.encoder!r} needs an even width, not {self.width}.")


class KnowledgeNetwork(nn.Module):
    """Scores are those of PyG's model `kge`, times a learned `gain`.

    PyG's `forward` takes each triple on its own. Here a head and a relation make one query, which
    meets all tails in a product of matrices.
    """

    def __init__(self, design: KnowledgeDesign) -> None:
        with warnings.catch_warnings():  # PyG scripts a function that we never call
            warnings.filterwarnings("ignore", "`torch.jit.script`")
            from torch_geometric.nn import kge

        super().__init__()
        self.design, name = design, design.encoder
        channels = design.width // 2 if name in _COMPLEX else design.width
        options = {"transe": {"p_norm": 2.0}, "rotate": {"margin": 0.0}}.get(name, {})
        kind = getattr(kge, _KINDS[name])
        self.kge: Any = kind(design.entities, 2 * design.relations, channels, **options)
        # PyG's start shrinks as a graph grows, and near zero, weight decay outweighs a product.
        for table, weight in self.kge.named_parameters():
            if table.startswith("node") or name not in _BY_DISTANCE:
                nn.init.normal_(weight, std=_SPREADS[table.partition("_")[0]])
        start = _GAIN_OF_DISTANCES if name in _BY_DISTANCE else 1.0
        self.gain = nn.Parameter(torch.tensor(start), requires_grad=name in _BY_DISTANCE)
        self.stage = None if design.stage is None else design.stage.build(design.width)

    @property
    def device(self) -> torch.device:
        return self.gain.device

    def tensor(self, codes: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(codes)).to(self.device)

    def raw(self, entities: Tensor) -> Tensor:
        """Their embeddings before the stage. Imaginary parts follow the real ones."""
        rows = self.kge.node_emb.weight.index_select(0, entities)
        if self.design.encoder in _COMPLEX:
            return torch.cat([rows, self.kge.node_emb_im.weight.index_select(0, entities)], dim=1)
        return nn.functional.normalize(rows) if self.design.encoder == "transe" else rows

    def staged(self, rows: Tensor) -> Tensor:
        """People's embeddings after the stage."""
        if self.stage is None:
            return rows
        return self.stage(rows, None, rows.new_zeros(1, dtype=torch.bool))

    @torch.no_grad()
    def table(self) -> Tensor:
        """Every entity's embedding, as predictions use it."""
        rows = self.raw(torch.arange(self.design.entities, device=self.device))
        people = self.tensor(self.design.people)
        return rows.index_copy(0, people, self.staged(rows[people]))

    def forward(self, heads: Tensor, relations: Tensor, tails: Tensor) -> Tensor:
        """From embeddings, the score of every tail for each head with its relation."""
        return self.match(self.queries(heads, relations), tails)

    def queries(self, heads: Tensor, relations: Tensor) -> Tensor:
        name, relation = self.design.encoder, self.kge.rel_emb.weight.index_select(0, relations)
        if name not in _COMPLEX:
            return heads + relation if name == "transe" else heads * relation
        if name == "rotate":
            real, imaginary = relation.cos(), relation.sin()
        else:
            real, imaginary = relation, self.kge.rel_emb_im.weight.index_select(0, relations)
        first, second = heads.chunk(2, dim=1)
        return torch.cat([first * real - second * imaginary, first * imaginary + second * real], 1)

    def match(self, queries: Tensor, tails: Tensor) -> Tensor:
        """Of every query with every tail."""
        if self.design.encoder in _BY_DISTANCE:
            return -self.gain * torch.cdist(queries, tails)
        return queries @ tails.T

    def match_own(self, queries: Tensor, tails: Tensor) -> Tensor:
        """Of each query with the tail in its row."""
        if self.design.encoder in _BY_DISTANCE:
            return -self.gain * (queries - tails).norm(dim=1)
        return (queries * tails).sum(dim=1)

    def sensitive_scores(self, people: Tensor) -> Tensor:
        """Of each sensitive value for these embeddings, which alone get a gradient.

        Else a penalty would merge the values or mute the relation, and leave people as they are.
        """
        relation = torch.full((len(people),), self.design.sensitive, device=self.device)
        values = self.raw(self.tensor(self.design.values)).detach()
        fixed = {name: weight.detach() for name, weight in self.named_parameters()}
        return torch.func.functional_call(self, fixed, (people, relation, values))
