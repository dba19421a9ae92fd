"""Encoders, and the sparse operators that they run on."""

from .encoders import ENCODERS, GAT, GCN, GIN, JK, MLP, Encoder, GraphSAGE, PyGEncoder
from .messages import Messages
from .sparse import SparseOperator

__all__ = [
    "ENCODERS",
    "GAT",
    "GCN",
    "GIN",
    "JK",
    "MLP",
    "Encoder",
    "GraphSAGE",
    "Messages",
    "PyGEncoder",
    "SparseOperator",
]
