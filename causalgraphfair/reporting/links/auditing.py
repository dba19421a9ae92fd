"""Gather the figures of a model that learned from edges."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...graph import Graph
from ...graph.tasks import RECOMMENDATION
from ...methods.links.counterfactual import DEFAULT_LIST_BUDGET
from ...methods.links.run import link_scms
from ...scm.rivals import Rivals
from ...training.links import LinkModel
from ...training.links.problem import NoLabel
from ..figure import Section, measured
from ..figures import structure
from ..figures.decisions import decision_gaps
from ..figures.utility import utility
from ..findings import causal_assumptions
from ..record import record
from ..report import Report
from ..subject import Subject
from ..verdict import judge
from . import figures
from .evidence import evidence
from .subject import LinkSubject
from .worlds import OwnChanges, why_untestable


def link_report(
    model: LinkModel, graph: Graph, scm: Rivals, budget: float | None, seed: int, part: str = "test"
) -> Report:
    model.require_like(graph)
    subject, budget = (
        LinkSubject(model, graph, part, seed),
        budget or model.training.flip_budget or DEFAULT_LIST_BUDGET,
    )
    sections = {title: measured(job) for title, job in _jobs(subject, part).items()}
    scms = link_scms(scm, subject.graph) if why_untestable(subject) is None else {}
    rivals = (OwnChanges(subject, rival, budget) for rival in scms.values())
    changes = {one: one.measures() for one in rivals}
    worst = max(
        changes,
        key=lambda one: max((m.bound / m.allowed for m in changes[one]), default=0),
        default=None,
    )
    if worst is not None:
        sections["Counterfactual"] = worst.section()
    measures = [measure for some in changes.values() for measure in some]
    found = {figure.name: figure for section in sections.values() for figure in section.figures}
    verdict = judge(evidence(subject, scms, measures, found))
    if not subject.is_as_trained:
        verdict.sentences.append(
            "These are not the edges or the split that it was trained on, so it may have seen "
            "some that count as held out here."
        )
    notes = [
        f"The model heard only the {len(subject.graph.topology):,} training edges. Lists are those "
        f"of {len(subject.listed):,} people.",
    ]
    if subject.part != part:
        notes.append("The held-out edges are those that chose the checkpoint.")
    return Report.of(
        f"Audit of the {model.training.method} model for {model.design.kind}, on "
        f"{len(subject.held_out.source):,} held-out edges",
        verdict,
        sections,
        None if worst is None else worst.scm.diagram,
        graph.sensitive,
        [] if worst is None else causal_assumptions(model, subject.graph, worst.scm),
        notes,
        record(
            {"flip_budget": budget, "seed": seed},
            data=graph,
            model=model,
            scm=list(scms.values()) or None,
        ),
        "sections.html",
    )


def _jobs(subject: LinkSubject, part: str) -> dict[str, Callable[[], Section]]:
    jobs: dict[str, Callable[[], Section]] = {"Utility": partial(figures.utility, subject)}
    if subject.model.design.kind == RECOMMENDATION:
        jobs["Items and providers"] = partial(figures.items, subject)
        if (
            subject.model.design.ratings
            and subject.edges.ratings is not None
            and len(subject.edges.source)
        ):
            jobs["Ratings"] = partial(figures.ratings, subject)
    else:
        jobs["Pairs of groups"] = partial(figures.pairs_of_groups, subject)
    points = subject.scorer.embedding.cpu().numpy()[subject.people]
    jobs["Embedding"] = partial(
        structure.embedding, points, subject.groups.iloc[subject.people], subject.seed
    )
    has_probe = not isinstance(subject.model.task, NoLabel) and subject.graph.target is not None
    if has_probe and part == "test":  # it reads the test nodes' labels
        jobs[f"Predicting {subject.graph.target} from it"] = partial(_downstream, subject)
    return jobs


def _downstream(subject: LinkSubject) -> Section:
    """The probe that reads the label, on the test nodes."""
    graph = subject.graph
    rows = np.flatnonzero(graph.mask("test") & graph.has_group)
    if not len(rows):
        return Section()
    nodes = Subject.of(subject.model, graph, rows)
    gaps = decision_gaps(nodes).figures if nodes.is_class and len(nodes.groups) > 1 else []
    shown = ("demographic_parity_difference", "equal_opportunity_difference")
    return Section(utility(nodes).figures + [figure for figure in gaps if figure.name in shown])
