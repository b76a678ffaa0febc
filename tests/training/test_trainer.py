import csv
import time

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file

from chequefields.training import data
from chequefields.training.optimizer import orthogonalize
from chequefields.training.runs import train_task
from chequefields.training.trainer import Schedule, Task

pytestmark = pytest.mark.train


class RegressionTask(Task):
    def __init__(self, interrupt_after=None, scale=1.0, errors=(), delay=0):
        super().__init__()
        torch.manual_seed(0)
        layers = torch.nn.Conv2d(3, 8, 2, bias=False), torch.nn.Dropout(0.1), torch.nn.Conv2d(8, 1, 1)
        self.network = torch.nn.Sequential(*layers)
        self.interrupt_after, self.scale, self.errors, self.delay = (
            interrupt_after,
            scale,
            iter(errors),
            delay,
        )
        self.call_count, self.validated_weights = 0, []

    def compute_losses(self, batch):
        if self.call_count == self.interrupt_after:
            raise KeyboardInterrupt
        assert self.training
        self.call_count += 1
        time.sleep(self.delay)
        return {
            "mse": self.scale * (self.network(batch["x"]).flatten() - batch["x"][:, 0, 0, 0]).square().mean()
        }

    def compute_metrics(self):
        assert not self.training
        self.validated_weights.append(self.network[0].weight.clone())
        error = next(self.errors, None)
        return {} if error is None else {"error": error}


def build_batch(rng):
    return {"x": rng.numpy_rng.standard_normal((16, 3, 2, 2), np.float32)}


def read_log(directory, name):
    with (directory / "log.csv").open() as file:
        return [
            (int(row["step"]), float(row["value"])) for row in csv.DictReader(file) if row["name"] == name
        ]


def test_train_task_resumed_run_equals_uninterrupted_run(tmp_path):
    schedule, resumed, uninterrupted = Schedule(60, 0.05), RegressionTask(), RegressionTask()
    with pytest.raises(KeyboardInterrupt):
        train_task(RegressionTask(interrupt_after=25), build_batch, schedule, tmp_path / "a", "cpu", 0)
    train_task(resumed, build_batch, schedule, tmp_path / "a", "cpu", 1)
    train_task(uninterrupted, build_batch, schedule, tmp_path / "b", "cpu", 0)
    assert resumed.call_count == 40
    assert torch.equal(resumed.network[0].weight, uninterrupted.network[0].weight)
    losses = read_log(tmp_path / "a", "mse")
    assert losses == read_log(tmp_path / "b", "mse")
    assert losses[-1][1] < losses[0][1] / 3


def test_train_task_keeps_weights_with_lowest_error(tmp_path):
    task = RegressionTask(errors=[5, 4, 1, 2, 3, 3])
    train_task(task, build_batch, Schedule(12, 0.05), tmp_path, "cpu", 0)
    assert torch.equal(task.network[0].weight, task.validated_weights[2])
    assert not torch.equal(task.network[0].weight, task.validated_weights[-1])
    assert torch.equal(
        load_file(tmp_path / "weights.safetensors")["network.0.weight"], task.network[0].weight.half()
    )


def test_train_task_time_limit_compresses_schedule(tmp_path):
    task = RegressionTask(delay=0.01)
    train_task(task, build_batch, Schedule(10**6, time_limit_seconds=1), tmp_path, "cpu", 0)
    assert task.call_count <= 101
    assert read_log(tmp_path, "progress")[-1] == (task.call_count, 1)


def test_train_task_non_finite_loss_raises_before_saving(tmp_path):
    with pytest.raises(FloatingPointError, match="not finite"):
        train_task(RegressionTask(scale=float("nan")), build_batch, Schedule(8), tmp_path, "cpu", 0)
    assert not (tmp_path / "checkpoint.safetensors").exists()


@pytest.mark.skipif(not data.CAN_FORK, reason="the replay buffer needs fork")
def test_replay_batches_yields_whole_rows_and_raises_worker_errors():
    def build_rows(rng):
        values = rng.numpy_rng.integers(1, 2**40, 4)
        return {"a": values, "b": -values}

    batches = data.replay_batches(build_rows, 0, 0, 1, batch_size=32, capacity_bytes=1 << 20)
    for _ in range(20):
        batch = next(batches)
        assert len(batch["a"]) == 32 and batch["a"].all() and torch.equal(batch["a"], -batch["b"])
    batches.close()

    def fail_in_worker(rng):
        if torch.utils.data.get_worker_info():
            raise ValueError("bad sample")
        return build_rows(rng)

    with pytest.raises(ValueError, match="bad sample"):
        for _ in data.replay_batches(fail_in_worker, 0, 0, 1, batch_size=2, capacity_bytes=1 << 20):
            pass


@pytest.mark.parametrize("shape", [(2, 8, 32), (2, 32, 8)])
def test_orthogonalize_singular_values_approach_one(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 50
    assert (torch.linalg.svdvals(orthogonalize(matrices)) - 1).abs().max() < 0.35
