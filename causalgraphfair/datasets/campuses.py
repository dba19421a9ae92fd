"""Friendships at two colleges, where the graph carries the label."""

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse

from ..common import unknown
from ..graph import Graph
from .files import fetch

_FILES = {"amherst": "campus/Amherst41.mat", "reed": "campus/Reed98.mat"}
_COLUMNS = ["status", "gender", "major", "minor", "dorm", "year", "school"]
_KEPT_LEVELS = {"major": 12, "minor": 5}
_LAST_SENIOR_CLASS = 2007


def campus(name: str = "amherst", *, seed: int = 0) -> Graph:
    """Facebook friendships at "amherst" or "reed" in 2005 (Traud, Mucha and Porter).

    Sensitive: `gender`, which some withhold. Label: `senior`, 1 for the class of 2007 or earlier.
    The features are the commonest majors and minors. Status and dorm are left out, since they
    nearly give the year away, and so is the high school, which has hundreds of codes.
    """
    if name not in _FILES:
        raise unknown("campus", name, _FILES)
    file = scipy.io.loadmat(fetch(_FILES[name]), spmatrix=False)
    table = pd.DataFrame(file["local_info"], columns=_COLUMNS).astype(float).replace(0, np.nan)
    nodes = pd.DataFrame({"gender": table["gender"].map({1: "female", 2: "male"})})
    for column, count in _KEPT_LEVELS.items():
        is_common = table[column].isin(table[column].value_counts().index[:count])
        nodes[column] = table[column].map(f"{column} {{:.0f}}".format).where(is_common, "other")
    nodes["senior"] = (
        (table["year"] <= _LAST_SENIOR_CLASS).astype(float).where(table["year"].notna())
    )
    ties = scipy.sparse.triu(file["A"], 1).tocoo()
    edges = pd.DataFrame({"source": ties.row, "target": ties.col})
    return Graph.from_pandas(nodes, edges, sensitive="gender", target="senior", seed=seed)
