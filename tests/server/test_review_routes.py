from decimal import Decimal

import pytest
from register_pages import record_cheque

from chequefields.register import Register

pytest.importorskip("fastapi")
from chequefields.server.review_session import ReviewSession
from chequefields.server.review_view import format_amount


@pytest.mark.parametrize(
    ("amount", "expected"),
    [("999", "999"), ("1000.00", "1,000"), ("125000.5", "1,25,000.50"), ("1234567890", "1,23,45,67,890")],
)
def test_format_amount_groups_in_lakhs_and_crores(amount, expected):
    assert format_amount(Decimal(amount)) == expected


def test_claim_next_item_gives_each_tab_its_own_item_while_there_are_enough():
    session = ReviewSession(":memory:")
    for serial in (1, 2):
        record_cheque(session.get_register(), str(serial), serial, date={})
    assert [session.claim_next_item(tab, 0, None).id for tab in "abc"] == [1, 2, 1]
    session.close()


def test_register_routes_store_only_uploads_and_report_errors(start_service, tmp_path):
    service = start_service(register=str(path := tmp_path / "data" / "register.sqlite"))
    assert service.post("read").is_success
    assert not path.exists()
    assert service.post("register/uploads", "cheque", "cheque").json() == {"item_ids": [1, 2], "notices": []}
    assert service.post("register/uploads", "no_cheque").json()["notices"] == ["no cheque was found"]
    with Register(path) as register:
        record_cheque(register, "not UTF-8 \udcff.jpg", 5)

    def get(endpoint):
        return service.client.get(f"/v1/register/{endpoint}")

    def post_correction(**changes):
        body = {"revision": 0, "user": "Asha", "kind": "field", "name": "acno", "value": "123456789"}
        return service.client.post("/v1/register/items/1/corrections", json=body | changes)

    assert post_correction().json()["log"][0].endswith("account number from 003456789012345 to 123456789")
    assert len(get("queue").json()["entries"]) == 3
    assert all(get(e).is_success for e in ("next", "items/3", "items/1/image", "export?format=xlsx"))
    responses = [
        post_correction(),
        post_correction(revision=1, value="1"),
        get("items/9"),
        get("queue?on=31/2/26"),
    ]
    assert [response.json()["code"] for response in responses] == [
        "conflict",
        "invalid_request",
        "not_found",
        "invalid_request",
    ]
    assert "123456789" not in service.log


def test_register_routes_need_api_key(keyed_service):
    for endpoint in ("queue", "next", "items/1", "items/1/image", "export?format=csv"):
        assert keyed_service.client.get(f"/v1/register/{endpoint}").status_code == 401
