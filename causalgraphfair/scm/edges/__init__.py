"""Mechanisms of the edges."""

from .base import EdgeMechanism
from .block_model import BlockModel
from .similarity import Similarity
from .ties import Ties

__all__ = ["BlockModel", "EdgeMechanism", "Similarity", "Ties"]
