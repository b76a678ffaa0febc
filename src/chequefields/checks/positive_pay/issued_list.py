"""Parsing of a Positive Pay list. A row that may be a cheque is either loaded whole or refused."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from chequefields.checks.positive_pay.columns import REQUIRED_ROLES, ColumnMapper, Header
from chequefields.checks.positive_pay.spreadsheet import Row, Table, read_tables
from chequefields.errors import InputError
from chequefields.fields.input_parsers import parse_amount, parse_date, parse_digits, parse_name

ChequeKey = tuple[int, int]
"""The account number and the serial number, as integers, since spreadsheets drop leading zeros."""

ROLE_LABELS = {"micr": "MICR code", "transaction_code": "transaction code"}
_PARSERS: dict[str, Callable[[object], object]] = {
    "account": parse_digits,
    "serial": parse_digits,
    "amount": parse_amount,
    "date": parse_date,
    "payee": parse_name,
    "micr": parse_digits,
    "transaction_code": parse_digits,
}
_STOP_WORD = re.compile(
    r"(?i)(?<![a-z])(stop(ped|s)?|cancel\w*|void(ed)?|revoked|lost|stolen|destroyed)(?![a-z])"
)
_STOPPED_STATUS = re.compile(r"(payment)?(stop(ped)?|cancell?(ed)?|void(ed)?|revoked|lost|stolen)(payment)?")
_ACTIVE_STATUS = re.compile(
    r"issued?|active|open|outstanding|valid|ok|pending|unpaid|uncleared|unpresented|not(presented|cleared)"
    r"|approved|new|released|printed"
)
_TOTAL_LABEL = re.compile(r"(?i)\b(sub ?total|total|count)\b")
_NUMBER = re.compile(r"'?\d[\d\s,.-]*(?:[eE]\+?\d+)?")


@dataclass(frozen=True)
class IssuedCheque:
    """One cheque of the list."""

    details: dict[str, object]
    """The row's values by role, apart from the account number, serial number and status."""
    is_stopped: bool = False
    warning: str | None = None
    """What the list says that prevents a pass, such as "its status is 'Paid'"."""


@dataclass(frozen=True)
class IssuedList:
    cheques: dict[ChequeKey, IssuedCheque]
    skipped_sheets: list[str]
    """The names of the hidden sheets that were not read."""


def read_issued_list(path: Path, columns: Iterable[str] = ()) -> IssuedList:
    """Read an XLSX or UTF-8 CSV list.

    Args:
        path: The file.
        columns: Mappings of headings to roles, each as ROLE=HEADING.

    Raises:
        InputError: If the list is faulty or ambiguous. The message names the sheet, row and value.
    """
    mapper = ColumnMapper(columns)
    issued = IssuedList({}, [])
    for table in read_tables(path, mapper.count_required_roles):
        # A hidden sheet cannot approve a cheque, but can still stop one.
        if table.is_hidden and table.sheet_name and not _STOP_WORD.search(table.sheet_name):
            issued.skipped_sheets.append(table.sheet_name)
            continue
        source = f"{path}, sheet '{table.sheet_name}'" if table.sheet_name else str(path)
        for location, key, cheque in _iter_cheques(source, table, mapper):
            earlier = issued.cheques.setdefault(key, cheque)
            if not (earlier.warning or cheque.warning) and earlier != cheque:
                raise InputError(f"{location}: cheque {key[1]} is listed twice, with different details")
            issued.cheques[key] = max(
                earlier, cheque, key=lambda entry: (entry.is_stopped, bool(entry.warning))
            )
    if not issued.cheques:
        raise InputError(
            f"{path}: no cheques found under headings for account, serial (or cheque no) and amount"
        )
    if unused_headings := mapper.get_unused_headings():
        raise InputError(f"{path}: --column names the heading '{unused_headings[0]}', which the list lacks")
    return issued


def _iter_cheques(
    source: str, table: Table, mapper: ColumnMapper
) -> Iterator[tuple[str, ChequeKey, IssuedCheque]]:
    """Yield the location, key and entry of each cheque. Each row of headings applies to the rows below it."""
    header: Header | None = None
    sheet_warning = (
        f"it is on the sheet '{table.sheet_name}'" if _STOP_WORD.search(table.sheet_name or "") else None
    )
    caption_warning = None
    for row in table.rows:
        location = f"{source}, row {row.number}"
        texts = [str(cell) for cell in row.cells.values()]
        number_count = sum(1 for text in texts if _NUMBER.fullmatch(text))
        role_count = mapper.count_required_roles(row.cells) if number_count < len(REQUIRED_ROLES) else 0
        try:
            if role_count == len(REQUIRED_ROLES) or (header and role_count > 1 and not number_count):
                header = mapper.parse_header(row.cells)
            elif header and _is_cheque_row(row, header):
                key, cheque = _parse_cheque(row, header)
                yield (
                    location,
                    key,
                    replace(cheque, warning=cheque.warning or sheet_warning or caption_warning),
                )
            elif _is_unlabelled_cheque(texts, number_count, is_stop_sheet=bool(sheet_warning) and not header):
                raise ValueError(_describe_missing_header(table))
            elif caption := next(filter(_STOP_WORD.search, texts), None):
                caption_warning = f"it is listed under '{caption}'"
            elif any("issued" in text.lower() for text in texts):
                caption_warning = None
        except ValueError as error:
            raise InputError(f"{location}: {error}") from None


