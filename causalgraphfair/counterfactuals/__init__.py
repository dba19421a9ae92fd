"""Counterfactual worlds: which ones to ask for, and the generators that make them."""

from .generators import CausalGenerator, ColumnFlip, Generator
from .scenarios import EVERYONE_CHANGED, Scenario, scenarios, worlds

__all__ = [
    "EVERYONE_CHANGED",
    "CausalGenerator",
    "ColumnFlip",
    "Generator",
    "Scenario",
    "scenarios",
    "worlds",
]
