"""Scoring of detection and recognition results against labels. Needs no torch."""

from chequefields.evaluation.matching import Comparison, compare, locate_all, match_pages
from chequefields.evaluation.report import evaluate

__all__ = ["Comparison", "compare", "evaluate", "locate_all", "match_pages"]
