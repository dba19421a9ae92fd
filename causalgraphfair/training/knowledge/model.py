"""A model that was trained on a knowledge graph's triples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from ... import storage
from ...common import Array, require_count
from ...devices import seeded
from ...graph.knowledge import COLUMNS, HEAD, RELATION, TAIL, KnowledgeGraph
from ...graph.tasks import KNOWLEDGE
from ..links.model import MAX_SCORES
from ..links.scorer import best
from ..model import Model, Training
from .network import KnowledgeDesign, KnowledgeNetwork
from .problem import Vocabulary
from .ranking import KnownTails, tail_scores


@dataclass(frozen=True, eq=False, repr=False)
class KnowledgeModel:
    """Knows the entities and relations of its training triples, by the user's own labels."""

    network: KnowledgeNetwork
    vocabulary: Vocabulary
    training: Training

    history = Model.history
    is_interrupted = Model.is_interrupted

    @torch.no_grad()
    def score(self, triples: Any) -> Array:
        """For rows of a head, a relation and a tail. Scores compare the tails of one query."""
        table = pd.DataFrame(triples)
        table = table[list(COLUMNS)] if set(COLUMNS) <= set(table.columns) else table
        if table.shape[1] != len(COLUMNS):
            raise ValueError("triples needs three columns: a head, a relation and a tail.")
        network, rows = self.network, self.network.table()
        heads, relations, tails = (
            network.tensor(self.vocabulary.codes(column, table.iloc[:, place]))
            for place, column in enumerate(COLUMNS)
        )
        return network.match_own(network.queries(rows[heads], relations), rows[tails]).cpu().numpy()

    def predict_tails(
        self, heads: Any, relation: Any, n: int = 10, *, known: KnowledgeGraph | None = None
    ) -> pd.DataFrame:
        """The top `n` for each head, a row for each, but for the training triples of `known`."""
        require_count("n", n)
        names, codes = self.vocabulary, self.vocabulary.codes(HEAD, heads)
        if pd.api.types.is_list_like(relation) or not len(codes):
            raise ValueError("Name at least one head, and exactly one relation.")
        if len(codes) * len(names.entities) > MAX_SCORES:
            raise ValueError(
                f"That would score {len(codes):,} x {len(names.entities):,} triples, and the limit "
                f"is {MAX_SCORES:,}. Ask about fewer heads at a time."
            )
        if known is not None and not isinstance(known, KnowledgeGraph):
            raise TypeError(f"known must be a KnowledgeGraph, not {type(known).__name__}.")
        stated = np.empty((0, 3), np.int64) if known is None else names.encode(known.part("train"))
        queries = np.column_stack([codes, names.codes(RELATION, relation).repeat(len(codes))])
        left_out, entities, tables = KnownTails(stated), names.indexes[HEAD], []
        for some, scores in tail_scores(self.network, queries):
            scores[left_out.of(some)] = -np.inf
            rows, ranks = np.nonzero((lists := best(scores, n)) >= 0)
            tails = lists[rows, ranks]
            table = {HEAD: entities[some[rows, 0]], RELATION: relation, TAIL: entities[tails]}
            tables.append(pd.DataFrame(table | {"rank": ranks + 1, "score": scores[rows, tails]}))
        return pd.concat(tables, ignore_index=True)

    @torch.no_grad()
    def predict_sensitive(self, people: Any) -> pd.DataFrame:
        """Each person's chance of each sensitive value: a softmax of those triples' scores."""
        network, rows, entities = self.network, self.network.table(), self.vocabulary.indexes[HEAD]
        codes, values = self.vocabulary.codes(HEAD, people), network.design.values
        scores = network.sensitive_scores(rows[network.tensor(codes)])
        return pd.DataFrame(scores.softmax(dim=1).cpu().numpy(), entities[codes], entities[values])

    def embed(self, entities: Any = None) -> pd.DataFrame:
        """A row for each of these entities, or for all."""
        table = pd.DataFrame(self.network.table().cpu().numpy(), self.vocabulary.indexes[HEAD])
        return table if entities is None else table.iloc[self.vocabulary.codes(HEAD, entities)]

    def save(self, path: storage.FilePath) -> None:
        """Write one file, which `load` opens."""
        weights = {key: value.cpu().numpy() for key, value in self.network.state_dict().items()}
        parts = self.network.design, self.vocabulary, self.training, weights
        storage.write(path, SavedKnowledgeModel(*parts))

    def __repr__(self) -> str:
        figures = ", ".join(f"{key} {value:.4g}" for key, value in self.training.validation.items())
        how = f"{self.training.method}, {self.network.design.encoder}"
        return f"Model for {KNOWLEDGE} ({how}); on validation: {figures}"


@storage.saveable
@dataclass(frozen=True)
class SavedKnowledgeModel:
    design: KnowledgeDesign
    vocabulary: Vocabulary
    training: Training
    weights: dict[str, Array]

    def opened(self, path: storage.FilePath, device: torch.device) -> KnowledgeModel:
        design, names = self.design, self.vocabulary
        if (design.entities, design.relations) != (len(names.entities), len(names.relations)):
            raise storage.damaged(path, "its labels do not match its tables")
        with storage.rebuilding(path), seeded(0, torch.device("cpu")):  # the layers are PyG's
            network = KnowledgeNetwork(design)
            network.load_state_dict({key: torch.tensor(v) for key, v in self.weights.items()})
        return KnowledgeModel(network.to(device).eval(), names, self.training)
