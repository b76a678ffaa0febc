"""The training loop that every network shares."""

import csv
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from chequefields.training import checkpoints
from chequefields.training.checkpoints import StateDict

CHECKPOINT_SECONDS = 60.0
REPORT_SECONDS = 20.0
LOG_FILE_NAME, WEIGHTS_FILE_NAME = "log.csv", "weights.safetensors"
_UNTIMED_STEP_COUNT = 5
"""The first steps include compilation, so they do not advance a time-limited schedule."""

logger = logging.getLogger(__name__)


class Task(nn.Module):
    """Networks with their losses."""

    def compute_losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return named scalar losses, which are summed. `batch` is on the networks' device."""
        raise NotImplementedError

    def compute_metrics(self) -> dict[str, float]:
        """Return validation metrics. If one is named `error`, its minimum selects the final weights."""
        return {}


@dataclass(frozen=True)
class Schedule:
    """A trapezoidal learning rate: linear warm-up, a constant phase, and linear decay to zero.

    Attributes:
        learning_rate: The peak.
        decay_fraction: The fraction of the run in which the rate decays.
        time_limit_seconds: If `steps` would take longer, the schedule is compressed to end in this time.
    """

    steps: int
    learning_rate: float = 0.004
    decay_fraction: float = 0.5
    time_limit_seconds: float | None = None
    warmup_fraction: float = 0.03

    def get_learning_rate(self, step: int) -> float:
        warmup = (step + 1) / (self.steps * self.warmup_fraction)
        return self.learning_rate * min(1, warmup, (self.steps - step) / (self.steps * self.decay_fraction))


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    compute_losses: Callable[[int], Mapping[str, Tensor]],
    *,
    steps: int,
    learning_rate: Callable[[int], float],
    checkpoint: Path,
    bf16: bool = False,
    after_step: Callable[[int], None] | None = None,
    seed: int = 0,
    time_limit_seconds: float | None = None,
    ema_decay: float = 0,
    compute_metrics: Callable[[], Mapping[str, float]] = dict,
    validation_count: int = 6,
) -> None:
    """Train `model` on its device, resuming from `checkpoint` if it exists, and leave the best weights in it.

    Losses and metrics are logged, and appended to `log.csv` beside `checkpoint`. The best weights so far are
    written to `weights.safetensors` there, at each validation.

    Args:
        compute_losses: Maps the step, from 0, to named losses, which are summed. It runs under autocast.
            Resuming is exact if it depends only on the step and torch's generator, which is seeded here.
        learning_rate: Maps the step to the learning rate.
        checkpoint: A safetensors file for the whole training state.
        after_step: Called with the step after each update. It may leave `model` in eval mode.
        time_limit_seconds: The total training time, across resumptions. If training falls behind it,
            `learning_rate` is called with the step that the elapsed fraction of the time corresponds to.
        ema_decay: The decay of the moving average of the weights, which is what is validated and kept.
        compute_metrics: Validates `model`. The best weights have the lowest `error`, or else are the last.
        validation_count: The number of evenly spaced validations, of which the last ends the run.

    Raises:
        FloatingPointError: If a loss is not finite. `checkpoint` then holds an earlier state.
    """
    device = next(model.parameters()).device
    state = _TrainingState(model, optimizer, ema_decay)
    if checkpoint.exists():
        state.load(checkpoint)
        logger.info("resuming from %s at step %d", checkpoint, state.step)
    log = _Log(checkpoint.with_name(LOG_FILE_NAME), state.step)
    first_step, initial_progress = state.step, state.progress
    start_time = saved_at = time.monotonic()
    deadline = start_time + time_limit_seconds * (1 - state.progress) if time_limit_seconds else math.inf
    while state.progress < 1:
        _seed_torch(device, seed * steps + state.step)
        for group in optimizer.param_groups:
            group["lr"] = learning_rate(max(state.step, int(state.progress * steps - 0.5)))
        if state.step == first_step or not model.training:
            model.train()
        optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            losses = compute_losses(state.step)
        values = torch.stack([loss.float() for loss in losses.values()])
        torch.autograd.backward(values.sum())
        optimizer.step()
        state.update_average()
        if after_step:
            after_step(state.step)
        log.add_losses(tuple(losses), values.detach())
        state.step += 1

        now, previous_progress = time.monotonic(), state.progress
        if state.step - first_step <= _UNTIMED_STEP_COUNT:
            start_time = now
        time_fraction = 1 if now >= deadline else (now - start_time) / (deadline - start_time)
        state.progress = max(state.step / steps, 1 - (1 - initial_progress) * (1 - time_fraction))
        is_validated = int(state.progress * validation_count) > int(previous_progress * validation_count)
        is_saved = is_validated or now - saved_at >= CHECKPOINT_SECONDS
        if is_saved or now - log.reported_at >= REPORT_SECONDS:
            log.report_losses(state.step, state.progress, optimizer.param_groups[0]["lr"])
        if is_validated:
            log.write_values(state.step, state.validate(compute_metrics))
            checkpoints.save_weights(state.best, checkpoint.with_name(WEIGHTS_FILE_NAME))
        if is_saved:
            state.save(checkpoint)
            saved_at = time.monotonic()
    model.load_state_dict(state.best)


