"""Execution of a batch on Ray Data."""

import json
import logging
import math
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched

import pyarrow as pa

from chequefields.batch.inputs import Input, InputList
from chequefields.batch.jobs import PagesJob
from chequefields.batch.object_storage import StorageDirectory
from chequefields.batch.ray_session import open_ray_session
from chequefields.batch.scheduler import PageScheduler
from chequefields.results import Page

_MAX_FILES_PER_BLOCK = 64
_MIN_BLOCKS_PER_ACTOR = 4
"""Keeps every actor busy when the files are few and long."""
_MAX_FILES_PER_DATASET = 200_000
"""Bounds the driver's memory, at the cost of restarting the actors."""
_PREFETCH_COUNT = 3
"""Files that an actor downloads while it processes another, to hide the storage's latency."""


def execute_on_ray(
    job: PagesJob,
    inputs: InputList,
    source: StorageDirectory,
    address: str | None = None,
    actor_count: int | None = None,
    timeout: float | None = None,
) -> Generator[list[Page]]:
    """Yield the pages of each input, in input order. Ray is shut down when the generator ends or is closed.

    Args:
        job: What each actor does with a file.
        inputs: The files. Only their names are sent to the actors.
        source: The directory from which each actor fetches its own files.
        address: See `open_ray_session`.
        actor_count: The number of actors; by default one for each core of the cluster.
        timeout: See `PageScheduler`.
    """
    if not inputs:
        return
    with open_ray_session(address):
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = False
        actor_count = actor_count or max(1, int(ray.cluster_resources().get("CPU", 0)))
        for files in batched(inputs, _MAX_FILES_PER_DATASET, strict=False):
            rows = [{"name": file.name, "error": file.error or ""} for file in files]
            dataset = ray.data.from_items(rows, override_num_blocks=_count_blocks(files, actor_count))
            results = dataset.map_batches(
                _FileActor,
                fn_constructor_args=(job, source, timeout),
                compute=ray.data.ActorPoolStrategy(size=min(actor_count, len(files))),
                num_cpus=1,
                batch_size=None,
                batch_format="pyarrow",
            )
            for batch in results.iter_batches(batch_size=None, batch_format="pyarrow"):
                for serialized_pages in batch["pages"].to_pylist():
                    yield [Page.from_dict(page) for page in json.loads(serialized_pages)]


def _count_blocks(files: Sequence[Input], actor_count: int) -> int:
    block_count = max(math.ceil(len(files) / _MAX_FILES_PER_BLOCK), _MIN_BLOCKS_PER_ACTOR * actor_count)
    return min(block_count, len(files))


class _FileActor:
    """Runs the job in a child process, because Ray retries indefinitely a file that crashes the actor."""

    def __init__(self, job: PagesJob, source: StorageDirectory, timeout: float | None) -> None:
        self._scheduler = PageScheduler(job, 1, timeout)
        self._fetch_content = partial(source.fetch_content, limits=job.models.limits)

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        """Yield one row for each row of `batch`, with the file's pages as a JSON list."""
        inputs = (Input(**row) for row in batch.to_pylist())
        with ThreadPoolExecutor(_PREFETCH_COUNT) as threads:
            fetched_inputs = threads.map(self._fetch_content, inputs, buffersize=_PREFETCH_COUNT)
            for pages in self._scheduler.map(fetched_inputs):
                yield pa.table({"pages": [json.dumps([page.to_dict() for page in pages])]})
