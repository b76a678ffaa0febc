"""The stateless endpoints. The client in conftest.py validates every response against its schema."""

import io
import json
import zipfile

import fakes
import pytest
from image_files import encode, encode_zip
from pages.test_pdf import build_encrypted_pdf
from PIL import Image


def open_archive(response):
    return zipfile.ZipFile(io.BytesIO(response.content))


def get_outcomes(response):
    (cheque,) = response.json()["pages"][0]["cheques"]
    return {check["name"]: check["outcome"] for check in cheque["checks"]}


def test_locate_returns_each_page_under_the_upload_name(service):
    pages = service.post("locate", "cheque", "no_cheque", name="चेक.tif").json()["pages"]
    assert [(page["source"], page["status"]) for page in pages] == [("चेक.tif", "ok"), ("चेक.tif", "no_cheque")]
    assert "state" not in pages[0]["cheques"][0]["fields"]["date"]


@pytest.mark.parametrize("location", ["data", "params"])
def test_read_takes_options_from_the_form_or_the_query(service, location):
    options = {"on": "2026-03-10", "purpose": "kyc", "clearing": "true"}
    (page,) = service.post("read", "cheque", "cheque", "no_cheque", **{location: options}).json()["pages"]
    assert (page["on"], page["purpose"], page["clearing"]) == ("2026-03-10", "kyc", True)


def test_read_with_empty_options_uses_the_defaults(service):
    response = service.post("read", data={"on": "", "purpose": "", "password": ""})
    assert response.json()["pages"][0]["purpose"] == "payment"
    assert not {"payee_matches", "holder_matches"} & get_outcomes(response).keys()


@pytest.mark.parametrize("position", [0, 1])
def test_read_with_repeated_payee_accepts_any_of_them(service, position):
    payees = ["Meera Nair"]
    assert get_outcomes(service.post("read", data={"payee": payees}))["payee_matches"] != "passed"
    payees.insert(position, fakes.VALUES["name"])
    assert get_outcomes(service.post("read", data={"payee": payees}))["payee_matches"] == "passed"


def test_read_with_holder_adds_its_check(service):
    assert get_outcomes(service.post("read", data={"holder": "Meera Nair"}))["holder_matches"] == "unknown"


@pytest.mark.parametrize("endpoint", ["locate", "read", "crop", "draw", "redact"])
def test_encrypted_pdf_opens_only_with_its_password(service, endpoint):
    content = build_encrypted_pdf(b"secret")
    missing, wrong, correct = (
        service.post(endpoint, content=content, data={"password": password})
        for password in ("", "no", "secret")
    )
    assert (missing.json()["code"], wrong.json()["code"]) == ("password_required", "wrong_password")
    assert (missing.status_code, wrong.status_code, correct.status_code) == (422, 422, 200)


def test_zip_upload_names_each_member(service):
    page = encode(Image.new("L", (fakes.CHEQUE_WIDTH, 184), "white"), "PNG")
    pages = service.post("read", content=encode_zip({"a.png": page, "b.png": page})).json()["pages"]
    assert [page["member"] for page in pages] == ["a.png", "b.png"]


def test_image_endpoints_return_a_zip(service):
    assert "p1_c1_date.png" in open_archive(service.post("crop", data={"margin": 1})).namelist()
    assert open_archive(service.post("draw")).namelist() == ["p1.jpg", "pages.json"]
    redacted = open_archive(service.post("redact", "no_cheque", "cheque", data={"hide": "acno,name"}))
    assert redacted.namelist() == ["p2_c1.png", "pages.json"]
    assert len(json.loads(redacted.read("pages.json"))["pages"]) == 2


@pytest.mark.parametrize(
    ("endpoint", "behaviors", "content", "status", "code", "message"),
    [
        ("read", [], b"", 422, "empty_file", "empty"),
        ("read", [], b"hello", 422, "unsupported_format", "supported"),
        ("read", [], bytes(2_000_001), 413, "file_too_large", "2 MB"),
        ("read", [], bytes(5_000_000), 413, "file_too_large", "2 MB"),
        ("read", ["no_cheque"] * 4, None, 413, "too_many_pages", "3 pages"),
        ("redact", ["no_cheque"], None, 422, "no_cheque", "no cheque"),
    ],
    ids=["empty", "text", "just_too_large", "too_large", "too_many_pages", "no_cheque"],
)
def test_unusable_file_gets_its_code_and_cause(service, endpoint, behaviors, content, status, code, message):
    response = service.post(endpoint, *behaviors, content=content)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("endpoint", "arguments", "message"),
    [
        ("read", {"data": {"on": "10/03/2026"}}, "on: "),
        ("read", {"data": {"on": "0"}}, "on: "),
        ("read", {"data": {"on": ["2026-03-10", "2026-03-11"]}}, "on: given more than once"),
        ("read", {"data": {"on": "2026-03-10"}, "params": {"on": "2026-03-11"}}, "on: given more than once"),
        ("read", {"data": {"purpose": "fun"}}, "'payment' or 'kyc'"),
        ("read", {"params": {"date": "2026-03-10"}}, "date: "),
        ("read", {"data": {"payee": ""}}, "payee: "),
        ("read", {"data": {"holder": ["Meera Nair", " "]}}, "holder: "),
        ("locate", {"data": {"payee": "Meera Nair"}}, "payee: "),
        ("crop", {"data": {"margin": "nan"}}, "margin: "),
        ("redact", {"data": {"hide": "acno,pin"}}, "hide: "),
    ],
    ids=str,
)
def test_invalid_option_is_refused_by_name(service, endpoint, arguments, message):
    response = service.post(endpoint, **arguments)
    assert (response.status_code, response.json()["code"]) == (422, "invalid_request")
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        ({"content": b"raw"}, 415, "unsupported_media_type"),
        ({"files": {"image": b"x"}}, 422, "invalid_request"),
        ({"files": [("file", b"x"), ("file", b"y")]}, 400, "malformed_request"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 400, "malformed_request"),
    ],
    ids=["not_multipart", "no_file", "two_files", "no_boundary"],
)
def test_malformed_upload_is_refused(service, arguments, status, code):
    response = service.client.post("/v1/read", **arguments)
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_multipart_body_truncated_anywhere_in_its_last_field_is_refused(service):
    request = service.build_upload("read")
    delimiter = request.content.partition(b"\r\n")[0]
    prefix = request.content.removesuffix(b"--\r\n")
    last_field = b'\r\nContent-Disposition: form-data; name="on"\r\n\r\n2026-03-10\r\n' + delimiter + b"--"

    def post_body(body):
        return service.client.post(
            "/v1/read", content=body, headers={"content-type": request.headers["content-type"]}
        )

    assert post_body(prefix + last_field).json()["pages"][0]["on"] == "2026-03-10"
    codes = {post_body(prefix + last_field[:length]).json()["code"] for length in range(len(last_field))}
    assert codes == {"malformed_request"}


def test_unknown_path_and_method_get_error_codes(service):
    unknown_path, unknown_method = service.client.get("/v1/absent"), service.client.get("/v1/read")
    assert (unknown_path.status_code, unknown_path.json()["code"]) == (404, "not_found")
    assert (unknown_method.json()["code"], unknown_method.headers["Allow"]) == ("method_not_allowed", "POST")
