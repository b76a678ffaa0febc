"""Detection of the cheques in an image, and of the fields on each."""

from chequefields.detection.detector import ChequeDetector

__all__ = ["ChequeDetector"]