def has_bf16(device: str) -> bool:
    """Return whether `device` has bfloat16 instructions. Emulated, it is much slower than float32."""
    return device != "cpu" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _seed_torch(device: torch.device, seed: int) -> None:
    # torch.manual_seed would queue a call for every accelerator that is not in use, at every step.
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)


def _clone_tensors(tensors: Mapping[str, Tensor]) -> StateDict:
    return {name: tensor.clone() for name, tensor in tensors.items()}


class _TrainingState:
    """Everything that a checkpoint holds."""

    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer, ema_decay: float) -> None:
        self._model, self._optimizer, self._ema_decay = model, optimizer, ema_decay
        self._weights = model.state_dict()
        self._average = _clone_tensors(self._weights) if ema_decay else {}
        self._averaged_names = [name for name, tensor in self._average.items() if tensor.is_floating_point()]
        self._best_error = math.inf
        self.best: StateDict = {}
        self.step, self.progress = 0, 0.0

    def update_average(self) -> None:
        if names := self._averaged_names:
            decay = min(self._ema_decay, (1 + self.step) / (10 + self.step))
            torch._foreach_lerp_(
                [self._average[n] for n in names], [self._weights[n] for n in names], 1 - decay
            )

    def validate(self, compute_metrics: Callable[[], Mapping[str, float]]) -> Mapping[str, float]:
        """Compute the metrics of the averaged weights, and keep those weights if they are the best."""
        current = _clone_tensors(self._weights)
        self._model.load_state_dict(self._average or current)
        self._model.eval()
        with torch.no_grad():
            metrics = compute_metrics()
        if (error := metrics.get("error", math.inf)) <= self._best_error:
            self.best, self._best_error = _clone_tensors(self._weights), error
        self._model.load_state_dict(current)
        return metrics

    def save(self, path: Path) -> None:
        tensors = {
            "counters": torch.tensor([self.step, self.progress, self._best_error], dtype=torch.float64)
        }
        groups = {"model": self._weights, "average": self._average, "best": self.best}
        for prefix, group in (
            groups | {"optimizer": checkpoints.flatten_optimizer_state(self._optimizer)}
        ).items():
            tensors |= checkpoints.add_prefix(group, prefix)
        checkpoints.save_tensors(tensors, path)

    def load(self, path: Path) -> None:
        tensors = load_file(path)
        step, self.progress, self._best_error = tensors["counters"].tolist()
        self.step, self.best = int(step), _clone_tensors(checkpoints.select_prefix(tensors, "best"))
        self._model.load_state_dict(checkpoints.select_prefix(tensors, "model"))
        for name, tensor in checkpoints.select_prefix(tensors, "average").items():
            self._average[name].copy_(tensor)
        checkpoints.restore_optimizer_state(self._optimizer, checkpoints.select_prefix(tensors, "optimizer"))


class _Log:
    """Writes values to the logger, and to a CSV file as `step,name,value` rows."""

    def __init__(self, path: Path, first_step: int) -> None:
        self._path, self._reported_step, self.reported_at = path, first_step, time.monotonic()
        self._losses: dict[tuple[str, ...], list[Tensor]] = defaultdict(list)
        rows = path.read_text("utf-8").splitlines(keepends=True)[1:] if path.exists() else []
        kept = [row for row in rows if row.endswith("\n") and int(row.partition(",")[0]) <= first_step]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("step,name,value\n" + "".join(kept), "utf-8")

    def add_losses(self, names: tuple[str, ...], values: Tensor) -> None:
        """`values` stay on their device until they are reported, so that a GPU is not synchronized."""
        self._losses[names].append(values)

    def report_losses(self, step: int, progress: float, learning_rate: float) -> None:
        """Write the mean losses since the last report."""
        means: dict[str, float] = {}
        for names, values in self._losses.items():
            means |= zip(names, torch.stack(values).mean(0).tolist(), strict=True)
        if not math.isfinite(sum(means.values())):
            raise FloatingPointError(
                f"a loss is not finite between steps {self._reported_step} and {step}: {means}"
            )
        rate = (step - self._reported_step) / max(time.monotonic() - self.reported_at, 1e-6)
        self.write_values(
            step, {"progress": progress, "steps_per_second": rate, "learning_rate": learning_rate} | means
        )
        self._reported_step, self.reported_at = step, time.monotonic()
        self._losses.clear()

    def write_values(self, step: int, values: Mapping[str, float]) -> None:
        if values:
            logger.info(
                "step %d  %s", step, "  ".join(f"{name} {value:.3g}" for name, value in values.items())
            )
        with self._path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                (step, name, f"{value:.6g}") for name, value in values.items()
            )
