"""Gather metrics into a report, render it, and compare models."""

from .auditing import audit, compare
from .comparison import Comparison
from .report import Report

__all__ = ["Comparison", "Report", "audit", "compare"]
