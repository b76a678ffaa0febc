"""The role of each column of a Positive Pay list, from its heading."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from chequefields.checks.positive_pay.spreadsheet import Cells
from chequefields.errors import InputError
from chequefields.fields.input_parsers import parse_date

REQUIRED_ROLES = ("account", "serial", "amount")
IGNORE = "ignore"

_CHEQUE = "(cheque|chq|check|instrument|inst)"
_NUMBER = "(no|num|number|nbr)?"
_PARTY = "(payee|beneficiary|benef|bene|party|vendor|supplier|recipient)s?"
_HEADING_PATTERNS = {
    "account": (rf"(drawers?|debit|bank|issuer)?(account|acct|acc|ac){_NUMBER}",),
    "serial": (rf"{_CHEQUE}(serial|leaf|sr|sl)?{_NUMBER}", rf"serial{_NUMBER}"),
    "amount": (
        rf"({_CHEQUE}(amount|amt|value)|(amount|amt)of(the)?{_CHEQUE})(in)?(rs|inr|rupees|figures)?",
        r"(amount|amt)(in)?(rs|inr|rupees|figures)?",
    ),
    "date": (
        rf"({_CHEQUE}(date|dt|dated)|(date|dt)o[fn](the)?{_CHEQUE})(d+m+y+|y+m+d+)?",
        rf"({_CHEQUE}?(issued?|issuance)(date|dt|on)|(date|dt)(of)?issued?)(d+m+y+|y+m+d+)?",
        r"(date|dt|dated)(d+m+y+|y+m+d+)?",
    ),
    "payee": (
        r"(payee|beneficiary)s?(name)?|nameof(the)?(payee|beneficiary)|(in)?favou?r(of|ing)|(pay|payable)to",
        rf"{_PARTY}(name)?|nameof(the)?{_PARTY}|(paid|issued)to",
        r"name",
    ),
    "micr": (rf"micr(code)?{_NUMBER}|sortcode|draweebankcode",),
    "transaction_code": (r"(transaction|trans?|txn)code|tc",),
    "status": (rf"({_CHEQUE}|payment)?status|(is)?(stop(ped)?(payment)?|cancell?ed|void(ed)?)(flag|yn)?",),
}
"""Each role's headings, as lower-case letters alone. An earlier pattern outranks a later one."""
ROLES = (*_HEADING_PATTERNS, IGNORE)

_STATUS_HINT = re.compile("status|state$|stop|cancel|void|hold$|flag|^action|active")
_DATE_HINT = re.compile("(?<!man)(?<!up)(?<!candi)date|dt$")
_NOT_PAYEE_HINT = re.compile(
    "remark|note|comment|narration|memo|purpose|branch|bank|ifsc|currency|ref|invoice|bill|voucher|department"
    "|address|city|email|words|drawer|holder|accountname|acname|type|mode|category|by$"
)


@dataclass(frozen=True)
class Header:
    """A row of headings."""

    headings: Cells
    indices: dict[str, int]
    """The column index of each role."""
    ignored_indices: frozenset[int]

    def get_unmapped_cells(self, cells: Cells) -> Cells:
        """Return the cells of the columns that have no role and were not explicitly ignored."""
        mapped_indices = {*self.indices.values(), *self.ignored_indices}
        return {index: cell for index, cell in cells.items() if index not in mapped_indices}

    def suggest_role(self, index: int, cell: object) -> str | None:
        """Return the role that an unmapped column may have, given one of its cells: status, date or payee."""
        heading = _normalize_heading(str(self.headings.get(index, "")))
        if _STATUS_HINT.search(heading):
            return "status"
        if "date" not in self.indices and (_DATE_HINT.search(heading) or _is_date(cell)):
            return "date"
        is_text = isinstance(cell, str) and sum(map(str.isalpha, cell)) > max(2, len(cell) / 2)
        if "payee" not in self.indices and is_text and not _NOT_PAYEE_HINT.search(heading):
            return "payee"
        return None


class ColumnMapper:
    """Recognizes rows of headings.

    Args:
        overrides: The user's mappings, each as ROLE=HEADING.

    Raises:
        InputError: If a mapping is malformed.
    """

    def __init__(self, overrides: Iterable[str] = ()) -> None:
        self._overrides: dict[str, str] = {}
        self._unused_overrides: dict[str, str] = {}
        for override in overrides:
            role, _, heading = override.partition("=")
            if (role := role.strip().lower()) not in ROLES or not heading.strip():
                raise InputError(f"--column takes ROLE=HEADING with a role in {ROLES}, got '{override}'")
            self._overrides[_fold_heading(heading)] = role
            self._unused_overrides[_fold_heading(heading)] = heading

    def count_required_roles(self, cells: Cells) -> int:
        """Return how many of `REQUIRED_ROLES` have a heading among `cells`."""
        roles = {match[0] for cell in cells.values() if (match := self._match_heading(cell))}
        return len(roles.intersection(REQUIRED_ROLES))

    def parse_header(self, cells: Cells) -> Header:
        """Map a row of headings. Raises `ValueError` if a required role has none, or any role has two."""
        matches = {index: match for index, cell in cells.items() if (match := self._match_heading(cell))}
        indices = {}
        for role in _HEADING_PATTERNS:
            ranks = {index: rank for index, (other_role, rank) in matches.items() if other_role == role}
            best_indices = [index for index, rank in ranks.items() if rank == min(ranks.values())]
            if len(best_indices) > 1:
                headings = " and ".join(f"'{cells[index]}'" for index in best_indices)
                raise ValueError(f"{headings} could each be the {role}; choose with --column {role}=HEADING")
            if best_indices:
                indices[role] = best_indices[0]
            elif role in REQUIRED_ROLES:
                raise ValueError(
                    f"no heading was recognized as the {role}; name it with --column {role}=HEADING"
                )
        for cell in cells.values():
            self._unused_overrides.pop(_fold_heading(str(cell)), None)
        ignored_indices = frozenset(index for index, (role, _) in matches.items() if role == IGNORE)
        return Header(cells, indices, ignored_indices)

    def get_unused_headings(self) -> list[str]:
        """Return the headings of the user's mappings that no parsed header had."""
        return list(self._unused_overrides.values())

    def _match_heading(self, cell: object) -> tuple[str, int] | None:
        """Return the role of a heading and its rank, where the user's own mapping has the lowest."""
        if not isinstance(cell, str):
            return None
        if role := self._overrides.get(_fold_heading(cell)):
            return role, -1
        return _match_known_heading(_normalize_heading(cell))


@lru_cache(1024)
def _match_known_heading(heading: str) -> tuple[str, int] | None:
    for role, patterns in _HEADING_PATTERNS.items():
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, heading):
                return role, rank
    return None


def _normalize_heading(heading: str) -> str:
    return re.sub("[^a-z]", "", heading.lower())


def _fold_heading(heading: str) -> str:
    """Ignore case and spacing only, so that a user can map a heading in any script."""
    return "".join(heading.casefold().split())


def _is_date(cell: object) -> bool:
    """A bare number is not taken for a date, although `parse_date` accepts some."""
    if not re.fullmatch(r"\d+(\.\d+)?", str(cell)) and re.search(r"\d\d", str(cell)):
        with suppress(ValueError):
            return bool(parse_date(cell))
    return False
