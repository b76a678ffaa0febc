import json
import os
import random
from contextlib import closing
from dataclasses import dataclass

import fakes
import pytest
from fakes import BLOCK, CRASH, RAISE_ERROR, VALUES, write_fake_scan

from chequefields import workers
from chequefields.batch import scheduler
from chequefields.batch.inputs import Input
from chequefields.batch.jobs import Job

pytestmark = pytest.mark.usefixtures("fake_models")


@dataclass(frozen=True)
class IdentifyingJob(Job):
    def run(self, source, name, fingerprint):
        return name, source.number, os.getpid()

    def create_error_result(self, page):
        return page.source, page.page, page.error


def run_scheduler(paths, worker_count):
    with closing(scheduler.PageScheduler(IdentifyingJob(fakes.Models()), worker_count)) as page_scheduler:
        return [list(results) for results in page_scheduler.map(Input(str(path)) for path in paths)]


@pytest.mark.parametrize("worker_count", [1, 3])
def test_scheduler_yields_every_page_in_order(tmp_path, monkeypatch, worker_count):
    monkeypatch.setattr(scheduler, "_MAX_BUFFERED_RESULTS", 1)
    page_counts = random.Random(worker_count).choices([1, 1, 2, 3, 12], k=25)
    paths = [
        write_fake_scan(tmp_path / str(index), *["1"] * count) for index, count in enumerate(page_counts)
    ]
    assert [[result[:2] for result in results] for results in run_scheduler(paths, worker_count)] == [
        [(str(path), number) for number in range(1, count + 1)]
        for path, count in zip(paths, page_counts, strict=True)
    ]


def test_scheduler_spreads_one_file_over_the_workers(tmp_path):
    (results,) = run_scheduler([write_fake_scan(tmp_path / "a", *["1"] * 6)], 3)
    assert len({process_id for _, _, process_id in results}) == 3


def test_crash_or_exception_costs_only_its_page(command):
    write_fake_scan("in/a.tif", CRASH)
    write_fake_scan("in/b.tif", CRASH, "1", RAISE_ERROR, "2")
    run = command("locate", "in", "--workers", 2)
    statuses = [(line["page"], line["status"]) for line in run.lines]
    assert statuses == [(None, "error"), (1, "error"), (2, "ok"), (3, "error"), (4, "ok")]
    assert "worker died" in run.lines[1]["error"]
    assert VALUES["acno"] not in json.dumps(run.lines) + run.err


def test_single_file_is_isolated_in_a_spawned_worker(command, monkeypatch):
    monkeypatch.setattr(workers, "_is_fork_safe", lambda: False)
    lines = command("locate", write_fake_scan("a.tif", "1", CRASH), "--workers", 1).lines
    assert [line["status"] for line in lines] == ["ok", "error"]


@pytest.mark.parametrize("pages", [[BLOCK], [BLOCK] * 50])
def test_timeout_bounds_a_whole_single_file(command, pages):
    lines = command("locate", write_fake_scan("a.tif", *pages), "--timeout", 0.5).lines
    assert [line["error"] for line in lines] == ["the file took too long: the timeout is 0.5 seconds"] * len(
        pages
    )
