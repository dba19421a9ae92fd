"""Mechanisms of columns."""

from .base import Constant, Mechanism
from .categorical import Categorical
from .censored import Censored
from .count import Count
from .design import Curve
from .equation import Equation, choice
from .estimators import Network, Regressor
from .linear import Linear
from .logistic import Logistic
from .ordinal import Ordinal
from .peers import Peers
from .ranked import Ranked
from .two_part import TwoPart

__all__ = [
    "Categorical",
    "Censored",
    "Constant",
    "Count",
    "Curve",
    "Equation",
    "Linear",
    "Logistic",
    "Mechanism",
    "Network",
    "Ordinal",
    "Peers",
    "Ranked",
    "Regressor",
    "TwoPart",
    "choice",
]
