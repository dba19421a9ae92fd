"""Public tables without edges, on which causal fairness was first studied."""

import pandas as pd

from ..graph import Graph
from .files import fetch

_ADULT_COLUMNS = (
    "age workclass fnlwgt education education_num marital_status occupation relationship race sex "
    "capital_gain capital_loss hours_per_week native_country income"
)


def law_school(*, seed: int = 0) -> Graph:
    """21,791 law students (LSAC; Kusner et al.). Sensitive: `race`, `sex`. Label: `ZFYA`."""
    nodes = pd.read_csv(fetch("law_school/law_data.csv"))[["race", "sex", "LSAT", "UGPA", "ZFYA"]]
    return Graph.from_pandas(nodes, sensitive=["race", "sex"], target="ZFYA", seed=seed)


def berkeley(*, seed: int = 0) -> Graph:
    """4,526 applications to six departments (Bickel et al.). Sensitive: `Gender`. Label: `Admit`.

    The file has counts, and each becomes that many rows.
    """
    counts = pd.read_csv(fetch("berkeley/berkeley.csv"))
    nodes = counts.loc[counts.index.repeat(counts["Freq"]), ["Gender", "Dept", "Admit"]]
    return Graph.from_pandas(
        nodes.reset_index(drop=True),
        sensitive="Gender",
        target="Admit",
        favorable="Admitted",
        seed=seed,
    )


def adult(*, seed: int = 0) -> Graph:
    """48,842 census records (Becker and Kohavi, UCI). Sensitive: `sex`. Label: `income`.

    The sampling weight is dropped, and so is `education`, which repeats `education_num`.
    """
    options = {"names": _ADULT_COLUMNS.split(), "skipinitialspace": True, "na_values": "?"}
    parts = [
        pd.read_csv(fetch(f"adult/adult.{end}"), comment="|", **options) for end in ("data", "test")
    ]
    nodes = pd.concat(parts, ignore_index=True).drop(columns=["fnlwgt", "education"])
    nodes["income"] = nodes["income"].str.rstrip(".")
    return Graph.from_pandas(nodes, sensitive="sex", target="income", favorable=">50K", seed=seed)


def census(*, seed: int = 0) -> Graph:
    """Government employees (US Census; Plecko). Sensitive: `sex`. Label: `salary`."""
    nodes = pd.read_csv(fetch("gov_census/census.csv"), index_col=0).reset_index(drop=True)
    types = dict.fromkeys(["citizenship", "occupation", "industry"], "categorical")
    return Graph.from_pandas(nodes, sensitive="sex", target="salary", types=types, seed=seed)


def hmda(*, seed: int = 0) -> Graph:
    """2,380 applications for a mortgage in Boston (Munnell et al.).

    Sensitive: `afam`. Label: `deny`, where "no" is the favourable one, and only 12% are denied.
    """
    nodes = pd.read_csv(fetch("hmda/HMDA.csv")).drop(columns="rownames")
    types = dict.fromkeys(["chist", "mhist"], "ordinal")  # grades of credit history
    return Graph.from_pandas(
        nodes, sensitive="afam", target="deny", favorable="no", types=types, seed=seed
    )
