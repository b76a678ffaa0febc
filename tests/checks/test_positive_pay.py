import datetime
import tracemalloc
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font

from chequefields.checks import IssuedCheques
from chequefields.errors import InputError

HEADER = "Account No.,Cheque No,Cheque Date,Amount (Rs.),Payee Name,MICR Code,Tran Code\n"
ROW = '003456789012,000123,10/03/2026,"1,25,000.50",Asha Rao,400002015,10\n'
OTHER_ROW = ROW.replace("000123", "000124")
SHEET_HEADER = ["Account", "Chq No", "Amount"]
SHEET_ROW, OTHER_SHEET_ROW = [3456789012, 123, 125000.5], [3456789012, 124, 5]


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return workbook


def add_column(heading, cell):
    """Return a list with only the required columns and one more."""
    return f"Account,Cheque No,Amount,{heading}\n3456789012,123,125000.50,{cell}\n"


@pytest.fixture
def load_list(tmp_path):
    def load(content, **options):
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "issued.xlsx")
        else:
            path = tmp_path / "issued.csv"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return IssuedCheques(path, **options)

    return load


@pytest.fixture
def run_check(make_cheque, make_page):
    def run(issued, **changes):
        check = issued.check(make_page(make_cheque(**changes))).cheques[0].checks[-1]
        assert check.name == "positive_pay"
        return check

    return run


@pytest.mark.parametrize(
    "content",
    [
        HEADER + ROW,
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        f"Issued in March,,\n\n{HEADER}\n{ROW}{ROW}Total,2,,125000.50\nPrinted on 10/03/2026 09:30\n",
        "serial;account;amount;payee\n123;3456789012;₹ 125,000.5;SMT. ASHA  RAO\n",
        'Account,Cheque No,Amount,Date\n="003456789012",="000123",125000.5000,10/03/2026 12:00:00 AM\n',
        "Serial No,A/c No,Cheque No,Amount of Cheque\n1,3456789012,123,125000.50\n",
        f"{HEADER}{OTHER_ROW}\nCheque No,Account No,Amount\n123,3456789012,125000.50\n",
        add_column("Status", "Issued"),
        add_column("Stop Payment", "No"),
        add_column("Remarks", '"March rent,\nfirst floor"'),
        make_workbook(Issued=[[*SHEET_HEADER, "Date"], [*SHEET_ROW, datetime.datetime(2026, 3, 10, 9)]]),
        make_workbook(Notes=[["Made on", 20260310]], Issued=[SHEET_HEADER, SHEET_ROW]),
    ],
)
def test_positive_pay_list_as_spreadsheets_save_it_passes(load_list, run_check, content):
    assert run_check(load_list(content)).outcome == "passed"


@pytest.mark.parametrize(
    ("change", "outcome", "reason"),
    [
        ({"acno": "999999999999"}, "failed", "not on the list"),
        ({"amount": Decimal(7), "words": Decimal(7)}, "failed", "amount is 7"),
        ({"date": datetime.date(2026, 3, 9)}, "failed", "date is"),
        ({"name": "Vikram Singh"}, "failed", "Vikram Singh"),
        ({"micr": "000123 400002016 123456 11"}, "failed", "transaction code is 11"),
        ({"name": "Usha Rao"}, "unknown", "Usha Rao"),
        ({"name": {"guess": "Asha Rao"}}, "unknown", "payee could not be read"),
        ({"acno": {}}, "unknown", "not both read"),
    ],
)
def test_positive_pay_difference_fails_and_unread_field_is_unknown(
    load_list, run_check, change, outcome, reason
):
    check = run_check(load_list(HEADER + ROW), **change)
    assert check.outcome == outcome
    assert reason in check.reason


@pytest.mark.parametrize(
    ("heading", "cell", "outcome"),
    [
        *(
            (heading, "Vikram Singh", "failed")
            for heading in ("Party Name", "In Favour Of", "Issued To", "Vendor")
        ),
        *((heading, "09/03/2026", "failed") for heading in ("Date of Cheque", "Cheque Issue Date", "Chq Dt")),
        ("Drawee Bank Code", "400002016", "failed"),
        ("Status", "STOPPED", "failed"),
        ("Cancelled", "Y", "failed"),
        ("Status", "Paid", "unknown"),
        ("Remarks", "stop payment asked", "unknown"),
        ("Payee", "आशा राव", "unknown"),
    ],
)
def test_positive_pay_optional_column_is_compared(load_list, run_check, heading, cell, outcome):
    assert run_check(load_list(add_column(heading, cell))).outcome == outcome


