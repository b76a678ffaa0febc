"""Text recognition: from located fields to values, each accepted or marked unsure."""

from chequefields.recognition.recognizer import ChequeRecognizer

__all__ = ["ChequeRecognizer"]
