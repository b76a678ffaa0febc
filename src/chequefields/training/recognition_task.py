"""The recognizer's losses, with augmentation on the device and optional distillation."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from chequefields.geometry import FloatArray, ImageArray
from chequefields.recognition import crops
from chequefields.recognition.charset import CHARACTER_INDEX, ILLEGIBLE
from chequefields.training.data import Batch
from chequefields.training.recognition_dataset import MAX_LINES_PER_ROW, PIXEL_SCALE, ROW_STEP_COUNT
from chequefields.training.recognition_networks import PackedLineRecognizer, Recognizer
from chequefields.training.recognition_validation import ValidationSets, compute_line_metrics
from chequefields.training.trainer import Task

_OCCLUSION_WEIGHT, _GEOMETRY_WEIGHT = 2.0, 0.08

_LINES_PER_INFERENCE = 8


class RecognitionTask(Task):
    """Trains `lines` and, if there is one, a `teacher` whose per-step distributions `lines` also learns.

    Args:
        augment: Whether to augment batches on the device, as replayed rows need.
        compiled: Whether to apply `torch.compile` to everything but the CTC loss.
        freeze_batch_norm: Whether to keep the batch statistics, as fine-tuning on small batches needs.
    """

    def __init__(
        self,
        lines: Recognizer,
        teacher: Recognizer | None = None,
        validation_sets: ValidationSets | None = None,
        augment: bool = False,
        compiled: bool = False,
        freeze_batch_norm: bool = False,
    ) -> None:
        super().__init__()
        self.lines, self.teacher = lines, teacher
        self._validation_sets, self._augment = validation_sets or {}, augment
        self._forward = (
            torch.compile(self._compute_step_losses, dynamic=False) if compiled else self._compute_step_losses
        )
        self._freeze_batch_norm = freeze_batch_norm

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if self._freeze_batch_norm and isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def compute_losses(self, batch: Batch) -> dict[str, Tensor]:
        """Return the losses of a batch from `pack_rows`, per row."""
        image = batch["image"][:, None].float() / PIXEL_SCALE
        if self._augment:
            with torch.autocast(image.device.type, enabled=False):
                image = augment_rows(image)
        losses, log_probabilities = self._forward(image.contiguous(memory_format=torch.channels_last), batch)
        losses |= zip(("ctc", "teacher_ctc"), compute_ctc_losses(log_probabilities, batch), strict=False)
        return {name: loss / len(image) for name, loss in losses.items()}

    def compute_metrics(self) -> dict[str, float]:
        results = compute_line_metrics(partial(read_lines, self.lines), self._validation_sets)
        if self.teacher:
            teacher_results = compute_line_metrics(partial(read_lines, self.teacher), self._validation_sets)
            results |= {
                f"teacher_{name}": value for name, value in teacher_results.items() if name.endswith("cer")
            }
        return results

    def _compute_step_losses(self, image: Tensor, batch: Batch) -> tuple[dict[str, Tensor], Tensor]:
        """Return every loss but CTC, summed over the networks, and their log probabilities [N, B, T, C]."""
        line_types, segments = batch["line_types"].long(), batch["segments"]
        outputs = [
            network(image, line_types, segments)
            for network in (self.lines, self.teacher)
            if network is not None
        ]
        scores, geometry = (torch.stack([output[index] for output in outputs]) for index in range(2))
        slots = torch.arange(1, MAX_LINES_PER_ROW + 1, device=image.device)[:, None]
        occluded = batch["occluded"][:, None] & (segments[:, None] == slots)
        # Which characters an occlusion hides is unknown, so only its likeliest illegible step is scored.
        alarms = torch.where(occluded, scores[:, :, None, :, CHARACTER_INDEX[ILLEGIBLE]], -50).amax(3)
        targets = batch["text_geometry"].float().expand_as(geometry)
        errors = functional.smooth_l1_loss(geometry, targets.nan_to_num(), reduction="none", beta=0.2)
        losses = {
            "alignment": -(scores[..., 0] * batch["must_be_blank"]).sum(),
            "occlusion": -_OCCLUSION_WEIGHT * (alarms * batch["is_occluded"]).sum(),
            "geometry": _GEOMETRY_WEIGHT * (errors * ~targets.isnan()).sum(),
        }
        if self.teacher is not None:
            teacher_scores = scores[1].detach()
            divergences = (teacher_scores.exp() * (teacher_scores - scores[0])).sum(2)
            losses["distillation"] = (divergences * (line_types > 0)).sum()
        return losses, scores


def compute_ctc_losses(log_probabilities: Tensor, batch: Batch) -> Tensor:
    """Return each network's total CTC loss [N] on `batch`, from log probabilities [N, B, T, C]."""
    network_count = len(log_probabilities)
    rows, slots = batch["step_count"].nonzero(as_tuple=True)
    offsets = torch.arange(ROW_STEP_COUNT, device=rows.device)[:, None]
    steps = (batch["start"][rows, slots] + offsets).clamp(max=ROW_STEP_COUNT - 1) + rows * ROW_STEP_COUNT
    by_line = log_probabilities.flatten(1, 2)[:, steps].transpose(0, 1).flatten(1, 2)
    step_counts, text_lengths = (
        batch[name][rows, slots].repeat(network_count) for name in ("step_count", "text_length")
    )
    targets = batch["text"][rows, slots].long().repeat(network_count, 1)
    losses = functional.ctc_loss(
        by_line, targets, step_counts, text_lengths, reduction="none", zero_infinity=True
    )
    return losses.view(network_count, -1).sum(1)


