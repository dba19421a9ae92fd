"""The audit's bound and verdict for the default method, beside the true flip rate.

python benchmarks/bound.py [--seeds N] [SETTING ...]
"""

import argparse
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr

import causalgraphfair as cgf
from causalgraphfair.counterfactuals import scenarios
from causalgraphfair.counterfactuals.flips import flip_rate, moved_by
from causalgraphfair.scm import Population
from causalgraphfair.scm.edges import Ties
from causalgraphfair.scm.mechanisms import Equation, choice

LOOSE = 0.05
SIZE = 4000


def sampled(seed: int, first: Callable, second: Callable, group: Equation | None = None):
    """The group drives `first`, and both drive `second`. Skill is beyond its reach."""
    spec = {
        "group": group or choice({0: 0.5, 1: 0.5}),
        "skill": Equation(),
        cgf.EDGES: Ties(["group"], lambda i, j: 0.3 + 0.7 * (abs(i["group"] - j["group"]) < 0.5)),
        "first": Equation(["group"], first),
        "second": Equation(["group", "first"], second),
        "hired": Equation(
            ["first", "second", "skill"], lambda a, b, c, u: 1 * (a + 0.7 * b + c + u > 0.5)
        ),
    }
    return cgf.SCM(spec).sample(SIZE, seed=seed, sensitive="group", target="hired")


def shifted(g, u):
    return u + 0.8 * g


def added(g, first, u):
    return 0.5 * first - 0.4 * g + u


def two_humps(g, u):
    return np.where(g == 1, 1.2 * np.tanh(3 * u) + 0.3 * u + 0.5, np.exp(0.6 * u) - 1.2)


def steps(g, u):
    return np.floor(4 * ndtr((1 + g) * u + 0.5 * g)).clip(0, 3) - 1


def without(population: Population, child: str, *dropped: object) -> dict:
    parents = [parent for parent in population.parents[child] if parent not in dropped]
    return {key: own for key, own in (population.parents | {child: parents}).items() if own}


def loans(seed: int, size: int = SIZE) -> Population:
    return cgf.datasets.loans_population(size, seed=seed)


#: A population, and the diagram to fit: its own, a flawed one, or None for the default.
SETTINGS: dict[str, tuple[Callable, Callable]] = {
    "loans": (loans, lambda p: p.parents),
    "loans, no diagram": (loans, lambda p: None),
    "groups differ in shape": (lambda s: sampled(s, two_humps, added), lambda p: p.parents),
    "curved effects": (
        lambda s: sampled(s, shifted, lambda g, x, u: np.sin(1.5 * x) + 0.4 * g * x + 0.6 * u),
        lambda p: p.parents,
    ),
    "a column of steps": (lambda s: sampled(s, steps, added), lambda p: p.parents),
    "a sensitive number": (lambda s: sampled(s, shifted, added, Equation()), lambda p: p.parents),
    "a 1% minority": (
        lambda s: sampled(s, shifted, added, choice({0: 0.99, 1: 0.01})),
        lambda p: p.parents,
    ),
    "an arrow left out": (loans, lambda p: without(p, "schooling", "gender")),
    "contacts left out": (loans, lambda p: without(p, "income", cgf.neighbors("gender"))),
}


def true_rate(model: cgf.Model, population: Population, seed: int) -> float:
    graph, test = population.graph, population.graph.mask("test")
    dos, before = scenarios(graph, seed).values(), model.outputs(graph)
    flips = [model.task.flipped(before, model.outputs(population.counterfactual(do))) for do in dos]
    return flip_rate([some[test] for some in flips], [moved_by(do, graph)[test] for do in dos])


def run(name: str, seed: int) -> dict:
    population = SETTINGS[name][0](seed)
    graph, spec = population.graph, SETTINGS[name][1](population)
    scm = cgf.SCM.default(graph) if spec is None else cgf.SCM(spec).fit(graph)
    model = cgf.train(graph, scm)
    report = cgf.audit(model, graph, scm, flip_budget=LOOSE)
    true, bound = true_rate(model, population, seed), report["flip_rate_upper"]
    figures = {"fitted": report["graph_flip_rate"], "true": true, "bound": bound}
    return figures | {"holds": true <= bound, "verdict": report.verdict}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SETTINGS))
    parser.add_argument("--seeds", type=int, default=8)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.names:
        runs = pd.DataFrame(run(name, seed) for seed in range(options.seeds))
        rates = ", ".join(f"{key} {runs[key].mean():.1%}" for key in ("fitted", "true", "bound"))
        verdicts = runs["verdict"].value_counts().to_dict()
        print(f"{name}: {rates}; holds in {runs['holds'].sum()}; at 5%: {verdicts}", flush=True)
