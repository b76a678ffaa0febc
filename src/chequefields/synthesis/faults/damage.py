"""Faults of the paper and of the scene: occluders, tears, overlapping cheques and glare."""

import cv2
import numpy as np

from chequefields.geometry import (
    CHEQUE_BOX,
    CHEQUE_HEIGHT,
    CHEQUE_WIDTH,
    Box,
    FloatArray,
    ImageArray,
    Point,
    box_to_quad,
    expand_box,
    merge_boxes,
)
from chequefields.inspection.config import Layer
from chequefields.synthesis.faults.alterations import paint_over, sample_blob
from chequefields.synthesis.faults.canvas import (
    MARGIN_MM,
    MARGIN_PIXELS,
    FaultCanvas,
    Patch,
    get_center,
    render_box,
    render_polygon,
    render_strokes,
)
from chequefields.synthesis.faults.writing import ChequeWriter
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM, interpolate_spline
from chequefields.synthesis.rng import RandomGenerator

_CANVAS_BOX = expand_box(CHEQUE_BOX, MARGIN_MM, MARGIN_MM)


def hide_account_digits(writer: ChequeWriter, allow_paint: bool) -> None:
    """Hide one or a few digits of the account number, most often at either end."""
    rng, digits = writer.rng, writer.form.account_digits
    index = rng.choice([0, len(digits) - 1, rng.randrange(len(digits)), rng.randrange(len(digits))])
    hidden = digits[index : index + rng.choice([1, 1, 1, 2, 4])]
    box = expand_box(merge_boxes(*hidden), rng.uniform(0.1, 0.8), rng.uniform(0.3, 1.5))
    kind = rng.choices(["paint", "erase", "occluder"], [6 * allow_paint, 1.5, 5])[0]
    if kind == "paint":
        paint_over(writer, box)
    elif kind == "erase" and 0 < index < len(digits) - len(hidden):
        # Paint in the paper's own shade is visible only as a gap between the other digits.
        patch = render_box(box)
        writer.canvas.cover(patch, writer.canvas.measure_paper_level(patch), Layer.CORRECTION)
    else:
        occlude_box(writer.canvas, box, rng)


def occlude_box(canvas: FaultCanvas, box: Box, rng: RandomGenerator) -> None:
    """Hide `box` under a finger, a staple, a fold, a blot, a hole or a scrap of paper."""
    x, y = get_center(box)
    kind = rng.choices(["finger", "staple", "fold", "blot", "object"], [4, 3, 3, 2, 2])[0]
    if kind == "finger":
        draw_finger(canvas, (x, y), rng.uniform(0, 360), rng)
    elif kind == "staple":
        angle = rng.choice([np.pi / 2, rng.gauss(np.pi / 2, 0.3), rng.uniform(0, np.pi)])
        reach = np.array([np.cos(angle), np.sin(angle)]) * rng.uniform(2.5, 7)
        line, width = np.add((x, y), [-reach, reach]), rng.uniform(0.7, 2.2)
        if rng.sample_bernoulli(0.6):
            canvas.darken(
                render_strokes([line + rng.uniform(0, 0.3)], width + 0.4, rng), rng.uniform(0.3, 0.8)
            )
        normal = reach[::-1] * (1, -1) / np.linalg.norm(reach) * width / 2
        staple = render_polygon([*(line + normal), *(line - normal)[::-1]])
        canvas.cover(staple, rng.uniform(40, 190), Layer.OCCLUDER)
        if rng.sample_bernoulli(0.5):
            canvas.cover(render_strokes([line], width / 4, rng), 235, Layer.OCCLUDER)
    elif kind == "fold":
        _draw_pleat(canvas, box, rng)
    elif kind == "blot":
        blot = render_polygon(sample_blob(expand_box(box, rng.uniform(0, 2), 0.5), rng), rng.choice([0, 0.5]))
        canvas.cover(blot, rng.uniform(0, 150), Layer.OCCLUDER)
    else:
        size = box[2] - box[0] + rng.uniform(0, 25), box[3] - box[1] + rng.uniform(0, 25)
        corners = cv2.boxPoints(((x, y), size, rng.choice([0, rng.uniform(0, 90)])))
        _draw_object(canvas, np.asarray(corners, float), rng.uniform(10, 190), rng)


