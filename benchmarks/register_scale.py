"""The register's latency when it is large: `python -m benchmarks.register_scale DIRECTORY [ITEM_COUNT]`.

One cheque is read, and its row is copied with other serial numbers, days and verdicts. To keep the file
small, only the copies in review, which are the ones listed, have results, and only new items have images.
"""

import datetime
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from chequefields import ChequeFields
from chequefields.register import ItemFilter, Register

_EXAMPLE_PATH = Path(__file__).parents[1] / "examples" / "cheque.jpg"
_FIRST_DAY = datetime.date(2024, 1, 1)
_REPEAT_COUNT = 100
_PAGE_SIZE = 26
_REVIEW_STRIDE = 25
_COPY_SCRIPT = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000; BEGIN;
WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {item_count})
INSERT INTO items SELECT n, lower(hex(randomblob(32))), 1, 1, recorded_at, settings_digest, 0, n,
    date('{first_day}', '+' || (n / 1000) || ' days'),
    iif(n % {stride}, 'pass', 'review'), purpose, amount,
    printf('%06d %09d 10', n % 1000000, abs(random()) % 1000000000), printf('%012d', abs(random()) % 100000),
    NULL, iif(n % {stride}, '', result), iif(n % {stride}, '', reading)
    FROM numbers, items WHERE items.id = 1;
INSERT INTO occurrences
    SELECT sequence, micr, account_number, NULL, NULL, file_digest, 1, x'61' FROM items WHERE id > 1;
REPLACE INTO counts SELECT day, queue, count(*) FROM items GROUP BY day, queue;
COMMIT;
"""


def report_latency(label: str, operation: Callable[[int], object]) -> None:
    """Print the median and 95th percentile wall time, and the mean CPU time, in milliseconds."""
    durations, cpu_start = [], time.process_time()
    for index in range(_REPEAT_COUNT):
        start = time.perf_counter()
        operation(index)
        durations.append(1000 * (time.perf_counter() - start))
    cpu_time = 1000 * (time.process_time() - cpu_start) / _REPEAT_COUNT
    percentile_95 = statistics.quantiles(durations, n=20)[-1]
    print(f"| {label} | {statistics.median(durations):.1f} | {percentile_95:.1f} | {cpu_time:.1f} |")


def measure_register(path: Path, item_count: int) -> None:
    (page,) = ChequeFields().read(_EXAMPLE_PATH, keep_images=True)
    with Register(path) as register:
        register.record_page(page)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            _COPY_SCRIPT.format(item_count=item_count, first_day=_FIRST_DAY, stride=_REVIEW_STRIDE)
        )
    with Register(path) as register:

        def list_queue(item_filter: ItemFilter, after_id: int = 0) -> None:
            register.count_items(item_filter.on)
            register.list_summaries(item_filter, after_id, _PAGE_SIZE)

        def get_day(index: int) -> datetime.date:
            return _FIRST_DAY + datetime.timedelta(index * item_count // 1000 // _REPEAT_COUNT)

        print(f"| {item_count} items, ms | median | 95th percentile | CPU |\n|---|---|---|---|")
        operations: dict[str, Callable[[int], object]] = {
            "record a cheque": lambda i: register.record_page(replace(page, file_digest=str(i))),
            "correct one": lambda i: register.correct_item(
                (i + 1) * _REVIEW_STRIDE, 0, "user", "attribute", "signed", True
            ),
            "counts and a page of the queue": lambda i: list_queue(
                ItemFilter("review"), i * item_count // _REPEAT_COUNT
            ),
            "the same for one day": lambda i: list_queue(ItemFilter("review", get_day(i))),
            "the same for a cheque number": lambda i: list_queue(
                ItemFilter(number=f"{(i + 1) * _REVIEW_STRIDE:06}")
            ),
        }
        for label, operation in operations.items():
            report_latency(label, operation)


if __name__ == "__main__":
    with TemporaryDirectory(dir=sys.argv[1]) as directory:
        measure_register(Path(directory, "register.sqlite"), int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
