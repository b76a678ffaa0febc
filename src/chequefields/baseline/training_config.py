"""The published hyperparameters and loss. docs/baseline.md lists where they are our choice."""

from dataclasses import dataclass
from math import ceil, cos, pi

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

from chequefields.fields.specs import SIX_FIELDS

FIELD_WEIGHTS = dict.fromkeys(SIX_FIELDS, 1.0) | {"ifsc": 2.0, "sign": 1.5}


@dataclass(frozen=True)
class TrainingConfig:
    """The attribute names are stored in `settings.json`, `results.json` and `training.json`."""

    height: int = 512
    width: int = 1024
    epochs: int = 150
    frozen_share: float = 0.1
    """The fraction of steps with the backbone frozen: 15 of the 150 epochs."""
    frozen_rate: float = 1e-4
    tuning_rate: float = 1e-5
    weight_decay: float = 1e-4
    batch_size: int = 4
    flip: bool = True
    backbone: str | None = "resnet50.a1_in1k"
    """The ImageNet weights, by their name in timm; None starts from random ones."""
    bf16: bool = False

    def count_steps(self, image_count: int) -> int:
        return ceil(self.epochs * image_count / self.batch_size)

    def count_frozen_steps(self, steps: int) -> int:
        return round(self.frozen_share * steps)

    def get_learning_rate(self, step: int, steps: int) -> float:
        frozen = self.count_frozen_steps(steps)
        if step < frozen:
            return self.frozen_rate
        return self.tuning_rate * (1 + cos(pi * (step - frozen) / (steps - frozen))) / 2


def compute_weighted_loss(boxes: Tensor, targets: Tensor) -> Tensor:
    """Return the field-weighted SmoothL1 loss of `boxes` [batch, 6, 4]. NaN `targets` are ignored."""
    targets = torch.where(targets.isnan(), boxes.detach(), targets)
    weights = boxes.new_tensor(list(FIELD_WEIGHTS.values()))
    return (smooth_l1_loss(boxes, targets, reduction="none") * weights[:, None]).mean()
