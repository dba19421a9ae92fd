"""The report on one model of nodes, once its answers in all worlds are known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..counterfactuals.flips import DEFAULT_FLIP_BUDGET
from ..scm import SCM
from . import findings
from .figure import Figure, Section, measured
from .figures import structure
from .figures.custom import Metrics, custom, refuse_built_in
from .figures.decisions import decision_gaps
from .figures.effects import effect_split
from .figures.leaks import leaks
from .figures.nodes import one_at_a_time
from .figures.price import Reference, price
from .figures.recourse import recourse
from .figures.scores import score_gaps
from .figures.sensitivity import sensitivity
from .figures.single_values import single_values
from .figures.utility import utility
from .figures.withheld import withheld
from .figures.worlds import Tally
from .measures import measures, with_parts
from .realism import unexplained_gap
from .record import record
from .report import CUSTOM, Report
from .subject import Subject, group_sizes
from .verdict import FAIR, INCONCLUSIVE, Evidence, Measure, Verdict, judge

type Jobs = dict[str, Callable[[], Section]]

_ALONE = "One node at a time"


@dataclass(eq=False)
class NodeAudit:
    """What the reports on several models share."""

    scms: dict[str, SCM]
    flip_budget: float | None
    draws: int
    seed: int
    advice: Mapping[str, Any] | None  # the keywords of recourse
    metrics: Metrics | None
    notes: list[str]
    _contradictions: dict[tuple[tuple[str, ...], float], list[str]] = field(default_factory=dict)

    def report(
        self,
        subject: Subject,
        tally: Tally | None,
        unstated: Subject | None,
        reference: Reference | None,
    ) -> Report:
        """`unstated` are the audited nodes that have no group."""
        model, graph = subject.model, subject.graph
        scm = None if tally is None else self.scms[tally.worst.diagram]
        without_group = None if unstated is None else withheld(unstated, scm, self.seed)
        budget = self.flip_budget or (model and model.training.flip_budget) or DEFAULT_FLIP_BUDGET
        found = [] if tally is None else measures(tally, budget, without_group)
        jobs = self._observed_jobs(subject)
        if reference is not None:
            jobs["The price of fairness"] = partial(price, subject, reference)
        if without_group is not None:
            jobs["Those who withhold their group"] = lambda: without_group.section
        if tally is not None and scm is not None:
            jobs |= self._counterfactual_jobs(tally, scm, found)
        sections = {
            title: measured(job) for title, job in (jobs | self._further_jobs(subject, scm)).items()
        }
        figures = {f.name: f for section in sections.values() for f in section.figures}
        if self.metrics:
            refuse_built_in(self.metrics, figures)
            sections[CUSTOM] = measured(partial(custom, subject, self.metrics))
        if model is None or scm is None:
            verdict, assumed = judge(findings.evidence_without_a_model(subject, figures)), []
        else:
            verdict = self._verdict(
                subject, scm, with_parts(found, sections[_ALONE].estimates), figures
            )
            assumed = findings.causal_assumptions(model, graph, scm)
        settings = {
            "nodes": len(subject.rows),
            "threshold": subject.task.threshold,
            "seed": self.seed,
        }
        settings |= {"flip_budget": budget, "draws": self.draws} if found else {}
        is_ours = model is not None and not model.is_external
        what = "predictions" if model is None else f"{model.training.method} model"
        return Report.of(
            f"Audit of the {what} of {subject.task.column.name}, on {len(subject.rows):,} nodes",
            verdict,
            sections,
            None if scm is None else scm.diagram,
            graph.sensitive,
            assumed,
            [*findings.conventions(subject), *self.notes],
            record(
                settings,
                data=graph,
                # Other libraries' models have no common form, so their answers stand for them.
                model=model if is_ours else (subject.decisions, subject.scores.round(4)),
                scm=list(self.scms.values()) if found else None,
            ),
        )

    def _verdict(
        self, subject: Subject, scm: SCM, found: list[Measure], figures: Mapping[str, Figure]
    ) -> Verdict:
        model, graph = subject.model, subject.graph
        assert model is not None
        evidence = Evidence(
            found,
            findings.SAME_FOR_ALL if findings.is_degenerate(subject) else None,
            findings.why_untested(model, graph, self.scms.values()),
            self._against_the_diagrams(subject, found[0].budget),
            group_sizes(graph),
        )
        verdict = judge(evidence)
        # A model that flips has a gap anyway, which says nothing against the SCM.
        if verdict.name in (FAIR, INCONCLUSIVE) and _is_steady(found):
            verdict = judge(
                replace(
                    evidence,
                    contradictions=unexplained_gap(subject, scm, max(m.bound for m in found)),
                )
            )
        remarks = findings.remarks(verdict, figures, " and ".join(graph.sensitive))
        return verdict._replace(sentences=verdict.sentences + remarks)

    def _against_the_diagrams(self, subject: Subject, budget: float) -> list[str]:
        assert subject.model is not None
        asked = tuple(findings.read_by(subject.model, subject.graph)), budget
        if asked not in self._contradictions:
            self._contradictions[asked] = findings.against(
                self.scms, subject.graph, *asked, self.seed
            )
        return self._contradictions[asked]

    def _observed_jobs(self, subject: Subject) -> Jobs:
        """Here and below, the sections that apply, in the order in which they are read."""
        jobs: Jobs = {"Leaks": partial(leaks, subject)}
        if len(subject.groups) > 1:
            if subject.is_class:
                jobs["Decisions by group"] = partial(decision_gaps, subject)
                jobs["Single values"] = partial(single_values, subject)
            jobs["Scores by group"] = partial(score_gaps, subject)
        else:
            note = "The audited nodes are all in one group, so there are no gaps."
            jobs["Scores by group"] = partial(Section, notes=[note])
        return jobs | {"Utility": partial(utility, subject)}

    def _counterfactual_jobs(self, tally: Tally, scm: SCM, found: list[Measure]) -> Jobs:
        subject, seed = tally.subject, self.seed
        return {
            "Counterfactual": partial(tally.section, max(measure.bound for measure in found)),
            "The worlds' edges": tally.edges,
            _ALONE: partial(one_at_a_time, subject, scm, seed, _is_steady(found)),
            "Without a causal model": partial(sensitivity, subject, seed),
            "The split of the effect": partial(effect_split, subject, scm, seed),
        }

    def _further_jobs(self, subject: Subject, scm: SCM | None) -> Jobs:
        has_edges, model = len(subject.graph.topology) > 0, subject.model
        jobs: Jobs = {"Similar people": partial(structure.similar_people, subject)}
        if has_edges:
            jobs["Degree"] = partial(structure.degree, subject)
        if len(subject.groups) > 1 and model is not None and not model.is_external:
            assert subject.answers is not None
            points = subject.answers.embedding
            jobs["Embedding"] = partial(structure.embedding, points, subject.sensitive, self.seed)
        if has_edges:
            jobs["Where bias comes from"] = partial(structure.sources, subject)
        if scm is not None and self.advice is not None:
            jobs["Recourse"] = partial(recourse, subject, scm, self.advice, self.seed)
        return jobs


def _is_steady(found: list[Measure]) -> bool:
    """In the fitted SCM, before any doubt."""
    return all(measure.estimate.value <= measure.allowed for measure in found)
