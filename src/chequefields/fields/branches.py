"""The branch directory: every listed IFSC and its nine-digit MICR sort code. Loaded on first use.

`scripts/build_branch_directory.py` builds the data file.
"""

import datetime
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chequefields.fields.parsers import parse_ifsc

DIRECTORY_PATH = Path(__file__).with_suffix(".npz")
_IFSC_RADIX = 36


@dataclass(frozen=True)
class _Directory:
    ifsc_keys: NDArray[np.int64]
    """The result of `encode_ifsc` for each branch, in ascending order."""
    sort_codes: NDArray[np.int32]
    """Each branch's sort code; 0 where none is recorded."""
    release_date: datetime.date


def encode_ifsc(ifsc: str) -> int:
    """Return a well-formed IFSC as an integer that sorts in the same order."""
    return int(ifsc, _IFSC_RADIX)


def is_listed(ifsc: str) -> bool:
    """Return whether the directory has a branch with this IFSC."""
    return _find_index(ifsc) is not None


def get_sort_code(ifsc: str) -> str | None:
    """Return the branch's sort code, or None if the branch is unlisted or has none on record."""
    index = _find_index(ifsc)
    return None if index is None else get_branch(index)[1]


def find_ifscs(sort_code: str) -> list[str]:
    """Return the IFSCs of the branches with this nine-digit sort code: usually one, and possibly none."""
    if not int(sort_code):
        return []
    indices = np.flatnonzero(_load_directory().sort_codes == int(sort_code))
    return [get_branch(index)[0] for index in indices.tolist()]


def get_branch_count() -> int:
    """Return the number of listed branches."""
    return len(_load_directory().ifsc_keys)


def get_branch(index: int) -> tuple[str, str | None]:
    """Return the IFSC and the sort code of the branch at `index`, in the order of the IFSCs."""
    directory = _load_directory()
    sort_code = int(directory.sort_codes[index])
    return np.base_repr(
        int(directory.ifsc_keys[index]), _IFSC_RADIX
    ), f"{sort_code:09}" if sort_code else None


def get_release_date() -> datetime.date:
    """Return the date of the data that the directory was built from."""
    return _load_directory().release_date


def _find_index(ifsc: str) -> int | None:
    if parse_ifsc(ifsc) is None:
        return None
    keys, key = _load_directory().ifsc_keys, encode_ifsc(ifsc)
    index = int(keys.searchsorted(key))
    return index if index < len(keys) and keys[index] == key else None


@cache
def _load_directory() -> _Directory:
    with np.load(DIRECTORY_PATH) as arrays:
        release_date = datetime.date.fromisoformat(str(arrays["release_date"]))
        return _Directory(arrays["ifsc_deltas"].cumsum(), arrays["sort_codes"], release_date)
