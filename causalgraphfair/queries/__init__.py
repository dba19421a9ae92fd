"""Questions to a causal model."""

from .causal_effects import Effects, effects

__all__ = ["Effects", "effects"]
