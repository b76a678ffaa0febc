"""Document poses: cropped close, on a scanned page, or on a table."""

from typing import Literal

import numpy as np

from chequefields.geometry import FloatArray, compute_intersection_area, measure_sides
from chequefields.synthesis import augmentation
from chequefields.synthesis.rng import RandomGenerator

Framing = Literal["close", "page", "table"]
FRAMINGS: tuple[Framing, ...] = ("close", "page", "table")


def arrange_scene(
    scene_type: Framing, aspects: list[float], rng: RandomGenerator
) -> tuple[tuple[float, float], list[FloatArray]]:
    """Sample non-overlapping poses for documents with the aspect ratios `aspects`.

    Returns:
        The image's (width, height), normalized to a long side of 1, and the [4, 2] corners of each
        document that fits.
    """
    if scene_type == "close":
        return _arrange_close_up(aspects[0], rng)
    on_page = scene_type == "page"
    short = 0.707 if on_page else rng.choice([0.75, 0.75, 0.5625, 0.46, 1])
    size = np.array([short, 1] if rng.sample_bernoulli(0.75 if on_page else 0.4) else [1, short])
    width = rng.uniform(0.5, 0.69) if on_page else rng.uniform(0.4, 0.97 if len(aspects) == 1 else 0.65)
    quads: list[FloatArray] = []
    for aspect in aspects:
        for attempt in range(30):
            rotation = rng.choice([0, 0, 0, 0, 90, 180, 270]) + rng.gauss(0, 1.5 if on_page else 5)
            angle = rng.uniform(0, 360) if rng.sample_bernoulli(0.15 if on_page else 0.35) else rotation
            scaled_width = width * min(1, aspect) * (0.98**attempt if not quads else 1)
            quad = augmentation.sample_pose((0, 0), scaled_width, aspect, angle, 0 if on_page else 0.14, rng)
            low, high = -quad.min(0), size - quad.max(0)
            quad = quad + low + (high - low) * rng.numpy_rng.random(2)
            fits = (high - low).min() > -0.02 or (attempt == 29 and not quads)
            if fits and not any(compute_intersection_area(quad * 100, other * 100) for other in quads):
                quads.append(quad)
                break
    return (size[0], size[1]), quads


def _arrange_close_up(aspect: float, rng: RandomGenerator) -> tuple[tuple[float, float], list[FloatArray]]:
    """Frame one document tightly, with narrow margins or a cropped edge."""
    rotation = rng.choice([0] * 7 + [90, 180, 270])
    quad = augmentation.sample_pose((0, 0), 1, aspect, rotation + rng.gauss(0, 1.6), 0.05, rng)
    margins = rng.numpy_rng.uniform(-0.02, rng.choice([0.01, 0.04, 0.12]), (2, 2)) * measure_sides(quad)[0]
    low, high = quad.min(0) - margins[0], quad.max(0) + margins[1]
    width, height = (high - low) / (high - low).max()
    return (width, height), [(quad - low) / (high - low).max()]
