import datetime
import random
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import pytest
from register_pages import (
    ACCOUNT_NUMBER,
    AMOUNT,
    DAY,
    correct,
    format_micr,
    get_check,
    make_page,
    record_cheque,
)

from chequefields.checks import Rules
from chequefields.checks.base import get_value, merge_checks
from chequefields.checks.positive_pay import POSITIVE_PAY
from chequefields.errors import InputError
from chequefields.register import ConflictError, ItemFilter, ItemNotFoundError, Register
from chequefields.register.questions import ATTRIBUTE_CHECKS, CHECK_FIELDS, find_questions


def add_days(day_count):
    return DAY + datetime.timedelta(day_count)


def test_correct_item_logs_change_and_keeps_reading(register):
    recorded = record_cheque(register, acno="111111111")
    item = register.get_item(correct(register, recorded, "field", "acno", "2222 22222", user="Ravi").id)
    (entry,) = item.corrections
    assert (entry.user, entry.name, entry.old_value, entry.new_value) == (
        "Ravi",
        "acno",
        "111111111",
        "2" * 9,
    )
    assert abs(datetime.datetime.now(datetime.UTC) - entry.time) < datetime.timedelta(minutes=5)
    assert (get_value(item.reading.cheques[0], "acno"), get_value(item.result, "acno")) == ("1" * 9, "2" * 9)


def test_correct_item_stale_revision_raises_conflict(register):
    item = record_cheque(register, date={})
    correct(register, item, "field", "date", "09/03/2026")
    with pytest.raises(ConflictError):
        register.correct_item(item.id, item.revision, "Ravi", "field", "date", "08/03/2026")
    assert get_value(register.get_item(item.id).result, "date") == add_days(-1)


@pytest.mark.parametrize(
    ("kind", "name", "value", "user"),
    [
        ("field", "date", "31/02/2026", "Asha"),
        ("field", "date", True, "Asha"),
        ("field", "date", "10/03/2026", " "),
        ("attribute", "verdict", True, "Asha"),
        ("attribute", "signed", "no", "Asha"),
        ("check", "dated", True, "Asha"),
        ("setting", "on", "01/01/9999", "Asha"),
        ("setting", "purpose", "fun", "Asha"),
        ("setting", "payee", [""], "Asha"),
        ("setting", "rules", "x", "Asha"),
        ("status", "status", "paid", "Asha"),
    ],
)
def test_correct_item_invalid_change_stores_nothing(register, kind, name, value, user):
    item = record_cheque(register, date={})
    with pytest.raises(InputError):
        correct(register, item, kind, name, value, user)
    assert register.get_item(item.id).corrections == ()


def test_get_item_unknown_id_raises(register):
    with pytest.raises(ItemNotFoundError):
        register.get_item(1)


@pytest.mark.parametrize("amount", [AMOUNT, {}], ids=["read", "confirmed"])
def test_correct_item_fixing_mistyped_words_restores_amount(register, amount):
    item = record_cheque(register, amount=amount, words={})
    if amount == {}:
        correct(register, item, "field", "amount", "1,25,000.50")
    assert correct(register, item, "field", "words", "12500").queue == "fail"
    item = correct(register, item, "field", "words", "125000.50")
    assert (item.queue, get_value(item.result, "amount")) == ("pass", AMOUNT)


def test_correct_item_amount_that_differs_from_words_can_be_confirmed(register):
    item = record_cheque(register, amount={"own_value": Decimal(500)}, words={"own_value": Decimal(600)})
    item = correct(register, item, "field", "amount", "500")
    assert (item.queue, get_value(item.result, "amount")) == ("fail", 500)


def test_undo_correction_appends_and_steps_back(register):
    item = record_cheque(register, date={})
    for text in ("01/03/2026", "02/03/2026"):
        item = correct(register, item, "field", "date", text)
    dates = []
    for _ in range(2):
        item = register.undo_correction(item.id, item.revision, "Ravi")
        dates.append(get_value(item.result, "date"))
    assert (dates, item.queue, len(item.corrections)) == ([datetime.date(2026, 3, 1), None], "review", 4)
    with pytest.raises(InputError, match="no correction"):
        register.undo_correction(item.id, item.revision, "Ravi")


def test_correct_item_settings_rejudge_with_recorded_rules(register):
    ((item, _, _),) = register.record_page(make_page(signed=False), Rules(valid_months=6))
    item = correct(register, item, "setting", "on", "01/08/2026")
    assert get_check(item.result, "not_stale").outcome == "passed"
    assert correct(register, item, "setting", "purpose", "kyc").queue == "pass"
    assert correct(register, item, "setting", "holder", ["Vikram Singh"]).queue == "fail"


def test_correct_item_expected_payee_is_scored_on_stored_time_steps(register):
    time_steps = tuple(step for c in "Asha Rao" for step in ((0.01, {c: 0.99}), (1.0, {})))
    item = record_cheque(register, name={"guess": "Asha Rao", "time_steps": time_steps})
    assert correct(register, item, "setting", "payee", ["Smt. Asha Rao"]).queue == "pass"
    assert correct(register, item, "field", "name", "Vikram Singh").queue == "fail"


def test_correct_item_check_answer_lapses_when_a_value_changes(register):
    item = record_cheque(register, micr="000001 400240015 123456 10")
    assert find_questions(item.result) == [("check", "ifsc_matches_code_line")]
    item = correct(register, item, "check", "ifsc_matches_code_line", True)
    assert item.queue == "pass"
    assert get_check(item.result, "ifsc_matches_code_line").reason.startswith("Accepted by Asha")
    assert correct(register, item, "field", "acno", "123456789").queue == "review"
    assert correct(register, item, "check", "ifsc_matches_code_line", False).queue == "fail"


