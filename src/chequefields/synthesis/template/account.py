"""The account frame, and the printed, stamped or handwritten number in it."""

import string

import cv2
import numpy as np

from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
)
from chequefields.geometry import Box, expand_box, merge_boxes
from chequefields.synthesis.content import text_corpus, values
from chequefields.synthesis.rendering.canvas import measure_text_width
from chequefields.synthesis.rendering.fonts import join_glyphs, render_text
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.template import artifacts, background
from chequefields.synthesis.template.state import ChequeState, FormLayout

_DrawnNumber = tuple[Box, float, float, float]
"""The bounding box of the ink, digit height, angle in degrees, and the digits' fraction of the width."""


def draw_account(cheque: ChequeState, layout: FormLayout) -> Box:
    """Draw the account frame and number, and return the frame."""
    rng, canvas, text_style = cheque.rng, cheque.canvas, cheque.form_style
    left = max(2.5, layout.left + rng.sample_jittered(1, 2)) if cheque.annotations.cts else rng.uniform(3, 19)
    top = layout.words[1].y + (rng.uniform(1.2, 4) if rng.sample_bernoulli(0.88) else rng.uniform(4, 11))
    width, height = (
        rng.uniform(45, 80) if cheque.annotations.cts else rng.uniform(36, 58),
        rng.uniform(5.6, 8.8),
    )
    if (
        not cheque.annotations.cts and top < 56 and rng.sample_bernoulli(0.15)
    ):  # The ledger's frame may stand above it.
        draw_distractor_frame(cheque, (left, top, left + width, top + height))
        top += height + rng.uniform(0.5, 3)
    frame = (left, top, left + width, top + height)
    framed = rng.sample_bernoulli(0.93)
    if framed:
        if rng.sample_bernoulli(0.2):
            canvas.fill_box(frame, background.sample_white(rng))
        canvas.draw_frame(frame, cheque.rule_color, cheque.rule_thickness)
    captions, inset = rng.choice(text_corpus.ACCOUNT), rng.uniform(0.7, 3)
    size = min(rng.uniform(1.6, 2.4), height * 0.27 if len(captions) == 2 else 9)
    rows = [top + height * (row + 0.5) / len(captions) + size / 2 for row in range(len(captions))]
    caption = merge_boxes(
        *(
            text_style.draw_text(text, left + inset, y, size, max_width=width * 0.35)
            for text, y in zip(captions, rows, strict=True)
        )
    )
    start = caption[2] + inset
    if framed and rng.sample_bernoulli(0.88):
        canvas.draw_strokes([[(start, top), (start, frame[3])]], text_style.color, cheque.rule_thickness)
    ink = _draw_account_number(cheque, (start, top, frame[2], frame[3]), framed)
    cheque.annotations.boxes[ACCOUNT_NUMBER.key] = expand_box(
        merge_boxes(frame if framed else caption, *ink), 2, 2
    )
    return frame


def _draw_account_number(cheque: ChequeState, region: Box, framed: bool) -> list[Box]:
    rng, number = cheque.rng, values.sample_account_number(cheque.rng)
    drawers = [_draw_printed, _draw_stamped, _draw_in_cells, _draw_handwritten, None]
    draw_number = rng.choices(drawers, [58, 25, 5 if framed else 0, 5, 7])[0]
    cheque.annotations.values[ACCOUNT_NUMBER.key] = cheque.annotations.texts[ACCOUNT_NUMBER.key] = (
        number if draw_number else ""
    )
    if not draw_number:
        return []
    prefix_probability = {_draw_printed: 0.05, _draw_stamped: 0.2}.get(draw_number, 0)
    shown = rng.sample_optional(rng.choice(["SB ", "CA ", "No. ", "No ", "No."]), prefix_probability) + number
    ink, size, angle, digit_fraction = draw_number(cheque, shown, region)
    left, right, middle = ink[0], ink[2], (ink[1] + ink[3]) / 2
    start = right - (right - left) * digit_fraction
    cheque.annotate_number(
        ACCOUNT_NUMBER.key, (start, middle - size / 2, right, middle + size / 2), len(number), angle
    )
    return [ink]


def _sample_start(cheque: ChequeState, region: Box) -> tuple[float, float]:
    return region[0] + cheque.rng.uniform(1, 7), (region[1] + region[3]) / 2