def draw_finger(canvas: FaultCanvas, tip: Point, angle: float, rng: RandomGenerator) -> None:
    """Draw a finger that covers `tip` and leads away from it at `angle` degrees."""
    radius, length = rng.uniform(3, 10), rng.choice([0, rng.uniform(5, 25), 70, 70])
    angles = np.linspace(np.pi / 2, 1.5 * np.pi, 12)
    cap = np.stack([np.cos(angles) * rng.uniform(1, 1.6), np.sin(angles)], 1) * radius
    outline = np.concatenate([cap, -cap * (1, 1 + length / 200) + (length, 0)])
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    rotation, shift = np.array([[cos, sin], [-sin, cos]]), (-cap[:, 0].min() - rng.uniform(1.2, 4), 0)
    level = rng.uniform(55, 205)
    _draw_object(canvas, (outline + shift) @ rotation + tip, level, rng)
    if length and rng.sample_bernoulli(0.5):
        nail = (np.concatenate([cap, -cap]) * 0.62 + shift) @ rotation + tip
        canvas.cover(render_polygon(nail, 0.5), level + rng.uniform(5, 40), Layer.OCCLUDER)


def tear_cheque(canvas: FaultCanvas, surface: ImageArray, rng: RandomGenerator) -> None:
    """Tear the cheque in two, tear it part of the way, or tear a corner off; `surface` shows through."""
    x, y = rng.uniform(25, 177), rng.uniform(15, 77)
    kind = rng.choices(["vertical", "horizontal", "corner", "partial"], [55, 8, 17, 20])[0]
    start, end, side = (x, -1.0), (x + rng.gauss(0, 14), CHEQUE_HEIGHT + 1), np.array([220.0, 0])
    if kind == "horizontal":
        start, end, side = (-1, y), (CHEQUE_WIDTH + 1, y + rng.gauss(0, 8)), np.array([0, 110.0])
    elif kind == "corner":
        corner = np.array(rng.choice(box_to_quad(expand_box(CHEQUE_BOX, 1, 1))))
        inward = np.sign(get_center(CHEQUE_BOX) - corner)
        start = corner + inward * (rng.uniform(15, 60), 0)
        end, side = corner + inward * (0, rng.uniform(15, 45)), -inward * 40
    edge = _sample_torn_edge(start, end, rng)
    if kind == "partial":
        edge = edge[:: rng.choice([-1, 1])][: int(len(edge) * rng.uniform(0.3, 0.8))]
        opening = np.outer(np.linspace(1, 0, len(edge)), (rng.uniform(0.6, 4), 0))
        _reveal_surface(canvas, render_polygon([*edge, *(edge + opening)[::-1]]), surface)
    else:
        piece = render_polygon(
            np.clip([*edge, edge[-1] + side, edge[0] + side], _CANVAS_BOX[:2], _CANVAS_BOX[2:])
        )
        window, alpha = canvas.get_window(piece)
        pixels, labels = canvas.image[window].copy(), canvas.labels[window].copy()
        gap = side / np.abs(side).max() * rng.choice([0.3, rng.uniform(0.5, 2), rng.uniform(1, 6)])
        if kind == "corner" or rng.sample_bernoulli(0.7):
            _reveal_surface(canvas, piece, surface)
        else:  # The pieces were laid edge to edge or taped.
            gap *= 0
        if kind != "corner":
            shift = gap + rng.numpy_rng.normal(0, rng.choice([0.1, 1]), 2) * (side[::-1] > 0)
            _move_piece(canvas, window, alpha, pixels, labels, shift)
            canvas.add_label(render_strokes([edge + gap], 1, rng), Layer.TEAR)
    line = render_strokes([edge], rng.uniform(0.2, 0.6), rng)
    is_faint = abs(float(surface[::16, ::16].mean()) - canvas.measure_paper_level(line)) < 25
    canvas.darken(line, rng.uniform(0.25, 0.7) if is_faint or kind == "vertical" else rng.uniform(0, 0.4))
    canvas.add_label(render_strokes([edge], 1.5, rng), Layer.TEAR)