def _describe_missing_header(table: Table) -> str:
    advice = "name them with --column ROLE=HEADING" + (", or remove the sheet" if table.sheet_name else "")
    return f"this row is not under headings for account, serial (or cheque no) and amount; {advice}"


def _is_unlabelled_cheque(texts: list[str], number_count: int, is_stop_sheet: bool) -> bool:
    """Return whether a row that no headings describe looks like a cheque, and so must not be skipped."""
    if is_stop_sheet:
        return number_count > 0
    has_account_number = any(re.fullmatch(r"\d{9,18}", text) for text in texts)
    return (
        has_account_number
        and number_count >= len(REQUIRED_ROLES)
        and not any(map(_TOTAL_LABEL.search, texts))
    )


def _is_cheque_row(row: Row, header: Header) -> bool:
    """Tell a cheque, even a faulty one, from a blank row, a total, a caption or a footer."""
    account, serial, amount = (str(row.cells.get(header.indices[role], "")) for role in REQUIRED_ROLES)
    number_count = sum(1 for text in (account, serial) if _NUMBER.fullmatch(text))
    if number_count == 2:
        return True
    label_cells = (cell for index, cell in row.cells.items() if index != header.indices.get("payee"))
    if any(_TOTAL_LABEL.search(str(cell)) for cell in label_cells):
        return False
    has_long_number = re.search(r"\d{6}", f"{account} {serial}") is not None
    return sum((number_count > 0, has_long_number, bool(amount))) >= 2


def _parse_cheque(row: Row, header: Header) -> tuple[ChequeKey, IssuedCheque]:
    """Raises `ValueError` for a missing or invalid value, or an unmapped column that may need comparing."""
    if row.is_delimited and max(row.cells) > max(header.headings):
        raise ValueError("more cells than headings; put quotes round values with commas")
    details = {}
    for role, parse in _PARSERS.items():
        label = ROLE_LABELS.get(role, role)
        if (cell := row.cells.get(header.indices.get(role, -1))) is not None:
            try:
                details[role] = parse(cell)
            except ValueError as error:
                raise ValueError(f"the {label} '{cell}' {error}") from None
        elif role in REQUIRED_ROLES:
            raise ValueError(f"the {label} is missing")
    key = cast("ChequeKey", (details.pop("account"), details.pop("serial")))

    warning = "its row is struck out" if row.is_struck_out else None
    for index, cell in header.get_unmapped_cells(row.cells).items():
        if role_hint := header.suggest_role(index, cell):
            raise ValueError(_describe_unmapped_column(header.headings.get(index), cell, role_hint))
        if _STOP_WORD.search(str(cell)):
            warning = f"its row says '{cell}'"
    return key, _apply_status(IssuedCheque(details, warning=warning), row, header)


def _describe_unmapped_column(heading: object, cell: object, role: str) -> str:
    if heading is None:
        return f"the column with '{cell}' may be the {role}, but has no heading; add one"
    return (
        f"the column '{heading}' may be the {role}; "
        f"use --column '{role}={heading}' to compare it, or --column 'ignore={heading}'"
    )


def _apply_status(cheque: IssuedCheque, row: Row, header: Header) -> IssuedCheque:
    """Only a blank or a known active status leaves `cheque` able to pass."""
    if (index := header.indices.get("status")) is None or (cell := row.cells.get(index)) is None:
        return cheque
    status = re.sub(r"\W", "", str(cell).casefold())
    heading = str(header.headings[index])
    if _STOP_WORD.search(heading):  # A flag, such as "Stop Payment", whose values are yes and no.
        status = {"n": "", "no": "", "false": "", "0": "", "y": "stop", "yes": "stop", "true": "stop"}.get(
            status, status
        )
    if not status or _ACTIVE_STATUS.fullmatch(status):
        return cheque
    return replace(
        cheque, is_stopped=bool(_STOPPED_STATUS.fullmatch(status)), warning=f"its '{heading}' is '{cell}'"
    )
