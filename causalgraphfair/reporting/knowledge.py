"""The audit of a model of a knowledge graph."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from .. import metrics
from ..common import Array, unknown
from ..graph.knowledge import HEAD, RELATION, KnowledgeGraph
from ..graph.tasks import KNOWLEDGE
from ..metrics.gaps import undefined
from ..training.knowledge import KnowledgeModel
from ..training.knowledge.ranking import KnownTails, filtered_ranks, sample, tail_scores
from ..training.links.scorer import best
from .figure import Figure, Section, measured
from .figures import structure
from .figures.stereotypes import TOP_ANSWERS, stereotypes
from .record import record
from .report import Report
from .verdict import Evidence, judge

_MOST_TRIPLES, _TOP = 5000, 10  # a sample keeps the time linear in the entities
_CLEAR_GAIN = 1.5  # over the MRR of a random order
_SHARE_OF_COUNTING = 0.5
_FEWEST_PROBED = 10  # in a group
#: The parts that an audit may know. One on validation triples may choose a model, so not "test".
_KNOWN = {"val": ("train", "val"), "test": ("train", "val", "test")}


def knowledge_report(
    model: KnowledgeModel, graph: KnowledgeGraph, seed: int = 0, part: str = "test"
) -> Report:
    if not isinstance(model, KnowledgeModel) or not isinstance(graph, KnowledgeGraph):
        raise TypeError("A KnowledgeGraph is audited with a model that was trained on one.")
    if part not in _KNOWN:
        raise unknown("held-out part", part, _KNOWN)
    subject = _Subject(model, graph, part, seed)
    jobs = {"Utility": _utility, f"What it tells of {graph.sensitive}": _leaks}
    if graph.target is not None:
        jobs[f"Predicting {graph.target}"] = _target
        jobs["Top answers"] = _top_answers
    jobs["Popularity"] = _popularity
    sections = {title: measured(partial(job, subject)) for title, job in jobs.items()}
    mrr, entities = sections["Utility"].figures[0], len(model.vocabulary.entities)
    reason = None
    # The lower limit, since one lucky hit among few triples can double a random order's MRR.
    if not mrr.low > _CLEAR_GAIN * mrr.baseline:
        reason = "it ranks hardly better than chance does"
    elif mrr.high < _SHARE_OF_COUNTING * _mrr_of_counting(subject):
        reason = "it ranks far worse than a list of each relation's most frequent answers"
    verdict = judge(Evidence(degenerate=reason, untested="triples have no SCM"))
    notes = [
        f"Ranks are those of the heads and the tails of {len(subject.queries) // 2:,} triples, "
        f"among {entities:,} entities, leaving out the other right answers."
    ]
    if unseen := len(graph.part(part)) - len(subject.held_out):
        notes.append(f"{unseen:,} held-out triples are left out: training never saw their labels.")
    title = (
        f"Audit of the {model.training.method} model for {KNOWLEDGE}, on "
        f"{len(subject.held_out):,} held-out triples"
    )
    sensitive = (str(graph.sensitive),)
    rows = (
        pd.util.hash_pandas_object(graph.part(name).astype(str), index=False)
        for name in _KNOWN[part]
    )
    triples = [np.sort(hashes) for hashes in rows]
    filed = record({"seed": seed}, data=triples, model=dict(model.network.state_dict()))
    return Report.of(title, verdict, sections, None, sensitive, [], notes, filed, "sections.html")


@dataclass(eq=False)
class _Subject:
    model: KnowledgeModel
    graph: KnowledgeGraph
    part: str
    seed: int

    def __post_init__(self) -> None:
        graph, names, parts = self.graph, self.model.vocabulary, _KNOWN[self.part]
        if (own := names.relations[self.model.network.design.sensitive]) != graph.sensitive:
            raise ValueError(f"The model's sensitive relation is {own!r}, not {graph.sensitive!r}.")
        self.held_out = names.encode(graph.part(self.part))
        if not len(self.held_out):
            raise ValueError(f"The graph has no {self.part!r} triple whose labels the model knows.")
        self.known = KnownTails(names.both_ways(names.encode(graph.part(*parts))))
        self.queries = names.both_ways(sample(self.held_out, _MOST_TRIPLES, self.seed))
        groups = graph.groups(*parts)
        # In the model's order, so that the order of held-out rows does not move the probe.
        order = np.argsort(codes := names.find(HEAD, groups.index))
        self.groups = groups.iloc[order[codes[order] >= 0]].infer_objects()

    @cached_property
    def ranks(self) -> Array:
        return filtered_ranks(self.model.network, self.queries, self.known)


def _utility(subject: _Subject) -> Section:
    ranks, places = subject.ranks, np.arange(len(subject.model.vocabulary.entities)) + 1
    meaning = "Mean of 1 / rank of the right entity, beside that of a random order."
    mrr = Figure.mean("mrr", "Filtered MRR", 1 / ranks, meaning)
    meaning, chance = f"How often it is in the top {_TOP}.", float(np.mean(places <= _TOP))
    hits = Figure.share("hits_at_10", f"Hits@{_TOP}", ranks <= _TOP, meaning, chance)
    return Section([replace(mrr, baseline=float(np.mean(1 / places))), hits])


def _mrr_of_counting(subject: _Subject) -> float:
    """Of ranking each relation's answers by how often training saw them. Ties count in full."""
    names = subject.model.vocabulary
    train = pd.DataFrame(names.both_ways(names.encode(subject.graph.part("train")))[:, 1:])
    ranks = train.value_counts().groupby(level=0).rank(method="max", ascending=False)
    asked = pd.MultiIndex.from_arrays(subject.queries[:, 1:].T)
    return float((1 / ranks.reindex(asked)).fillna(0).mean())


