"""The edits of `faulty_cheques`. Each changes `scan` in place, and may take ink or paper from `donor`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import cv2
import numpy as np

from benchmarks.faulty_cheques_drawing import (
    EditedScan,
    render_round_stamp,
    render_text_stamp,
    rotate_points,
)
from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, AMOUNT_WORDS, DATE, PAYEE, SIGNATURE
from chequefields.geometry import CHEQUE_WIDTH, Box, FloatArray, ImageArray, expand_box

Group = Literal["no fault", "faulty", "hidden or overlapped"]
_SKIN_COLORS = ((224, 172, 140), (190, 135, 105), (150, 100, 75), (105, 70, 52))
_BACKGROUND_COLORS = ((250, 250, 250), (240, 238, 232), (125, 88, 58), (45, 45, 50), (150, 155, 160))


@dataclass(frozen=True)
class Edit:
    """One kind of edit. `field` is the key of a field that must give no value afterwards."""

    group: Group
    apply: Callable[[EditedScan, EditedScan], None]
    field: str | None = None
    shows_donor: bool = False


def _get_center(box: Box) -> FloatArray:
    return np.array([box[0] + box[2], box[1] + box[3]]) / 2


def _sample_body_position(scan: EditedScan) -> FloatArray:
    return scan.rng.uniform((70, 45), (135, 70))


def _write_word(
    scan: EditedScan, _: EditedScan, words: str, heights: tuple[int, int], max_degrees: int
) -> None:
    """Write one of `words`, in some cases between two parallel lines."""
    center, height = _sample_body_position(scan), scan.rng.uniform(*heights)
    degrees = scan.rng.uniform(0.3, 1) * max_degrees
    if max_degrees > 20:
        center[1] -= 12
    scan.write_text(word := scan.choose(words.split()), center, height, degrees)
    if scan.rng.random() < 0.35:
        half_length = 0.65 * height * len(word)
        lines = (scan.sample_line((-half_length, y), (half_length, y)) for y in (-height, height))
        scan.draw_strokes(rotate_points(line, degrees) + center for line in lines)


def _stamp_word(scan: EditedScan, _: EditedScan, word: str) -> None:
    width = scan.rng.uniform(4, 8) * len(word) + 8
    design = render_text_stamp(word, scan.rng)
    scan.press_stamp(design, _sample_body_position(scan), width, scan.rng.uniform(-12, 28))


def _erase_signature(scan: EditedScan) -> FloatArray:
    """Inpaint the ink above the printed caption, and return the center of the space."""
    box = scan.get_field_box(SIGNATURE.key)
    region = scan.pixels[scan.get_slices(box)]
    darkest = cv2.GaussianBlur(region.min(axis=2), (0, 0), 1)
    paper = cv2.medianBlur(darkest, int(6 * scan.pixels_per_mm) | 1)
    _, components, statistics, _ = cv2.connectedComponentsWithStats((darkest < 0.78 * paper).astype(np.uint8))
    is_ink = statistics[:, cv2.CC_STAT_TOP] < len(region) - 7.5 * scan.pixels_per_mm
    is_ink |= statistics[:, cv2.CC_STAT_HEIGHT] > 3 * scan.pixels_per_mm
    is_ink[0] = False
    mask = cv2.dilate(is_ink[components].astype(np.uint8), np.ones((9, 9), np.uint8))
    clean = cv2.inpaint(region, mask, 5, cv2.INPAINT_TELEA) + scan.rng.normal(0, 2.5, (*mask.shape, 1))
    region[mask > 0] = clean.clip(0, 255)[mask > 0]
    return _get_center(box) + scan.rng.uniform((-7, -5), (4, 0))


def _leave_unsigned(scan: EditedScan, _: EditedScan, mark: str) -> None:
    center, size = _erase_signature(scan), scan.rng.uniform(2, 4.5)
    match mark:
        case "cross":
            scan.draw_strokes(
                scan.sample_line(center - end, center + end) for end in ((size, size), (-size, size))
            )
        case "tick":
            scan.draw_strokes(
                [np.array([(-1, 0), (-0.4, 0.9), (-0.35, 0.9), (0.6, -0.4), (2, -1.3)]) * size + center]
            )
        case "stroke":
            points = np.array([(-3, 0), (0, scan.rng.uniform(-1.5, 1.5)), (3, 0)]) * size
            scan.draw_strokes([rotate_points(points, scan.rng.uniform(-20, 40)) + center])
        case "stamp":
            rim_text = scan.choose(("SRI GANESH TRADERS * ", "APEX TOOLS PVT. LTD. * ", "M. K. AGENCIES * "))
            design = render_round_stamp(rim_text, scan.choose(("PUNE", "DELHI", "SALEM")))
            scan.press_stamp(design, center, scan.rng.uniform(19, 27), scan.rng.uniform(-60, 60))


def _cross_out_signature(scan: EditedScan, _: EditedScan) -> None:
    left, top, right, bottom = expand_box(scan.get_field_box(SIGNATURE.key), 1, -3)
    middle = (top + bottom) / 2 - 2
    cross = [((left, top), (right, bottom - 2)), ((left, bottom - 2), (right, top))]
    bars = [((left, middle + offset + 2), (right, middle + offset - 2)) for offset in (-2, 0, 2)]
    scan.draw_strokes(scan.sample_line(*line) for line in scan.choose((cross, cross, bars)))


def _strike_field(scan: EditedScan, _: EditedScan, key: str) -> None:
    left, top, right, bottom = scan.find_writing(key)
    offsets = scan.choose(((0,), (0,), (-0.5, 0.5)))
    heights = scan.rng.normal((top + bottom) / 2, 0.3, 2)
    scan.draw_strokes(
        scan.sample_line((left - 2, heights[0] + offset), (right + 2, heights[1] + offset))
        for offset in offsets
    )


def _scribble_payee(scan: EditedScan, _: EditedScan) -> None:
    left, top, right, bottom = expand_box(scan.find_writing(PAYEE.key), 1, 1.2)
    phase = np.arange(0, (right - left) / scan.rng.uniform(1.5, 3.5), 0.25) * 2 * np.pi
    loop_radius = scan.choose((0, 1.8))
    xs = np.linspace(left, right, len(phase)) + loop_radius * np.cos(phase)
    ys = (top + bottom) / 2 + (bottom - top) / 2 * np.sin(phase)
    scan.draw_strokes([np.stack([xs, ys], axis=1) + scan.rng.normal(0, 0.3, (len(xs), 2))])


def _copy_payee(scan: EditedScan, donor: EditedScan, left: float, middle: float, scale: float) -> None:
    """Write the donor's payee, in its own handwriting, from `left` and centered on the height `middle`."""
    box = expand_box(donor.find_writing(PAYEE.key), 0.5, 1.6)
    ink = ((donor.extract_ink(box) - 0.18) * 3).clip(0, 1)
    zoom = scale * scan.pixels_per_mm / donor.pixels_per_mm
    x, y = left * scan.pixels_per_mm, middle * scan.pixels_per_mm - zoom * len(ink) / 2
    opacity = cv2.warpAffine(ink, np.array([[zoom, 0, x], [0, zoom, y]]), scan.pixels.shape[1::-1])
    scan.blend(opacity.astype(np.float32), scan.pen_color)


