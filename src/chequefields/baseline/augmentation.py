"""Batched augmentation with separate parameters for each image, which torchvision does not offer."""

from math import radians
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample, pad
from torchvision.transforms.v2.functional import rgb_to_grayscale

_MAX_ROTATION = radians(5)


class AugmentationParams(NamedTuple):
    """The parameters of a batch. Each is [batch] unless stated."""

    inverse_transforms: Tensor
    """[batch, 2, 2]: maps output to input coordinates, with the image spanning -1 to 1."""
    brightness: Tensor
    contrast: Tensor
    saturation: Tensor
    blur: Tensor
    """The outer weight of the 3-tap Gaussian kernel."""

    @classmethod
    def sample(cls, count: int, aspect: float, flip: bool) -> Self:
        """Sample `count` sets of parameters. `aspect` is the images' width divided by their height."""

        def sample_uniform(low: float, high: float) -> Tensor:
            return torch.empty(count).uniform_(low, high)

        angle, scale = sample_uniform(-_MAX_ROTATION, _MAX_ROTATION), sample_uniform(0.9, 1.1)
        mirror = torch.where(sample_uniform(0, 1) < 0.5 * flip, -1.0, 1.0)
        cos, sin = angle.cos() / scale, angle.sin() / scale
        inverse_transforms = torch.stack(
            [mirror * cos, mirror * sin / aspect, -sin * aspect, cos], dim=1
        ).view(-1, 2, 2)
        brightness, contrast, saturation = (sample_uniform(0.8, 1.2) for _ in range(3))
        gaussian = torch.exp(-0.5 / sample_uniform(0.1, 2) ** 2) * (sample_uniform(0, 1) < 0.5)
        return cls(inverse_transforms, brightness, contrast, saturation, gaussian / (1 + 2 * gaussian))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(part.to(device, non_blocking=True) for part in self))


def augment_images(pixels: Tensor, params: AugmentationParams) -> Tensor:
    """Apply `params` to `pixels` [batch, 3, height, width]. Input and output range from 0 to 255."""
    brightness, contrast, saturation, blur = (part.view(-1, 1, 1, 1) for part in params[1:])
    grid = affine_grid(pad(params.inverse_transforms, (0, 1)), list(pixels.shape), align_corners=False)
    pixels = 255 - grid_sample(255.0 - pixels, grid, align_corners=False)  # Pads with white.
    pixels = (pixels * brightness).clamp(0, 255)
    pixels = rgb_to_grayscale(pixels).mean((2, 3), keepdim=True).lerp(pixels, contrast).clamp(0, 255)
    pixels = rgb_to_grayscale(pixels).lerp(pixels, saturation).clamp(0, 255)
    pixels = pad(pixels, (1, 1, 1, 1), "reflect")
    for axis in 2, 3:
        before, middle, after = (pixels.narrow(axis, start, pixels.shape[axis] - 2) for start in range(3))
        pixels = middle + blur * (before + after - 2 * middle)
    return pixels


def transform_boxes(boxes: Tensor, params: AugmentationParams) -> Tensor:
    """Return the bounding boxes of normalized `boxes` [batch, field, 4] after `params`. NaN stays NaN."""
    transforms = params.inverse_transforms.inverse().mT
    starts, ends = boxes.chunk(2, dim=-1)
    centers = ((starts + ends) / 2 - 0.5) @ transforms + 0.5
    half_sizes = (ends - starts) / 2 @ transforms.abs()
    return torch.cat([centers - half_sizes, centers + half_sizes], dim=-1).clamp(0, 1)
