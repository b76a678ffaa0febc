"""Facts about the bank that an IFSC belongs to. `scripts/build_branch_directory.py` builds banks.csv."""

import csv
import datetime
from pathlib import Path
from typing import NamedTuple

from chequefields.fields import branches

BANKS_PATH = Path(__file__).with_suffix(".csv")
PREFIX_LENGTH = 4
_IFSC_LENGTH = 11


class _Bank(NamedTuple):
    micr_bank_code: str
    """Empty if none is on record. A branch may use another: see `get_micr_bank_codes`."""
    name: str


class Merger(NamedTuple):
    """The withdrawal of a merged bank's cheques and IFSCs."""

    successor_prefix: str
    last_valid_date: datetime.date


with BANKS_PATH.open(encoding="utf-8", newline="") as _file:
    _BANKS = {ifsc_start: _Bank(code, name) for ifsc_start, code, name in list(csv.reader(_file))[1:]}

BANK_PREFIXES = frozenset(ifsc_start for ifsc_start in _BANKS if len(ifsc_start) == PREFIX_LENGTH)
"""The four-letter IFSC prefix of every known bank, merged banks included."""
LISTED_CODES = frozenset(_BANKS[prefix].micr_bank_code for prefix in BANK_PREFIXES) - {""}
"""The three-digit MICR bank codes of those banks."""

MERGERS = {
    prefix: Merger(successor_prefix, datetime.date.fromisoformat(last_valid_date))
    for prefixes, successor_prefix, last_valid_date in (
        ("SBBJ SBHY SBMY SBTR STBP", "SBIN", "2018-03-31"),
        ("BKDN VIJB", "BARB", "2021-03-31"),
        ("ANDB CORP", "UBIN", "2021-03-31"),
        ("SYNB", "CNRB", "2021-06-30"),
        ("ORBC UTBI", "PUNB", "2021-09-30"),
        ("ALLA", "IDIB", "2021-09-30"),
    )
    for prefix in prefixes.split()
}
"""By the merged bank's IFSC prefix. The dates are from press reports."""

_ACCOUNT_NUMBER_LENGTHS = {
    "SBIN": (11, 17),
    "ICIC": (12,),
    "CNRB": (12, 13, 14),
    "BARB": (12, 14, 15),
    **dict.fromkeys(("HDFC", "SYNB"), (14,)),
    **dict.fromkeys(("UTIB", "UBIN", "BKID", "IOBA"), (15,)),
    "PUNB": (13, 14, 16),
}
"""By IFSC prefix. The accounts of merged banks kept their lengths."""


def get_bank_name(ifsc: str) -> str | None:
    """Return the name of the bank that uses `ifsc`, which may be a co-operative under a sponsor's prefix."""
    return next((bank.name for bank in _find_banks(ifsc) if bank.name), None)


def get_micr_bank_codes(ifsc: str) -> frozenset[str]:
    """Return the three-digit bank codes expected in the MICR line: the branch's and its bank's.

    The set is empty if no code is on record.
    """
    codes = {bank.micr_bank_code for bank in _find_banks(ifsc) if bank.micr_bank_code}
    if sort_code := branches.get_sort_code(ifsc):
        codes.add(sort_code[3:6])
    return frozenset(codes)


def get_account_number_lengths(ifsc: str) -> tuple[int, ...]:
    """Return the bank's usual account number lengths; empty if they are unknown, as for a sponsored bank.

    Old and migrated accounts differ, so another length is a reason for doubt and never for repair.
    """
    if len(_find_banks(ifsc)) > 1:
        return ()
    return _ACCOUNT_NUMBER_LENGTHS.get(ifsc[:PREFIX_LENGTH], ())


def _find_banks(ifsc: str) -> list[_Bank]:
    """Return the banks whose `ifsc_start` is a prefix of `ifsc`, longest first."""
    lengths = range(min(len(ifsc), _IFSC_LENGTH), PREFIX_LENGTH - 1, -1)
    return [_BANKS[ifsc[:length]] for length in lengths if ifsc[:length] in _BANKS]
