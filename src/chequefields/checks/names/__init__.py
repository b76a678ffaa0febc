"""Verification of the payee and the account holder against expected names."""

from chequefields.checks.names.expected_names import ExpectedNames, Names
from chequefields.checks.names.verification import HOLDER_MATCHES, PAYEE_MATCHES, check_holder, check_payee

__all__ = ["HOLDER_MATCHES", "PAYEE_MATCHES", "ExpectedNames", "Names", "check_holder", "check_payee"]
