"""Faults made with a pen, a stamp or correction fluid."""

import numpy as np

from chequefields.geometry import Box, FloatArray, box_to_quad, expand_box, merge_boxes
from chequefields.inspection.config import Layer
from chequefields.synthesis.faults.canvas import (
    Patch,
    get_center,
    place_mask,
    render_box,
    render_polygon,
    render_strokes,
)
from chequefields.synthesis.faults.ink import get_aspect_ratio
from chequefields.synthesis.faults.writing import ChequeWriter
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM, interpolate_spline
from chequefields.synthesis.rng import RandomGenerator

_CANCELLATIONS = {
    "CANCELLED": 42, "Cancelled": 22, "cancelled": 5, "CANCEL": 4, "Cancel": 4, "CANCELL": 1, "CANCELED": 2,
    "VOID": 13, "Void": 3, "CANCELLED CHEQUE": 2, "Cancelled Cheque": 2,
}  # fmt: skip


def cancel_cheque(writer: ChequeWriter) -> None:
    """Write or stamp a cancellation of any size, anywhere, or rule the cheque through."""
    rng, library, canvas = writer.rng, writer.library, writer.canvas
    text = rng.choices(list(_CANCELLATIONS), list(_CANCELLATIONS.values()))[0]
    angle = rng.choice([0, rng.gauss(0, 5), rng.uniform(8, 35), rng.uniform(8, 35), rng.uniform(-30, 65)])
    height = float(np.exp(rng.uniform(np.log(3.2), np.log(20))))
    spread = 0.4 if height > 9 else 1
    center = 100 + rng.uniform(-65, 65) * spread, 45 + rng.uniform(-32, 32) * spread
    kind = rng.choices(["handwritten", "printed", "stamp", "lines"], [52, 18, 23, 7])[0]
    if kind == "lines":
        center, length, angle = (
            (rng.gauss(100, 10), rng.gauss(45, 5)),
            rng.uniform(100, 200),
            rng.uniform(14, 35),
        )
        for sign in rng.choice([(1,), (1,), (1, -1)]):
            gap = rng.choice([0, rng.uniform(3, 15)])
            canvas.add_label(
                writer.draw_parallel_lines(center, length, gap, sign * angle), Layer.CANCELLATION
            )
        return
    if kind == "stamp":
        mask = library.render_stamp([text.upper()], rng)
        height = min(height, 12) * mask.shape[0] / 32
    else:
        mask = (library.render_printed if kind == "printed" else library.render_handwritten)(text, rng)
        if kind == "handwritten" and height > 7 and rng.sample_bernoulli(0.6):
            mask = library.thin_strokes(mask)
    width = min(
        height * get_aspect_ratio(mask) * rng.uniform(0.8, 1.7 if kind == "handwritten" else 1.2), 175
    )
    canvas.darken(place_mask(mask, center, (width, height), angle), rng.uniform(0.42, 1))
    canvas.add_label(
        place_mask(np.full((2, 2), 255, np.uint8), center, (width, height), angle), Layer.CANCELLATION
    )
    if kind != "stamp" and rng.sample_bernoulli(0.7 if abs(angle) > 8 else 0.25):
        length = min(width * rng.uniform(1, 2.5), 200)
        lines = writer.draw_parallel_lines(center, length, height + rng.uniform(1, 8), angle)
        canvas.add_label(lines, Layer.CANCELLATION)