def lay_on_surface(canvas: FaultCanvas, surface: ImageArray) -> None:
    """Replace the canvas's margin with `surface`."""
    inner = (slice(MARGIN_PIXELS, -MARGIN_PIXELS),) * 2
    paper, labels = canvas.image[inner], canvas.labels[inner]
    canvas.image, canvas.labels = surface.copy(), np.zeros_like(canvas.labels)
    canvas.image[inner], canvas.labels[inner] = paper, labels


def overlap_cheque(canvas: FaultCanvas, other: ImageArray, rng: RandomGenerator) -> Box:
    """Lay `other` [height, width] under or over the cheque.

    Returns:
        The box that a detector may take for the cheque: its own, or one that reaches into the other.
    """
    is_beneath = rng.sample_bernoulli(0.8)
    if is_beneath:
        offset = rng.gauss(0, rng.choice([2, 12])), rng.choice([-1, 1]) * rng.uniform(6, rng.choice([15, 28]))
    else:
        offset = rng.gauss(0, 15), rng.choice([-1, 1]) * rng.uniform(52, 85)
    if rng.sample_bernoulli(0.08):
        offset = (
            rng.choice([-1, 1]) * (rng.uniform(12, 60) if is_beneath else rng.uniform(120, 195)),
            rng.gauss(0, 10),
        )
    height, width = other.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), rng.gauss(0, rng.choice([0, 1, 5])), 1)
    matrix[:, 2] += np.multiply(offset, PIXELS_PER_MM) + MARGIN_PIXELS
    size = canvas.image.shape[::-1]
    pixels = cv2.warpAffine(other, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    corners = np.array(box_to_quad((0, 0, width, height))) @ matrix[:, :2].T + matrix[:, 2]
    mask = np.zeros_like(canvas.image)
    cv2.fillConvexPoly(mask, corners.round().astype(np.int32), (255,))
    upper_corners = (corners - MARGIN_PIXELS) / PIXELS_PER_MM
    if is_beneath:
        mask[MARGIN_PIXELS:-MARGIN_PIXELS, MARGIN_PIXELS:-MARGIN_PIXELS] = 0
        upper_corners = np.array(box_to_quad(CHEQUE_BOX))
    cv2.copyTo(cv2.convertScaleAbs(pixels, alpha=rng.choice([1, rng.uniform(0.9, 1.03)])), mask, canvas.image)
    cv2.copyTo(np.full_like(mask, 1 << Layer.OTHER_CHEQUE), mask, canvas.labels)
    if rng.sample_bernoulli(0.6):
        shadow = render_strokes([[*upper_corners, upper_corners[0]]], rng.uniform(0.15, 0.7), rng)
        canvas.darken(shadow, rng.uniform(0.05, 0.5))
    if not is_beneath:
        return CHEQUE_BOX
    dx, dy = np.clip(offset, -MARGIN_MM, MARGIN_MM) * (rng.random(), rng.uniform(0.85, 1))
    if abs(offset[0]) > abs(offset[1]) * 3:
        dx = np.clip(offset[0], -MARGIN_MM, MARGIN_MM)
    shifted = dx, dy, CHEQUE_WIDTH + dx, CHEQUE_HEIGHT + dy
    return shifted if rng.sample_bernoulli(0.12) else merge_boxes(CHEQUE_BOX, shifted)


def add_glare(canvas: FaultCanvas, center: Point, rng: RandomGenerator) -> None:
    """Add a highlight at `center`. It is labelled only where it washes the print out."""
    size = np.array([rng.uniform(14, 70), rng.uniform(12, 45)])
    xs, ys = np.meshgrid(*[np.linspace(-1, 1, 24, dtype=np.float32)] * 2)
    falloff = np.clip(1 - xs**2 - ys**2 + rng.sample_smooth_noise((24, 24), (5, 5)) * 0.05, 0, 1) ** 2
    alpha = (np.clip(falloff * rng.choice([0.3, 0.5, 1.2, 1.6, 3]), 0, 1) * 255).astype(np.uint8)
    patch = Patch(
        np.asarray(cv2.resize(alpha, (size * PIXELS_PER_MM).astype(int).tolist())), *(center - size / 2)
    )
    canvas.image = np.asarray(cv2.convertScaleAbs(canvas.image, alpha=rng.uniform(0.65, 0.92)))
    canvas.cover(patch, 255, Layer.GLARE)


def _draw_object(canvas: FaultCanvas, outline: FloatArray, level: float, rng: RandomGenerator) -> None:
    """Draw an opaque object with a flat or shaded surface, and usually its shadow."""
    if rng.sample_bernoulli(0.6):
        shadow = render_polygon(outline + rng.numpy_rng.normal(0, 1.2, 2), rng.uniform(0.5, 3))
        canvas.darken(shadow, rng.uniform(0.1, 0.5))
    patch = render_polygon(outline, rng.choice([0, 0.3, 0.8]))
    alpha = canvas.get_window(patch)[1]
    if alpha.size:
        shading = rng.numpy_rng.normal(level, rng.choice([0, 5, 15]), (rng.randint(2, 8), rng.randint(2, 8)))
        texture = cv2.resize(shading.clip(0, 255).astype(np.uint8), alpha.shape[::-1])
        canvas.cover(patch, np.asarray(texture), Layer.OCCLUDER)


def _draw_pleat(canvas: FaultCanvas, box: Box, rng: RandomGenerator) -> None:
    """Draw a fold that swallows the columns of `box`: either as a shaded band or by closing the gap."""
    left, _, right, _ = box
    right = min(right, left + 6)
    top, bottom = (0, CHEQUE_HEIGHT) if rng.sample_bernoulli(0.75) else (box[1] - 8, box[3] + 8)
    band = render_box((left, top, right, bottom))
    if top == 0 and rng.sample_bernoulli(0.3):
        start, count = round(left * PIXELS_PER_MM) + MARGIN_PIXELS, round((right - left) * PIXELS_PER_MM)
        for plane in (canvas.image, canvas.labels):
            plane[:, start:-count] = plane[:, start + count :].copy()
        band = render_box((left - 0.4, top, left + 0.4, bottom))
        canvas.darken(band, rng.uniform(0.4, 0.8), Layer.OCCLUDER)
        return
    level = canvas.measure_paper_level(band)
    alpha = canvas.get_window(band)[1]
    if alpha.size:
        profile = rng.numpy_rng.uniform(rng.choice([0.3, 0.7]), 1.05, (1, rng.randint(1, 5))) * level
        texture = cv2.resize(profile.clip(0, 255).astype(np.uint8), alpha.shape[::-1])
        canvas.cover(band, np.asarray(texture), Layer.OCCLUDER)
    for x in rng.sample([left, right, (left + right) / 2], rng.randint(1, 2)):
        canvas.darken(
            render_strokes([[(x, top), (x, bottom)]], rng.uniform(0.2, 0.5), rng), rng.uniform(0.15, 0.7)
        )


def _sample_torn_edge(start: Point, end: Point, rng: RandomGenerator) -> FloatArray:
    points: FloatArray = np.linspace(start, end, 5)
    points[1:-1] += rng.numpy_rng.normal(0, rng.uniform(0.3, 4), (3, 2))
    points = interpolate_spline(points, rng.choice([2, 3, 4, 5]))
    return np.asarray(
        points + rng.numpy_rng.normal(0, rng.uniform(0.1, 1.3) * (20 / len(points)) ** 0.5, points.shape)
    )


def _reveal_surface(canvas: FaultCanvas, patch: Patch, surface: ImageArray) -> None:
    window, alpha = canvas.get_window(patch)
    np.copyto(canvas.image[window], surface[window], where=alpha > 127)
    np.copyto(canvas.labels[window], 0, where=alpha > 127)


def _move_piece(
    canvas: FaultCanvas,
    window: tuple[slice, slice],
    alpha: ImageArray,
    pixels: ImageArray,
    labels: ImageArray,
    shift: FloatArray,
) -> None:
    x, y = (np.array([window[1].start, window[0].start]) - MARGIN_PIXELS) / PIXELS_PER_MM + shift
    for source, target in ((pixels, canvas.image), (labels, canvas.labels)):
        destination, visible = canvas.get_window(Patch(source, x, y))
        np.copyto(target[destination], visible, where=canvas.get_window(Patch(alpha, x, y))[1] > 127)
