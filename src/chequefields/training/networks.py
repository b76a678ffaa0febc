"""Convolutional blocks, and the detector's networks. Dense convolutions run near a CPU's peak throughput.

Attribute names are the weights' names in the ONNX files, from which fine-tuning starts.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chequefields.detection import config

Pair = int | tuple[int, int]


def conv(
    inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, padding: Pair = 1, dilation: Pair = 1
) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int, padding: tuple[int, int] = (1, 1)) -> None:
        """`padding` is also the dilation in y and x; 0 in y makes the kernel one row high."""
        super().__init__()
        kernel, dilation = (3 if padding[0] else 1, 3), (max(padding[0], 1), padding[1])
        self.conv = nn.Conv2d(channels, channels, kernel, 1, padding, dilation, bias=False)
        self.norm = nn.BatchNorm2d(channels)
        nn.init.constant_(self.norm.weight, 0.5)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.norm.forward(self.conv(x))).relu_()


def stage(inputs: int, outputs: int, *dilations: tuple[int, int]) -> nn.Module:
    return nn.Sequential(
        conv(inputs, outputs, stride=2), *(Residual(outputs, dilation) for dilation in dilations)
    )


class FpnFusion(nn.Module):
    """Coarse features added to finer ones."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.lift = nn.Sequential(nn.Conv2d(coarse, fine, 1), nn.Upsample(scale_factor=2))
        self.mix = Residual(fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix.forward(self.lift(coarse) + fine)


class ClassificationHead(nn.Module):
    """Binary logits [batch, count] from average- and max-pooled features."""

    def __init__(self, channels: int, count: int) -> None:
        super().__init__()
        self.answer = nn.Sequential(nn.Linear(2 * channels, 96), nn.ReLU(), nn.Linear(96, count))

    def forward(self, x: Tensor) -> Tensor:
        return torch.as_tensor(self.answer(torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)))


def _create_position_embedding(channels: int, size: Sequence[int], stride: int) -> nn.Parameter:
    """Return a learned position embedding [1, channels, rows, columns] for an input of `size`."""
    return nn.Parameter(torch.zeros(1, channels, size[1] // stride, size[0] // stride))


class ChequeProposalNet(nn.Module):
    """[batch, 1, 224, 224] to [batch, 9, 14, 14]: a center logit and four corner offsets for each cell."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 16, 4, 4, 0), stage(16, 32, (1, 1)), stage(32, 64, (1, 1), (1, 1)))
        self.coarse = stage(64, 96, (1, 1), (2, 2), (1, 1))
        self.merge = FpnFusion(96, 64)
        self.head = nn.Sequential(Residual(64), nn.Conv2d(64, 9, 1))

    def forward(self, scene: Tensor) -> Tensor:
        fine = self.fine(scene)
        return torch.as_tensor(self.head(self.merge(self.coarse(fine), fine)))


class LayoutNet(nn.Module):
    """[batch, 1, 256, 512] to keypoint heatmaps and offsets at stride 8, and `config.ATTRIBUTES` logits."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 16, 4, 4, 0), Residual(16), stage(16, 48, (1, 1)))
        self.down = conv(48, 80, stride=2)
        self.places = _create_position_embedding(80, config.LAYOUT_SIZE, 16)
        self.middle = nn.Sequential(Residual(80), Residual(80, (1, 2)))
        self.coarse = stage(80, 96, (1, 1), (2, 2), (1, 4))
        self.merge_middle, self.merge_fine = FpnFusion(96, 80), FpnFusion(80, 48)
        self.points = nn.Conv2d(48, 3 * (4 * len(config.BOX_CLASSES) + 1), 1)
        self.flags = ClassificationHead(96, len(config.ATTRIBUTES))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(image)
        middle = self.down(fine)
        middle = self.middle(middle + self.places.to(middle.dtype))
        coarse = self.coarse(middle)
        return self.points(self.merge_fine(self.merge_middle(coarse, middle), fine)), self.flags(coarse)


class IfscRefiner(nn.Module):
    """[batch, 1, 64, 352] to heatmaps and offsets of the IFSC's corners, and its presence logit."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(conv(1, 16, 4, 2, 1), conv(16, 32, stride=2), stage(32, 48, (1, 1), (1, 2)))
        self.coarse = stage(48, 80, (1, 1), (1, 2), (1, 4))
        self.merge = FpnFusion(80, 48)
        self.points = nn.Conv2d(48, 3 * 4, 1)
        self.flags = ClassificationHead(80, 1)

    def forward(self, roi: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.fine(roi)
        coarse = self.coarse(fine)
        return self.points(self.merge(coarse, fine)), self.flags(coarse)
