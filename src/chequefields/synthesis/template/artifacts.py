"""Marks added after printing: stamps, crossings, cancellation, holes, folds and show-through."""

import cv2
import numpy as np

from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    HOLDER,
    IFSC,
    SIGNATURE,
)
from chequefields.geometry import Box, ImageArray, merge_boxes
from chequefields.recognition.charset import ILLEGIBLE
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.canvas import Color, interpolate_spline
from chequefields.synthesis.rendering.fonts import render_text
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.state import ChequeState


def sample_stamp_color(rng: RandomGenerator) -> Color:
    return rng.choice([(85, 50, 160), (110, 80, 185), (50, 50, 150), (30, 30, 50), (25, 25, 30)])


def apply_stamp_wear(line: ImageArray, rng: RandomGenerator) -> ImageArray:
    """Give a text mask the ink spread and uneven density of a rubber stamp."""
    spread = rng.choice([1, 1, 2, 2, 3, 4])
    line = np.asarray(cv2.dilate(line, np.ones((spread, spread), np.uint8)))
    patches = (
        rng.sample_smooth_noise(line.shape[::-1], (line.shape[1] // 9 + 2, 9)) * rng.uniform(0.05, 0.25)
        + 0.92
    )
    return np.asarray(line * np.clip(patches, 0.15, 1), np.uint8)


def draw_stamp(cheque: ChequeState, lines: list[str], x: float, y: float, pitch: float, angle: float) -> Box:
    """Stamp `lines` centered on `x`, from baseline `y` and `pitch` apart; return their bounding box."""
    rng = cheque.rng
    font, color, size = rng.choice(cheque.assets.print_fonts), sample_stamp_color(rng), rng.uniform(2.1, 3.2)
    return merge_boxes(
        *(
            cheque.canvas.draw_text_mask(
                apply_stamp_wear(render_text(text, font), rng),
                x,
                y + row * pitch,
                size,
                color,
                align="center",
                angle=angle,
                max_width=62,
            )
            for row, text in enumerate(lines)
        )
    )


def draw_firm_stamp(cheque: ChequeState, block: Box) -> None:
    """Stamp a firm's name in the signatory block. This does not count as a signature."""
    rng, boxes = cheque.rng, cheque.annotations.boxes
    lines = [f"For {text_corpus.sample_firm(rng).upper()}", rng.choice(text_corpus.SIGNATORY)]
    pitch = rng.uniform(9, 15)
    y = block[3] - pitch - rng.uniform(3, 7)
    ink = draw_stamp(cheque, lines, rng.uniform(158, 172), y, pitch, rng.gauss(0, 3))
    boxes[SIGNATURE.key] = merge_boxes(boxes.get(SIGNATURE.key, ink), ink)


def draw_placeholder(cheque: ChequeState, block: Box) -> None:
    """Print a word such as SPECIMEN in place of the signature."""
    rng, boxes = cheque.rng, cheque.annotations.boxes
    text = rng.choice(["Sample", "SAMPLE", "SPECIMEN", "Specimen", "VOID", "Sd/-", "XXXXXX", "Not Valid"])
    style = cheque.sample_text_style((200, 30, 40) if rng.sample_bernoulli(0.4) else None)
    x, y = block[2] - rng.uniform(0, 15), block[3] - rng.uniform(4, 9)
    ink = style.draw_text(text, x, y, rng.uniform(3, 7), "right", 45)
    boxes[SIGNATURE.key] = merge_boxes(boxes.get(SIGNATURE.key, ink), ink)


def draw_scribble(cheque: ChequeState, box: Box, color: Color) -> None:
    count = max(8, int((box[2] - box[0]) * 1.6))
    xs = np.linspace(box[0], box[2], count) + cheque.rng.numpy_rng.normal(0, 0.8, count)
    cheque.canvas.draw_strokes(
        [interpolate_spline(np.stack([xs, np.resize([box[1], box[3]], count)], 1), 2)], color, 2
    )


def _draw_between_lines(
    cheque: ChequeState, text: str, center: tuple[float, float], size: float, angle: float, length: float
) -> None:
    """Write or stamp slanted `text` between two parallel lines."""
    rng, hand = cheque.rng, HandwritingStyle(cheque.assets, cheque.rng)
    by_hand = rng.sample_bernoulli(0.7)
    color = (190, 30, 40) if rng.sample_bernoulli(0.1) else hand.color if by_hand else sample_stamp_color(rng)
    line = hand.render_text(text) if by_hand else render_text(text, rng.choice(cheque.assets.print_fonts))
    if by_hand and size > 7:
        line = np.asarray(cv2.erode(line, np.ones((2, 2), np.uint8))) if hand.thickness > 1 else line
    x_scale = rng.uniform(0.9, 1.7) if by_hand else 1
    cheque.canvas.draw_text_mask(
        line,
        center[0],
        center[1] + size / 2,
        size,
        color,
        align="center",
        angle=angle,
        max_width=length,
        x_scale=x_scale,
    )
    if text and rng.sample_bernoulli(0.15):
        return
    direction = np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
    for side in (-1, 1):
        middle = center + np.array([-direction[1], direction[0]]) * side * (size / 2 + rng.uniform(1, 4))
        points = (
            middle
            + np.outer([-0.5, 0, 0.5], direction) * length
            + rng.numpy_rng.normal(0, length / 90 * by_hand, (3, 2))
        )
        cheque.canvas.draw_strokes([interpolate_spline(points)], color, min(hand.thickness, 2))


def draw_cancellation(cheque: ChequeState) -> None:
    rng = cheque.rng
    text = rng.choices(["CANCELLED", "Cancelled", "cancelled", "CANCEL", "Cancel", ""], [40, 35, 8, 6, 6, 5])[
        0
    ]
    center = rng.sample_jittered(100, 20), rng.sample_jittered(44, 8)
    angle = rng.uniform(8, 38) * (-1 if rng.sample_bernoulli(0.1) else 1)
    _draw_between_lines(
        cheque, text, center, rng.uniform(4.5, 11), angle, rng.uniform(60 if text else 110, 190)
    )
    cheque.annotations.cancelled = True


def draw_crossing(cheque: ChequeState, bearer: Box) -> None:
    """Optionally cross the cheque, and strike out "or Bearer"."""
    rng = cheque.rng
    if rng.sample_bernoulli(0.3):
        text = rng.choice(["A/c Payee", "A/C PAYEE ONLY", "A/c Payee Only", "& Co", "", ""])
        corner = rng.sample_bernoulli(0.8)
        center = (
            (rng.uniform(9, 20), rng.uniform(7, 14))
            if corner
            else (rng.uniform(90, 125), rng.uniform(50, 62))
        )
        _draw_between_lines(
            cheque,
            text,
            center,
            rng.uniform(2, 3.2),
            rng.uniform(25, 48) * corner,
            rng.uniform(22, 40),
        )
    if rng.sample_bernoulli(0.08):
        cheque.sample_text_style().draw_text(
            "X" * 12, bearer[2], bearer[3], 2.6, "right", bearer[2] - bearer[0] + 4
        )
    elif rng.sample_bernoulli(0.12):
        y = (bearer[1] + bearer[3]) / 2
        cheque.canvas.draw_strokes([[(bearer[0], y + 0.5), (bearer[2], y - 0.5)]], (30, 30, 110), 2)


def redact_details(cheque: ChequeState) -> None:
    """Blur or paint over the account details, as people do before they share an image."""
    rng, annotations = cheque.rng, cheque.annotations
    for name in (IFSC.key, ACCOUNT_NUMBER.key, HOLDER.key):
        if name not in annotations.boxes or annotations.values.get(name) == "" or rng.sample_bernoulli(0.5):
            continue
        left, top, right, bottom = annotations.boxes[name]
        if name == ACCOUNT_NUMBER.key:
            left, top, right, bottom = (
                left + (right - left) * rng.uniform(0.25, 0.4),
                top + 2.6,
                right - 2,
                bottom - 2.6,
            )
        part = cheque.canvas.get_region((left, top, right, bottom))
        if part.size:
            part[:] = cv2.blur(part, (25, 17)) if rng.sample_bernoulli(0.6) else rng.choice([0, 128, 255])
        annotations.values[name], annotations.texts[name] = None, ILLEGIBLE
        if name != ACCOUNT_NUMBER.key:
            del annotations.boxes[name]


def draw_wear(cheque: ChequeState) -> None:
    """Optionally add a clearing stamp, a note, a spike hole, show-through and creases."""
    rng, canvas = cheque.rng, cheque.canvas
    if rng.sample_bernoulli(0.12):
        lines = [
            cheque.bank.upper(),
            rng.choice(["CLEARING", "RECEIVED", "TRANSFER"]),
            f"{rng.sample_digits(2)} JAN 20{rng.sample_digits(2)}",
        ]
        box = draw_stamp(cheque, lines, rng.uniform(40, 135), rng.uniform(8, 62), 5, rng.gauss(0, 12))
        cheque.annotations.stamp_boxes.append(box)
        if rng.sample_bernoulli(0.5):
            canvas.draw_frame(box, sample_stamp_color(rng), 2)
    if rng.sample_bernoulli(0.1):
        hand = HandwritingStyle(cheque.assets, rng)
        note = hand.render_text(
            rng.choice([rng.sample_digits(rng.randint(2, 10)), text_corpus.sample_word(rng)])
        )
        canvas.draw_text_mask(
            note,
            rng.uniform(75, 110),
            rng.uniform(58, 72),
            3.5,
            hand.color,
            angle=rng.gauss(0, 10),
            max_width=28,
        )
    if rng.sample_bernoulli(0.07):
        shade = rng.choice([20, 250])
        canvas.draw_disc(
            rng.uniform(5, 28), rng.uniform(10, 30), rng.uniform(0.8, 2.5), (shade, shade, shade)
        )
    if rng.sample_bernoulli(0.08):
        back = render_text(
            f"{text_corpus.sample_person(rng)} {rng.sample_digits(10)}",
            rng.choice(cheque.assets.handwriting_fonts),
        )
        show_through = np.asarray(cv2.blur(back[:, ::-1], (5, 5))) // rng.randint(5, 10)
        canvas.draw_text_mask(
            show_through.astype(np.uint8), rng.uniform(20, 120), rng.uniform(20, 75), 5, (40, 40, 70)
        )
    for _ in range(rng.choice([0, 0, 0, 0, 1, 2])):
        x = rng.uniform(50, 150)
        crease = np.tile(np.linspace(0, rng.uniform(15, 60), 14).astype(np.uint8), (canvas.image.shape[0], 1))
        canvas.blend_mask(crease, x, 0, (40, 40, 40))
