"""Backpressure, stalled and disconnected clients, worker failures and shutdown."""

import http.client
import json
import os
import select
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import fakes
import psutil
import pytest

ADMITTED = "chequefields_requests_admitted"
UPLOADS = "chequefields_uploads_in_progress"
BUFFERED_BYTES = "chequefields_upload_buffer_bytes"


@pytest.fixture(autouse=True)
def remove_marker_files(service):
    yield
    for name in ("go", "started"):
        (service.directory / name).unlink(missing_ok=True)


def read_error(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response)["code"]


def list_started_widths(service):
    path = service.directory / "started"
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_upload_with_oversized_content_length_is_refused_before_its_body(service):
    request = service.build_upload("read", headers={"Content-Length": "999999999"})
    with service.send_raw(request, b"") as connection:
        assert read_error(connection) == (413, "file_too_large")


def test_upload_in_chunks_is_refused_once_past_the_limit(service):
    request = service.client.build_request("POST", "/v1/read", content=iter([]))
    with service.send_raw(request, b"fffffff\r\n" + bytes(2_100_000)) as connection:
        assert read_error(connection) == (413, "file_too_large")


def test_queue_when_full_refuses_new_requests_and_finishes_admitted_ones(service, wait_until):
    late_request = service.build_upload("read")
    with ThreadPoolExecutor() as clients, service.send_raw(late_request, b"") as late_connection:
        wait_until(lambda: service.get_metric(UPLOADS) == 1)
        admitted = [clients.submit(service.post, "read", "block") for _ in range(2)]
        wait_until(lambda: service.get_metric(ADMITTED) == 2)
        refused, health = service.post("read"), service.client.get("/health")
        late_connection.sendall(late_request.content)
        late_error = read_error(late_connection)
        (service.directory / "go").touch()
    assert (refused.status_code, refused.json()["code"]) == late_error == (503, "queue_full")
    assert (refused.headers["Retry-After"], health.status_code) == ("1", 200)
    assert [future.result().status_code for future in admitted] == [200, 200]


def test_queue_with_many_stalled_uploads_still_admits_requests(service, wait_until):
    request = service.build_upload("read")
    with ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(service.send_raw(request, request.content[:100]))
        wait_until(lambda: service.get_metric(UPLOADS) == 20)
        assert service.post("read").status_code == 200
    wait_until(lambda: service.get_metric(UPLOADS) == 0)
    assert service.get_metric(BUFFERED_BYTES) == 0


def test_upload_buffer_when_full_evicts_a_stalled_upload(service, wait_until):
    request = service.build_upload("read", content=bytes(2_000_000))
    with ExitStack() as stack:
        stalled = [stack.enter_context(service.send_raw(request, request.content[:-1])) for _ in range(2)]
        wait_until(lambda: service.get_metric(BUFFERED_BYTES) == 2 * (len(request.content) - 1))
        assert service.client.send(request).json()["code"] == "unsupported_format"
        (evicted,), _, _ = select.select(stalled, [], [], 60)
        assert read_error(evicted) == (503, "queue_full")
        assert service.get_metric(UPLOADS) == 1


def test_jobs_of_disconnected_clients_are_dropped(service, wait_until):
    with service.send_raw(service.build_upload("read", "block")):
        wait_until(lambda: fakes.BLOCK in list_started_widths(service))
        with service.send_raw(service.build_upload("read", "no_cheque")):
            wait_until(lambda: service.get_metric(ADMITTED) == 2)
        wait_until(lambda: service.get_metric(ADMITTED) == 1)
    wait_until(lambda: service.get_metric(ADMITTED) == 0)
    # The held job never ends by itself, so the only worker is free only if that job was stopped.
    assert service.post("read", timeout=60).status_code == 200
    assert fakes.NO_CHEQUE not in list_started_widths(service)


@pytest.mark.parametrize(
    ("behavior", "code"), [("crash", "worker_crashed"), ("raise_error", "internal_error")]
)
def test_worker_failure_costs_one_request_and_discloses_nothing(service, behavior, code):
    failed, following = service.post("read", behavior, name="private.tif"), service.post("read")
    assert (failed.status_code, failed.json()["code"], following.status_code) == (500, code, 200)
    assert not any(secret in service.log + failed.text for secret in ("003456789012", "private"))


def test_timeout_ends_stalled_uploads_and_stuck_jobs(start_service):
    service = start_service(timeout=2)
    with service.send_raw(service.build_upload("read"), b"--") as stalled:
        stuck = service.post("read", "block")
        assert read_error(stalled) == (408, "upload_timeout")
    assert (stuck.status_code, stuck.json()["code"]) == (500, "timeout")
    assert service.post("locate", "no_cheque").status_code == 200


def test_shutdown_finishes_admitted_requests_and_stops_workers(start_service, wait_until):
    service = start_service()
    workers = psutil.Process(service.process.pid).children()
    with ThreadPoolExecutor() as clients:
        admitted = [clients.submit(service.post, "read", "block") for _ in range(2)]
        wait_until(lambda: service.get_metric(ADMITTED) == 2)
        os.killpg(service.process.pid, signal.SIGTERM)
        wait_until(lambda: "Shutting down" in service.log)
        (service.directory / "go").touch()
    assert [future.result().status_code for future in admitted] == [200, 200]
    service.process.wait(120)
    wait_until(lambda: not any(map(is_alive, workers)))
