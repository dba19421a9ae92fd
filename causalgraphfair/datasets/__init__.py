"""Public benchmarks with starting diagrams, and synthetic populations."""

from .benchmarks import bail, credit, german, nba
from .diagrams import starting_scm
from .populations import gear_population, loans_population, synthetic

__all__ = [
    "bail",
    "credit",
    "gear_population",
    "german",
    "loans_population",
    "nba",
    "starting_scm",
    "synthetic",
]
