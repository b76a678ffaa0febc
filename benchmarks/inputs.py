"""The files that are timed, each created on first use from one scan or one photo."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from chequefields.geometry import CHEQUE_HEIGHT, CHEQUE_WIDTH
from chequefields.synthesis import generate

SEED = 3
_NOISE_AMPLITUDE = 6
"""Without noise, an upscaled image would decode faster than a scanner's or a camera's."""


class Inputs:
    def __init__(self, directory: Path, scan: Path | None, photo: Path | None) -> None:
        self.directory = directory
        self._scan = scan
        self._photo = photo

    @cached_property
    def scan(self) -> Path:
        return self._scan or self._save_once(
            "scan.jpg",
            lambda: _add_noise(Image.fromarray(generate(SEED).image).resize(compute_cheque_size(300))),
            quality=88,
        )

    def create_clearing_jpeg(self) -> Path:
        return self._save_once("clearing.jpg", lambda: self._resize_to_gray(100), quality=75)

    def create_group_4_tiff(self) -> Path:
        def binarize() -> Image.Image:
            gray = np.asarray(self._resize_to_gray(200))
            return Image.fromarray(gray > 0.75 * np.median(gray))

        return self._save_once("bitonal.tif", binarize, compression="group4", dpi=(200, 200))

    def create_photo(self, megapixels: int) -> Path:
        def enlarge() -> Image.Image:
            photo = Image.open(self._photo) if self._photo else Image.fromarray(generate(SEED, "photo").image)
            unit = round((megapixels * 1e6 / 12) ** 0.5)
            upright = ImageOps.exif_transpose(photo).convert("RGB")
            return _add_noise(ImageOps.pad(upright, (4 * unit, 3 * unit), Image.Resampling.BILINEAR, "gray"))

        return self._save_once(f"photo-{megapixels}.jpg", enlarge, quality=88)

    def create_pdf(self, pages: int) -> Path:
        """A 200 dpi gray JPEG on each page, as a document scanner saves it."""
        page = self._resize_to_gray(200)
        other_pages = [page] * (pages - 1)
        return self._save_once(
            f"{pages}-pages.pdf", lambda: page, resolution=200, save_all=True, append_images=other_pages
        )

    def _resize_to_gray(self, dpi: int) -> Image.Image:
        return Image.open(self.scan).convert("L").resize(compute_cheque_size(dpi))

    def _save_once(self, name: str, render: Callable[[], Image.Image], **options: object) -> Path:
        path = self.directory / name
        if not path.exists():
            render().save(path, None, **options)
        return path


def compute_cheque_size(dpi: int) -> tuple[int, int]:
    return round(CHEQUE_WIDTH / 25.4 * dpi), round(CHEQUE_HEIGHT / 25.4 * dpi)


def _add_noise(image: Image.Image) -> Image.Image:
    noise = np.random.default_rng(SEED).integers(
        -_NOISE_AMPLITUDE, _NOISE_AMPLITUDE + 1, (image.height, image.width, 1), np.int16
    )
    return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))