def alter_field(writer: ChequeWriter, key: str, allow_paint: bool) -> None:
    """Strike out, scribble over, overwrite or paint over all or part of the ink in the slot `key`."""
    rng, box = writer.rng, writer.content[key]
    kind = rng.choices(["strike", "scribble", "overwrite", "paint"], [42, 12, 23, 23 * allow_paint])[0]
    if key == "sign":
        _strike_signature(writer, box)
        return
    if kind == "overwrite":
        _overwrite_characters(writer, key, _sample_span(box, rng.uniform(3.5, 6), rng))
        return
    if rng.sample_bernoulli(0.35):
        box = _sample_span(box, rng.uniform(10, 35), rng)
    if kind == "paint":
        paint_over(writer, expand_box(box, rng.uniform(0, 2), rng.uniform(-0.3, 1.2)))
        if rng.sample_bernoulli(0.75):
            _rewrite(writer, key, box, 0)
        return
    left, top, right, bottom = box
    y, half_height = (top + bottom) / 2, min((bottom - top) / 2, 3)
    if kind == "scribble":
        strokes = [_sample_scribble((left, y - half_height, right, y + half_height), rng)]
    elif rng.sample_bernoulli(0.12):
        strokes = [
            writer.sample_line_stroke((left, y - dy), (right, y + dy)) for dy in (half_height, -half_height)
        ]
    else:
        strokes = []
        for _ in range(rng.choices([1, 2, 3], [6, 3, 1])[0]):
            middle, slope = y + rng.uniform(-0.3, 0.35) * half_height, rng.gauss(0, 0.22) * half_height
            start, end = left - rng.uniform(-1, 5), right + rng.uniform(-1, 6)
            strokes.append(writer.sample_line_stroke((start, middle - slope), (end, middle + slope)))
    writer.draw_strokes(strokes)
    writer.canvas.add_label(render_box((left, y - 1.5, right, y + 1.5)), Layer.ALTERATION)
    if rng.sample_bernoulli(0.3):
        _rewrite(writer, key, box, -rng.uniform(4, 6.5))


def alter_account_number(writer: ChequeWriter) -> None:
    """Add a digit in pen at either end of the account number, overwrite one, or strike the number out."""
    rng, digits = writer.rng, writer.form.account_digits
    left, top, right, bottom = merge_boxes(*digits)
    if rng.sample_bernoulli(0.2):
        y = (top + bottom) / 2 + rng.gauss(0, 0.3)
        stroke = writer.sample_line_stroke((left - rng.uniform(0, 4), y), (right + rng.uniform(0, 4), y))
        writer.draw_strokes([stroke], Layer.ALTERATION)
        return
    pitch = (right - left) / len(digits)
    digit, offset = rng.choice([(digits[-1], 1), (digits[-1], 1), (digits[0], -1), (rng.choice(digits), 0)])
    x, y = get_center(digit)
    center = x + offset * (pitch * rng.uniform(0.95, 1.3) + rng.uniform(0, 1)), y + rng.gauss(0, 0.3)
    mask = writer.library.render_handwritten(rng.sample_digits(1), rng)
    patch = writer.draw_mask(mask, center, (digit[3] - digit[1]) * rng.uniform(1.1, 1.7), rng.gauss(0, 6))
    writer.canvas.add_label(render_box(patch.box), Layer.ALTERATION)


def paint_over(writer: ChequeWriter, box: Box) -> None:
    """Cover `box` with correction fluid or tape, from the paper's own shade to pure white."""
    rng, canvas = writer.rng, writer.canvas
    outline = sample_blob(box, rng) if rng.sample_bernoulli(0.6) else np.array(box_to_quad(box))
    patch = render_polygon(outline, rng.choice([0, 0, 0.3, 0.6]))
    paper_level = canvas.measure_paper_level(patch)
    level = rng.choice([255, rng.uniform(238, 255), paper_level + rng.uniform(5, 30), paper_level - 10])
    if abs(min(level, 255) - paper_level) < 6 or rng.sample_bernoulli(0.3):
        canvas.darken(render_strokes([outline + rng.uniform(0, 0.2)], 0.35, rng), rng.uniform(0.08, 0.3))
    if rng.sample_bernoulli(0.3):  # The old ink shows through a thin coat.
        patch = Patch((patch.alpha * rng.uniform(0.8, 0.97)).astype(np.uint8), patch.x, patch.y)
    canvas.cover(patch, level, Layer.CORRECTION)


