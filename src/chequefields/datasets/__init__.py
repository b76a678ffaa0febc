"""Labelled images: reading and writing label formats, and splitting without leakage."""

from chequefields.datasets.io import load, save
from chequefields.datasets.samples import LabelledCheque, LabelledField, Sample
from chequefields.datasets.splits import select_splits

__all__ = ["LabelledCheque", "LabelledField", "Sample", "load", "save", "select_splits"]
