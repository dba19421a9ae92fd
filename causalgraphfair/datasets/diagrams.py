"""A diagram to start from for each benchmark. They are assumptions, to be argued with."""

from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..graph import Graph
from ..scm import EDGES
from .benchmarks import THRESHOLDS, similarity_rule


class _Sketch(NamedTuple):
    """The sensitive column and `background` drive every column that is not `untouched`."""

    background: list[str]
    untouched: list[str]  # names, in which * stands for any text
    further_parents: dict[Any, list[str]]  # of columns, or of the edges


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
    "facebook": _Sketch([], ["birthday_*", "hometown_*", "last_name_*", "locale_*"], {}),
    # As a cause, age would need a curve for each of hundreds of columns.
    "pokec": _Sketch(["gender"], ["AGE"], {}),
    "cora": _Sketch([], ["word_*"], {}),
    "amherst": _Sketch([], [], {EDGES: ["major"]}),
    "reed": _Sketch([], [], {EDGES: ["major"]}),
    "hmda": _Sketch([], [], {"hirat": ["pirat"], "phist": ["chist"], "insurance": ["lvrat"]}),
    "rice": _Sketch([], [], {}),
    "lastfm": _Sketch([], [], {}),
    "filmtrust": _Sketch([], ["popularity"], {EDGES: ["popularity"]}),
    "adult": _Sketch(
        ["age", "race"],
        ["native_country"],
        {
            "education_num": ["marital_status"],
            "relationship": ["marital_status"],
            "workclass": ["education_num"],
            "occupation": ["education_num", "workclass"],
            "hours_per_week": ["marital_status", "education_num", "occupation"],
            "capital_gain": ["education_num"],
            "capital_loss": ["education_num", "capital_gain"],
        },
    ),
    "law": _Sketch([], [], {}),
    "census": _Sketch(
        ["age", "race"],
        ["hispanic_origin", "citizenship", "nativity", "economic_region"],
        {
            "children": ["marital"],
            "family_size": ["marital", "children"],
            "occupation": ["education_level"],
            "hours_worked": ["children", "education_level"],
            "weeks_worked": ["hours_worked"],
        },
    ),
}


def sketched(name: str, graph: Graph, task: str = "nodes") -> dict[str, Any]:
    """The parents of each column and of the edges, for one of the public data sets."""
    family = name.partition("-")[0]  # versions of a data set share a diagram
    sketch = _SKETCHES[family]
    causes = [*graph.sensitive, *sketch.background]
    spec: dict[str, Any] = {
        column: causes + sketch.further_parents.get(column, [])
        for column in graph.features
        if column not in causes and not any(fnmatchcase(column, p) for p in sketch.untouched)
    }
    if family in THRESHOLDS and task == "nodes":  # a rule would bring back held-out edges
        spec[EDGES] = similarity_rule(family, graph)
    elif len(graph.topology):
        spec[EDGES] = [*graph.sensitive, *sketch.further_parents.get(EDGES, [])]
    return spec
