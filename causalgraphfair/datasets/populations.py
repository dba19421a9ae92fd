"""Invented populations, whose counterfactuals are known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.stats

from ..common import Array
from ..graph import Graph, Topology
from ..scm import EDGES, SCM, Population, latent, neighbors
from ..scm.edges import EdgeMechanism, Ties
from ..scm.inputs import Inputs
from ..scm.mechanisms import Equation, choice
from ..scm.noise import Noise

_GEAR_TRAITS, _GEAR_FEATURES = 50, 25
_GEAR_MAX_SIZE = 30_000


def synthetic(size: int = 4000, *, seed: int = 0) -> Graph:
    """The graph of `loans_population`."""
    return loans_population(size, seed=seed).graph


def loans_population(size: int = 4000, *, seed: int = 0) -> Population:
    """Loan applicants. Gender drives schooling and who knows whom; contacts drive income."""

    def affinity(first: dict[Any, Array], second: dict[Any, Array]) -> Array:
        same_gender, same_city = (first[name] == second[name] for name in ("gender", "city"))
        return np.where(same_gender, 1, 0.3) * np.where(same_city, 1, 0.1)

    def schooling(gender: Array, age: Array, noise: Array) -> Array:
        return 12 + 1.6 * (gender == "male") - 0.03 * (age - 40) + 2 * noise

    def income(gender: Array, years: Array, age: Array, men: Array, noise: Array) -> Array:
        log = 0.12 * (gender == "male") + 0.07 * years + 0.01 * age + 0.4 * men + 0.3 * noise
        return 9000 * np.exp(log)

    def approved(income: Array, savings: Array, late: Array, years: Array, noise: Array) -> Array:
        merit = 2.2 * np.log(income / 40_000) + savings / 9000 - 0.7 * late + 0.2 * (years - 13)
        return np.where(merit + 0.5 * noise > 0.6, "yes", "no")

    uniform = scipy.stats.uniform
    spec = {
        "gender": choice({"female": 0.5, "male": 0.5}),
        "city": choice({"north": 0.3, "east": 0.2, "south": 0.3, "west": 0.2}),
        "age": Equation(noise=scipy.stats.randint(21, 66)),
        "late_payments": Equation(noise=scipy.stats.poisson(1.2)),
        EDGES: Ties(["gender", "city"], affinity, degree=50, sociability=0.5),
        "schooling": Equation(["gender", "age"], schooling),
        "income": Equation(["gender", "schooling", "age", neighbors("gender")], income),
        "savings": Equation(["income"], lambda pay, u: 0.3 * pay + 6000 * u, noise=uniform(-1, 2)),
        "approved": Equation(
            ["income", "savings", "late_payments", "schooling"],
            approved,
            noise=scipy.stats.logistic,
        ),
    }
    return SCM(spec).sample(size, seed=seed, sensitive="gender", target="approved", favorable="yes")


def gear_population(size: int = 2000, *, seed: int = 0) -> Population:
    """The synthetic graph of GEAR (Ma et al. 2022), with the constants of its code.

    Fifty hidden traits make the edges and the label; half of them, shifted by the sensitive
    column, are the features. Its rule compares all pairs, so the size is limited.
    """
    if size > _GEAR_MAX_SIZE:
        raise ValueError(f"GEAR's recipe is limited to {_GEAR_MAX_SIZE:,} nodes, not {size:,}.")
    generator = np.random.default_rng(seed)
    shifts, weights = generator.normal(size=_GEAR_FEATURES), generator.normal(size=_GEAR_TRAITS)
    traits = [latent(f"z{index}") for index in range(_GEAR_TRAITS)]

    def feature(shift: float) -> Any:
        return lambda s, trait, _: trait + shift * s

    def label(share: Array, *traits_then_noise: Array) -> Array:
        return (weights @ np.stack(traits_then_noise[:-1]) + share > 0.4).astype(int)

    spec: dict[str, Any] = {"s": choice({0: 0.6, 1: 0.4}), EDGES: _CosineRule(["s", *traits])}
    for index, shift in enumerate(shifts):
        spec[f"x{index}"] = Equation(["s", traits[index]], feature(shift))
    spec["y"] = Equation([neighbors("s"), *traits], label)
    return SCM(spec).sample(size, seed=seed, sensitive="s", target="y")


@dataclass(eq=False)
class _CosineRule(EdgeMechanism):
    """Tied when the cosine of the traits, plus 0.01 within a group, reaches 0.4."""

    def sample(self, inputs: Inputs, noise: Noise, directed: bool) -> Topology:
        group, *traits = inputs.decoded()
        points = np.column_stack(traits)
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        found = []
        for rows in np.array_split(np.arange(inputs.size), 1 + inputs.size // 500):
            closeness = points[rows] @ points.T + 0.01 * (group[rows, None] == group)
            row, target = np.nonzero(closeness >= 0.4)
            found.append(np.stack([rows[row], target])[:, rows[row] < target])
        source, target = np.concatenate(found, axis=1)
        return Topology(inputs.size, source, target)

    def counterfactual(
        self, before: Inputs, after: Inputs, topology: Topology, noise: Noise
    ) -> Topology:
        return self.sample(after, noise, topology.directed)
