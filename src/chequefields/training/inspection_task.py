"""Augmentation and losses of the fault segmentation network."""

import torch
from torch import Tensor
from torch.nn import functional

from chequefields.inference.preprocessing import CONTRAST_FLOOR
from chequefields.inspection.config import MASK_STRIDE, PEAK_CELL_COUNT, Layer
from chequefields.synthesis.faults.generator import LABEL_STRIDE
from chequefields.training.inspection_network import FaultSegmenter
from chequefields.training.trainer import Task

_PEAK_LOSS_WEIGHT = 0.5


class InspectionTask(Task):
    def __init__(self) -> None:
        super().__init__()
        self.faults = FaultSegmenter()

    def compute_losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Take "image" [B, 352, 768] and "labels" [B, 88, 192] as uint8, and "is_blurred" [B]."""
        with torch.no_grad(), torch.autocast(batch["image"].device.type, enabled=False):
            images, targets = _augment(batch["image"], batch["labels"])
        logits = self.faults(images.contiguous(memory_format=torch.channels_last)).float()
        dense, peak = _compute_mask_losses(logits[:, : Layer.BLUR], targets)
        losses = dict(
            zip((layer.name.lower() for layer in Layer), dense + _PEAK_LOSS_WEIGHT * peak, strict=False)
        )
        blur_logits = logits[:, Layer.BLUR].mean((1, 2))
        losses["blur"] = functional.binary_cross_entropy_with_logits(blur_logits, batch["is_blurred"].float())
        return losses


def _augment(images: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Return standardized images [B, 1, H, W] and masks [B, 8, H / 8, W / 8], varied for each replay."""
    count, device = len(images), images.device

    def sample_uniform(low: float, high: float) -> Tensor:
        return torch.rand(count, 1, 1, 1, device=device) * (high - low) + low

    bits = 2 ** torch.arange(Layer.BLUR, dtype=torch.uint8, device=device)
    masks = ((labels[:, None] & bits[:, None, None]) > 0).float()
    pixels = images[:, None].float() / 255
    # Whole label cells, so that the shift needs no interpolation, which would blur the image.
    shift_y, shift_x = torch.randint(-1, 2, (2,)).tolist()
    masks = _shift(masks, shift_x, shift_y)
    pixels = _shift(pixels, shift_x * LABEL_STRIDE, shift_y * LABEL_STRIDE)
    pixels = pixels * torch.addcmul(1 - (curvature := sample_uniform(-0.4, 0.4)), pixels, curvature)
    noise = torch.randn_like(pixels[:1])
    pixels = (
        (pixels * sample_uniform(150, 270)).addcmul_(noise, sample_uniform(-3, 4).clamp(min=0)).clamp_(0, 255)
    )
    deviation, mean = torch.std_mean(pixels[..., ::3, ::3], (2, 3), keepdim=True)
    return (mean - pixels) / (deviation + CONTRAST_FLOOR), functional.max_pool2d(
        masks, MASK_STRIDE // LABEL_STRIDE
    )


def _shift(planes: Tensor, x: int, y: int) -> Tensor:
    return functional.pad(planes, (x, -x, y, -y), mode="replicate")


def _compute_mask_losses(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Return two losses [layers]: cross-entropy over the cells, and over each image's peaks.

    Decisions are made from a mask's peak, so the peak loss takes the strongest cells inside the target,
    which must be high, and the strongest cells away from it, which must be low.
    """
    is_background = functional.max_pool2d(targets, 3, 1, 1) == 0
    cell_losses = functional.softplus(-logits) * targets + functional.softplus(logits) * is_background * 0.5
    # Each image counts by the square root of its target's area, so that one digit is not lost beside a word.
    areas = targets.sum((2, 3))
    dense = (cell_losses.sum((2, 3)) / (areas + 30).sqrt()).mean(0) / 10

    def get_peaks(is_candidate: Tensor) -> Tensor:
        return logits.masked_fill(~is_candidate, -30).flatten(2).topk(PEAK_CELL_COUNT).values

    is_far = functional.max_pool2d(targets, 5, 1, 2) == 0
    missed = functional.softplus(-get_peaks(targets > 0)).mean(2) * (areas >= PEAK_CELL_COUNT)
    return dense, (missed + functional.softplus(get_peaks(is_far)).mean(2)).mean(0)
