"""Contact sheets of the worst cases, with the ground truth in green and the prediction in red."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from chequefields.datasets.images import load_page_image
from chequefields.evaluation.matching import Comparison, FieldPair, normalize_quad
from chequefields.evaluation.recognition_metrics import classify_outcome
from chequefields.geometry import box_to_quad, compute_bounding_box
from chequefields.results import format_value

_COLUMN_COUNT = 3
_CROP_WIDTH, _CROP_HEIGHT, _CAPTION_HEIGHT, _GAP = 600, 200, 40, 10
_GROUND_TRUTH_COLOR, _PREDICTION_COLOR = "#00a000", "#e00000"


def render_box_errors(comparisons: Sequence[Comparison], count: int) -> Image.Image | None:
    """Render the `count` labelled boxes with the lowest IoU, or return None if there are none."""
    pairs = [pair for comparison in comparisons for pair in comparison.fields if pair.ground_truth]
    pairs.sort(key=lambda pair: pair.iou)
    return _render_gallery(
        [(pair, f"IoU {pair.iou:.2f}" if pair.prediction else "not found") for pair in pairs[:count]]
    )


def render_value_errors(comparisons: Sequence[Comparison], count: int) -> Image.Image | None:
    """Render up to `count` fields: errors before abstentions, each in descending order of confidence."""

    def get_rank(pair: FieldPair) -> tuple[bool, float]:
        confidence = pair.prediction.confidence if pair.prediction else None
        return classify_outcome(pair) == "unsure", -(confidence or 0)

    pairs = [pair for comparison in comparisons for pair in comparison.fields_with_holders]
    errors = sorted((pair for pair in pairs if classify_outcome(pair) not in ("right", None)), key=get_rank)
    return _render_gallery([(pair, _format_caption(pair)) for pair in errors[:count]])


def _format_caption(pair: FieldPair) -> str:
    actual = "not found"
    if pair.prediction:
        actual = f"{format_value(pair.prediction.guess)} ({pair.prediction.confidence or 0:.2f})"
    return f"{classify_outcome(pair)}: {actual}; expected: {pair.expected_value or 'nothing'}"


def _render_gallery(cases: Sequence[tuple[FieldPair, str]]) -> Image.Image | None:
    if not cases:
        return None
    cell_width, cell_height = _CROP_WIDTH + _GAP, _CAPTION_HEIGHT + _CROP_HEIGHT + _GAP
    row_count = ceil(len(cases) / _COLUMN_COUNT)
    gallery = Image.new("RGB", (_COLUMN_COUNT * cell_width, row_count * cell_height), "white")
    draw, font = ImageDraw.Draw(gallery), ImageFont.load_default(15)
    for index, (pair, caption) in enumerate(cases):
        left, top = index % _COLUMN_COUNT * cell_width, index // _COLUMN_COUNT * cell_height
        draw.rectangle((left, top, left + cell_width, top + _CAPTION_HEIGHT), "white")
        draw.text((left, top), f"{pair.sample.path.name}  {pair.name}\n{caption}", "black", font)
        gallery.paste(_render_crop(pair), (left, top + _CAPTION_HEIGHT))
    return gallery


def _render_crop(pair: FieldPair) -> Image.Image:
    """Crop around both quads, or show the whole image if there is neither."""
    image, sample = load_page_image(pair.sample).rgb(), pair.sample
    quads = {}
    if pair.ground_truth:
        normalized = normalize_quad(pair.ground_truth.quad, (sample.width, sample.height))
        quads[_GROUND_TRUTH_COLOR] = normalized * image.size
    if pair.predicted_quad is not None:
        quads[_PREDICTION_COLOR] = pair.predicted_quad * image.size
    points = np.concatenate(list(quads.values()) or [np.array(box_to_quad((0, 0, *image.size)))])
    left, top, right, bottom = compute_bounding_box(points.clip(0, image.size))
    scale = 0.8 * min(_CROP_WIDTH / max(right - left, 8), _CROP_HEIGHT / max(bottom - top, 8))
    size = np.array([_CROP_WIDTH, _CROP_HEIGHT]) / scale
    origin = (np.array([left + right, top + bottom]) - size) / 2
    crop = image.crop(compute_bounding_box([origin, origin + size])).resize((_CROP_WIDTH, _CROP_HEIGHT))
    for color, quad in quads.items():
        ImageDraw.Draw(crop).polygon(((quad - origin) * scale).ravel().tolist(), outline=color, width=2)
    return crop