def _draw_printed(cheque: ChequeState, text: str, region: Box) -> _DrawnNumber:
    rng, (x, middle) = cheque.rng, _sample_start(cheque, region)
    size, text_style = (
        rng.uniform(1.9, 3.3),
        cheque.details_style if rng.sample_bernoulli(0.6) else cheque.sample_text_style(),
    )
    y, tracking = middle + size / 2 + rng.sample_jittered(0, 0.7), rng.choice([0, 0, 0, 3, 8])
    ink = text_style.draw_text(
        text, x, y, size, max_width=max(region[2] - x + 4, 1.7 * len(text)), tracking=tracking
    )
    prefix_length = len(text.rstrip(string.digits))
    return ink, size, 0, (len(text) - prefix_length) / (len(text) - 0.2 * prefix_length)


def _draw_stamped(cheque: ChequeState, text: str, region: Box) -> _DrawnNumber:
    """Simulate a numbering stamp with misaligned wheels."""
    rng, (x, middle) = cheque.rng, _sample_start(cheque, region)
    font, tracking, misalignment = (
        rng.choice(cheque.assets.print_fonts),
        rng.uniform(2, 34),
        rng.uniform(0, 3),
    )
    prefix = text.rstrip(string.digits)
    digits = text.removeprefix(prefix)
    glyphs = [
        (np.roll(mask, round(rng.gauss(0, misalignment)), 0), advance + tracking)
        for mask, advance in map(font.get_glyph, digits)
    ]
    if prefix or rng.sample_bernoulli(0.2):  # One wheel carries "No", often clogged with ink.
        mask = cv2.dilate(
            render_text(prefix.strip() or "No", font), np.ones((rng.randint(1, 7),) * 2, np.uint8)
        )
        mask = cv2.resize(mask, None, fx=rng.uniform(0.45, 0.9), fy=1)
        glyphs.insert(0, (np.asarray(mask), mask.shape[1] * 0.7 + tracking))
    size = rng.uniform(2.5, 4.4)
    y, angle = middle + size / 2 + rng.sample_jittered(0, rng.choice([0.8, 2])), rng.gauss(0, 1.5)
    line, color = artifacts.apply_stamp_wear(join_glyphs(glyphs), rng), artifacts.sample_stamp_color(rng)
    ink = cheque.canvas.draw_text_mask(
        line, x, y, size, color, x_scale=rng.uniform(0.65, 1.3), angle=angle, max_width=95
    )
    digits_width = measure_text_width(join_glyphs(glyphs[-len(digits) :]), 1)
    return ink, size, angle, digits_width / measure_text_width(line, 1)


def _draw_in_cells(cheque: ChequeState, text: str, region: Box) -> _DrawnNumber:
    left, top, right, bottom = region
    pitch, y = (right - left) / len(text), (top + bottom) / 2 + 1.2
    for index, digit in enumerate(text):
        cheque.canvas.draw_frame(
            (left + index * pitch, top, left + (index + 1) * pitch, bottom), cheque.form_style.color
        )
        cheque.details_style.draw_text(digit, left + (index + 0.5) * pitch, y, 2.4, "center", pitch * 0.7)
    return region, 2.4, 0, 1


def _draw_handwritten(cheque: ChequeState, text: str, region: Box) -> _DrawnNumber:
    hand, (x, middle) = HandwritingStyle(cheque.assets, cheque.rng), _sample_start(cheque, region)
    size = cheque.rng.uniform(3, 4.5)
    ink = cheque.canvas.draw_text_mask(
        hand.render_text(text), x, middle + 2, size, hand.color, max_width=region[2] - x + 6
    )
    return ink, size, 0, 1


def draw_distractor_frame(cheque: ChequeState, frame: Box) -> None:
    """Draw a frame that resembles the account frame."""
    rng = cheque.rng
    left, top, right, bottom = frame
    cells = rng.choice([1, 2, 4, 12])
    for index in range(cells):
        edge = left + (right - left) * (index + 1) / cells
        cheque.canvas.draw_frame((left, top, edge, bottom), cheque.form_style.color, cheque.rule_thickness)
    if cells < 12:
        text = rng.choice(
            [
                "L.F.",
                "ब.प. L.F.",
                "INTLS.",
                f"Cheque No.  {rng.sample_digits(6)}",
                f"Seqn. No. {rng.sample_digits(7)}",
            ]
        )
        cheque.form_style.draw_text(text, left + 1, (top + bottom) / 2 + 1, 1.9, max_width=right - left - 2)
