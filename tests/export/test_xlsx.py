import datetime
import io
import subprocess
import sys
import tempfile
from decimal import Decimal

import openpyxl
import pytest

from chequefields.export import xlsx
from chequefields.export.rows import LOCATE_COLUMNS, READ_COLUMNS


def make_row(verdict="pass", amount=Decimal("125000.50"), **cells):
    defaults = {"status": "ok", "counted": True, "purpose": "payment", "return_codes": None}
    return defaults | {"verdict": verdict, "amount": amount} | cells


def load_workbook(rows, columns=READ_COLUMNS, temporary_directory=None):
    xlsx.write_workbook(rows, columns, file := io.BytesIO(), temporary_directory)
    return openpyxl.load_workbook(file)


def test_write_workbook_opens_on_totals_by_verdict():
    rows = [
        make_row(),
        make_row(amount=Decimal("0.25")),
        make_row("review", None),
        make_row("fail", Decimal(30), return_codes="30"),
        make_row("fail", Decimal(400), return_codes="13 41"),
        make_row("fail", counted=False, return_codes="41"),
        make_row(purpose="kyc"),
        {"status": "error"},
    ]
    assert list(load_workbook(rows).active.values)[1:] == [
        ("pass: the deposit", 2, 125000.75, 0),
        ("review", 1, 0, 1),
        ("fail", 2, 430, 0),
        ("  of which post-dated", 1, 30, 0),
        ("  of which duplicates", 1, 400, 0),
        ("KYC pass", 1, None, None),
        ("further images of a counted cheque", 1, None, None),
        ("files or pages with an error", 1, None, None),
    ]


@pytest.mark.parametrize("is_spooled", [False, True])
def test_write_workbook_keeps_identifiers_and_formulas_as_text(tmp_path, is_spooled):
    texts = {"acno": "003456789012345678", "name": "=1+1", "holder": "<r>a</r>", "source": "http://a/{=b}"}
    row = make_row(date=datetime.date(2026, 3, 10), problems="\x1b\udcff", **texts)
    sheet = load_workbook([row], temporary_directory=tmp_path if is_spooled else None)["Cheques 1"]
    cells = {heading.value: cell for heading, cell in zip(sheet[1], sheet[2], strict=True)}
    assert {name: (cells[name].value, cells[name].data_type) for name in texts} == {
        name: (text, "s") for name, text in texts.items()
    }
    assert (cells["amount"].value, cells["date"].value) == (125000.5, datetime.datetime(2026, 3, 10))
    assert cells["problems"].value == r"\x1b\udcff"
    assert list(cells)[:5] == ["source", "verdict", "amount", "date", "name"]
    assert cells.keys() == READ_COLUMNS.keys()
    assert sheet.column_dimensions[cells["acno"].column_letter].width >= len(texts["acno"])
    assert not any(tmp_path.iterdir())


def test_write_workbook_full_sheet_starts_another(monkeypatch):
    monkeypatch.setattr(xlsx, "ROWS_PER_SHEET", 5)
    summary, first, second = load_workbook([make_row()] * 7)
    assert (summary["B2"].value, first.max_row, second.max_row) == (7, 6, 3)


def test_write_workbook_without_verdicts_has_no_summary():
    assert load_workbook([{"source": "a"}], LOCATE_COLUMNS).sheetnames == ["Cheques 1"]


def test_write_workbook_in_memory_creates_no_temporary_file(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert load_workbook([make_row()])["Cheques 1"].max_row == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
def test_write_workbook_failed_write_raises_oserror_and_leaves_nothing(tmp_path):
    script = """
import gc, io, resource, sys
from pathlib import Path
from chequefields.export.xlsx import write_workbook

failure_count = 0
for max_bytes in range(1_000, 400_000, 20_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, -1))
    try:
        write_workbook([{"source": "a" * 100}] * 1500, {"source": str}, io.BytesIO(), Path(sys.argv[1]))
    except OSError:
        failure_count += 1
    gc.collect()
print(failure_count)
"""
    process = subprocess.run([sys.executable, "-B", "-c", script, tmp_path], capture_output=True, text=True)
    assert process.stderr == ""
    assert 0 < int(process.stdout) < 20
    assert not any(tmp_path.iterdir())
