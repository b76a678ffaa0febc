"""Handwritten signatures."""

import numpy as np

from chequefields.fields.specs import (
    SIGNATURE,
)
from chequefields.geometry import Box, FloatArray, merge_boxes
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering import glyph_strokes
from chequefields.synthesis.rendering.canvas import interpolate_spline
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.template.state import ChequeState


def draw_signatures(cheque: ChequeState, block: Box) -> None:
    """Draw one to three signatures above the bottom of the signatory `block`."""
    rng, boxes = cheque.rng, cheque.annotations.boxes
    x = min(block[2], 194) - rng.uniform(6, 20)
    for _ in range(rng.choices([1, 2, 3], [88, 10, 2])[0]):
        ink = _draw_signature(cheque, x, block[3] - rng.sample_jittered(7, 4))
        boxes[SIGNATURE.key] = merge_boxes(boxes.get(SIGNATURE.key, ink), ink)
        x -= rng.uniform(25, 38)
    cheque.annotations.signed = True


def _draw_signature(cheque: ChequeState, x: float, y: float) -> Box:
    rng, canvas = cheque.rng, cheque.canvas
    hand = HandwritingStyle(cheque.assets, rng)
    thickness, size = min(hand.thickness, 2), rng.uniform(4, rng.choice([8, 9, 13]))
    width, angle = (
        rng.uniform(10, 32) if rng.sample_bernoulli(0.75) else rng.uniform(30, 52),
        rng.gauss(12, 12),
    )
    angle *= min(1, 25 / width)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    strokes: list[FloatArray] = []
    parts = []
    if (
        rng.sample_bernoulli(0.6) and cheque.assets.handwriting_fonts is not cheque.assets.print_fonts
    ):  # A name in print is no signature.
        name = text_corpus.sample_word(rng) if width < 28 else text_corpus.sample_person(rng)
        parts.append(
            canvas.draw_text_mask(
                hand.render_text(name),
                x,
                y,
                size * 0.8,
                hand.color,
                align="center",
                angle=angle,
                max_width=width,
            )
        )
    if not parts or rng.sample_bernoulli(0.5):
        scrawl = glyph_strokes.sample_flourish(rng, rng.randint(1, 3) if parts else rng.randint(3, 9))
        span = width * (0.4 if parts else 1)
        strokes.append(scrawl * [span / scrawl[:, 0].max(initial=1), size * 1.2] - [width / 2, 0])
    if rng.sample_bernoulli(0.55):
        drop = rng.uniform(0.5, 3)
        strokes.append(
            interpolate_spline([(-width / 2, drop + 1), (0, drop), (width * rng.uniform(0.2, 0.65), drop)])
        )
    if rng.sample_bernoulli(0.15):
        turn = np.linspace(0, rng.uniform(5, 8), 30) + rng.uniform(0, 6)
        strokes.append(
            np.stack([np.cos(turn) * size * 0.7 - width / 3, (np.sin(turn) - 0.6) * size * 0.6], 1)
        )
    if strokes:
        placed = [stroke @ np.array([[cos, -sin], [sin, cos]]) + (x, y) for stroke in strokes]
        parts.append(canvas.draw_strokes(placed, hand.color, thickness))
    return merge_boxes(*parts)
