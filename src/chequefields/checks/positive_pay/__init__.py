"""Positive Pay: matching cheques against the list of those that the drawer issued."""

from chequefields.checks.positive_pay.matching import POSITIVE_PAY, IssuedCheques

__all__ = ["POSITIVE_PAY", "IssuedCheques"]
