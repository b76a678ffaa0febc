"""Runs a task's training: its device, optimizer and batch loading."""

from collections.abc import Generator
from pathlib import Path

import torch
from torch import Tensor

from chequefields.system import get_cpu_count
from chequefields.training import data
from chequefields.training.optimizer import Muon
from chequefields.training.trainer import Schedule, Task, fit, has_bf16

_EMA_DECAY = 0.998


def select_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def train_task(
    task: Task,
    build_batch: data.BatchBuilder,
    schedule: Schedule,
    run_directory: Path,
    device: str | None = None,
    worker_count: int | None = None,
    seed: int = 0,
    *,
    replay_bytes: int = 0,
    batch_size: int | None = None,
    cuda_graph: bool = False,
) -> None:
    """Train `task`, resuming the run in `run_directory`. It ends on the CPU, with the best averaged weights.

    Args:
        build_batch: Builds one batch in a worker process. It must be picklable.
        device: By default CUDA if it is available.
        worker_count: By default one process beside training on a CPU, and all but two cores beside a GPU.
        replay_bytes: If positive, on Linux, batches of `batch_size` rows are sampled from a replay buffer of
            this size; see `data.replay_batches`.
        cuda_graph: Whether the optimizer's step is a CUDA graph.
    """
    device = device or select_device()
    if worker_count is None:
        worker_count = 1 if device == "cpu" else max(1, get_cpu_count() - 2)
    torch.backends.cudnn.benchmark = True
    task.to(device=device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    batches: Generator[data.Batch] | None = None

    def compute_losses(step: int) -> dict[str, Tensor]:
        nonlocal batches
        if batches is None and replay_bytes and data.CAN_FORK:
            batches = data.replay_batches(build_batch, seed, step, worker_count, batch_size, replay_bytes)
        batches = batches or data.load_batches(build_batch, seed, step, worker_count)
        return task.compute_losses(
            {name: t.to(device, non_blocking=True) for name, t in next(batches).items()}
        )

    try:
        fit(
            task,
            Muon(task, has_bf16(device), cuda_graph and device != "cpu"),
            compute_losses,
            steps=schedule.steps,
            learning_rate=schedule.get_learning_rate,
            checkpoint=run_directory / "checkpoint.safetensors",
            bf16=has_bf16(device),
            seed=seed,
            time_limit_seconds=schedule.time_limit_seconds,
            ema_decay=_EMA_DECAY,
            compute_metrics=task.compute_metrics,
        )
    finally:
        if batches:
            batches.close()
    task.cpu()