def augment_rows(image: Tensor) -> Tensor:
    """Give most rows of `image` [B, 1, H, W] a new elastic warp, slant, sharpness, gain and noise."""
    count, _, height, width = image.shape

    def sample_uniform(low: float, high: float) -> Tensor:
        return torch.rand(count, 1, 1, 1, device=image.device) * (high - low) + low

    xs, ys = ((torch.arange(size, device=image.device) + 0.5) * (2 / size) - 1 for size in (width, height))
    coarse_flow = torch.randn(count, 2, 4, width // 16, device=image.device) * sample_uniform(0, 0.9)
    flow = functional.interpolate(coarse_flow, (height, width), mode="bilinear")
    flow_x = flow[:, 0] + sample_uniform(-3, 3)[:, 0] * ys[:, None]
    grid = torch.stack([xs + flow_x * (2 / width), ys[:, None] + flow[:, 1] * (2 / height)], 3)
    warped = functional.grid_sample(image, grid, padding_mode="border", align_corners=False)
    warped = torch.lerp(warped, functional.avg_pool2d(warped, 3, 1, 1), sample_uniform(-0.9, 0.3))
    warped = warped * sample_uniform(0.8, 1.25) + torch.randn_like(image) * sample_uniform(-0.1, 0.1).clamp(
        min=0
    )
    return torch.where(sample_uniform(0, 1) < 0.3, image, warped)


@torch.no_grad()
def read_lines(
    network: Recognizer, images: Sequence[ImageArray], line_types: Sequence[str]
) -> list[tuple[FloatArray, FloatArray]]:
    """Run `network` in eval mode, on lines packed as at inference; see `line_sources.LineReader`."""
    packed_network, device = PackedLineRecognizer(network).eval(), next(network.parameters()).device
    outputs = []
    for group in batched(zip(images, line_types, strict=True), _LINES_PER_INFERENCE, strict=False):
        group_images, group_types = zip(*group, strict=True)
        # Few distinct widths, because cuDNN tunes its kernels for each one.
        packed, step_types, spans = crops.pack_lines(group_images, group_types, width_multiple=1024)
        inputs = torch.from_numpy(packed)[None, None].to(device), torch.from_numpy(step_types).to(device)
        scores, geometry = (output.cpu() for output in packed_network(*inputs))
        outputs += [(scores[span].clamp(min=-30).exp().numpy(), geometry[span].numpy()) for span in spans]
    return outputs
