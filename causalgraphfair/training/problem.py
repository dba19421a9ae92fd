"""Everything that training may know, and the batches in which it sees it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..common import Array
from ..metrics.groups import Groups
from ..scm.noise import derive_seed
from .feeds import Batch
from .network import Network
from .reader import View
from .setting import Setting

_VALIDATED = 4000  # nodes, when training in batches
_OF_EACH_KIND = 30


@dataclass(eq=False)
class Problem(Setting):
    """`labels` is missing outside training and validation."""

    weights: Array | None = None  # of each node's label

    def __post_init__(self) -> None:
        graph, size = self.graph, self.feed.size
        labels = self.task.labels(graph)
        train, val = (graph.mask(part) & ~np.isnan(labels) for part in ("train", "val"))
        if not val.any():
            order = np.random.default_rng(self.seed).permutation(np.flatnonzero(train))
            held = order[np.argsort(labels[order], kind="stable")][1::4]
            train[held], val[held] = False, True
        if not train.any():
            raise ValueError("No labelled node is in the 'train' part. Check the split.")
        self.labels = np.where(train | val, labels, np.nan)
        self.train = np.flatnonzero(train)
        self.unlabelled = np.flatnonzero(~(train | val | graph.held_out))
        self.val = np.flatnonzero(val) if size is None else self._validated(np.flatnonzero(val))
        #: The validation nodes, and then training nodes.
        self.assessed = self.batch_of(np.r_[self.val, self._some(self.train, size, "train")])
        self._whole: dict[bool, Batch] = {}

    @cached_property
    def whole(self) -> View:
        """The observed graph with a row for each node, even if the model reads subgraphs."""
        if self.reader.top_k is None:
            return self.view
        return replace(self.reader, top_k=None).view(self.graph, self.device)

    @cached_property
    def validation(self) -> Batch:
        return self.batch_of(self.val)

    @cached_property
    def everyone(self) -> Batch:
        """All nodes in their order, without labels."""
        return self.batch_of(self.train[:0], np.arange(len(self.graph)))

    def batch(self, epoch: int, with_unlabelled: bool = False) -> Batch:
        """The nodes of one step: never validation or test nodes."""
        size, others = self.feed.size, self.unlabelled[: None if with_unlabelled else 0]
        if size is None:
            if with_unlabelled not in self._whole:
                self._whole[with_unlabelled] = self.batch_of(self.train, others)
            return self._whole[with_unlabelled]
        labelled = self._some(self.train, size, epoch)
        count = min(size, round(len(labelled) * len(others) / len(self.train)))
        seed = derive_seed("neighbours", self.seed, epoch)
        return self.batch_of(labelled, self._some(others, count, epoch))._replace(seed=seed)

    def batch_of(self, labelled: Array, others: Array | None = None) -> Batch:
        rows = labelled if others is None else np.r_[labelled, others]
        weights = None if self.weights is None else self.tensor(self.weights[labelled])
        return Batch(rows, self.tensor(rows), self.tensor(self.labels[labelled]), weights)

    def label_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return self.task.loss(outputs[: len(batch.labels)], batch.labels, batch.weights)

    def outputs(self, network: Network, view: View, batch: Batch) -> Tensor:
        return self.feed.read(network, view, batch, with_head=True)

    def embeddings(self, network: Network, view: View, batch: Batch) -> Tensor:
        return self.feed.read(network, view, batch, with_head=False)

    @torch.no_grad()
    def predictions(self, network: Network, view: View, batch: Batch) -> Array:
        """The outputs, off the device."""
        return self.outputs(network, view, batch).cpu().numpy()

    def _validated(self, rows: Array) -> Array:
        """A sample, in which no class or group is missing just because it is rare."""
        graph, found = self.graph, [self._some(rows, _VALIDATED, "val")]
        found.append(self._some(rows[graph.has_group[rows]], _OF_EACH_KIND, "has a group"))
        for name in (self.task.column.name, *graph.sensitive):
            if not graph.columns[name].is_numeric:
                kinds = Groups.read(graph.values[name][rows], name).members()
                found += [self._some(rows[kind], _OF_EACH_KIND, name) for kind in kinds]
        return np.unique(np.concatenate(found))

    def _some(self, rows: Array, count: int | None, purpose: object) -> Array:
        if count is None or len(rows) <= count:
            return rows
        generator = np.random.default_rng(derive_seed("batch", self.seed, purpose))
        return np.sort(generator.choice(rows, count, replace=False, shuffle=False))