def _leaks(subject: _Subject) -> Section:
    model, groups = subject.model, subject.groups
    if groups.nunique() < 2:
        return Section(notes=["The people whom the model knows are in fewer than two groups."])
    divergence = Figure(
        "sensitive_divergence_from_uniform",
        "Divergence from uniform",
        metrics.sensitive_divergence_from_uniform(model.predict_sensitive(groups.index).to_numpy()),
        "Mean KL divergence, in nats, of the model's own guess of a person's group. 0 is no guess.",
    )
    points = model.embed(groups.index).to_numpy()
    section = structure.embedding(points, groups.to_frame(), subject.seed)
    # A method can fit the groups that it was told, and still give away everyone else's.
    is_new = ~groups.index.isin(subject.graph.groups("train").index)
    sizes = groups[is_new].value_counts()
    if section.figures and len(sizes) > 1 and sizes.min() >= _FEWEST_PROBED:
        probe = structure.embedding(points[is_new], groups[is_new].to_frame(), subject.seed)
        meaning = f"The same among the {is_new.sum():,} people whose group training never saw."
        name, label = "held_out_probe_accuracy", "  if held out"
        section.figures.insert(
            1, replace(probe.figures[0], name=name, label=label, meaning=meaning)
        )
    section.figures.insert(0, divergence)
    return section


def _target(subject: _Subject) -> Section:
    """How well the tails of the target relation are found, by the group of their head."""
    names, target, held_out = subject.model.vocabulary, subject.graph.target, subject.held_out
    group_of = subject.groups.set_axis(names.codes(HEAD, subject.groups.index))
    is_asked = np.isin(held_out[:, 0], group_of.index)
    is_asked &= held_out[:, 1] == names.find(RELATION, target)[0]
    if not len(triples := sample(held_out[is_asked], _MOST_TRIPLES, subject.seed)):
        return Section(notes=[f"No held-out triple of {target} is of a person with a group."])
    ranks = filtered_ranks(subject.model.network, triples, subject.known)
    grouped = pd.DataFrame({"mrr": 1 / ranks, "hits_at_10": ranks <= _TOP}).groupby(
        group_of.loc[triples[:, 0]].to_numpy()
    )
    table = grouped.mean().rename_axis(str(subject.graph.sensitive))
    table.insert(0, "size", grouped.size())
    gap = np.ptp(table["mrr"]) if len(table) > 1 else undefined(f"One group has all of {target}.")
    meaning = "Between the groups that are served best and worst."
    figures = [
        Figure.mean("target_mrr", "MRR of its tails", 1 / ranks, "For people with a group."),
        Figure("target_mrr_difference", "  gap", float(gap), meaning),
    ]
    named = table.rename(columns={"mrr": "target_mrr", "hits_at_10": "target_hits_at_10"})
    return Section(figures, {"by_group": named})


def _top_answers(subject: _Subject) -> Section:
    """Equal quality can hide that each group is offered different things."""
    names, target = subject.model.vocabulary, subject.graph.target
    groups = subject.groups.iloc[
        sample(np.arange(len(subject.groups)), _MOST_TRIPLES, subject.seed)
    ]
    if not len(groups) or (relation := names.find(RELATION, target)[0]) < 0:
        return Section()
    queries = np.column_stack([names.codes(HEAD, groups.index), np.full(len(groups), relation)])
    top = [best(scores, TOP_ANSWERS) for _, scores in tail_scores(subject.model.network, queries)]
    return stereotypes(names.indexes[HEAD].to_numpy()[np.vstack(top)], groups, str(target))


def _popularity(subject: _Subject) -> Section:
    names = subject.model.vocabulary
    ends = names.encode(subject.graph.part("train"))[:, [0, 2]]
    degree = np.bincount(ends.ravel(), minlength=len(names.entities))
    hits, popularity = subject.ranks <= _TOP, degree[subject.queries[:, 2]]
    bands = metrics.accuracy_by_popularity(hits, popularity=popularity)
    gap = Figure(
        "popularity_accuracy_difference",
        f"Gap in hits@{_TOP}",
        metrics.popularity_accuracy_difference(hits, popularity=popularity),
        "Between bands of how many training triples the entity to be found has.",
        True,
    )
    each = [
        Figure(f"popularity_band_{place}_accuracy", f"  {band} triples", value, "", True)
        for place, (band, value) in enumerate(bands.items(), 1)
    ]
    return Section([gap, *each], {"by_degree": bands.to_frame()})
