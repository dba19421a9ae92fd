"""Counterfactual worlds and subgraphs: which to ask for, and the generators that make them."""

from .around import subgraphs
from .generators import CausalGenerator, ColumnFlip, Generator
from .scenarios import EVERYONE_CHANGED, Scenario, scenarios, worlds
from .vae import GraphVAE

__all__ = [
    "EVERYONE_CHANGED",
    "CausalGenerator",
    "ColumnFlip",
    "Generator",
    "GraphVAE",
    "Scenario",
    "scenarios",
    "subgraphs",
    "worlds",
]
