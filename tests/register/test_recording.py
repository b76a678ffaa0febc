import datetime
from dataclasses import replace

import pytest
from register_pages import DAY, correct, format_micr, get_check, make_page, record_cheque

from chequefields.checks.base import merge_checks
from chequefields.checks.positive_pay import POSITIVE_PAY

NEXT_WEEK = DAY + datetime.timedelta(7)


def get_queues(register):
    return [item.queue for item in register.iter_items()]


def test_record_page_same_bytes_are_one_item_with_its_corrections(register):
    item = correct(register, record_cheque(register, date={}), "field", "date", "10/03/2026")
    ((again, cheque, is_new),) = register.record_page(replace(make_page(date={}), source="copy.jpg"))
    assert (again, cheque.verdict, is_new) == (item, "pass", False)
    assert get_queues(register) == ["pass"]


def test_record_page_other_image_fails_and_names_first(register):
    record_cheque(register, "चेक\udcff.jpg")
    check = get_check(record_cheque(register, "b.jpg", on=NEXT_WEEK).result, "not_duplicate")
    assert (check.outcome, check.return_code) == ("failed", 41)
    assert "चेक\udcff.jpg (item 1)" in check.reason


def test_record_page_repeat_in_one_file_fails(register):
    register.record_page(make_page())
    register.record_page(replace(make_page(), page=3))
    assert get_queues(register) == ["pass", "fail"]


def test_record_page_kyc_is_never_an_original_or_a_duplicate(register):
    for source, purpose in zip("abc", ("kyc", "payment", "kyc"), strict=True):
        record_cheque(register, source, purpose=purpose)
    assert get_queues(register) == ["pass"] * 3


@pytest.mark.parametrize("status", ["returned", "removed"])
def test_record_page_withdrawn_original_frees_the_cheque(register, status):
    first = correct(register, record_cheque(register), "status", "status", status)
    assert first.result.verdict == "fail"
    assert record_cheque(register, "b.jpg").queue == "pass"
    assert get_check(record_cheque(register, "c.jpg").result, "not_duplicate").reason.endswith("(item 2).")
    register.undo_correction(first.id, first.revision, "Asha")
    assert get_queues(register) == ["fail", "pass", "fail"]


def test_correct_item_returning_original_passes_only_next_duplicate(register):
    first, *_ = (record_cheque(register, source) for source in "abc")
    correct(register, first, "status", "status", "returned")
    assert get_queues(register) == ["returned", "pass", "fail"]


def test_correct_item_typed_micr_does_not_displace_passed_item(register):
    unread = record_cheque(register, micr={})
    record_cheque(register, "b.jpg")
    correct(register, unread, "field", "micr", format_micr(1))
    assert get_queues(register) == ["fail", "pass"]


@pytest.mark.parametrize(("serial", "expected"), [(1, ["pass", "fail"]), (2, ["pass", "pass"])])
def test_correct_item_resolving_micr_guess_rejudges_later_item(register, serial, expected):
    guessed = record_cheque(register, micr={"guess": format_micr(1)})
    assert record_cheque(register, "b.jpg").queue == "review"
    correct(register, guessed, "field", "micr", format_micr(serial))
    assert get_queues(register) == expected


def test_record_page_post_dated_bytes_on_their_day_pass_and_are_logged(register):
    assert record_cheque(register, date=NEXT_WEEK).queue == "fail"
    item = record_cheque(register, date=NEXT_WEEK, on=NEXT_WEEK)
    assert (item.id, item.queue, item.on) == (1, "pass", NEXT_WEEK)
    assert [(c.user, c.old_value, c.new_value) for c in item.corrections] == [
        ("read", "2026-03-10", "2026-03-17")
    ]


def test_record_page_passed_bytes_do_not_pass_into_second_deposit(register):
    first = record_cheque(register)
    ((item, cheque, _),) = register.record_page(make_page(on=NEXT_WEEK))
    assert (item, cheque.verdict) == (first, "review")
    assert "2026-03-10" in get_check(cheque, "not_duplicate").reason


def test_record_page_returned_bytes_are_presented_again_only_on_another_day(register):
    correct(register, record_cheque(register), "status", "status", "returned")
    assert record_cheque(register).queue == "returned"
    assert record_cheque(register, on=NEXT_WEEK).queue == "pass"


def test_record_page_again_with_expected_payee_rejudges(register):
    record_cheque(register)
    ((item, _, _),) = register.record_page(make_page(payee="Vikram Singh"), payees=["Vikram Singh"])
    assert get_check(item.result, "payee_matches").outcome == "failed"


def test_record_page_again_keeps_positive_pay_failure_of_any_run(register):
    page = make_page()
    register.record_page(page)
    failed = merge_checks(page.cheques[0], POSITIVE_PAY.failed("Not on the list."))
    register.record_page(replace(page, cheques=(failed,)))
    assert register.record_page(page)[0].cheque.verdict == "fail"