def _replace_payee(scan: EditedScan, donor: EditedScan) -> None:
    left, top, right, bottom = scan.find_writing(PAYEE.key)
    _strike_field(scan, donor, PAYEE.key)
    if right < 110 and scan.rng.random() < 0.5:
        _copy_payee(scan, donor, right + 4, (top + bottom) / 2, 0.8)
    else:
        _copy_payee(scan, donor, left + scan.rng.uniform(0, 15), top - 3, 0.8)


def _apply_correction_fluid(scan: EditedScan, box: Box) -> None:
    left, top, right, bottom = box
    width = min(right - left, bottom - top)
    start, end = (left + width / 2, top + width / 2), (right - width / 2, bottom - width / 2)
    stroke = scan.rasterize_strokes([(start, end)], width, blur=0.5)
    opacity = ((stroke + 0.1 * scan.sample_noise(1.2) * (stroke > 0.05) - 0.25) * 8).clip(0, 1)
    scan.blend(0.18 * np.roll(opacity, 2, axis=(0, 1)), (0, 0, 0), is_ink=False)
    color = scan.rng.uniform(238, 253) + 2.5 * scan.sample_noise(1)[..., None] - np.float32([0, 0, 3])
    scan.blend(opacity * scan.rng.uniform(0.93, 1), color, is_ink=False)