@pytest.mark.parametrize(
    ("heading", "cell", "role"),
    [
        ("Particulars", "Vikram Singh", "payee"),
        ("Drawn", "09/03/2026", "date"),
        ("Hold Flag", "Stop", "status"),
    ],
)
def test_issued_cheques_unmapped_column_is_refused_until_mapped(load_list, run_check, heading, cell, role):
    content = add_column(heading, cell)
    with pytest.raises(InputError, match=f"'{heading}' may be the {role}"):
        load_list(content)
    assert run_check(load_list(content, columns=[f"{role}={heading}"])).outcome == "failed"
    assert run_check(load_list(content, columns=[f"ignore={heading.upper()}"])).outcome == "passed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["payee"]}, "ROLE=HEADING"),
        ({"columns": ["colour=Amount"]}, "ROLE=HEADING"),
        ({"columns": ["payee=Party"]}, "'Party', which the list lacks"),
        ({"min_amount": "much"}, "--expect-from 'much'"),
    ],
)
def test_issued_cheques_invalid_option_raises(load_list, options, message):
    with pytest.raises(InputError, match=message):
        load_list(HEADER + ROW, **options)


@pytest.mark.parametrize("is_hidden", [False, True])
def test_positive_pay_stopped_sheet_overrides_issued_sheet(load_list, run_check, is_hidden):
    workbook = make_workbook(Issued=[SHEET_HEADER, SHEET_ROW], Stopped=[SHEET_HEADER, SHEET_ROW])
    workbook["Stopped"].sheet_state = "hidden" if is_hidden else "visible"
    check = run_check(load_list(workbook))
    assert (check.outcome, "sheet 'Stopped'" in check.reason) == ("unknown", True)


def test_positive_pay_row_under_stop_caption_is_unknown(load_list, run_check):
    assert run_check(load_list(f"{HEADER}{OTHER_ROW}Cancelled cheques\n{HEADER}{ROW}")).outcome == "unknown"


def test_positive_pay_hidden_sheet_approves_nothing(load_list, run_check):
    workbook = make_workbook(Issued=[SHEET_HEADER, OTHER_SHEET_ROW], Old=[SHEET_HEADER, SHEET_ROW])
    workbook["Old"].sheet_state = "hidden"
    check = run_check(load_list(workbook))
    assert (check.outcome, "Old" in check.reason) == ("failed", True)


def test_positive_pay_struck_out_row_is_unknown(load_list, run_check):
    workbook = make_workbook(Issued=[SHEET_HEADER, SHEET_ROW])
    workbook["Issued"]["B2"].font = Font(strike=True)
    assert run_check(load_list(workbook)).outcome == "unknown"


def test_positive_pay_merged_cells_apply_to_each_row(load_list, run_check):
    rows = [[*SHEET_HEADER, "Payee"], [*OTHER_SHEET_ROW, "Vikram Singh"], [None, *SHEET_ROW[1:]]]
    workbook = make_workbook(Issued=rows)
    for cell_range in ("A2:A3", "D2:D3"):
        workbook["Issued"].merge_cells(cell_range)
    issued = load_list(workbook)
    assert (run_check(issued, name="Vikram Singh").outcome, run_check(issued).outcome) == ("passed", "failed")


