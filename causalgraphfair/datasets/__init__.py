"""Public benchmarks with starting diagrams, and synthetic populations.

Loaders are imported on first use, so that the command line can list their names at no cost.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .registry import Dataset, named, names, starting_scm

if TYPE_CHECKING:
    from .benchmarks import bail, credit, german, nba
    from .campuses import campus
    from .knowledge import fb15k237
    from .networks import cora, facebook, pokec_n, pokec_z
    from .populations import gear_population, loans_population, synthetic
    from .tables import adult, berkeley, census, hmda, law_school
    from .ties import filmtrust, lastfm, rice

_HOMES = ("benchmarks", "networks", "campuses", "tables", "ties", "knowledge", "populations")

__all__ = [
    "Dataset",
    "adult",
    "bail",
    "berkeley",
    "campus",
    "census",
    "cora",
    "credit",
    "facebook",
    "fb15k237",
    "filmtrust",
    "gear_population",
    "german",
    "hmda",
    "lastfm",
    "law_school",
    "loans_population",
    "named",
    "names",
    "nba",
    "pokec_n",
    "pokec_z",
    "rice",
    "starting_scm",
    "synthetic",
]


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for home in _HOMES if name in __all__ else ():
            if hasattr(module := importlib.import_module(f".{home}", __name__), name):
                return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
