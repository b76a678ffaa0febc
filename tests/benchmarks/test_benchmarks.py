import json
import subprocess
import sys
from pathlib import Path

import pytest

from chequefields.synthesis.dataset import GenerationConfig, generate_dataset

pytestmark = pytest.mark.slow


def run_module(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout


def parse_rows(markdown):
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines[2:]]


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scans")
    list(generate_dataset(directory, 4, GenerationConfig(5, ("leaf",)), 1))
    return directory


def test_cold_start_section_reports_time_and_memory():
    rows = parse_rows(run_module("benchmarks", "start", "--effort", "0.01"))
    assert [row[0] for row in rows] == ["`chequefields locate`", "`chequefields read`"]
    assert all(float(seconds) > 0 and 20 < float(megabytes) < 1000 for _, seconds, megabytes in rows)


def test_derived_sets_labels_follow_images(scans, tmp_path, command):
    run_module("benchmarks.derived_sets", scans, tmp_path)
    assert command("evaluate", "turned", "--output", "report").status == 0
    assert json.loads(Path("report/report.json").read_bytes())["boxes"]["six"]["iou"]["value"] > 0.8
    items = command("read", "clearing/images", "--clearing").lines
    assert [len(item["cheques"]) for item in items] == [1] * 4


def test_verdicts_counts_every_cheque(scans, tmp_path, command):
    command("read", scans / "images", "--output", "read.jsonl")
    rows = parse_rows(run_module("benchmarks.verdicts", scans, tmp_path / "read.jsonl"))
    assert 1 <= sum(int(row[2]) for row in rows if row[0] == "kyc") <= 4
    assert all(int(count) == sum(map(int, verdict_counts)) for _, _, count, *verdict_counts in rows)


def test_faulty_cheques_edits_are_seeded_and_counted(scans, tmp_path):
    tables = [
        run_module("benchmarks.faulty_cheques", scans, "--kind", "void, stamped", "--output", tmp_path / name)
        for name in ("first", "second")
    ]
    first, second = (
        [path.read_bytes() for path in sorted((tmp_path / name).iterdir())] for name in ("first", "second")
    )
    assert first == second and len(set(first)) == 4
    control, edited, total = parse_rows(tables[0])
    assert control[1] == control[5] == edited[1] == "4" and control[2] == control[3] == edited[2]
    assert total[1:] == edited[1:]
