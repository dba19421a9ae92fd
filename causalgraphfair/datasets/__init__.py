"""Public benchmarks with starting diagrams, and synthetic populations."""

from .benchmarks import bail, credit, german, nba
from .diagrams import starting_scm
from .populations import gear_population, loans_population, synthetic
from .tables import adult, census, law_school

__all__ = [
    "adult",
    "bail",
    "census",
    "credit",
    "gear_population",
    "german",
    "law_school",
    "loans_population",
    "nba",
    "starting_scm",
    "synthetic",
]
