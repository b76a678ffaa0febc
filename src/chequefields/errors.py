"""The exceptions that the package raises for unusable input."""

from typing import Literal

ErrorCode = Literal[
    "invalid_input",
    "unreadable_file",
    "empty_file",
    "unsupported_format",
    "damaged_file",
    "password_required",
    "wrong_password",
    "file_too_large",
    "page_too_large",
    "too_many_pages",
    "no_cheque",
]
"""Stable identifiers of an error's cause. Messages may be reworded; codes are only added."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and never quotes the cheque.

    Attributes:
        code: The cause, for programs to branch on.
    """

    def __init__(self, message: str, code: ErrorCode = "invalid_input") -> None:
        super().__init__(message)
        self.code: ErrorCode = code


class LimitError(InputError):
    """The input exceeds one of the `Limits`."""
