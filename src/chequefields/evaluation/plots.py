"""The risk-coverage plot, drawn with Pillow so that it needs no extra."""

from collections.abc import Mapping
from math import sqrt

from PIL import Image, ImageDraw, ImageFont

from chequefields.evaluation.recognition_metrics import ValueScore

_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777", "#000000", "#882255")
_LEFT, _TOP, _WIDTH, _HEIGHT = 70, 40, 640, 400


def plot_risk_coverage(values: Mapping[str, ValueScore]) -> Image.Image:
    """Plot one curve for each row of `values`."""
    image = Image.new("RGB", (_LEFT + _WIDTH + 110, _TOP + _HEIGHT + 60), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    draw.text((_LEFT, 10), "error rate of the accepted values (square-root scale)", "black", font)
    draw.text((_LEFT, _TOP + _HEIGHT + 30), "coverage: the fraction of filled fields accepted", "black", font)
    for rate in (0, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1):
        draw.line([_to_pixels(0, rate), _to_pixels(1, rate)], "#dddddd")
        draw.text(_to_pixels(-0.01, rate), f"{rate:.1%}", "black", font, anchor="rm")
    for coverage in (0, 0.25, 0.5, 0.75, 1):
        draw.line([_to_pixels(coverage, 0), _to_pixels(coverage, 1)], "#dddddd")
        draw.text(
            (_to_pixels(coverage, 0)[0], _TOP + _HEIGHT + 6), f"{coverage:.0%}", "black", font, anchor="mt"
        )
    for row, ((name, score), color) in enumerate(zip(values.items(), _COLORS, strict=False)):
        draw.line(
            [_to_pixels(0, 0), *(_to_pixels(point.coverage, point.error_rate) for point in score.curve)],
            color,
            2,
        )
        draw.text((_LEFT + _WIDTH + 25, _TOP + 22 * row), name, color, font)
    return image


def _to_pixels(coverage: float, error_rate: float) -> tuple[float, float]:
    return _LEFT + coverage * _WIDTH, _TOP + (1 - sqrt(error_rate)) * _HEIGHT
