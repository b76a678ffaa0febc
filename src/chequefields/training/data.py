"""Batch loading: worker processes, and a replay buffer for devices that outpace them."""

import itertools
import mmap
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from chequefields.synthesis.rng import RandomGenerator

Arrays = dict[str, NDArray[Any]]
Batch = dict[str, Tensor]
BatchBuilder = Callable[[RandomGenerator], Arrays]
CAN_FORK = sys.platform == "linux"
_PREFETCH_COUNT = 4
_REPLAY_WINDOW = 0.6
"""Rows are replayed from this most recent fraction of all rows, so that the first are not overused."""


class _FunctionDataset[T](Dataset[T]):
    def __init__(self, function: Callable[[int], T]) -> None:
        self._function = function

    def __getitem__(self, index: int) -> T:
        cv2.setNumThreads(1)  # The images are too small to share among threads.
        return self._function(index)


def _keep_item[T](item: T) -> T:
    """Arrays cross processes as NumPy: tensors would need /dev/shm, which containers keep small."""
    return item


def _map_in_workers[T](function: Callable[[int], T], first_index: int, worker_count: int) -> Iterable[T]:
    """Return `function(index)` for each index from `first_index` on, in order."""
    return DataLoader(
        _FunctionDataset(function),
        batch_size=None,
        sampler=range(first_index, sys.maxsize),
        num_workers=worker_count,
        collate_fn=_keep_item,
        multiprocessing_context="fork" if CAN_FORK and worker_count else None,
        prefetch_factor=_PREFETCH_COUNT if worker_count else None,
        generator=torch.Generator(),  # Leaves the global generator, which the trainer seeds, untouched.
    )


def _build_seeded(build_batch: BatchBuilder, seed: int | str, index: int) -> Arrays:
    return build_batch(RandomGenerator(f"{seed}/{index}"))


def load_batches(
    build_batch: BatchBuilder, seed: int, first_step: int, worker_count: int
) -> Generator[Batch]:
    """Yield a new batch for each step from `first_step` on. It depends only on `seed` and the step."""
    for arrays in _map_in_workers(partial(_build_seeded, build_batch, seed), first_step, worker_count):
        yield {name: torch.from_numpy(array) for name, array in arrays.items()}


def replay_batches(
    build_batch: BatchBuilder,
    seed: int,
    first_step: int,
    worker_count: int,
    batch_size: int | None,
    capacity_bytes: int,
) -> Generator[Batch]:
    """Yield random rows of recent batches, while forked workers keep writing new ones to shared memory.

    The arrays of a batch must have fixed shapes with the same first axis. The result depends on timing.

    Args:
        batch_size: The rows in each yielded batch; by default as many as `build_batch` returns.
        capacity_bytes: The size of the ring buffer.
    """
    build_chunk = partial(_build_seeded, build_batch, f"{seed}/{first_step}")
    example = build_chunk(0)
    chunk_size, in_flight_count = len(next(iter(example.values()))), worker_count * _PREFETCH_COUNT + 2
    slot_count = max(capacity_bytes // sum(array.nbytes for array in example.values()), 4 * in_flight_count)
    ring = {
        name: np.frombuffer(mmap.mmap(-1, slot_count * array.nbytes), array.dtype).reshape(
            -1, *array.shape[1:]
        )
        for name, array in example.items()
    }
    chunk_count, is_closed, is_ready = 0, threading.Event(), threading.Event()
    rng = np.random.default_rng([seed, first_step])

    def write_chunk(index: int) -> None:
        start = index % slot_count * chunk_size
        for name, array in build_chunk(index).items():
            ring[name][start : start + chunk_size] = array

    chunks = iter(_map_in_workers(write_chunk, 0, worker_count))

    def count_chunks() -> None:
        nonlocal chunk_count
        try:
            for _ in itertools.takewhile(lambda _: not is_closed.is_set(), chunks):
                chunk_count += 1
                if chunk_count >= in_flight_count:
                    is_ready.set()
        finally:
            is_ready.set()

    def sample_batch() -> Batch:
        is_ready.wait()
        if counter.done() or chunk_count < in_flight_count:
            counter.result()  # Raises a worker's exception.
        row_count = chunk_count * chunk_size
        window = min(round(row_count * _REPLAY_WINDOW), (slot_count - 2 * in_flight_count) * chunk_size)
        rows = (row_count - 1 - rng.integers(window, size=batch_size or chunk_size)) % (
            slot_count * chunk_size
        )
        batch = {name: torch.from_numpy(array[rows]) for name, array in ring.items()}
        return {name: t.pin_memory() for name, t in batch.items()} if torch.cuda.is_available() else batch

    with ThreadPoolExecutor(2) as executor:
        counter = executor.submit(count_chunks)
        pending = deque(executor.submit(sample_batch) for _ in range(_PREFETCH_COUNT))
        try:
            while True:
                pending.append(executor.submit(sample_batch))
                yield pending.popleft().result()
        finally:
            is_closed.set()
