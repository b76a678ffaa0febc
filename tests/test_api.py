import datetime
import pickle
import random
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from fakes import DAY, NO_CHEQUE, Models, write_fake_scan

import chequefields
from chequefields import FIELDS, Check, Cheque, Field, InputError, Limits, Page, QualityIssue, Rules
from chequefields.errors import LimitError

pytestmark = pytest.mark.usefixtures("fake_models")


@pytest.fixture
def write_file(tmp_path):
    return lambda *pages: write_fake_scan(tmp_path / "<i>.tif", *pages)


def test_locate_returns_documented_json_for_each_page(write_file):
    first, second = chequefields.locate(path := write_file("184", NO_CHEQUE))
    assert (second.page, second.status, second.cheques) == (2, "no_cheque", ())
    line = first.to_dict()
    (cheque,) = line.pop("cheques")
    assert line == {
        **{"source": str(path), "page": 1, "width": 404, "height": 184, "status": "ok", "error": None},
        **{"model": "fake", "format_version": 1},
    }
    assert list(cheque) == ["corners", "score", "fields"]
    assert tuple(cheque["fields"]) == FIELDS
    quad = [[290, 8], [394, 8], [394, 36], [290, 36]]
    assert cheque["fields"]["date"] == {"quad": quad, "box": [290, 8, 394, 36], "score": 1}


@pytest.mark.parametrize("on", [DAY, "2026-03-10", datetime.datetime(2026, 3, 10, 9)])
def test_read_accepts_each_presentation_date_type(write_file, on):
    (page,) = chequefields.read(write_file(), on=on)
    assert (page.on, page.purpose, page.model, page.cheques[0].verdict) == (
        DAY,
        "payment",
        "fake+fake",
        "pass",
    )
    assert page.to_dict()["cheques"][0]["fields"]["amount"]["value"] == "125000.50"


def test_read_purpose_and_rules_reach_checks(write_file):
    late = datetime.date(2026, 8, 1)
    assert chequefields.read(write_file(), late)[0].cheques[0].verdict == "fail"
    assert chequefields.read(write_file(), late, "kyc")[0].cheques[0].verdict == "pass"
    assert Models(rules=Rules(valid_months=6)).read(write_file(), late)[0].cheques[0].verdict == "pass"
    with pytest.raises(ValueError, match="purpose"):
        chequefields.read(write_file(), purpose="KYC")


@pytest.mark.parametrize(
    ("images", "verdicts"),
    [(["7", "7", NO_CHEQUE], ["pass"]), (["7", "8"], ["review"]), ([NO_CHEQUE] * 2, [])],
)
def test_read_clearing_returns_one_page(write_file, images, verdicts):
    (page,) = chequefields.read(write_file(*images), DAY, clearing=True)
    assert page.clearing
    assert [cheque.verdict for cheque in page.cheques] == verdicts


def test_locate_raises_only_if_every_page_is_unusable(write_file):
    models = Models(limits=Limits(megapixels=0.1))
    assert [page.status for page in models.locate(write_file("900", "184"))] == ["error", "ok"]
    with pytest.raises(InputError, match="megapixels"):
        models.locate(write_file("900"))
    with pytest.raises(InputError, match="megapixels"):
        models.read(write_file("900", "184"), clearing=True)


def test_pages_html_escapes_text(write_file):
    pages = chequefields.read(write_file(), DAY)
    html = pages._repr_html_()
    assert "<img" in html
    assert "&lt;b&gt;Asha" in html
    assert "<i>" not in html
    assert pickle.loads(pickle.dumps(pages)) == pages


def test_page_json_round_trips():
    rng = random.Random(0)

    def make_field(name):
        value = {"date": DAY, "amount": Decimal("1E+5"), "words": Decimal("0.50")}.get(name, "007 \n आशा")
        quad = tuple((rng.randint(-99, 999) / 10, rng.randint(0, 99)) for _ in range(4))
        unsure = Field(quad, 0.5, "unsure", None, value, 0.25, "as is", value, True, {"serial": None})
        return rng.choice(
            [None, Field(quad, 1), Field(quad, 1, "empty"), unsure, replace(unsure, value=value)]
        )

    for _ in range(30):
        checks = (Check("signed", "failed", "No.", 13),)
        fields = {name: make_field(name) for name in FIELDS}
        cheque = Cheque(
            ((0, 0),) * 4, 1, fields, make_field("holder"), False, None, True, True, "B", checks, "fail"
        )
        issues = (QualityIssue("glare", "acno", "Avoid the flash."),)
        cheque = replace(cheque, altered=True, intact=False, quality_issues=issues, account_type="current")
        page = Page("\udcff.jpg", 1, 9, 9, "ok", None, (cheque,), "m", DAY, "kyc", True, "expect=1")
        assert Page.from_json(page.to_json()) == page
    assert "1E" not in page.to_json()
    with pytest.raises(ValueError, match="newer"):
        Page.from_dict(page.to_dict() | {"format_version": 2})


def test_cli_import_skips_slow_libraries():
    slow_modules = {
        "torch",
        "transformers",
        "fastapi",
        "ray",
        "pyarrow",
        "openpyxl",
        "pypdfium2",
        "matplotlib",
    }
    script = "import sys, chequefields.cli; print(*sys.modules)"
    assert not slow_modules & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_locate_page_over_limit_raises_limit_error(write_file):
    with pytest.raises(LimitError):
        chequefields.ChequeFields(limits=Limits(megapixels=0.01)).locate(write_file())


def test_crop_accepts_file_object_after_locate(write_file):
    with Path(write_file()).open("rb") as stream:
        (page,) = chequefields.locate(stream)
        assert chequefields.crop(stream, page)[0].keys() == set(FIELDS)


def test_read_expected_names_add_checks(write_file):
    payees = iter(["Vikram Singh", "b Asha b Rao"])
    pages = chequefields.read(write_file("7", "8"), DAY, payee=payees, holder="Om Traders")
    for page in pages:
        outcomes = {check.name: check.outcome for check in page.cheques[0].checks}
        assert (outcomes["payee_matches"], outcomes["holder_matches"]) == ("passed", "unknown")
    with pytest.raises(InputError, match="expected name"):
        chequefields.read(write_file(), payee="")
