"""DoWhy's comparison of a diagram with others whose variables are shuffled."""

import random
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from dowhy.gcm.falsify import falsify_graph

from .independence import independence_p_value


def compare_with_shuffled(network: nx.DiGraph, table: pd.DataFrame, seed: int) -> Any:
    # DoWhy reads and reseeds the global generators, so they are put back afterwards.
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    np.random.set_state(np.random.RandomState(seed % 2**32).get_state())  # noqa: NPY002
    try:
        return falsify_graph(
            network,
            table,
            independence_test=independence_p_value,
            conditional_independence_test=independence_p_value,
            show_progress_bar=False,
            n_jobs=1,
        )
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