def _repaint_payee(scan: EditedScan, donor: EditedScan) -> None:
    left, top, _, bottom = box = scan.find_writing(PAYEE.key)
    _apply_correction_fluid(scan, expand_box(box, 3, 2))
    _copy_payee(scan, donor, left, (top + bottom) / 2, 0.9)


def _overwrite_amount(scan: EditedScan, _: EditedScan) -> None:
    left, top, _right, bottom = scan.find_writing(AMOUNT_DIGITS.key)
    digit = scan.choose("3689")
    for _pass in range(3):
        scan.write_text(digit, (left + 1.5, (top + bottom) / 2), bottom - top + 1)


def _create_background(scan: EditedScan, width: float, height: float) -> ImageArray:
    shape = round(height * scan.pixels_per_mm), round(width * scan.pixels_per_mm), 1
    grain = scan.rng.integers(-3, 4, shape, np.int16)
    return np.asarray((grain + np.int16(scan.choose(_BACKGROUND_COLORS))).clip(0, 255), np.uint8)


def _place_paper(
    background: ImageArray, paper: ImageArray, mask: ImageArray, offset: FloatArray, degrees: float
) -> None:
    """Composite `paper` where `mask` is 255, with a thin shadow, at `offset` pixels from the center."""
    center, size = np.divide(paper.shape[1::-1], 2), background.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(center.tolist(), degrees, 1)
    matrix[:, 2] += np.divide(size, 2) - center + offset
    alpha = cv2.warpAffine(mask, matrix, size) / np.float32(255)
    shadow = cv2.blur(alpha, (9, 9))
    shaded = cv2.blendLinear(background, np.zeros_like(background), 1 - 0.4 * shadow, 0.4 * shadow)
    warped = cv2.warpAffine(paper, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    background[:] = cv2.blendLinear(warped, shaded, alpha, 1 - alpha)


def _tear_in_two(scan: EditedScan, _: EditedScan) -> None:
    """Tear from top to bottom, and put the halves back together with a gap of up to 3 mm."""
    height, width = scan.pixels.shape[:2]
    drift = np.cumsum(scan.rng.normal(scan.rng.uniform(-0.25, 0.25), 1.3, height))
    distance = np.arange(width) - (scan.rng.uniform(0.3, 0.72) * width + drift - drift.mean())[:, None]
    fiber_width = (0.5 + 0.35 * scan.sample_noise(5)) * scan.pixels_per_mm
    scan.blend(((distance >= 0) & (distance < fiber_width)).astype(np.float32), (247, 246, 240), is_ink=False)
    background, gap = _create_background(scan, CHEQUE_WIDTH + 14, scan.height + 12), scan.rng.uniform(0.3, 3)
    for side, is_inside in ((-1, distance < 0), (1, distance >= 0)):
        offset = np.array([side * gap / 2, scan.rng.uniform(-0.5, 0.5)]) * scan.pixels_per_mm
        _place_paper(background, scan.pixels, is_inside * np.uint8(255), offset, scan.rng.uniform(-0.4, 0.4))
    scan.pixels = background


def _overlap_donor(scan: EditedScan, donor: EditedScan, x: tuple[int, int], y: tuple[int, int]) -> None:
    """Place the donor under the scan, at an offset sampled from the ranges `x` and `y`."""
    offset = np.array([scan.rng.uniform(*x), scan.rng.uniform(*y)])
    background = _create_background(
        scan, CHEQUE_WIDTH + 24 + abs(offset[0]), scan.height + 28 + abs(offset[1])
    )
    for paper, side in ((donor.pixels, 1), (scan.pixels, -1)):
        mask = np.full(paper.shape[:2], 255, np.uint8)
        _place_paper(background, paper, mask, side * offset * scan.pixels_per_mm / 2, scan.rng.normal(0, 1.2))
    scan.pixels = background


def _find_account_digits(scan: EditedScan) -> FloatArray:
    """Return [N, 4] the boxes of the glyphs that share the account number's baseline and height."""
    glyphs = scan.find_glyphs(ACCOUNT_NUMBER.key)
    heights = glyphs[:, 3] - glyphs[:, 1]
    return np.asarray(glyphs[np.abs(heights / np.median(heights) - 1) < 0.25])


def _cover_digit(scan: EditedScan, _: EditedScan, occluder: str) -> None:
    digits = _find_account_digits(scan)
    index = scan.choose((0, -1, -1, int(scan.rng.integers(1, len(digits) - 1))))
    if occluder == "finger":
        index = scan.choose((0, -1))
    left, _top, right, _bottom = box = tuple(digits[index].tolist())
    center = _get_center(box)
    match occluder:
        case "fluid":
            _apply_correction_fluid(scan, expand_box(box, 0.25, 0.9))
        case "finger":
            side, radius = (1 if index else -1), scan.rng.uniform(6, 8)
            tip = center + np.array([side * (radius - (right - left) / 2 - 0.35), 0])
            knuckle = tip + rotate_points((0, 120), side * scan.rng.uniform(15, 70))
            outline = scan.rasterize_strokes([(tip, knuckle)], 2 * radius, blur=0.15)
            shading = cv2.blur(outline, (int(0.9 * radius * scan.pixels_per_mm),) * 2)
            scan.blend(0.6 * shading, (0, 0, 0), is_ink=False)
            brightness = 0.5 + 0.5 * shading + 0.015 * scan.sample_noise(1.5)
            scan.blend(outline, brightness[..., None] * np.float32(scan.choose(_SKIN_COLORS)), is_ink=False)
        case "staple":
            wire = rotate_points([(0, -5.5), (0, 5.5)], scan.rng.uniform(-12, 12)) + center
            scan.blend(
                0.85 * scan.rasterize_strokes([wire], right - left + 0.3, 0.15), (50, 50, 55), is_ink=False
            )
            scan.blend(
                scan.rasterize_strokes([wire - 0.1], 0.7), [scan.rng.uniform(140, 220)] * 3, is_ink=False
            )
        case "fold":
            pitch = np.median(np.diff(digits[:, 0]))
            start, end = (round((center[0] + side * pitch / 2) * scan.pixels_per_mm) for side in (-1, 1))
            distance = (np.arange(scan.pixels.shape[1]) - end) / scan.pixels_per_mm
            shadow = scan.rng.uniform(0.15, 0.45) * np.exp(-np.abs(distance) / scan.rng.uniform(0.4, 2))
            shaded = (scan.pixels * (1 - shadow * (distance >= 0))[:, None]).astype(np.uint8)
            scan.pixels = np.delete(shaded, np.s_[start:end], axis=1)


def _append_digit(scan: EditedScan, _: EditedScan) -> None:
    digits = _find_account_digits(scan)
    index, side = scan.choose(((0, -1), (-1, 1), (-1, 1)))
    left, top, right, bottom = digits[index]
    center = (left + right) / 2 + side * (np.median(np.diff(digits[:, 0])) + 0.5), (top + bottom) / 2
    scan.pen_color, scan.pen_width = scan.choose(((25, 25, 35), (20, 30, 95))), scan.rng.uniform(0.25, 0.38)
    scan.write_text(scan.choose("0123456789"), center, (bottom - top) * scan.rng.uniform(1, 1.3))


def _draw_filler(scan: EditedScan, _: EditedScan) -> None:
    _left, top, right, bottom = scan.find_writing(PAYEE.key)
    middle = (top + bottom) / 2
    scan.draw_strokes([scan.sample_line((right + 3, middle), (max(right + 10, 155), middle))])


def _strike_bearer(scan: EditedScan, _: EditedScan) -> None:
    _left, top, right, bottom = scan.get_field_box(PAYEE.key)
    middle = top + 0.55 * (bottom - top)
    scan.draw_strokes([scan.sample_line((right - 32, middle + 0.5), (right - 2, middle - 0.5))])


def _draw_crossing(scan: EditedScan, _: EditedScan) -> None:
    size = scan.rng.uniform(14, 22)
    scan.draw_strokes(scan.sample_line((1, size + gap), (1.3 * (size + gap), 1)) for gap in (0, 5))


_CANCELLED = "CANCELLED CANCELLED Cancelled CANCEL"
EDITS = {
    "filler stroke after the payee": Edit("no fault", _draw_filler),
    "bearer struck out": Edit("no fault", _strike_bearer),
    "corner crossing": Edit("no fault", _draw_crossing),
    "cancelled, diagonal": Edit(
        "faulty", partial(_write_word, words=_CANCELLED, heights=(8, 14), max_degrees=50)
    ),
    "cancelled, level": Edit(
        "faulty", partial(_write_word, words=_CANCELLED, heights=(7, 12), max_degrees=3)
    ),
    "cancelled, small": Edit(
        "faulty", partial(_write_word, words=_CANCELLED, heights=(3, 5), max_degrees=18)
    ),
    "cancelled, stamped": Edit("faulty", partial(_stamp_word, word="CANCELLED")),
    "void, written": Edit("faulty", partial(_write_word, words="VOID", heights=(7, 18), max_degrees=25)),
    "void, stamped": Edit("faulty", partial(_stamp_word, word="VOID")),
    **{
        f"unsigned, {mark}": Edit("faulty", partial(_leave_unsigned, mark=mark))
        for mark in ("blank", "cross", "stamp", "tick", "stroke")
    },
    "signature crossed out": Edit("faulty", _cross_out_signature),
    **{
        f"{spec.label} struck out": Edit("faulty", partial(_strike_field, key=spec.key), spec.key)
        for spec in (PAYEE, AMOUNT_WORDS, AMOUNT_DIGITS, DATE)
    },
    "payee scribbled over": Edit("faulty", _scribble_payee, PAYEE.key),
    "payee replaced": Edit("faulty", _replace_payee, PAYEE.key),
    "payee painted over and rewritten": Edit("faulty", _repaint_payee, PAYEE.key),
    "amount digit overwritten": Edit("faulty", _overwrite_amount, AMOUNT_DIGITS.key),
    "torn in two": Edit("faulty", _tear_in_two),
    **{
        f"account digit, {name}": Edit(
            "hidden or overlapped", partial(_cover_digit, occluder=name), ACCOUNT_NUMBER.key
        )
        for name in ("finger", "fluid", "staple", "fold")
    },
    "account digit, added in pen": Edit("hidden or overlapped", _append_digit),
    **{
        f"overlap, {name}": Edit("hidden or overlapped", partial(_overlap_donor, x=x, y=y), shows_donor=True)
        for name, x, y in (
            ("other date shows", (-8, 8), (-24, -12)),
            ("other MICR line shows", (-8, 8), (9, 22)),
            ("diagonal", (-60, 60), (25, 55)),
        )
    },
}
