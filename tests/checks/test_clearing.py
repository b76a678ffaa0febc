from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from chequefields.checks import find_distinct_cheques, judge, merge_clearing_images
from chequefields.geometry import box_to_quad
from chequefields.results import Page, QualityIssue

OTHER_MICR = "000124 400002015 123456 10"


@pytest.fixture
def merge_and_judge(make_page):
    def merge(*images):
        (cheque,) = merge_clearing_images([*(make_page(image) for image in images), make_page()]).cheques
        return judge(cheque, date(2026, 3, 10), "payment")

    return merge


def test_merge_clearing_images_unsure_fields_taken_from_other_image(merge_and_judge, make_cheque):
    assert (
        merge_and_judge(make_cheque(date={}, signed=None), make_cheque(micr={}, legible=False)).verdict
        == "pass"
    )


@pytest.mark.parametrize(
    ("difference", "withheld"),
    [
        ({"date": date(2026, 3, 1)}, ["date"]),
        ({"date": ""}, ["date"]),
        ({"date": {"invalid": True}}, ["date"]),
        ({"date": {"guess": date(2026, 3, 1), "confidence": 0.8}}, ["date"]),
        ({"amount": Decimal(5), "words": Decimal(5)}, ["amount", "words"]),
        ({"amount": {}, "words": Decimal(5)}, ["amount", "words"]),
        ({"name": "Usha Rao"}, ["name"]),
        ({"signed": False}, []),
        ({"micr": OTHER_MICR}, ["date", "amount", "words", "ifsc", "acno", "name", "micr"]),
    ],
)
def test_merge_clearing_images_conflict_withholds_value(merge_and_judge, make_cheque, difference, withheld):
    for images in ([make_cheque(), make_cheque(**difference)], [make_cheque(**difference), make_cheque()]):
        cheque = merge_and_judge(*images)
        assert cheque.verdict == "review"
        assert {key for key, field in cheque.fields.items() if field.value is None} == {"sign", *withheld}


def test_merge_clearing_images_figures_compared_with_other_images_words(merge_and_judge, make_cheque):
    cheque = merge_and_judge(make_cheque(words={}), make_cheque(amount={}, words=Decimal(5)))
    assert (cheque.verdict, cheque.fields["amount"].value) == ("fail", None)


def test_merge_clearing_images_field_mapped_to_first_image_coordinates(merge_and_judge, make_cheque):
    double_size = make_cheque(corners=box_to_quad((0, 0, 404, 184)), ifsc={}, acno={})
    assert merge_and_judge(make_cheque(date=None, ifsc={}, acno={}, micr={}), double_size).fields[
        "date"
    ].box == pytest.approx((5, 5, 25, 10))


def test_merge_clearing_images_no_front_or_error_page_keeps_status(make_cheque, make_page):
    error_page = Page("a.tif", 2, None, None, "error", "truncated")
    assert merge_clearing_images([make_page(), make_page(page=2)]).status == "no_cheque"
    assert merge_clearing_images([make_page(make_cheque()), error_page]) == error_page


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({}, 1),
        ({"date": ""}, 1),
        ({"micr": {}}, 1),
        ({"micr": OTHER_MICR}, 2),
        ({"micr": {"guess": OTHER_MICR, "confidence": 0.9}}, 2),
        ({"micr": {}, "date": date(2026, 3, 1)}, 2),
        ({"amount": Decimal(5)}, 2),
    ],
)
def test_find_distinct_cheques_repeated_images_counted_once(make_cheque, make_page, change, count):
    assert (
        len(
            find_distinct_cheques(
                [make_page(make_cheque()), replace(make_page(make_cheque(**change)), page=2)]
            )
        )
        == count
    )


def test_find_distinct_cheques_equal_amounts_on_one_page_both_counted(make_cheque, make_page):
    assert len(find_distinct_cheques([make_page(make_cheque(micr={}), make_cheque(micr={}))])) == 2


@pytest.mark.parametrize(
    ("attribute", "values", "expected"),
    [
        ("altered", (False, None), None),
        ("altered", (False, True), True),
        ("altered", (False, False), False),
        ("intact", (True, None), None),
        ("intact", (True, False), False),
    ],
)
def test_merge_clearing_images_fault_in_any_image_is_kept(
    merge_and_judge, make_cheque, attribute, values, expected
):
    cheque = merge_and_judge(*(make_cheque(**{attribute: value}) for value in values))
    assert getattr(cheque, attribute) is expected


def test_merge_clearing_images_drops_issue_that_another_image_resolves(merge_and_judge, make_cheque):
    date_issue, account_issue = (QualityIssue("blurred", key, "Hold still.") for key in ("date", "acno"))
    blurred = make_cheque(date={}, acno={}, quality_issues=(date_issue, account_issue))
    assert merge_and_judge(blurred, make_cheque(acno={})).quality_issues == (account_issue,)
