"""A diagram to start from for each benchmark. They are assumptions, to be argued with."""

from typing import Any, NamedTuple

from ..common import unknown
from ..graph import Graph
from ..scm import EDGES, SCM
from .benchmarks import similarity_rule


class _Sketch(NamedTuple):
    """The sensitive column and `background` drive every column that is not `untouched`."""

    background: list[str]
    untouched: list[str]
    further_parents: dict[str, list[str]]


_SKETCHES = {
    "german": _Sketch(
        ["Age"],
        ["ForeignWorker"],
        {
            "NumberOfLiableIndividuals": ["Single"],
            "YearsAtCurrentJob_lt_1": ["Unemployed"],
            "YearsAtCurrentJob_geq_4": ["Unemployed", "YearsAtCurrentJob_lt_1"],
            "RentsHouse": ["OwnsHouse"],
            "CheckingAccountBalance_geq_200": ["CheckingAccountBalance_geq_0"],
            "SavingsAccountBalance_geq_500": ["SavingsAccountBalance_geq_100"],
            "LoanDuration": ["LoanAmount"],
            "LoanRateAsPercentOfIncome": ["LoanAmount", "LoanDuration"],
        },
    ),
    "bail": _Sketch(
        ["MALE", "AGE"],
        ["FILE", "FOLLOW"],
        {"TSERVD": ["FELON"], "RULE": ["TSERVD"], "WORKREL": ["TSERVD"], "SUPER": ["FELON"]},
    ),
    "credit": _Sketch(
        [],
        [],
        {
            "Married": ["EducationLevel"],
            "MaxBillAmountOverLast6Months": ["EducationLevel"],
            "HistoryOfOverduePayments": ["TotalMonthsOverdue"],
            "TotalOverdueCounts": ["TotalMonthsOverdue"],
        },
    ),
    "nba": _Sketch(["AGE"], [], {}),
}


def starting_scm(name: str, graph: Graph) -> SCM:
    """The starting diagram of "german", "bail", "credit" or "nba", fitted to that graph."""
    if name not in _SKETCHES:
        raise unknown("data set", name, _SKETCHES)
    sketch = _SKETCHES[name]
    causes = [*graph.sensitive, *sketch.background]
    spec: dict[str, Any] = {
        column: causes + sketch.further_parents.get(column, [])
        for column in graph.features
        if column not in causes + sketch.untouched
    }
    spec[EDGES] = list(graph.sensitive) if name == "nba" else similarity_rule(name, graph)
    return SCM(spec).fit(graph)
