"""Learn what a hidden cause does to its children, with Pyro.

Pyro sums the latent out over a grid, so the marginal likelihood is exact and the fit has no
randomness. The children's mechanisms are then fitted to draws from each node's posterior.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pyro.infer import TraceEnum_ELBO
from scipy.special import ndtri
from scipy.stats import rankdata

from ..common import Array
from .diagram import Diagram
from .inputs import Inputs
from .mechanisms import Categorical, Count, Linear, Logistic, Mechanism, Ordinal
from .mechanisms.design import Design, as_terms
from .mechanisms.regression import PRIOR_PRECISION, Regression
from .noise import Noise
from .observed import Observed
from .posterior import draw_from_grid
from .variables import Latent
from .whitening import Whitened

_GRID = np.linspace(-4, 4, 33)
_MAX_STEPS = 12
_MAX_ROWS = 10_000
_COMPLETED_ROWS = 60_000


@dataclass(eq=False)
class _Child:
    """One child's share of the Pyro model."""

    design: torch.Tensor
    values: torch.Tensor
    known: torch.Tensor
    distribution: Callable[[torch.Tensor, torch.Tensor], Any]
    weights: torch.Tensor
    loading: torch.Tensor
    shape: torch.Tensor


def fit_with_latent(
    hidden: Latent, blind: Mapping[str, Mechanism], diagram: Diagram, observed: Observed
) -> Iterator[tuple[str, Inputs, Array]]:
    """For each child, rows that include the latent. `blind` were fitted without it."""
    if len(blind) < 2:
        raise ValueError(f"{hidden} has one child, so it is only that child's noise. Remove it.")
    rows = np.random.default_rng(0).permutation(len(observed.graph))[:_MAX_ROWS]
    inputs, values, children = {}, {}, {}
    for name, mechanism in blind.items():
        visible = tuple(parent for parent in diagram.parents[name] if parent != hidden)
        inputs[name], values[name] = (
            observed.inputs(visible).take(rows),
            observed.for_fitting(name)[rows],
        )
        children[name] = _child(name, mechanism, inputs[name], values[name])
    posterior = _posterior(children, len(rows))
    # The data cannot tell a latent's sign, so we let it raise its first child.
    loading = next(iter(children.values())).loading
    if loading[-1] < (loading[0] if len(loading) > 1 else 0):
        posterior = posterior[:, ::-1]
    copies = max(1, min(_COMPLETED_ROWS // len(rows), 20))
    copied = np.tile(np.arange(len(rows)), copies)
    # One draw from each slice of a node's posterior has far less noise than independent draws.
    slices = np.repeat(np.arange(copies), len(rows))
    uniform = (slices + Noise(0, np.arange(len(copied), dtype=np.uint64)).uniform()) / copies
    draws = _GRID[draw_from_grid(posterior[copied], uniform)]
    for name in blind:
        known = ~np.isnan(values[name][copied])
        seen = inputs[name].take(copied[known])
        complete = replace(seen, values={**seen.values, hidden: draws[known]})
        yield name, complete.only(diagram.parents[name]), values[name][copied[known]]


def _posterior(children: Mapping[str, _Child], size: int) -> Array:
    grid = torch.tensor(_GRID)

    def model() -> None:
        with pyro.plate("nodes", size):
            prior = dist.Categorical(logits=-grid.square() / 2)
            point = pyro.sample("latent", prior, infer={"enumerate": "parallel"})
            for name, child in children.items():
                predictors = child.design @ child.weights + grid[point, None] * child.loading
                likelihood = child.distribution(predictors, child.shape).mask(child.known)
                pyro.sample(f"child {name}", likelihood, obs=child.values)

    def no_guide() -> None:
        pass

    elbo = TraceEnum_ELBO(max_plate_nesting=1)
    parameters = [
        p.requires_grad_() for c in children.values() for p in (c.weights, c.loading, c.shape)
    ]
    optimizer = torch.optim.LBFGS(
        parameters, max_iter=150, tolerance_change=1e-8, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        prior = sum(child.loading.square().sum() for child in children.values())
        total = (elbo.differentiable_loss(model, no_guide) + PRIOR_PRECISION * prior / 2) / size
        total.backward()
        return total.detach()

    with pyro.validation_enabled(False), torch.random.fork_rng(devices=[]):
        optimizer.step(loss)
        with torch.no_grad():
            return elbo.compute_marginals(model, no_guide)["latent"].probs.numpy()


def _child(name: str, mechanism: Mechanism, inputs: Inputs, values: Array) -> _Child:
    known = ~np.isnan(values)
    if mechanism.log_likelihood(inputs.take(known), values[known]) is None:
        raise ValueError(
            f"{name!r} has a latent parent, so it needs a mechanism with a likelihood, unlike "
            f"{type(mechanism).__name__}."
        )
    terms = as_terms(mechanism.terms) if isinstance(mechanism, Regression) else ()
    design = Whitened.of(Design.fit(inputs, terms).matrix(inputs)).matrix
    values = np.where(known, values, values[known][0])
    steps, codes = np.unique(values, return_inverse=True)
    width, shape, offset, loading = 1, np.zeros(1), 0.0, 0.5
    distribution: Callable[[torch.Tensor, torch.Tensor], Any] = _normal
    if isinstance(mechanism, Logistic | Categorical):
        distribution, values, width = _categorical, codes, len(steps)
    elif isinstance(mechanism, Count):
        distribution, offset, shape, loading = _count, np.log(values.mean()), np.array([4.0]), 0.1
    elif isinstance(mechanism, Ordinal) and len(steps) <= _MAX_STEPS:
        distribution, values, shape = _ordinal, codes, np.zeros(len(steps) - 1)
    elif isinstance(mechanism, Linear):
        values = mechanism.to_scale(values)
    else:
        values = ndtri(rankdata(values) / (len(values) + 1))
    return _Child(
        torch.tensor(design),
        torch.tensor(values),
        torch.tensor(known),
        distribution,
        torch.tensor(np.tile(design.mean(axis=0)[:, None] * offset, width)),
        torch.tensor(np.linspace(-loading, loading, width) if width > 1 else np.array([loading])),
        torch.tensor(shape),
    )


def _normal(predictors: torch.Tensor, log_spread: torch.Tensor) -> Any:
    # Noise much finer than the grid would let the fit collapse onto the grid's points.
    return dist.Normal(predictors[..., 0], log_spread.exp() + 0.05)


def _categorical(predictors: torch.Tensor, _: torch.Tensor) -> Any:
    return dist.Categorical(logits=predictors)


def _count(predictors: torch.Tensor, log_size: torch.Tensor) -> Any:
    log_size = log_size.clamp(max=12)
    return dist.NegativeBinomial(log_size.exp(), logits=predictors[..., 0] - log_size)


def _ordinal(predictors: torch.Tensor, log_gaps: torch.Tensor) -> Any:
    cuts = log_gaps.exp().cumsum(0)
    return dist.OrderedLogistic(predictors[..., 0], cuts - cuts.mean())
