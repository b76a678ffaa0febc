"""Validation of labels, and the reporting of their errors."""

import csv
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from math import isfinite

from chequefields.errors import InputError
from chequefields.geometry import Quad

logger = logging.getLogger(__name__)

MAX_LISTED_MESSAGES = 20
_MALFORMED_FILE_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    SyntaxError,
    csv.Error,
)


class ErrorCollector:
    """Collects the errors of a dataset, so that one run reports them all."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    @contextmanager
    def capture_errors(self, location: object) -> Iterator[None]:
        """Record an exception in the block as an error at `location`, such as a file and line."""
        try:
            with convert_file_errors(location):
                yield
        except InputError as error:
            self._messages.append(str(error))

    def add_error(self, location: object, message: str) -> None:
        self._messages.append(f"{location}: {message}")

    def report_errors(self, as_warnings: bool = False) -> None:
        """Raise one `InputError` that lists the errors, if there are any, or log each as a warning."""
        if as_warnings:
            for message in self._messages:
                logger.warning("skipped %s", message)
        elif self._messages:
            raise InputError(format_message_list("invalid entries", self._messages))


@contextmanager
def convert_file_errors(location: object) -> Iterator[None]:
    """Convert the exceptions from parsing a malformed file to an `InputError` that starts with `location`."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{location}: {error} is missing") from error
    except JSONDecodeError as error:
        raise InputError(f"{location}: not valid JSON: {error.msg}, at character {error.pos + 1}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{location}: the file is not UTF-8; save it again as UTF-8") from error
    except RecursionError:
        raise InputError(f"{location}: the data is nested too deeply") from None
    except _MALFORMED_FILE_ERRORS as error:
        raise InputError(f"{location}: {error}") from error


def format_message_list(heading: str, messages: Sequence[str]) -> str:
    """Return `heading` and the first `MAX_LISTED_MESSAGES` messages, one to a line."""
    lines = [f"{heading}:", *messages[:MAX_LISTED_MESSAGES]]
    if len(messages) > MAX_LISTED_MESSAGES:
        lines.append(f"and {len(messages) - MAX_LISTED_MESSAGES} more")
    return "\n  ".join(lines)


def validate_quad(name: str, points: list[list[float]] | Quad) -> Quad:
    """Return `points` [4, 2] as a quad, or raise `InputError` unless they run clockwise around an area."""
    try:
        a, b, c, d = [(float(x), float(y)) for x, y in points]
    except TypeError, ValueError:
        raise InputError(f"{name} is not four corners of two numbers each") from None
    # Half the cross product of the diagonals is the signed area. NumPy would dominate a large dataset's load.
    area = ((c[0] - a[0]) * (d[1] - b[1]) - (c[1] - a[1]) * (d[0] - b[0])) / 2
    if not (isfinite(area) and area > 0):
        raise InputError(f"the box of {name} is inverted or empty")
    return a, b, c, d


def validate_size(width: str | float, height: str | float) -> tuple[int, int]:
    size = float(width), float(height)
    if not all(isfinite(side) and side >= 1 for side in size):
        raise InputError(f"width and height must be at least 1, got {width} x {height}")
    return int(size[0]), int(size[1])


def normalize_split(name: str | None) -> str | None:
    """Strip and lowercase a split's name, and map "valid" and "validation" to "val"."""
    split = (name or "").strip().lower()
    return {"": None, "valid": "val", "validation": "val"}.get(split, split)
