"""Tests that start Ray and an S3 server. They are collected only by test_cluster.py, through `run`."""

import ipaddress
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import boto3
import fakes
import psutil
import pytest
from moto.server import create_backend_app
from pyarrow import BufferReader, parquet
from werkzeug.serving import make_server

from chequefields.batch.scheduler import PageScheduler

assert [name for _, name in socket.if_nameindex()] == ["lo"], "start these tests through isolated/run"
assert hasattr(sys.modules.get("sitecustomize"), "block_foreign_hosts"), "the network guard is not loaded"

GUARD_LOG = Path(os.environ["NETWORK_GUARD_LOG"])
ACCESS_KEY = "dummy-key"
ON = ("--on", "2026-03-10")


@dataclass
class S3Server:
    """moto's S3 server, which here refuses a request without ACCESS_KEY, and any for `denied_keys`."""

    denied_keys: set = field(default_factory=set)

    def __post_init__(self):
        self.app = create_backend_app("s3")
        self.server = make_server("127.0.0.1", 0, self, threaded=True)
        self.endpoint = f"127.0.0.1:{self.server.port}"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://{self.endpoint}",
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key="dummy-secret",
        )

    def __call__(self, environ, start_response):
        has_key = f"Credential={ACCESS_KEY}/" in environ.get("HTTP_AUTHORIZATION", "")
        if has_key and environ["PATH_INFO"].rpartition("/")[2] not in self.denied_keys:
            return self.app(environ, start_response)
        start_response("403 Forbidden", [("Content-Length", "0")])
        return []

    def get_uri(self, path):
        return f"s3://{path}?endpoint_override={self.endpoint}&scheme=http&region=us-east-1"

    def read_lines(self, prefix):
        lines = []
        for entry in self.client.list_objects_v2(Bucket="results", Prefix=f"{prefix}/part-")["Contents"]:
            content = self.client.get_object(Bucket="results", Key=entry["Key"])["Body"].read()
            lines += parquet.read_table(BufferReader(content))["json"].drop_null().to_pylist()
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="module", autouse=True)
def home_directory(tmp_path_factory):
    """The only credentials are in ~/.aws/credentials, so an actor with another home directory has none."""
    home = tmp_path_factory.mktemp("home")
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text(
        f"[default]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key=dummy-secret\n"
    )
    # pytest's own directories are too deep for Ray's Unix socket paths.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir="/tmp") as ray_directory:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_TMPDIR", ray_directory)
        patch.setenv("PYTHONPATH", str(Path(fakes.__file__).parent), prepend=os.pathsep)
        yield home


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    directory = tmp_path_factory.mktemp("archive")
    fakes.write_fake_scan(directory / "a.tif", "1", "1", fakes.NO_CHEQUE)
    fakes.write_fake_scan(directory / "b/duplicate.dat", "1")
    fakes.write_fake_scan(directory / "b/crash.tif", fakes.CRASH)
    fakes.write_fake_scan(directory / "c चेक+100%.tif", "2")
    (directory / "d.jpg").touch()
    (directory / "notes.txt").write_text("not an image")
    return directory


@pytest.fixture(scope="module")
def s3(archive):
    s3 = S3Server()
    threading.Thread(target=s3.server.serve_forever, daemon=True).start()
    for bucket in ("archive", "results"):
        s3.client.create_bucket(Bucket=bucket)
    for path in archive.rglob("*.*"):
        s3.client.put_object(
            Bucket="archive", Key=f"2026/{path.relative_to(archive)}", Body=path.read_bytes()
        )
    yield s3
    s3.server.shutdown()


@pytest.fixture(autouse=True)
def clear_guard_log():
    GUARD_LOG.write_text("")


def start_command(*arguments):
    return subprocess.Popen(
        [
            sys.executable,
            "-c",
            "import fakes; fakes.install(setattr); fakes.cli.main()",
            *map(str, arguments),
        ],
        stderr=subprocess.PIPE,
        text=True,
    )


def read_guard_records(key):
    return [record for record in map(json.loads, GUARD_LOG.read_text().splitlines()) if key in record]


def list_listening_addresses():
    connections = psutil.net_connections("tcp")
    return {connection.laddr for connection in connections if connection.status == psutil.CONN_LISTEN}


def test_network_guard_blocks_a_foreign_name():
    with pytest.raises(OSError, match="network guard"):
        sys.audit("socket.getaddrinfo", "other.invalid", 80, 0, 0, 0)  # raises only the event
    assert [record["blocked"] for record in read_guard_records("blocked")] == ["other.invalid"]


def test_default_start_is_local_and_matches_a_single_machine(s3, archive, home_directory, tmp_path):
    process = start_command("cluster", s3.get_uri("archive/2026"), "-o", s3.get_uri("results/ray"), *ON)
    addresses = set()
    while process.poll() is None:
        addresses |= list_listening_addresses()
        time.sleep(0.2)
    messages = process.communicate()[1]
    assert process.returncode == 1, messages

    assert len(addresses) > 3
    assert [address for address in addresses if not ipaddress.ip_address(address.ip).is_loopback] == []
    assert read_guard_records("blocked") == []
    # The dashboard process would send the metadata requests just before it logs this message.
    assert any("dashboard.py" in str(record) for record in read_guard_records("guarded"))
    dashboard_log = Path(os.environ["RAY_TMPDIR"], "ray/session_latest/logs/dashboard.log")
    assert "Usage reporting is disabled" in dashboard_log.read_text()
    assert [path.name for path in home_directory.iterdir()] == [".aws"]

    start_command("read", archive, *ON, "-o", tmp_path / "expected.jsonl").communicate()
    expected = (tmp_path / "expected.jsonl").read_text().replace(str(archive), "s3://archive/2026")
    assert s3.read_lines("ray") == [json.loads(line) for line in expected.splitlines()]


def test_default_address_joins_the_cluster_that_ray_start_made(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "dummy-token")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:1/",
    }
    options = ["--head", "--num-cpus=1", "--include-dashboard=false", "--disable-usage-stats"]
    subprocess.run([Path(sys.executable).with_name("ray"), "start", *options], env=environment, check=True)
    process = start_command("cluster", archive / "b", "--locate-only", "-o", tmp_path / "out")
    messages = process.communicate()[1]
    assert parquet.read_table(tmp_path / "out")["status"].to_pylist() == ["error", "ok"], messages
    assert len([record for record in read_guard_records("guarded") if "dashboard.py" in str(record)]) == 1


@pytest.mark.usefixtures("fake_models")
def test_resume_on_s3_retries_a_failed_download(s3, command, monkeypatch):
    def execute_without_ray(job, inputs, source, *_):
        with closing(PageScheduler(job, 1)) as scheduler:
            yield from scheduler.map(source.fetch_content(item, job.models.limits) for item in inputs)

    monkeypatch.setattr("chequefields.batch.ray_executor.execute_on_ray", execute_without_ray)
    arguments = "cluster", s3.get_uri("archive/2026"), "-o", s3.get_uri("results/resumed"), *ON
    monkeypatch.setattr(s3, "denied_keys", {"a.tif"})
    command(*arguments)
    assert "cannot be read" in s3.read_lines("resumed")[0]["error"]
    s3.denied_keys.clear()
    assert command(*arguments).status == 2
    command(*arguments, "--resume")
    statuses = [line["status"] for line in s3.read_lines("resumed") if line["source"].endswith("a.tif")]
    assert statuses == ["ok", "ok", "no_cheque"]
