"""The detector's losses. A NaN target is ignored."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from chequefields.detection.config import CORNER_GAIN, KEYPOINT_STRIDE


def compute_attribute_loss(logits: Tensor, targets: Tensor) -> Tensor:
    losses = binary_cross_entropy_with_logits(logits.float(), targets.nan_to_num(), reduction="none")
    return (losses * targets.isfinite()).sum() / len(targets)


def compute_keypoint_losses(maps: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """Return the heatmap cross-entropy and the offsets' L1 error in cells, for `points` [batch, K, 2]."""
    count, (rows, columns) = points.shape[1], maps.shape[2:]
    is_labelled, target = points[..., 0].isfinite(), points.nan_to_num() / KEYPOINT_STRIDE - 0.5
    last_cell = torch.tensor([columns - 1, rows - 1], device=maps.device)
    clamped = torch.minimum(target.clamp(min=0), last_cell)
    neighbor_offsets = torch.cartesian_prod(*[torch.arange(-1, 2, device=maps.device)] * 2)
    cells = torch.minimum((clamped.round().long()[:, :, None] + neighbor_offsets).clamp(min=0), last_cell)
    weights = (
        torch.softmax(-1.6 * (cells - clamped[:, :, None]).square().sum(-1), -1) * is_labelled[..., None]
    )
    weights = weights / is_labelled.sum().clamp(min=1)
    # The maps are channels-last_cell, so each cell's values lie together.
    by_cell = maps.permute(0, 2, 3, 1).flatten(1, 2)
    index = (cells[..., 1] * columns + cells[..., 0]).transpose(1, 2).repeat(1, 1, 3)
    heatmap, *offsets = torch.split(by_cell.gather(1, index).float().transpose(1, 2), count, 1)
    log_partition = by_cell[..., :count].float().logsumexp(1)
    error = (cells + torch.stack(offsets, -1) - target[:, :, None]).abs().sum(-1)
    return (weights * (log_partition[..., None] - heatmap)).sum(), (weights * error).sum()


def compute_proposal_losses(maps: Tensor, corners: Tensor, centerness: Tensor) -> tuple[Tensor, Tensor]:
    """Return the center cross-entropy, and the corners' L1 error as a fraction of the cheque's width."""
    maps = maps.float()
    heatmap = binary_cross_entropy_with_logits(maps[:, 0], centerness, reduction="sum") / len(maps)
    predicted = maps[:, 1:].permute(0, 2, 3, 1).reshape(corners.shape) * CORNER_GAIN
    corners = corners.nan_to_num()
    width = torch.linalg.norm(corners[..., 1, :] - corners[..., 0, :], dim=-1).clamp(min=1)
    weights = centerness / centerness.sum((1, 2), keepdim=True).clamp(min=1)
    return heatmap, ((predicted - corners).abs().mean((-1, -2)) / width * weights).sum() / len(maps)
