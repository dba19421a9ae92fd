"""Questions to a causal model."""

from .answer import WhatIf
from .causal_effects import Effects, effects
from .each_node import what_if_each
from .one_node import what_if

__all__ = ["Effects", "WhatIf", "effects", "what_if", "what_if_each"]
