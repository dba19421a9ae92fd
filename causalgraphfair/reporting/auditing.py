"""Audit one model, or several on the same worlds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..common import Array, require_count
from ..counterfactuals.flips import check_budget
from ..counterfactuals.scenarios import MAX_DRAWS
from ..devices import edges_on
from ..graph import Graph, KnowledgeGraph
from ..graph.tasks import NODES
from ..scm.doubt import Doubt
from ..scm.rivals import Rivals, named_scms
from ..training import Model, wrap
from ..training.knowledge import KnowledgeModel
from ..training.links import LinkModel
from .audit_worlds import audit_worlds, usual_draws
from .figures.custom import Metrics, check_metrics, refuse_built_in
from .figures.price import Reference, linear_reference
from .figures.worlds import Tally
from .findings import why_untested
from .knowledge import knowledge_report
from .links import link_report
from .node_report import NodeAudit
from .predictions import Predictions
from .report import HEADLINES, Report
from .subject import Subject, audited_rows

_NEARLY_ALL = 0.9


def audit(model: Any, graph: Graph | KnowledgeGraph, scm: Rivals = None, **options: Any) -> Report:
    """Measure a model's utility and fairness on the graph's held-out nodes.

    A `LinkModel` is measured on held-out edges, and takes only `scm`, `flip_budget` and `seed`.
    A `KnowledgeModel` is measured on held-out triples, and takes only `seed`.

    Args:
        model: One from `train`, `load` or `wrap`; a scikit-learn estimator; a torch module; or
            predictions, bare or as `Predictions`, which get no counterfactual figures.
        scm: The fitted SCM whose worlds define "counterfactual"; or a list or dict of rivals, of
            which the worst decides the verdict. Without one, the sensitive columns are assumed
            to drive every other column and the edges.
        nodes: The ids to audit instead. Predictions for some nodes only are audited on those.
        flip_budget: The true flip rate that the verdict allows; by default the model's, or 1%.
        threshold: The probability above which the decision is the favourable one, if you do not
            decide as the model does. For a numeric target, the prediction above which it is.
        actions: What people can do, as for `recourse`. Adds the fairness of recourse.
        recourse: Further keywords for that, such as `costs`.
        metrics: Your own, by name: functions of `(y_true, y_pred, *, sensitive_features)` that
            give one number. They get your labels, for the audited nodes that have one.
        draws: How often each scenario's noise is drawn; by default 1 to 5, more for few nodes.
        seed: Seeds that noise, which is never the noise of training.

    Examples:
        >>> report = cgf.audit(model, graph, scm, draws=1)
        >>> report.verdict
        'over budget'
        >>> report["graph_flip_rate"] > 0.2 > report["column_flip_rate"]
        True
    """
    if isinstance(graph, KnowledgeGraph):
        given = [name for name, value in {"scm": scm, **options}.items() if value is not None]
        if others := [name for name in given if name != "seed"]:
            raise ValueError(f"The audit of a knowledge graph takes no {others[0]}=.")
        return knowledge_report(model, graph, options.get("seed", 0))
    return Audit(graph, scm, **options).reports({"": model})[""]


def shared_scms(scm: Rivals, graph: Any, task: str) -> Rivals:
    """The SCMs for several trainings and their audits, so that the default is fitted only once.

    Only a task on nodes may have it fitted to the whole graph. The others hold out edges.
    """
    return named_scms(scm, graph) if task == NODES else scm


@dataclass(eq=False)
class Audit:
    graph: Graph
    scm: Rivals = None
    nodes: Any = None
    flip_budget: float | None = None
    actions: Mapping[str, Any] | None = None
    recourse: Mapping[str, Any] | None = None
    draws: int | None = None
    seed: int = 0
    metrics: Metrics | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.graph, Graph):
            raise TypeError(f"An audit needs a Graph, not {type(self.graph).__name__}.")
        if self.draws is not None:
            require_count("draws", self.draws, MAX_DRAWS)
        if self.flip_budget is not None:
            check_budget(self.flip_budget)
        if self.recourse and self.actions is None:
            raise ValueError("recourse= has no effect without actions=. Say what people can do.")
        if self.metrics is not None:
            check_metrics(self.metrics)
            refuse_built_in(self.metrics, HEADLINES)  # the others are known only once measured
        self.graph.require_groups()

    def reports(self, models: Mapping[str, Any]) -> dict[str, Report]:
        of_links = any(isinstance(model, LinkModel) for model in models.values())
        devices = (model.network.device for model in models.values() if isinstance(model, Model))
        with edges_on(next(devices, "cpu")):
            return self._of_links(models) if of_links else self._of_nodes(models)

    def _of_nodes(self, models: Mapping[str, Any]) -> dict[str, Report]:
        graph, nodes = self.graph, self.nodes
        given = {name: _recognized(model, graph) for name, model in models.items()}
        covered = [p.covered(graph) for p in given.values() if isinstance(p, Predictions)]
        has_prediction = np.all([np.ones(len(graph), bool), *covered], axis=0)
        if nodes is None and has_prediction.mean() < _NEARLY_ALL:  # those are the user's test set
            nodes = graph.ids[has_prediction]
        rows, withheld, notes = audited_rows(graph, nodes, has_prediction)
        if (
            nodes is None
            and len(rows) < len(graph)
            and any(given[n] is not models[n] for n in given)
        ):
            notes.append("Only the graph's test nodes are audited. Pass nodes= to choose others.")
        subjects = {name: self._subject(model, rows) for name, model in given.items()}
        trained = {name: s.model for name, s in subjects.items() if s.model is not None}
        if self.actions is not None and not trained:
            raise ValueError("Recourse needs the model itself, not only its predictions.")
        scms = named_scms(self.scm, graph) if trained else {}
        draws = self.draws or usual_draws(len(rows))
        tallies = {
            name: Tally(subjects[name], why_untested(model, graph, scms.values()) is None)
            for name, model in trained.items()
        }
        for name, rival in scms.items():
            for world in audit_worlds(Doubt(rival, graph, self.seed), draws):
                for tally in tallies.values():
                    tally.add(name, world)
        advice = (
            None if self.actions is None else {"actions": self.actions, **(self.recourse or {})}
        )
        shared = NodeAudit(scms, self.flip_budget, draws, self.seed, advice, self.metrics, notes)
        return {
            name: shared.report(
                subject,
                tallies.get(name),
                self._subject(given[name], withheld) if len(withheld) else None,
                _reference(subject, subjects),
            )
            for name, subject in subjects.items()
        }

    def _subject(self, model: Model | Predictions, rows: Array) -> Subject:
        if isinstance(model, Predictions):
            return model.subject(self.graph, rows, self.threshold)
        return Subject.of(model.as_asked(self.graph, self.threshold), self.graph, rows)

    def _of_links(self, models: Mapping[str, Any]) -> dict[str, Report]:
        if not all(isinstance(model, LinkModel) for model in models.values()):
            raise ValueError("Models of links and models of nodes cannot be compared.")
        for name in ("nodes", "actions", "draws", "metrics", "threshold"):
            if getattr(self, name) is not None:
                raise ValueError(f"The audit of a model of links takes no {name}=.")
        asked = self.graph, self.scm, self.flip_budget, self.seed
        return {name: link_report(model, *asked) for name, model in models.items()}


def _reference(subject: Subject, subjects: Mapping[str, Subject]) -> Reference | None:
    """A plain model among those that are compared, or else a quick one."""
    if subject.model is None or subject.model.training.method == "plain":
        return None
    for other in subjects.values():
        is_plain = other.model is not None and other.model.training.method == "plain"
        if is_plain and other.task == subject.task and subject.labelled.any():
            return Reference("the plain model", other.decisions)
    return linear_reference(subject)


def _recognized(model: Any, graph: Graph) -> Model | Predictions:
    if isinstance(model, KnowledgeModel):
        raise TypeError("A model of a knowledge graph is audited on a KnowledgeGraph.")
    if isinstance(model, Model):
        return model
    if isinstance(model, torch.nn.Module) or hasattr(type(model), "predict"):
        return wrap(model, graph)
    return Predictions.of(model, graph)
