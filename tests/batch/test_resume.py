import csv
import datetime
import json
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import fakes
import openpyxl
import pytest
from fakes import BLOCK, write_fake_scan

from chequefields.cli import option_groups

pytestmark = pytest.mark.usefixtures("fake_models")
ON = ("--on", "2026-03-10")
OUTPUT_NAMES = ["out.jsonl", "out.csv"]


def read_verdicts(name):
    """Return the source, and the verdict or else the status, of each line."""
    with Path(name).open(newline="") as file:
        if name.endswith(".csv"):
            return [(row["source"], row["verdict"] or row["status"]) for row in csv.DictReader(file)]
        pages = list(map(json.loads, file))
    return [
        (page["source"], page["cheques"][0]["verdict"] if page["cheques"] else page["status"])
        for page in pages
    ]


@contextmanager
def start_command(*arguments, output, line_count):
    """Run the command in another process until `output` has `line_count` lines, and kill it afterwards."""
    deadline = time.monotonic() + 120
    with subprocess.Popen([sys.executable, fakes.__file__, *arguments]) as process:
        try:
            while not (output.exists() and output.read_text().count("\n") == line_count):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "name"),
    [(("read", *ON), "out.csv"), (("read", *ON), "out.jsonl"), (("locate",), "out.csv")],
)
def test_resume_from_any_byte_gives_the_uninterrupted_output(command, scan_directory, arguments, name):
    arguments = (
        *arguments,
        write_fake_scan("'=odd.tif", "3"),
        "lost.jpg",
        "scans",
        "--output",
        name,
        "--resume",
    )
    expected_run = command(*arguments)
    expected = Path(name).read_bytes()
    line_ends = [index + 1 for index, byte in enumerate(expected) if byte == ord("\n")]
    for size in (0, 5, *line_ends, *random.Random(0).sample(range(len(expected)), 5)):
        Path(name).write_bytes(expected[:size])
        assert command(*arguments) == expected_run
        assert Path(name).read_bytes() == expected


@pytest.mark.parametrize("name", OUTPUT_NAMES)
def test_resume_requires_the_first_runs_settings(command, scan_directory, monkeypatch, name):
    command("read", "scans", "--output", name, *ON, "--purpose", "kyc", "--clearing")
    complete = Path(name).read_bytes()
    partial = complete[: len(complete) * 3 // 4]
    Path(name).write_bytes(partial)
    for changed_arguments in (
        ("read", "scans", "--on", "2026-03-11"),
        ("read", "scans", "--purpose", "payment"),
        ("read", "scans", "--valid-months", 6),
        ("read", "scans", "--holder", "Asha Rao"),
        ("read", Path("scans").absolute()),
        ("read", "scans", "-"),
        ("locate", "scans"),
    ):
        assert command(*changed_arguments, "--output", name, "--resume").status == 2
        assert Path(name).read_bytes() == partial
    monkeypatch.setattr(option_groups, "get_today_in_india", lambda: datetime.date(2030, 1, 1))
    assert "2026-03-10" in command("read", "scans", "--output", name, "--resume").err
    assert Path(name).read_bytes() == complete


def test_killed_run_locks_its_output_and_then_resumes_into_a_workbook(command):
    for name, page in zip("abcd", ["1", "2", BLOCK, "1"], strict=True):
        write_fake_scan(f"in/{name}.tif", page)
    arguments = "read", "in", "--output", "out.xlsx", "--workers", "1"
    with start_command(*arguments, *ON, output=Path("out.xlsx.unfinished"), line_count=2):
        for option in ("--resume", "--overwrite"):
            run = command(*arguments, option)
            assert run.status == 2
            assert "another run" in run.err
    Path("go").touch()
    assert "4 cheques (3 pass, 1 fail)" in command(*arguments, "--resume").err
    sources = [cell.value for cell in openpyxl.load_workbook("out.xlsx")["Cheques 1"]["A"][1:]]
    assert sources == [f"in/{name}.tif" for name in "abcd"]
    assert command(*arguments, "--resume").status == 2


def test_long_file_is_written_before_its_end_and_resumed_whole(command):
    write_fake_scan("a.tif", *map(str, range(1, 21)), BLOCK)
    arguments = "read", "a.tif", *ON, "--output", "out.jsonl", "--resume"
    with start_command(*arguments, output=Path("out.jsonl"), line_count=16):
        pass
    Path("go").touch()
    assert "1 file, 21 pages, 21 cheques (21 pass)" in command(*arguments).err
    assert len(read_verdicts("out.jsonl")) == 21


def test_resume_marks_a_copy_that_was_added_since_as_the_duplicate(command):
    write_fake_scan("in/m.tif", "1")
    command("read", "in", *ON, "--output", "out.csv")
    write_fake_scan("in/a.tif", "1")
    command("read", "in", "--output", "out.csv", "--resume")
    assert read_verdicts("out.csv") == [("in/m.tif", "pass"), ("in/a.tif", "fail")]


@pytest.mark.parametrize("name", OUTPUT_NAMES)
@pytest.mark.parametrize("reused", ["in/a.tif", "in/b.tif"])
def test_resume_adds_a_new_file_under_a_reused_name_and_keeps_the_old_result(command, name, reused):
    write_fake_scan("in/a.tif", "1")
    write_fake_scan("in/b.tif", "2")
    arguments = "read", "in", *ON, "--output", name, "--resume"
    command(*arguments)
    write_fake_scan(reused, "3")
    for _ in range(2):
        assert "3 files, 3 pages, 3 cheques (3 pass)" in command(*arguments).err
        assert read_verdicts(name) == [("in/a.tif", "pass"), ("in/b.tif", "pass"), (reused, "pass")]


@pytest.mark.parametrize("name", OUTPUT_NAMES)
@pytest.mark.parametrize("copied_fraction", [0, 0.1, 0.7])
def test_resume_replaces_the_results_of_a_half_copied_file(command, name, copied_fraction):
    path = Path(write_fake_scan("in/b.tif", "2", "3"))
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * copied_fraction)])
    write_fake_scan("in/a.tif", "1")
    write_fake_scan("in/c.tif", "4")
    write_fake_scan("in/d.tif", "5")
    arguments = "read", "in", *ON, "--output", name, "--resume"
    assert command(*arguments).status == 1
    path.write_bytes(content)
    assert command(*arguments).status == 0
    assert read_verdicts(name) == [(f"in/{stem}.tif", "pass") for stem in "acbbd"]


def test_resume_keeps_the_results_of_a_last_file_that_was_deleted(command):
    arguments = "read", write_fake_scan("a.tif"), *ON, "--output", "out.jsonl", "--resume"
    command(*arguments)
    Path("a.tif").unlink()
    command(*arguments)
    assert read_verdicts("out.jsonl") == [("a.tif", "pass"), ("a.tif", "error")]


def test_resume_retries_a_file_after_its_limit_is_raised(command):
    write_fake_scan("in/a.tif", "1", "2")
    write_fake_scan("in/b.tif", "3")
    arguments = "read", "in", *ON, "--output", "out.jsonl", "--resume"
    assert [command(*arguments, *options).status for options in (["--max-pages", 1], [])] == [1, 0]
    assert len(read_verdicts("out.jsonl")) == 3


def test_resume_continues_once_an_empty_directory_has_files(command):
    Path("in").mkdir()
    arguments = "read", "in", *ON, "--output", "out.csv", "--resume"
    assert command(*arguments).status == 1
    write_fake_scan("in/a.tif", "1")
    assert command(*arguments).status == 0
    assert read_verdicts("out.csv") == [("in/a.tif", "pass")]
