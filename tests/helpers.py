"""Small tables that tests share, simulated without the library."""

import numpy as np
import pandas as pd

import causalgraphfair as cgf

SPEC = {
    cgf.EDGES: ["group", "score"],
    "score": ["group", "age"],
    "pay": ["group", "score", cgf.neighbors("group")],
    "visits": ["group", "age"],
    "owns": ["group", cgf.neighbors("score", "sum")],
    "grade": ["score"],
    "job": ["group", "score"],
    "debt": ["pay", "job"],
}


def mixed_tables(seed=0, size=240):
    """Every kind of column, string ids, a hub, a self-loop and isolated nodes."""
    rng = np.random.default_rng(seed)
    group = rng.choice(["a", "b", "c"], size)
    effect = (group == "a") - 1.0 * (group == "c")
    age = rng.normal(40, 8, size)
    score = 1.5 * effect + 0.05 * age + rng.normal(size=size) - 2
    grades = np.array(["low", "mid", "high"])[np.digitize(score + rng.normal(size=size), [-1, 1])]
    nodes = pd.DataFrame(
        {
            "id": [f"n{index}" for index in rng.permutation(size)],
            "group": group,
            "age": age,
            "score": score,
            "pay": np.exp(effect + rng.normal(size=size)),
            "visits": rng.poisson(np.exp(0.5 + effect)),
            "owns": rng.random(size) < 0.5 + 0.3 * effect,
            "grade": pd.Categorical(grades, ["low", "mid", "high"], ordered=True),
            "job": np.where(
                rng.random(size) < 0.4 + 0.3 * effect, "x", rng.choice(["y", "z"], size)
            ),
            "debt": np.maximum(0, effect + rng.normal(size=size)),
            "label": np.where(score + rng.normal(size=size) > 0, "yes", "no"),
            "split": rng.choice(["train", "val", "test"], size, p=[0.5, 0.25, 0.25]),
        }
    )
    source, target = rng.integers(size - 5, size=(2, 6 * size))
    kept = (group[source] == group[target]) | (rng.random(len(source)) < 0.3)
    source = np.r_[source[kept], np.zeros(size // 4, int), 3]
    target = np.r_[target[kept], np.arange(1, size // 4 + 1), 3]
    ids = nodes["id"].to_numpy()
    return nodes, pd.DataFrame({"source": ids[source], "target": ids[target]})


def as_graph(nodes, edges=None, **options):
    roles = {"sensitive": "group", "target": "label", "id": "id", "split": "split"}
    if "target" not in options and "yes" in set(nodes.get("label", ())):
        roles["favorable"] = "yes"
    return cgf.Graph.from_pandas(nodes, edges, **(roles | options))


def mixed_graph(seed=0, size=240, **options):
    return as_graph(*mixed_tables(seed, size), **options)


def edge_set(graph):
    order = tuple if graph.topology.directed else frozenset
    return {order(pair) for pair in graph.edges[["source", "target"]].to_numpy().tolist()}


def assert_same_graph(first, second):
    pd.testing.assert_frame_equal(first.nodes, second.nodes, check_exact=True)
    pd.testing.assert_frame_equal(first.edges, second.edges)


def biased_graph(seed=0, size=1200, **options):
    """Two groups that mostly keep to themselves. Group 1 is favoured by proxies and directly."""
    rng = np.random.default_rng(seed)
    group = 1 * (rng.random(size) < 0.55)
    talent, luck, taste = rng.normal(size=(3, size))
    around = np.argsort(talent + 0.3 * rng.normal(size=size))
    sociable = rng.pareto(2, size) + 0.3
    first = rng.choice(size, 9 * size, p=sociable / sociable.sum())
    source, target = (
        around[first],
        around[(first + rng.integers(1, 60, len(first))).clip(0, size - 1)],
    )
    kept = (group[source] == group[target]) | (rng.random(len(source)) < 0.25)
    merit = 1.5 * talent + (0.3 + 1.2 * group) * luck + 1.8 * group - 1
    nodes = {
        "group": group,
        "talent": talent,
        "luck": luck,
        "taste": taste,
        "proxy": 1.5 * group + rng.normal(size=size),
        "label": 1 * (merit + 0.5 * rng.normal(size=size) > 0),
    }
    edges = pd.DataFrame({"source": source[kept], "target": target[kept]})
    return cgf.Graph.from_pandas(
        pd.DataFrame(nodes), edges, sensitive="group", target="label", **options
    )


def rating_tables(seed=0, users=300, items=60):
    """Each group mostly rates its own genre, and is hard on the other. Popularity is uneven."""
    rng = np.random.default_rng(seed)
    group, genre = 1 * (rng.random(users) < 0.3), 1 * (np.arange(items) % 3 == 0)
    taste, style = rng.integers(3, size=users), rng.integers(3, size=items)
    same = group[:, None] == genre
    chances = 0.7 * np.where(same, 1, 0.25) * np.where(taste[:, None] == style, 1, 0.3)
    user, item = np.nonzero(rng.random((users, items)) < chances * rng.uniform(0.15, 1.4, items))
    stars = 3 + 1.5 * (same[user, item] - 0.5) + 0.6 * rng.normal(size=len(user))
    return (
        pd.DataFrame({"user": user, "item": item, "stars": stars}),
        pd.DataFrame({"user": range(users), "group": group, "taste": np.array(list("xyz"))[taste]}),
        pd.DataFrame({"item": range(items), "genre": np.array(["common", "rare"])[genre]}),
    )


def rating_graph(tables=None, **options):
    roles = {"sensitive": "group", "rating": "stars", "item_group": "genre"}
    return cgf.UserItemGraph.from_ratings(*(tables or rating_tables()), **(roles | options))


class Rule:
    """A fixed decision rule, dressed as a fitted estimator."""

    def __init__(self, columns, decide, classes=2):
        self.feature_names_in_, self.decide = np.array(columns, object), decide
        self.classes_ = np.arange(classes)

    def predict(self, table):
        return np.asarray(self.decide(table)).astype(int)