@pytest.mark.parametrize(
    ("check", "text", "expected"),
    [
        (POSITIVE_PAY.passed("Matches."), "10/03/2026", "pass"),
        (POSITIVE_PAY.passed("Matches."), "09/03/2026", "review"),
        (POSITIVE_PAY.failed("Differs."), "10/03/2026", "fail"),
        (POSITIVE_PAY.failed("Differs."), "09/03/2026", "review"),
    ],
)
def test_correct_item_changed_value_reopens_positive_pay(register, check, text, expected):
    page = make_page()
    ((item, _, _),) = register.record_page(replace(page, cheques=(merge_checks(page.cheques[0], check),)))
    assert correct(register, item, "field", "date", text).queue == expected


def test_find_questions_tables_name_existing_checks():
    names = {c.name for p in ("payment", "kyc") for c in make_page(purpose=p, payee="A B").cheques[0].checks}
    names |= {"holder_matches", "not_duplicate", "positive_pay"}
    assert {*ATTRIBUTE_CHECKS.values(), *CHECK_FIELDS} <= names


@pytest.mark.parametrize("seed", range(30))
def test_find_questions_answering_each_ends_review(register, seed):
    rng = random.Random(seed)
    answers = {"date": "10/03/2026", "amount": "125000.50", "words": "125000.50", "name": "Asha Rao"}
    answers |= {"acno": ACCOUNT_NUMBER, "ifsc": "SBIN0001234", "micr": format_micr(1), "holder": "Ravi Nair"}
    changes = {key: rng.choice([{}, None]) for key in rng.sample(sorted(answers), 4)}
    changes |= dict.fromkeys(rng.sample(sorted(ATTRIBUTE_CHECKS), 3))
    item = record_cheque(register, purpose=rng.choice(["payment", "kyc"]), **changes)
    while item.queue == "review":
        kind, name = find_questions(item.result)[0]
        assert (kind, name) not in {(c.kind, c.name) for c in item.corrections}
        item = correct(register, item, kind, name, answers.get(name, name not in ("cancelled", "altered")))
    assert item.queue == "pass"


@pytest.mark.parametrize("seed", range(10))
def test_register_random_changes_keep_counts_and_pass_each_cheque_once(register, seed):
    rng = random.Random(seed)
    items = [record_cheque(register, str(index), rng.randint(1, 2)) for index in range(6)]
    changes = [("field", "micr", format_micr(serial)) for serial in (1, 2, 3)]
    changes += [("status", "status", status) for status in ("active", "returned", "removed")]
    changes += [("setting", "purpose", purpose) for purpose in ("payment", "kyc")]
    changes += [("field", "acno", number) for number in (ACCOUNT_NUMBER, "9" * 9)]
    for _ in range(25):
        item = correct(register, rng.choice(items), *rng.choice(changes))
        if rng.random() < 0.3:
            register.undo_correction(item.id, item.revision, "Asha")
        items = list(register.iter_items())
        assert +Counter(register.count_items()) == Counter(item.queue for item in items)
        presented = [i for i in items if i.status == "active" and i.page.purpose == "payment"]
        identities = [(get_value(i.result, "micr"), get_value(i.result, "acno")) for i in presented]
        passed = [identity for identity, i in zip(identities, presented, strict=True) if i.queue == "pass"]
        assert sorted(passed) == sorted(set(identities))


def test_list_summaries_filters_and_pages(register):
    for serial in range(1, 7):
        record_cheque(register, str(serial), serial, on=add_days(serial % 2), signed=serial > 2 or None)

    def list_ids(after_id=0, **conditions):
        return [summary.id for summary in register.list_summaries(ItemFilter(**conditions), after_id, 3)]

    assert (list_ids(queue="pass"), list_ids(5, queue="pass")) == ([3, 4, 5], [6])
    assert list_ids(queue="review", on=DAY) == [2]
    assert (list_ids(number="000004"), list_ids(3, number=ACCOUNT_NUMBER)) == ([4], [4, 5, 6])
    assert +Counter(register.count_items(DAY)) == {"review": 1, "pass": 2}


def test_iter_due_items_lists_payable_post_dated_cheques_once(register):
    for source, serial, day_count in [("a", 1, 0), ("b", 2, 5), ("copy", 2, 5), ("c", 3, 6), ("d", 4, 5)]:
        item = record_cheque(register, source, serial, date=add_days(day_count))
    correct(register, item, "status", "status", "removed")
    ((item, page),) = register.iter_due_items(add_days(5))
    assert (page.source, page.on, page.cheques[0].verdict) == ("b", add_days(5), "pass")
    assert register.get_item(item.id).queue == "fail"


def test_purge_items_images_only_keeps_duplicate_detection(register):
    old, new = record_cheque(register), record_cheque(register, "b", 2, on=add_days(1))
    assert register.purge_items(add_days(1), images_only=True) == 1
    assert (register.get_image(old.id), register.get_image(new.id)) == (None, b"JPEG bytes")
    assert record_cheque(register, "c").queue == "fail"


def test_purge_items_erases_bytes_but_keeps_cheque_not_yet_due(tmp_path):
    with Register(tmp_path / "r") as register:
        page = make_page("secret.jpg", acno="7" * 12, has_image=True)
        ((item, _, _),) = register.record_page(page, payees=["Secret Payee"])
        correct(register, item, "field", "name", "Secret Name")
        record_cheque(register, "b", 2, date=add_days(30))
        assert register.purge_items(add_days(1), images_only=False) == 1
        assert +Counter(register.count_items()) == {"fail": 1}
        content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert not any(secret in content.lower() for secret in (b"secret", b"7" * 12, b"jfif"))
