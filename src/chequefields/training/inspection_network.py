"""The fault segmentation network."""

import torch
from torch import Tensor, nn

from chequefields.inspection.config import INPUT_SIZE, Layer
from chequefields.training.networks import FpnFusion, Residual, conv, stage

_INITIAL_LOGIT = -4.0
"""Faults cover about 1% of the cells."""


class FaultSegmenter(nn.Module):
    """A small feature pyramid network: [batch, 1, 352, 768] to logits [batch, len(Layer), 44, 96]."""

    def __init__(self) -> None:
        super().__init__()
        self.stride_8 = nn.Sequential(conv(1, 24, 6, 4, 1), stage(24, 32, (1, 1)))
        self.downsample = conv(32, 64, stride=2)
        self.position_embedding = nn.Parameter(torch.zeros(1, 64, INPUT_SIZE[1] // 16, INPUT_SIZE[0] // 16))
        self.stride_16 = nn.Sequential(Residual(64), Residual(64, (1, 2)))
        self.stride_32 = stage(64, 96, (1, 1), (2, 2), (3, 5))
        self.fusion = FpnFusion(96, 64)
        self.lateral = nn.Sequential(nn.Conv2d(64, 32, 1), nn.Upsample(scale_factor=2))
        self.classifier = nn.Conv2d(32, len(Layer), 1)
        assert self.classifier.bias is not None
        nn.init.constant_(self.classifier.bias, _INITIAL_LOGIT)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.stride_8(image)
        middle = self.downsample(fine)
        middle = self.stride_16(middle + self.position_embedding.to(middle.dtype))
        middle = self.fusion(self.stride_32(middle), middle)
        return self.classifier.forward((self.lateral(middle) + fine).relu())
