"""Inspection of a located cheque: signature, cancellation, alterations, damage and image quality."""
