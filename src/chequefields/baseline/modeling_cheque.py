"""A ResNet-50 that regresses one box for each field."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torchvision.models import resnet50
from torchvision.models._utils import IntermediateLayerGetter
from transformers import PreTrainedModel
from transformers.utils.generic import ModelOutput

from .configuration_cheque import ChequeConfig

_STAGE_CHANNELS = {"layer3": 1024, "layer4": 2048}


@dataclass
class ChequeOutput(ModelOutput):
    boxes: Tensor
    """[batch, field, 4]: xmin, ymin, xmax and ymax, normalized by the image's size."""


class ChequeFieldRegressor(PreTrainedModel):
    """The constructor gives random weights, and downloads nothing."""

    config_class = ChequeConfig
    main_input_name = "pixel_values"
    _auto_class = "AutoModel"

    def __init__(self, config: ChequeConfig) -> None:
        super().__init__(config)
        self.backbone = IntermediateLayerGetter(resnet50(), {stage: stage for stage in _STAGE_CHANNELS})
        self.projections = nn.ModuleDict(
            {stage: _build_projection(channels, config) for stage, channels in _STAGE_CHANNELS.items()}
        )
        features = len(_STAGE_CHANNELS) * config.projection_channels * config.pool_rows * config.pool_columns
        self.head = nn.Sequential(
            nn.Linear(features, config.hidden_size),
            nn.ReLU(),
            nn.Dropout(config.dropout),
            nn.Linear(config.hidden_size, 4 * len(config.field_names)),
            nn.Sigmoid(),
        )
        self.post_init()  # type: ignore[no-untyped-call]

    def forward(self, pixel_values: Tensor) -> ChequeOutput:
        stages = self.backbone(pixel_values)
        features = torch.cat([project(stages[stage]) for stage, project in self.projections.items()], dim=1)
        # In bfloat16 a coordinate would move in steps of up to 1/256 of the image.
        with torch.autocast(features.device.type, enabled=False):
            boxes = self.head(features.flatten(1).to(self.dtype))
        return ChequeOutput(boxes=boxes.unflatten(1, (-1, 4)))

    def freeze_backbone(self, frozen: bool) -> None:
        """Freeze or unfreeze its weights and, until the next `train()`, its batch-norm statistics."""
        self.backbone.requires_grad_(not frozen)
        self.backbone.train(self.training and not frozen)

    def _init_weights(self, module: nn.Module) -> None:
        """Keep torch's own initialization."""


def _build_projection(channels: int, config: ChequeConfig) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, config.projection_channels, 1, bias=False),
        nn.BatchNorm2d(config.projection_channels),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d((config.pool_rows, config.pool_columns)),
    )