def sample_blob(box: Box, rng: RandomGenerator) -> FloatArray:
    """Return a closed, irregular outline [N, 2] that about fills `box`."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    half_size = np.subtract(box[2:], box[:2]) / 2
    points = np.sign(circle) * np.abs(circle) ** rng.uniform(0.3, 1) * half_size * 1.1 + get_center(box)
    points += rng.numpy_rng.normal(0, rng.uniform(0, 0.15) * half_size.min(), points.shape)
    return interpolate_spline([*points, points[0]], 1)


def _sample_span(box: Box, width: float, rng: RandomGenerator) -> Box:
    left = rng.uniform(box[0], max(box[0], box[2] - width))
    return left, box[1], min(left + width, box[2]), box[3]


def _sample_scribble(box: Box, rng: RandomGenerator) -> FloatArray:
    """Return a zigzag, a run of loops or a back-and-forth hatching that fills `box`."""
    left, top, right, bottom = box
    count = max(6, int((right - left) / rng.uniform(0.5, 3)))
    xs, ys = np.linspace(left, right, count), np.resize([top, bottom], count).astype(float)
    kind = rng.choice(["zigzag", "zigzag", "loops", "hatching"])
    if kind == "loops":
        xs = np.linspace(left, right, 2 * count) + np.resize([0, 1, 0, -1], 2 * count) * rng.uniform(1.5, 3)
        ys = np.resize([top, (top + bottom) / 2, bottom, (top + bottom) / 2], 2 * count).astype(float)
    elif kind == "hatching":
        count = rng.randint(4, 9)
        xs, ys = np.resize([left, right], count).astype(float), np.linspace(top, bottom, count)
    points = np.stack([xs, ys], 1) + rng.numpy_rng.normal(0, rng.uniform(0.1, 0.8), (len(xs), 2))
    return interpolate_spline(points, rng.choice([0, 2, 2]))


def _strike_signature(writer: ChequeWriter, box: Box) -> None:
    rng = writer.rng
    left, top, right, bottom = expand_box(box, rng.uniform(0, 5), rng.uniform(-0.2, 0.1) * (box[3] - box[1]))
    kind = rng.choice(["cross", "cross", "lines", "lines", "scribble"])
    if kind == "scribble":
        strokes = [_sample_scribble((left, top, right, bottom), rng)]
    elif kind == "cross":
        strokes = [
            writer.sample_line_stroke((left, a), (right, b)) for a, b in ((top, bottom), (bottom, top))
        ]
    else:
        slope = rng.gauss(0, 0.2) * (bottom - top)
        ys = [top + (bottom - top) * rng.uniform(0.25, 0.7) for _ in range(rng.choice([1, 2, 2, 3, 4]))]
        strokes = [writer.sample_line_stroke((left - 2, y - slope), (right + 2, y + slope)) for y in ys]
    writer.draw_strokes(strokes, Layer.ALTERATION)


def _overwrite_characters(writer: ChequeWriter, key: str, box: Box) -> None:
    """Write another character, gone over several times, on top of the ink in `box`."""
    rng, (x, y) = writer.rng, get_center(box)
    character = rng.choice("2345689" if key in ("date", "amount") else "abdegkRSBMN")
    mask = writer.library.render_handwritten(character, rng)
    height = float(np.clip((box[3] - box[1]) * rng.uniform(0.8, 1.2), 3.5, 6.5))
    for _ in range(rng.randint(2, 4)):
        jitter = rng.numpy_rng.normal(0, 1.6 / PIXELS_PER_MM, 2)
        patch = writer.draw_mask(mask, (x + jitter[0], y + jitter[1]), height, rng.gauss(0, 6))
    writer.canvas.add_label(render_box(patch.box), Layer.ALTERATION)


def _rewrite(writer: ChequeWriter, key: str, box: Box, y_offset: float) -> None:
    rng, (x, y) = writer.rng, get_center(box)
    source = "amount" if key in ("date", "amount") else key.replace("second", "first")
    mask = writer.library.sample_line(source, rng)
    mask = mask[:, : max(8, int(mask.shape[0] * (box[2] - box[0]) / 5))]
    writer.draw_mask(mask, (x, y + y_offset), rng.uniform(3.5, 6.5), rng.gauss(0, 1.5), box[2] - box[0] + 2)
