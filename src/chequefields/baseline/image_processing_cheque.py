"""The regressor's preprocessing and postprocessing. Saved models import this file on its own."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from PIL import Image
from torch import Tensor
from torchvision.transforms.v2 import functional
from transformers import BatchFeature, ImageProcessingMixin, PreTrainedConfig
from transformers.processing_utils import ImagesKwargs

_SETTINGS = ("img_height", "img_width", "image_mean", "image_std", "field_names")


class ChequeImageProcessor(ImageProcessingMixin):
    _auto_class = "AutoImageProcessor"
    valid_kwargs = ImagesKwargs

    def __init__(
        self,
        img_height: int = 512,
        img_width: int = 1024,
        image_mean: Sequence[float] = (0.485, 0.456, 0.406),
        image_std: Sequence[float] = (0.229, 0.224, 0.225),
        field_names: Sequence[str] = ("date", "amount", "ifsc", "acno", "sign", "name"),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)  # type: ignore[no-untyped-call]
        self.img_height, self.img_width = img_height, img_width
        self.image_mean, self.image_std = list(image_mean), list(image_std)
        self.field_names = list(field_names)

    @classmethod
    def from_config(cls, config: PreTrainedConfig) -> Self:
        return cls(**{name: getattr(config, name) for name in _SETTINGS})

    def __call__(
        self, images: Image.Image | Sequence[Image.Image], return_tensors: str = "pt"
    ) -> BatchFeature:
        batch = [images] if isinstance(images, Image.Image) else images
        pixels = torch.stack([self.resize(image) for image in batch])
        return BatchFeature({"pixel_values": self.normalize(pixels)}, tensor_type=return_tensors)

    def resize(self, image: Image.Image) -> Tensor:
        """Return uint8 [3, img_height, img_width]."""
        resized = image.convert("RGB").resize((self.img_width, self.img_height), Image.Resampling.BILINEAR)
        return torch.as_tensor(functional.pil_to_tensor(resized))

    def normalize(self, pixels: Tensor) -> Tensor:
        return torch.as_tensor(functional.normalize(pixels / 255, self.image_mean, self.image_std))

    def postprocess_boxes(
        self, boxes: Tensor, target_sizes: Sequence[tuple[int, int]]
    ) -> list[dict[str, list[float]]]:
        """Convert `boxes` [batch, field, 4] to pixels by field name. Each target size is (width, height)."""
        return [
            dict(
                zip(
                    self.field_names, (fractions * fractions.new_tensor([*size, *size])).tolist(), strict=True
                )
            )
            for fractions, size in zip(boxes, target_sizes, strict=True)
        ]
