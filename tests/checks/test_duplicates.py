from contextlib import closing
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from chequefields.checks import DuplicateTracker, judge
from chequefields.checks.duplicates import mark_repeats
from chequefields.export.rows import READ_COLUMNS, build_file_rows, find_counted_cheques
from chequefields.export.text_formats import Csv


@pytest.fixture
def tracker():
    with closing(DuplicateTracker()) as tracker:
        yield tracker


@pytest.fixture
def check(tracker, make_cheque, make_page):
    """Checks one cheque with the given fields, and returns it."""

    def run(source="a.tif", page=1, **changes):
        return tracker.check(make_page(make_cheque(**changes), source=source, page=page)).cheques[0]

    return run


def test_tracker_same_cheque_in_second_file_fails_and_names_first(check):
    first, second = check("चेक\udcff.jpg"), check("b.jpg")
    assert (first.verdict, second.verdict) == ("pass", "fail")
    assert second.checks[-1].return_code == 41
    assert "चेक\udcff.jpg" in second.checks[-1].reason


def test_tracker_same_cheque_on_later_page_fails_and_names_page(check):
    assert check(page=1).verdict == "pass"
    repeat = check(page=3, amount=Decimal("125000.5"))
    assert (repeat.verdict, repeat.checks[-1].reason) == (
        "fail",
        "The same cheque is on page 1 of this file.",
    )


@pytest.mark.parametrize("source", ["a.tif", "b.jpg"])
@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({"micr": "000124 400002015 123456 10"}, "passed"),
        ({"acno": "999999999999"}, "passed"),
        ({"acno": {}}, "unknown"),
        ({"micr": {}}, "unknown"),
    ],
)
def test_tracker_identity_is_micr_and_account_number(check, source, change, outcome):
    check()
    assert check(source, **change).checks[-1].outcome == outcome


def test_tracker_remembered_page_counts_as_original(tracker, check, make_cheque, make_page):
    tracker.remember(make_page(make_cheque(), source="earlier.jpg"))
    assert check().verdict == "fail"


@pytest.mark.parametrize("change", [{"member": "b.jpg"}, {"fingerprint": "other"}])
def test_tracker_same_source_other_file_is_duplicate(tracker, make_cheque, make_page, change):
    page = replace(make_page(make_cheque(), source="a.zip"), member="a.jpg")
    tracker.check(page)
    assert tracker.check(replace(page, **change)).cheques[0].checks[-1].reason.endswith("in a.zip/a.jpg.")


def test_tracker_kyc_pages_are_unchanged(tracker, make_cheque, make_page):
    pages = [make_page(make_cheque(), source=source, purpose="kyc") for source in "ab"]
    assert [tracker.check(page) for page in pages] == pages


@pytest.mark.parametrize("change", [{"amount": Decimal(5), "words": Decimal(5)}, {"date": date(2026, 3, 1)}])
def test_tracker_other_amount_or_date_in_same_file_is_unknown(check, change):
    assert [check().verdict, check(page=2, **change).verdict] == ["pass", "review"]


def test_tracker_earlier_micr_guess_gives_unknown(check, make_cheque):
    check(micr={"guess": make_cheque().fields["micr"].value})
    assert check("b.jpg").verdict == "review"


def test_judge_keeps_failed_duplicate_check(check):
    check()
    assert judge(check("b.jpg"), date(2026, 3, 10), "payment").verdict == "fail"


def test_mark_repeats_changes_only_the_repeat(make_cheque, make_page):
    cheques = make_cheque(), make_cheque(micr={}, amount={}), make_cheque()
    pages = [make_page(cheque, page=number) for number, cheque in enumerate(cheques, 1)]
    marked = list(mark_repeats(pages))
    assert marked[:2] == pages[:2]
    assert marked[2].cheques[0].verdict == "fail"


@pytest.mark.parametrize("account_number", ["003456789012", {}])
def test_build_file_rows_counts_the_passed_image(make_cheque, make_page, account_number):
    first = make_cheque(name={"guess": "Asha"}, acno=account_number)
    pages = list(mark_repeats([make_page(first), make_page(make_cheque(), page=2)]))
    assert [(row["verdict"] == "pass", row["counted"]) for row in build_file_rows(pages)] == [
        (True, True),
        (False, False),
    ]


def test_find_counted_cheques_skips_repeat_in_later_chunk_and_in_parsed_csv(make_cheque, make_page):
    _, repeat = mark_repeats([make_page(make_cheque()), make_page(make_cheque(), page=40)])
    assert find_counted_cheques([repeat]) == []
    csv_format = Csv(READ_COLUMNS)
    assert find_counted_cheques(list(csv_format.parse_pages([csv_format.format_pages([repeat])]))) == []
