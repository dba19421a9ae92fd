"""Ways of training, one to a file, and `train`, which runs them."""

from .base import Method
from .counterfactual import Counterfactual
from .gear import Gear
from .nifty import Nifty
from .plain import Plain, Unaware
from .registry import names
from .run import train

__all__ = ["Counterfactual", "Gear", "Method", "Nifty", "Plain", "Unaware", "names", "train"]
