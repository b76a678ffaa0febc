import re
from pathlib import Path

import httpx
import pytest
from jsonschema import ValidationError
from openapi_spec_validator import validate

pytest.importorskip("fastapi")
from chequefields.server.errors import ALL_ERROR_CODES


def test_description_is_valid_openapi(service, keyed_service):
    for running_service in (service, keyed_service):
        validate(running_service.client.get("/openapi.json").json())


def test_description_lists_the_form_fields_of_read(service):
    operation = service.client.get("/openapi.json").json()["paths"]["/v1/read"]["post"]
    form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert set(form["properties"]) == {"file", "on", "purpose", "clearing", "payee", "holder", "password"}
    assert operation["operationId"] == "read_v1_read_post"


def test_description_requires_the_key_only_where_the_service_does(service, keyed_service):
    paths = keyed_service.client.get("/openapi.json").json()["paths"]
    assert paths["/v1/read"]["post"]["security"] == [{"bearer": []}, {"api_key_header": []}]
    assert "security" not in paths["/health"]["get"]
    assert "security" not in service.client.get("/openapi.json").json()["paths"]["/v1/read"]["post"]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda cheque: cheque.pop("verdict"),
        lambda cheque: cheque.update(undocumented=1),
        lambda cheque: cheque["fields"]["amount"].update(value=12.5),
        lambda cheque: cheque["fields"]["date"].update(state="maybe"),
        lambda cheque: cheque["corners"].pop(),
        lambda cheque: cheque["checks"][0].update(return_code="30"),
    ],
    ids=["missing_key", "extra_key", "numeric_amount", "unknown_state", "three_corners", "string_code"],
)
def test_response_validation_rejects_a_corrupted_cheque(service, corrupt):
    response = service.post("read")
    body = response.json()
    corrupt(body["pages"][0]["cheques"][0])
    (validate_response,) = service.client.event_hooks["response"]
    with pytest.raises(ValidationError):
        validate_response(httpx.Response(200, json=body, request=response.request))


def test_docs_list_every_error_code():
    page = (Path(__file__).parents[2] / "docs/service.md").read_text()
    assert set(ALL_ERROR_CODES) <= set(re.findall(r"`(\w+)`", page))
