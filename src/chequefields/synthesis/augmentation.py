"""Camera and scanner degradations. Images are uint8, gray [H, W] or RGB [H, W, 3]."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import (
    FloatArray,
    ImageArray,
    box_to_quad,
    compute_homography,
    measure_sides,
    warp_image,
)
from chequefields.synthesis.rng import RandomGenerator


def _get_size(image: ImageArray) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


def _match_channels(plane: ImageArray, image: ImageArray) -> ImageArray:
    return plane if image.ndim == 2 else np.asarray(cv2.merge([plane] * 3))


def _sample_color(rng: RandomGenerator, low: int = 0, high: int = 255) -> tuple[float, ...]:
    gray = rng.uniform(low, high)
    return tuple(float(np.clip(gray + rng.gauss(0, 14), 0, 255)) for _ in range(3))


def render_surface(shape: tuple[int, ...], rng: RandomGenerator) -> ImageArray:
    """Render a background of `shape`: a textured surface with random rectangles on it."""
    image = np.empty(shape, np.uint8)
    size = width, height = _get_size(image)
    cv2.rectangle(image, (0, 0), size, _sample_color(rng, 10, 245), cv2.FILLED)
    cells = rng.choice([(3, 60), (60, 3), (6, 5), (24, 24), (90, 70)])
    texture = _match_channels(
        np.asarray(cv2.resize(rng.numpy_rng.integers(0, 255, cells, np.uint8), size)), image
    )
    depth = rng.choice([0.03, 0.1, 0.25, 0.6])
    image = np.asarray(cv2.addWeighted(image, 1, texture, depth, -128 * depth))
    for _ in range(rng.choice([0, 0, 1, 3, 8])):
        center = rng.uniform(0, width), rng.uniform(0, height)
        extent = rng.uniform(0.01, 0.6) * width, rng.uniform(0.01, 0.6) * height
        corners = cv2.boxPoints((center, extent, rng.uniform(0, 180)))
        cv2.fillConvexPoly(image, corners.astype(np.int32), _sample_color(rng), cv2.LINE_AA)
    return image


def cover_region(scene: ImageArray, layer: ImageArray, quad: ArrayLike) -> None:
    """Copy the pixels of `layer` inside `quad` onto `scene`, in place."""
    mask = np.zeros(scene.shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, ((np.asarray(quad) - 0.5) * 8).astype(np.int32), (255,), cv2.LINE_8, 3)
    cv2.copyTo(layer, mask, scene)


def composite_image(scene: ImageArray, paper: ImageArray, quad: ArrayLike) -> None:
    """Warp `paper` onto `scene` in place, with its corners at `quad`."""
    while paper.shape[1] > 1.9 * measure_sides(quad)[0] and min(paper.shape[:2]) > 8:
        paper = np.asarray(cv2.resize(paper, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    cover_region(
        scene,
        warp_image(paper, compute_homography(quad, box_to_quad((0, 0, *_get_size(paper)))), _get_size(scene)),
        quad,
    )


def sample_pose(
    center: ArrayLike, width: float, aspect: float, angle: float, skew: float, rng: RandomGenerator
) -> FloatArray:
    """Return the [4, 2] corners of a document rotated by `angle` degrees, tilted by about `skew`."""
    corners = np.array(box_to_quad((-0.5, -0.5 / aspect, 0.5, 0.5 / aspect)))
    depth = 1 + corners @ np.clip(rng.numpy_rng.normal(0, skew, 2), -0.45, 0.45)
    corners = corners / depth[:, None] * [1, 1 - abs(rng.gauss(0, skew * 0.6))]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.asarray(corners @ np.array([[cos, sin], [-sin, cos]]) * width + center)


def draw_finger(image: ImageArray, x: float, y: float, radius: float, rng: RandomGenerator) -> None:
    tone = rng.uniform(0.45, 1)
    color = (225 * tone, 170 * tone, 140 * tone) if image.ndim == 3 else (180 * tone,)
    axes = int(radius * 2), int(radius)
    cv2.ellipse(image, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, color, cv2.FILLED, cv2.LINE_AA)


def apply_elastic_warp(
    image: ImageArray, depth: float, ripple: float, rng: RandomGenerator
) -> tuple[ImageArray, FloatArray]:
    """Curl `image` vertically by about `depth` pixels, and displace it locally by about `ripple` pixels.

    Returns:
        The warped image, and the downward displacement [W] of each column.
    """
    width, height = size = _get_size(image)
    displacement = rng.sample_smooth_noise((width, 1), (3, 1)) * depth
    xs, ys = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    if ripple:
        cells = width // 14 + 2, height // 14 + 2
        xs, ys = (
            xs + rng.sample_smooth_noise(size, cells) * ripple,
            ys + rng.sample_smooth_noise(size, cells) * ripple,
        )
    warped = cv2.remap(image, xs, ys - displacement, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(warped), displacement[0]


def apply_lighting(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    """Apply uneven illumination, sometimes a hard shadow, a color cast and a tone curve."""
    gain = np.clip(
        rng.sample_smooth_noise((48, 32), (3, 3)) * rng.uniform(0.02, 0.14) + rng.uniform(0.6, 1), 0.25, 1.2
    )
    if rng.sample_bernoulli(0.3):
        shadow = np.zeros_like(gain)
        cv2.fillConvexPoly(shadow, rng.numpy_rng.integers(-15, 60, (4, 2)).astype(np.int32), (1,))
        gain *= 1 - cv2.blur(shadow, (3, 3)) * rng.uniform(0.15, 0.5)
    gains = gain if image.ndim == 2 else gain[..., None] * rng.numpy_rng.uniform(0.86, 1.05, 3)
    return apply_tone_curve(
        np.asarray(
            cv2.multiply(image, cv2.resize((gains * 200).astype(np.uint8), _get_size(image)), scale=1 / 200)
        ),
        rng,
    )


def apply_tone_curve(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    levels = np.linspace(0, 1, 256) ** np.exp(rng.gauss(0, 0.35))
    black, white = rng.uniform(-25, 50), rng.uniform(235, 285)
    return np.asarray(cv2.LUT(image, np.clip(black + levels * (white - black), 0, 255).astype(np.uint8)))


def reduce_resolution(image: ImageArray, factor: float, rng: RandomGenerator) -> ImageArray:
    """Downscale by `factor`, optionally compress, and upscale to the original size."""
    width, height = _get_size(image)
    small = cv2.resize(
        cv2.GaussianBlur(image, (0, 0), 0.33 / factor),
        (max(4, round(width * factor)), max(4, round(height * factor))),
    )
    if rng.sample_bernoulli(0.5):
        small = apply_jpeg_compression(np.asarray(small), rng.randint(35, 90))
    return np.asarray(cv2.resize(small, (width, height)))


def apply_jpeg_compression(image: ImageArray, quality: int) -> ImageArray:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))


def add_noise(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    noise = _match_channels(rng.numpy_rng.integers(0, 256, image.shape[:2], np.uint8), image)
    depth = rng.uniform(0.005, 0.06)
    return np.asarray(cv2.addWeighted(image, 1, noise, depth, -128 * depth))


def sharpen_image(image: ImageArray, rng: RandomGenerator) -> ImageArray:
    amount = rng.uniform(0.4, 1.5)
    return np.asarray(cv2.addWeighted(image, 1 + amount, cv2.blur(image, (5, 5)), -amount, 0))


def binarize_image(gray: ImageArray, rng: RandomGenerator) -> ImageArray:
    """Apply an adaptive threshold, as a clearing scanner does."""
    block, margin = rng.choice([15, 25, 41]), rng.uniform(14, 42)
    return np.asarray(
        cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, block, margin)
    )
