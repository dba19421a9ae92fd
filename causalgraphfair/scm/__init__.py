"""Structural causal models of columns and edges."""

from . import edges, mechanisms
from .interventions import EdgeChange
from .population import Population
from .scm import SCM
from .variables import EDGES, latent, neighbors

__all__ = [
    "EDGES",
    "SCM",
    "EdgeChange",
    "Population",
    "edges",
    "latent",
    "mechanisms",
    "neighbors",
]
