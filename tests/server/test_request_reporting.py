import asyncio
import datetime
import json
import logging

import httpx
import pytest

pytest.importorskip("fastapi")
from chequefields.server.metrics import Metrics
from chequefields.server.request_reporting import RequestReportingMiddleware


def find_log_records(service, response):
    lines = service.log.splitlines()
    return [json.loads(line) for line in lines if response.headers["X-Request-ID"] in line]


def test_log_has_one_json_line_for_each_request(service, wait_until):
    response = service.post("read")
    (record,) = wait_until(lambda: find_log_records(service, response))
    assert datetime.datetime.fromisoformat(record.pop("time")).tzinfo == datetime.UTC
    assert record.pop("duration_ms") > 0
    request_id = response.headers["X-Request-ID"]
    assert record == {"request_id": request_id, "method": "POST", "endpoint": "/v1/read", "status": 200}


def test_log_of_a_refused_request_has_its_endpoint_and_code(keyed_service, wait_until):
    response = keyed_service.post("read")
    (record,) = wait_until(lambda: find_log_records(keyed_service, response))
    assert (record["endpoint"], record["status"], record["code"]) == ("/v1/read", 401, "unauthorized")


def test_log_and_metrics_hold_no_text_from_the_client(service, wait_until):
    secret = "Zorawar"
    service.post("read", name=secret, params={"payee": secret}, headers={"X-Request-ID": secret})
    service.post("read", data={secret: secret})
    service.client.get("/health", headers={"Host": secret})
    service.client.post(
        "/v1/read", content=b"--b\r\n(", headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    last_response = service.client.get(f"/v1/{secret}")
    wait_until(lambda: find_log_records(service, last_response))
    assert secret.lower() not in (service.log + service.client.get("/metrics").text).lower()
    assert all(line.startswith(("{", "INFO:")) for line in service.log.splitlines())


def test_responses_are_not_cached_or_embedded_by_other_sites(service):
    headers = service.post("read").headers
    assert (headers["Cache-Control"], headers["Cross-Origin-Resource-Policy"]) == ("no-store", "same-origin")


def test_metrics_count_requests_and_verdicts(service, wait_until):
    requests = 'chequefields_requests_total{endpoint="/v1/read",status="200"}'
    verdicts = 'chequefields_verdicts_total{verdict="review"}'
    request_count, verdict_count = service.get_metric(requests), service.get_metric(verdicts)
    service.post("read", "cheque", "no_cheque")
    assert (service.get_metric(requests), service.get_metric(verdicts)) == (
        request_count + 1,
        verdict_count + 1,
    )


def test_unexpected_exception_is_reported_without_its_message(caplog):
    async def failing_route(scope, receive, send):
        raise KeyError("003456789012")

    async def send_request():
        transport = httpx.ASGITransport(RequestReportingMiddleware(failing_route, Metrics(), ["/"]))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get("http://localhost/")

    with caplog.at_level(logging.INFO, "chequefields.requests"):
        response = asyncio.run(send_request())
    expected = {"error": "unexpected KeyError in failing_route", "code": "internal_error"}
    assert (response.status_code, response.json()) == (500, expected)
    assert expected.items() <= json.loads(caplog.messages[0]).items()
    assert "003456789012" not in caplog.text