def test_issued_cheques_formatted_last_row_costs_no_memory(tmp_path, run_check):
    workbook = make_workbook(Issued=[SHEET_HEADER, SHEET_ROW])
    workbook["Issued"]["Z1048576"].font = Font(bold=True)
    workbook.save(path := tmp_path / "issued.xlsx")
    tracemalloc.start()
    try:
        issued = IssuedCheques(path)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10_000_000
    assert run_check(issued).outcome == "passed"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + ROW.replace("003456789012", "9.11E+14"), r"row 2: the account '9.11E\+14' was mangled"),
        (make_workbook(Issued=[SHEET_HEADER, [9110100490015450, 1, 5]]), "sheet 'Issued', row 2.*mangled"),
        (HEADER + ROW.replace("10/03", "03/25"), "the date '03/25/2026'"),
        (HEADER + ROW.replace("1,25,000.50", "125000,50"), "the amount '125000,50'"),
        (HEADER + ROW.replace("1,25,000.50", ""), "amount is missing"),
        (HEADER + ROW.replace("003456789012", ""), "account is missing"),
        (HEADER + ROW.replace("003456789012,", "SB003456789012,CHQ"), "the account 'SB003456789012'"),
        (HEADER + ROW.replace('"', ""), "more cells than headings"),
        (HEADER + ROW + ROW.replace("Asha", "Usha"), "listed twice"),
        (add_column("Payee", '"Om Traders') + "3456789012,124,5,Asha\n", "row 2: a quotation mark"),
        (add_column("Payee", '"Om') + '3456789012,124,5,Asha"\n', "row 2: a quotation mark"),
        (
            f"{HEADER}{ROW}Leaf,Account,Amount\n124,3456789012,5\n",
            "row 3: no heading was recognized as the serial",
        ),
        (
            make_workbook(A=[SHEET_HEADER, SHEET_ROW], B=[["x", "y", "z"], OTHER_SHEET_ROW]),
            "sheet 'B', row 2",
        ),
        (
            make_workbook(A=[SHEET_HEADER, SHEET_ROW], Stopped=[["Cheque No"], [123]]),
            "sheet 'Stopped', row 2",
        ),
        ("account,chq no,cheque no,amount\n", "could each be the serial"),
        ((HEADER + ROW).encode("utf-16"), "not a UTF-8 CSV"),
        (ROW, "row 1: this row is not under headings"),
        ("", "no cheques found"),
    ],
)
def test_issued_cheques_faulty_list_raises_with_cause(load_list, content, message):
    with pytest.raises(InputError, match=message):
        load_list(content)


def test_positive_pay_eighteen_digit_account_number_passes(load_list, run_check):
    issued = load_list(HEADER + ROW.replace("003456789012", "123456789012345678"))
    assert run_check(issued, acno="123456789012345678").outcome == "passed"


@pytest.mark.parametrize(
    ("content", "min_amount", "change", "outcome"),
    [
        (HEADER + OTHER_ROW, "5,00,000", {}, "passed"),
        (HEADER + OTHER_ROW, "5,00,000", {"acno": {}}, "passed"),
        (HEADER + OTHER_ROW, "125000.50", {}, "failed"),
        (HEADER + OTHER_ROW, "5,00,000", {"amount": {}}, "unknown"),
        (add_column("Status", "Stopped"), "5,00,000", {}, "failed"),
        (add_column("Status", "Stopped"), "5,00,000", {"acno": {}}, "unknown"),
    ],
)
def test_positive_pay_min_amount_exempts_only_unlisted_smaller_cheque(
    load_list, run_check, content, min_amount, change, outcome
):
    assert run_check(load_list(content, min_amount=min_amount), **change).outcome == outcome


def test_describe_missing_lists_cheques_that_did_not_arrive(load_list, run_check, make_cheque, make_page):
    issued = load_list(HEADER + ROW + OTHER_ROW)
    run_check(issued)
    assert issued.describe_missing() == "Listed cheques that did not arrive: 1\n  account ending 9012: 000124"
    issued.remember(make_page(make_cheque(micr="000124 400002015 123456 10")))
    assert issued.describe_missing() == ""


@pytest.mark.parametrize(
    ("name", "message"), [("absent.csv", "No such file"), ("damaged.xlsx", "not a readable XLSX")]
)
def test_issued_cheques_unreadable_file_raises(tmp_path, name, message):
    (tmp_path / "damaged.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=message):
        IssuedCheques(tmp_path / name)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text('0123456789,;."\n\r\0E+-/ a', max_size=40))
def test_issued_cheques_any_last_row_is_refused_or_keeps_first(tmp_path_factory, row):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(HEADER + ROW + row)
    try:
        missing = IssuedCheques(path).describe_missing()
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert "000123" in missing
