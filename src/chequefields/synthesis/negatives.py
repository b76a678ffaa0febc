"""Negative samples: forms, receipts, slips, cards and cheque backs."""

from itertools import pairwise

import cv2
import numpy as np

from chequefields.geometry import CHEQUE_HEIGHT, CHEQUE_WIDTH, ImageArray
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.canvas import Canvas
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template import background
from chequefields.synthesis.template.cheque import render_cheque
from chequefields.synthesis.template.state import TextStyle

_SIZES = [(CHEQUE_WIDTH, CHEQUE_HEIGHT)] * 3 + [
    (210, 100),
    (180, 255),
    (180, 255),
    (80, 170),
    (140, 88),
    (200, 140),
]


def render_negative(assets: Assets, rng: RandomGenerator) -> ImageArray:
    """Render an RGB image of a document that is not the front of a cheque."""
    return _render_cheque_back(assets, rng) if rng.sample_bernoulli(0.2) else _render_form(assets, rng)


def _sample_phrase(rng: RandomGenerator, max_word_count: int) -> str:
    return " ".join(rng.choices(text_corpus.FORM_WORDS, k=rng.randint(1, max_word_count)))


def _render_cheque_back(assets: Assets, rng: RandomGenerator) -> ImageArray:
    """Render the back of a cheque, sometimes with the mirrored front showing through."""
    canvas = Canvas(CHEQUE_WIDTH, CHEQUE_HEIGHT, background.sample_white(rng))
    front, show_through = render_cheque(assets, rng).canvas.image[:, ::-1], rng.choice([0, 0.05, 0.12, 0.25])
    canvas.image = np.asarray(
        cv2.addWeighted(canvas.image, 1 - show_through, cv2.blur(front, (3, 3)), show_through, 0)
    )
    hand, style = HandwritingStyle(assets, rng), TextStyle.sample(canvas, assets, rng)
    for _ in range(rng.randint(0, 4)):
        text = rng.choice([text_corpus.sample_person(rng), rng.sample_digits(rng.randint(10, 14))])
        canvas.draw_text_mask(
            hand.render_text(text), rng.uniform(10, 130), rng.uniform(15, 70), hand.size, hand.color
        )
    if rng.sample_bernoulli(0.5):
        y = rng.uniform(20, 80)
        style.draw_text(
            f"{rng.sample_digits(8)} {text_corpus.sample_ifsc(rng)} {rng.sample_digits(14)}",
            rng.uniform(5, 60),
            y,
            2.6,
        )
        canvas.draw_strokes([[(5, y + 3), (197, y + 3)]], style.color)
    return canvas.image


def _render_form(assets: Assets, rng: RandomGenerator) -> ImageArray:
    size, hue, name = rng.choice(_SIZES), rng.random(), text_corpus.sample_bank(rng)
    if size[1] < 101 and size[0] > 200 and rng.sample_bernoulli(0.5):
        canvas = background.render_security_paper(size, hue, name, rng.choice(assets.print_fonts), rng)
    else:
        canvas = Canvas(
            *size, background.convert_hsv_to_rgb(hue, rng.choice([0, 0, 0.1, 0.25]), rng.uniform(0.92, 1))
        )
    style, hand = TextStyle.sample(canvas, assets, rng), HandwritingStyle(assets, rng)
    left, right = rng.uniform(4, 14), size[0] - rng.uniform(4, 14)
    if rng.sample_bernoulli(0.7):
        background.draw_logo(
            canvas,
            left + 5,
            9,
            5,
            background.convert_hsv_to_rgb(hue, 0.9, 0.6),
            background.sample_white(rng),
            rng,
        )
        style.draw_text(
            rng.choice([name, text_corpus.sample_firm(rng)]),
            left + 12,
            11,
            rng.uniform(3, 5),
            max_width=right - left - 12,
        )
    if rng.sample_bernoulli(0.3):
        canvas.draw_frame((left - 2, 2, right + 2, size[1] - 3), style.color)
    columns = [(left, right)]
    if size[0] > 150 and rng.sample_bernoulli(0.4):
        split = size[0] * rng.uniform(0.3, 0.5)
        canvas.draw_strokes([[(split, 0), (split, size[1])]], style.color)
        columns = [(left, split - 3), (split + 3, right)]
    for start, end in columns:
        y, block_drawers = rng.uniform(16, 24), rng.choices(_BLOCK_DRAWERS, k=3)
        while y < size[1] - 8:
            y = rng.choice(block_drawers)(style, hand, start, end, y, rng) + rng.uniform(2, 8)
    return canvas.image


def _draw_paragraph(
    style: TextStyle, hand: HandwritingStyle, left: float, right: float, y: float, rng: RandomGenerator
) -> float:
    size = rng.uniform(1.7, 3)
    for _ in range(rng.randint(1, 6)):
        y += size * 1.8
        style.draw_text(
            _sample_phrase(rng, int((right - left) / size / 5) + 1), left, y, size, max_width=right - left
        )
    return y


def _draw_form_field(
    style: TextStyle, hand: HandwritingStyle, left: float, right: float, y: float, rng: RandomGenerator
) -> float:
    start, y = style.draw_text(_sample_phrase(rng, 2), left, y + 4, 2.3)[2] + 1, y + 4
    style.canvas.draw_strokes([[(start, y), (right, y)]], style.color)
    if rng.sample_bernoulli(0.5):
        style.canvas.draw_text_mask(
            hand.render_text(text_corpus.sample_person(rng)), start + 3, y - 1, hand.size, hand.color
        )
    return y


def _draw_cells(
    style: TextStyle, hand: HandwritingStyle, left: float, right: float, y: float, rng: RandomGenerator
) -> float:
    x = style.draw_text(_sample_phrase(rng, 2), rng.uniform(left, (left + right) / 2), y + 4, 2.2)[2] + 2
    for index in range(min(rng.randint(6, 16), int((right - x) / 5))):
        style.canvas.draw_frame((x + 5 * index, y, x + 5 * index + 5, y + 5.5), style.color)
    return y + 5


def _draw_table(
    style: TextStyle, hand: HandwritingStyle, left: float, right: float, y: float, rng: RandomGenerator
) -> float:
    edges, pitch = np.linspace(left, right, rng.randint(3, 6)).tolist(), rng.uniform(4.5, 8)
    ruled = rng.sample_bernoulli(0.7)
    for row in range(rng.randint(2, 6)):
        for start, end in pairwise(edges):
            if ruled:
                style.canvas.draw_frame((start, y, end, y + pitch), style.color)
            if not row or rng.sample_bernoulli(0.5):
                text = rng.sample_digits(rng.randint(2, 8)) if row else _sample_phrase(rng, 1)
                style.draw_text(text, start + 1, y + pitch - 1.3, 2.1, max_width=end - start - 2)
        y += pitch
    return y


def _draw_figure(
    style: TextStyle, hand: HandwritingStyle, left: float, right: float, y: float, rng: RandomGenerator
) -> float:
    x, height = rng.uniform(left, right - 20), rng.uniform(8, 25)
    if rng.sample_bernoulli(0.5):
        background.draw_barcode(
            style.canvas, (x, y, x + 20, y + height), rng.choice([(60, 1), (25, 25)]), rng
        )
    else:
        style.canvas.fill_box(
            (x, y, right, y + height), background.convert_hsv_to_rgb(rng.random(), 0.5, rng.uniform(0.3, 0.9))
        )
    return y + height


_BLOCK_DRAWERS = (_draw_paragraph, _draw_form_field, _draw_cells, _draw_table, _draw_figure)
