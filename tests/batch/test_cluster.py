"""`cluster`. Ray starts only in isolated/ray_and_s3.py, inside a network namespace."""

import json
import os
import stat
import subprocess
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path
from unittest import mock

import fakes
import pytest

from chequefields.batch.ray_session import open_ray_session
from chequefields.batch.scheduler import PageScheduler

parquet = pytest.importorskip("pyarrow.parquet")
from chequefields.batch.object_storage import StorageDirectory

ISOLATED_DIRECTORY = Path(__file__).with_name("isolated")
ON = ("--on", "2026-03-10")


@pytest.fixture
def archive(command):
    fakes.write_fake_scan("in/a.tif", "1", "1", fakes.NO_CHEQUE)
    fakes.write_fake_scan("in/b/duplicate.dat", "1")
    fakes.write_fake_scan("in/c.tif", "2")
    Path("in/d.jpg").touch()
    Path("in/notes.txt").write_text("not an image")
    return Path("in").resolve()


@pytest.fixture
def cluster(command, archive, fake_models, monkeypatch):
    """Run `cluster` on the archive without Ray, with one Parquet part for each file."""

    def execute_without_ray(job, inputs, source, *_):
        with closing(PageScheduler(job, 1)) as scheduler:
            yield from scheduler.map(source.fetch_content(item, job.models.limits) for item in inputs)

    monkeypatch.setattr("chequefields.batch.ray_executor.execute_on_ray", execute_without_ray)
    monkeypatch.setattr("chequefields.batch.parquet_output.ROWS_PER_PART", 1)
    return lambda *arguments, source=archive: command("cluster", source, "--output", "out", *arguments)


@pytest.fixture
def mock_ray(monkeypatch, tmp_path):
    """Replace the `ray` module, and restore the environment afterwards."""
    monkeypatch.setitem(sys.modules, "ray", ray := mock.Mock())
    with mock.patch.dict(os.environ, RAY_TMPDIR=str(tmp_path), RAY_ADDRESS=""):
        yield ray


def read_lines():
    return [json.loads(line) for line in parquet.read_table("out")["json"].drop_null().to_pylist()]


@pytest.mark.ray
@pytest.mark.slow
@pytest.mark.timeout(900)
def test_ray_and_s3_in_a_loopback_namespace(tmp_path):
    for module in ("moto", "flask"):
        pytest.importorskip(module)
    run = ISOLATED_DIRECTORY / "run"
    if sys.platform != "linux" or subprocess.run([run, "true"], check=False).returncode:
        pytest.skip("needs unshare, ip and permission to create namespaces")
    result = subprocess.run(
        [
            run,
            sys.executable,
            "-m",
            "pytest",
            "--basetemp",
            tmp_path / "tests",
            run.with_name("ray_and_s3.py"),
        ],
        env=os.environ | {"NETWORK_GUARD_LOG": str(tmp_path / "guard.jsonl")},
        check=False,
    )
    assert result.returncode == 0


@pytest.mark.parametrize("address", [None, "local"])
def test_ray_session_sets_loopback_and_a_token_before_a_local_start(mock_ray, address):
    home, environment = os.environ["HOME"], {}
    mock_ray.init.side_effect = lambda *_, **__: environment.update(os.environ)
    with open_ray_session(address):
        assert os.environ["HOME"] == home
        assert Path(environment["HOME"], "ray_bootstrap_config.yaml").is_file()
    assert (environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"], environment["RAY_AUTH_MODE"]) == ("0", "token")
    assert mock_ray.init.call_args.args == ("local",)
    assert not Path(environment["HOME"]).exists()
    mock_ray.shutdown.assert_called_once()


@pytest.mark.parametrize(
    ("address", "variable", "expected"),
    [("head:1", "head:2", "head:1"), (None, "head:2", "head:2"), (None, "", "auto")],
)
def test_ray_session_joins_a_cluster_without_the_local_settings(
    mock_ray, tmp_path, address, variable, expected
):
    (tmp_path / "ray").mkdir()
    (tmp_path / "ray/ray_current_cluster").write_text("head:3")
    os.environ["RAY_ADDRESS"] = variable
    with open_ray_session(address):
        assert not {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_AUTH_TOKEN"} & os.environ.keys()
    assert mock_ray.init.call_args.args == (expected,)
    assert "runtime_env" not in mock_ray.init.call_args.kwargs


def test_cluster_command_does_not_import_ray_before_its_session():
    code = "import sys, chequefields.cli, chequefields.batch.ray_executor; sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_storage_directory_with_a_non_utf8_name_lists_every_file(archive):
    (archive / os.fsdecode(b"caf\xe9.jpg")).touch()
    assert len(list(StorageDirectory.from_uri(str(archive)).iter_inputs())) == 5


def test_parquet_output_has_typed_columns_and_is_owner_only(cluster):
    cluster(*ON)
    row = parquet.read_table("out").to_pylist()[0]
    assert (row["amount"], row["date"], row["serial"]) == (Decimal("125000.50"), fakes.DAY, "000001")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (Path("out"), *Path("out").iterdir())} == {
        0o700,
        0o600,
    }


def test_resume_continues_after_the_last_part(cluster, archive):
    cluster(*ON, source=archive.as_uri())
    expected = read_lines()
    for part in sorted(Path("out").iterdir())[1:]:
        part.unlink()
    cluster("--resume", source=archive.as_uri())
    assert read_lines() == expected


def test_resume_with_a_deleted_middle_part_overwrites_no_other(cluster):
    cluster(*ON)
    expected_sources = sorted(line["source"] for line in read_lines())
    Path("out/part-000001.parquet").unlink()
    cluster("--resume")
    assert sorted(line["source"] for line in read_lines()) == expected_sources


@pytest.mark.parametrize("rows_per_part", [1, 100])
def test_resume_replaces_the_error_of_a_file_that_was_completed(cluster, monkeypatch, rows_per_part):
    monkeypatch.setattr("chequefields.batch.parquet_output.ROWS_PER_PART", rows_per_part)
    cluster(*ON)
    *other_lines, error_line = read_lines()
    fakes.write_fake_scan("in/d.jpg", "3")
    assert cluster("--resume").status == 0
    *kept_lines, new_line = read_lines()
    assert kept_lines == other_lines
    assert (error_line["status"], new_line["status"], new_line["source"]) == (
        "error",
        "ok",
        error_line["source"],
    )


def test_resume_with_a_damaged_part_is_a_usage_error(cluster):
    cluster(*ON)
    Path("out/part-000001.parquet").write_text("damaged")
    run = cluster("--resume")
    assert (run.status, "part-000001.parquet is damaged" in run.err) == (2, True)


def test_existing_output_is_replaced_only_by_overwrite_with_a_readable_input(cluster):
    cluster(*ON)
    expected = read_lines()
    refused = [
        cluster(),
        cluster("--overwrite", source="absent"),
        cluster("--overwrite", "--max-megabytes", 1e-4),
    ]
    assert ([run.status for run in refused], read_lines()) == ([2, 2, 2], expected)
    cluster("--overwrite", "--locate-only")
    assert ["on" in line for line in read_lines()] == [False] * len(expected)


def test_oversized_file_gets_an_error_row(cluster):
    cluster("--locate-only", "--max-megabytes", 1e-4)
    assert ["too large" in line["error"] for line in read_lines()] == [True, True, True, False]
