"""Fixtures that run the service in a subprocess, and validate its responses against its OpenAPI schemas."""

import io
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import fakes
import httpx
import pytest
from jsonschema import Draft202012Validator
from PIL import Image

from chequefields.synthesis import generate

TIMEOUT = 120


def wait_until(condition):
    """Poll `condition` and return its first true result."""
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"the condition was still false after {TIMEOUT} seconds"
        time.sleep(0.02)
    return result


@dataclass
class Service:
    process: subprocess.Popen
    client: httpx.Client
    directory: Path

    def build_upload(self, endpoint, *behaviors, content=None, name="a.tif", **arguments):
        """Return a request for `content`, or for a TIFF with one page for each of the fakes' `behaviors`."""
        if content is None:
            widths = [
                fakes.CHEQUE_WIDTH if behavior == "cheque" else getattr(fakes, behavior.upper())
                for behavior in behaviors or ["cheque"]
            ]
            first, *rest = (Image.new("L", (width, 184), "white") for width in widths)
            first.save(content := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
        request = self.client.build_request(
            "POST", f"/v1/{endpoint}", files={"file": (name, content)}, **arguments
        )
        request.read()
        return request

    def post(self, endpoint, *behaviors, **arguments):
        return self.client.send(self.build_upload(endpoint, *behaviors, **arguments))

    @contextmanager
    def send_raw(self, request, body=None):
        """Send the headers of `request` and `body` (by default its own), and yield the open socket."""
        headers = b"".join(b"%s: %s\r\n" % header for header in request.headers.raw)
        head = b"POST %s HTTP/1.1\r\n%s\r\n" % (request.url.raw_path, headers)
        with socket.create_connection(("127.0.0.1", request.url.port), TIMEOUT) as connection:
            connection.sendall(head + (request.content if body is None else body))
            yield connection

    def get_metric(self, name):
        match = re.search(f"^{re.escape(name)} (.+)", self.client.get("/metrics").text, re.MULTILINE)
        return float(match[1]) if match else 0

    def is_ready(self):
        assert self.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return self.client.get("/health").is_success

    @property
    def log(self):
        return (self.directory / "log").read_text()


def validate_response(description, response):
    """Assert that `response` matches the OpenAPI `description`, and has no key that it omits."""
    status = str(response.status_code)
    for template, operations in description["paths"].items():
        operation = operations.get(response.request.method.lower())
        if operation and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), response.url.path):
            documented = operation["responses"].get(status) or operation["responses"][f"{status[0]}XX"]
            if response.read():
                media_type = response.headers["content-type"].partition(";")[0]
                assert media_type in documented["content"]
                if media_type == "application/json":
                    schema = documented["content"][media_type]["schema"] | {
                        "components": description["components"]
                    }
                    Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER).validate(
                        response.json()
                    )
            return


def fetch_strict_description(client):
    description = client.get("/openapi.json").json()
    for schema in description["components"]["schemas"].values():
        if "properties" in schema:
            schema.setdefault("additionalProperties", False)
    return description


@contextmanager
def run_service(directory, command=None, **settings):
    """Run `python COMMAND --port PORT` or, without a command, the fake models' service with `settings`."""
    if not find_spec("fastapi"):
        pytest.skip("needs the extra 'serve'")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if command:
        arguments = [*command, "--port", str(port)]
    else:
        arguments = [Path(__file__).with_name("fake_service.py"), json.dumps({"port": port, **settings})]
    python_path = os.pathsep.join(filter(None, [str(Path(fakes.__file__).parent), os.getenv("PYTHONPATH")]))
    with (directory / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=directory,
            env=os.environ | {"PYTHONPATH": python_path, "CHEQUEFIELDS_REGISTER": ":memory:"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=TIMEOUT, trust_env=False) as client:
            service = Service(process, client, directory)
            wait_until(service.is_ready)
            client.event_hooks["response"].append(
                partial(validate_response, fetch_strict_description(client))
            )
            yield service
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    with run_service(tmp_path_factory.mktemp("service"), queue=1) as service:
        yield service


@pytest.fixture(scope="session")
def keyed_service(tmp_path_factory):
    with run_service(tmp_path_factory.mktemp("keyed"), api_key="sesame") as service:
        yield service


@pytest.fixture(scope="session")
def bundled_service(tmp_path_factory):
    command = ["-m", "chequefields", "serve", "--workers", "1"]
    with run_service(tmp_path_factory.mktemp("bundled"), command) as service:
        yield service


@pytest.fixture
def start_service(tmp_path):
    with ExitStack() as stack:
        yield lambda *command, **settings: stack.enter_context(run_service(tmp_path, command, **settings))


@pytest.fixture(name="wait_until")
def wait_until_fixture():
    return wait_until


@pytest.fixture(scope="session")
def generated_scan(tmp_path_factory):
    Image.fromarray(generate(3).image).save(path := tmp_path_factory.mktemp("scan") / "<i>चेक.jpg")
    return path
