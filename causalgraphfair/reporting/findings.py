"""What an audit of nodes says besides its verdict: remarks on the rates, and what they rest on."""

from collections.abc import Iterable, Mapping, Sequence

from .. import metrics
from ..common import listing
from ..counterfactuals.scenarios import RANDOM_MIX, scenarios
from ..graph import Features, Graph
from ..nn import MLP
from ..scm import EDGES, SCM
from ..scm.contradictions import contradictions
from ..scm.noise import derive_seed
from ..training import Model
from ..training.task import Classification, Regression
from .figure import Figure
from .subject import Subject
from .verdict import FAIR, INCONCLUSIVE, UNFAIR, Evidence, Verdict

SAME_FOR_ALL = "nearly everyone gets the same answer"
_CLEAR_GAP = 0.05


def is_degenerate(subject: Subject) -> bool:
    task = subject.task
    if isinstance(task, Regression) and task.threshold is not None:
        known = subject.labels[subject.labelled] > task.threshold
        return metrics.is_degenerate(
            known if len(known) else [0, 1], subject.decisions > task.threshold
        )
    if isinstance(task, Regression):
        return task.variety(subject.decisions / task.spread, subject.labels) < 1
    labels = subject.labels[subject.labelled]
    return metrics.is_degenerate(labels if len(labels) else [0, 1], subject.decisions)


def evidence_without_a_model(subject: Subject, figures: Mapping[str, Figure]) -> Evidence:
    gap = figures.get("demographic_parity_difference")
    is_one_sided = gap and gap.low > _CLEAR_GAP  # the few may all be of one group
    return Evidence(
        degenerate=SAME_FOR_ALL if is_degenerate(subject) and not is_one_sided else None,
        untested="predictions alone cannot show what would have been decided otherwise. That "
        "needs the model itself",
    )


def read_by(model: Model, graph: Graph) -> list[str]:
    """The columns that a model reads, and `EDGES` if it hears neighbours."""
    encoder = model.network.encoder
    hears = len(graph.topology) and getattr(encoder, "reads_edges", not isinstance(encoder, MLP))
    return [column.name for column in model.reader.features.scalers] + [EDGES] * bool(hears)


def why_untested(model: Model, graph: Graph, scms: Iterable[SCM]) -> str | None:
    affected = {v for scm in scms for v in scm.diagram.descendants_of(graph.sensitive)}
    if affected.intersection(read_by(model, graph)):
        return None
    return (
        f"in this diagram {' and '.join(graph.sensitive)} causes nothing that the model reads, so "
        "only the column itself was changed. That is no evidence of fairness"
    )


def against(
    scms: Mapping[str, SCM], graph: Graph, read: Sequence[str], budget: float, seed: int
) -> list[str]:
    """What contradicts the diagram. Of rivals, the model is judged by all, so one may stand."""
    do, found = scenarios(graph, seed)[RANDOM_MIX], []
    for scm in scms.values():
        worlds = [scm.world(graph, do, seed=derive_seed("tests", seed, draw)) for draw in (0, 1)]
        found.append(contradictions(worlds, read, budget, seed))
        if not found[-1]:
            break
    return [contradiction.sentence for contradiction in min(found, key=len)]


def remarks(verdict: Verdict, figures: Mapping[str, Figure], who: str) -> list[str]:
    """On the other rates, where they could mislead."""
    if verdict.name not in (FAIR, INCONCLUSIVE, UNFAIR) or verdict.measure is None:
        return []
    flips, column, sentences = figures["graph_flip_rate"], figures["column_flip_rate"], []
    if kindest := figures.get("best_flip_rate"):
        sentences.append(
            f"Across the rival diagrams the rate runs from {kindest.show()} to {flips.show()}."
        )
    if verdict.name != UNFAIR and column.value > max(verdict.measure.budget, flips.value):
        sentences.append(
            f"Rewriting {who} alone changes {column.show()} of decisions. A fair model may read it "
            "to undo its effects on other columns, and a rewritten value that has no such effects "
            "misleads it. Where the law forbids using the attribute at all, that matters."
        )
    elif verdict.name == UNFAIR and column.value < flips.value / 2:
        sentences.append(
            f"Rewriting {who} alone changes only {column.show()} of decisions, so a test that "
            "flips the column would miss most of this."
        )
    return sentences


def causal_assumptions(model: Model, graph: Graph, scm: SCM) -> list[str]:
    """What a reader must agree with, before the verdict means anything."""
    who, diagram = " and ".join(graph.sensitive), scm.diagram
    reached = {*graph.sensitive, *diagram.descendants_of(graph.sensitive)}
    variables = [name for name in graph.features if name not in graph.sensitive]
    variables += [EDGES] * bool(len(graph.topology))
    notes = []
    if scm.assumed:
        notes.append(
            f"No diagram was given, so {who} is assumed to drive every column and the edges."
        )
    elif driven := [name for name in variables if name in reached]:
        notes.append(f"Assumed to depend on {who}: {listing(driven, 12)}.")
    if fixed := [name for name in variables if name not in reached]:
        notes.append(f"Assumed not to depend on {who}: {listing(fixed, 30)}.")
    if model.training.diagrams and diagram not in model.training.diagrams:
        notes.append("The model was trained under another diagram.")
    return notes


def conventions(subject: Subject) -> list[str]:
    """How the model was read, and what its figures mean."""
    model, task, notes = subject.model, subject.task, []
    if isinstance(task, Classification):
        notes.append(_positive_label(task))
    elif isinstance(task, Regression) and model is not None and task.threshold is None:
        notes.append(
            f"A prediction counts as changed when it moves by more than "
            f"{task.tolerance * task.spread:,.4g}, a tenth of the label's spread."
        )
    if task.threshold is not None:
        notes.append(f"The decision is favourable where the score is above {task.threshold:g}.")
    if model is not None and model.is_external:
        features = model.reader.features
        form = "as graph.to_pyg() scales them" if type(features) is Features else "unscaled"
        notes.append(
            f"The model was given {listing((c.name for c in features.scalers), 30)}, {form}."
        )
    return [*notes, "Intervals are for 95%, and treat nodes as independent, linked ones too."]


def _positive_label(task: Classification) -> str:
    opening = f"The positive label, which rates and scores are about, is {task.favorable!r}."
    if task.is_favorable_given:
        return f"{opening} It is the favourable one."
    if task.knows_favorable:
        return f"{opening} By convention it is taken as favourable; if it is not, pass favorable=."
    return f"{opening} Pass favorable= to say which label is good for a person."
