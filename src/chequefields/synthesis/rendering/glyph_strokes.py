"""Procedural pen strokes. A stroke is [N, 2], in capital heights from the baseline, with y down."""

import tomllib
from pathlib import Path

import numpy as np

from chequefields.geometry import FloatArray
from chequefields.synthesis.rendering.canvas import interpolate_spline
from chequefields.synthesis.rng import RandomGenerator

_FORMS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_SHAPES, _LETTERS = _FORMS["tall"], _FORMS["small"]
# Punctuation, in capital heights from the baseline.
_PUNCTUATION = {
    ".": [[(0, -0.05), (0.04, -0.02)]],
    "=": [[(0, -0.6), (0.55, -0.62)], [(0, -0.3), (0.55, -0.32)]],
    "/": [[(0.55, -1.3), (0.28, -0.45), (0, 0.45)]],
    "&": [[(0.6, 0), (0.15, -0.75), (0.3, -1), (0.4, -0.75), (0, -0.25), (0.2, 0), (0.6, -0.45)]],
}


def has_shape(character: str) -> bool:
    return character in _SHAPES or character in _LETTERS or character in _PUNCTUATION or character in ",-"


def sample_shape(
    character: str, variant_seed: int, x_height: float, rng: RandomGenerator
) -> list[FloatArray]:
    """Sample the strokes of `character`; `variant_seed` selects the writer's allograph."""
    if character == ",":
        return [_sample_comma(variant_seed, rng)]
    if character == "-":
        return [_sample_dash(rng)]
    if character == "=" and rng.sample_bernoulli(0.35):
        return [_sample_joined_equals(rng)]
    if character in _PUNCTUATION:
        stretch = np.array([rng.uniform(0.1 if character == "/" else 0.3, 1.6), rng.uniform(0.7, 1.25)])
        stretch *= rng.uniform(1, 2.1) if character == "/" and rng.sample_bernoulli(0.4) else 1
        return [
            interpolate_spline(s * stretch + rng.numpy_rng.normal(0, 0.02, (len(s), 2)), 2)
            for s in _PUNCTUATION[character]
        ]
    is_lowercase = character in _LETTERS
    variants = (_LETTERS if is_lowercase else _SHAPES)[character]
    jitter = rng.numpy_rng.normal(0, 0.035, (10, 10, 2))
    strokes = []
    for stroke in variants[variant_seed // ord(character) % len(variants)].split(";"):
        xs, ys = np.array([[int(digit) for digit in point] for point in stroke.split()]).T
        heights = np.interp(ys, [0, 3, 6, 9], [-1.05, -x_height, 0, 0.55]) if is_lowercase else ys / 9 - 1
        offsets = xs * (x_height / 3.6 if is_lowercase else 1 / 9)
        strokes.append(interpolate_spline(np.stack([offsets, heights], 1) + jitter[xs, ys], 2))
    return strokes


def _sample_comma(variant_seed: int, rng: RandomGenerator) -> FloatArray:
    """Sample a comma, from a short tick to a stroke nearly as long as a 1."""
    top, bottom = [(-0.1, 0.3), (-0.1, 0.3), (-0.3, 0.15), (-0.3, 0.5), (-0.45, 0.3), (-0.05, 0.12)][
        variant_seed % 6
    ]
    top, bottom = top + rng.gauss(0, 0.06), bottom + rng.gauss(0, 0.05)
    lean = (bottom - top) * rng.uniform(0.05, 0.7)
    return interpolate_spline([(lean, top), (lean * rng.uniform(0.5, 1), (top + bottom) / 2), (0, bottom)], 2)


def _sample_joined_equals(rng: RandomGenerator) -> FloatArray:
    """Sample an equals sign written as one z-shaped stroke."""
    width, gap = rng.uniform(0.4, 0.9), rng.uniform(0.2, 0.4)
    points = np.array(
        [(0, -0.3 - gap), (width, -0.33 - gap), (width * rng.uniform(0, 0.3), -0.3), (width, -0.32)]
    )
    return interpolate_spline(points + rng.numpy_rng.normal(0, 0.03, (4, 2)), rng.choice([0, 1]))


def _sample_dash(rng: RandomGenerator) -> FloatArray:
    length = rng.uniform(0.25, rng.choice([1.1, 1.1, 2.6]))
    y, rise = -rng.uniform(0.3, rng.choice([0.6, 0.6, 0.95])), length * rng.gauss(0.06, 0.08)
    return interpolate_spline(
        [(0, y), (length * 0.4, y - rise * rng.uniform(0.4, 1.4)), (length, y - rise)], 2
    )


def sample_joined_zeros(count: int, rng: RandomGenerator) -> FloatArray:
    """Sample `count` zeros as one stroke, joined at the top, possibly shrinking and unclosed."""
    height, aspect, shrink = rng.uniform(0.5, 0.95), rng.uniform(0.6, 1.15), rng.uniform(0.86, 1.02)
    opening, gap = rng.choice([0, 0, 0.35, 0.7]), rng.uniform(0.05, 0.5)
    points, left = [], 0.0
    for _ in range(count):
        slit = opening * rng.uniform(0.4, 1.1)
        ring = [(0.5 - slit / 2, -0.97), (0.02, -0.5), (0.15, -0.1), (0.5, 0), (0.92, -0.35), (0.9, -0.82),
                (0.5 + slit / 3, -1), (0.5 + slit / 3, -rng.uniform(0.72, 0.95)), (1, -0.85)]  # fmt: skip
        size = np.array([aspect * rng.uniform(0.85, 1.15), rng.uniform(0.9, 1.1)]) * height
        points.append((ring + rng.numpy_rng.normal(0, 0.035, (len(ring), 2))) * size + (left, 0))
        left, height = left + size[0] * (1 + gap), height * shrink
    stroke = np.concatenate(points)
    flick = stroke[-1] + np.array([rng.uniform(0.1, 0.5), -rng.uniform(0, 0.3)])
    return interpolate_spline([*stroke, flick] if rng.sample_bernoulli(0.4) else stroke[:-2], 2)


def add_exit_stroke(strokes: list[FloatArray], at_top: bool, rng: RandomGenerator) -> list[FloatArray]:
    """Extend a digit to the right from its top or its bottom."""
    points = np.concatenate(strokes)
    end = points[(points @ [1, -2 if at_top else 1.2]).argmax()]
    return [
        *strokes,
        np.array([end, end + rng.uniform(0.15, 0.8) * np.array([1, rng.gauss(-0.12, 0.15)])]),
    ]


def sample_flourish(rng: RandomGenerator, loops: int) -> FloatArray:
    """Sample a looping stroke about one unit high, for signatures."""
    x = np.cumsum(rng.numpy_rng.uniform(-0.45, 0.75, 2 * loops + 2))
    y = -rng.numpy_rng.uniform(0.15, 0.6, len(x)) * rng.numpy_rng.choice([1, 1, 2.2], len(x))
    y[1::2] = rng.numpy_rng.normal(0, 0.15, loops + 1)
    return interpolate_spline(np.stack([x - x.min(), y], 1))
