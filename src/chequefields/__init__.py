"""Offline OCR for Indian bank cheques: field detection, recognition and validation."""

from chequefields.api import ChequeFields, locate, read
from chequefields.checks import Rules
from chequefields.errors import InputError
from chequefields.export.crops import crop
from chequefields.export.drawing import draw
from chequefields.export.redaction import redact
from chequefields.fields.specs import FIELDS
from chequefields.pages import Limits
from chequefields.results import Check, Cheque, Field, Page, QualityIssue

__all__ = [
    "FIELDS",
    "Check",
    "Cheque",
    "ChequeFields",
    "Field",
    "InputError",
    "Limits",
    "Page",
    "QualityIssue",
    "Rules",
    "crop",
    "draw",
    "locate",
    "read",
    "redact",
]
