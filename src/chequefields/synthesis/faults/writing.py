"""Fills in a blank form, and adds the marks of ordinary use that resemble faults (hard negatives)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import Box, FloatArray, ImageArray, Point, merge_boxes
from chequefields.inspection.config import Layer
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.faults.canvas import (
    FaultCanvas,
    Patch,
    place_mask,
    render_polygon,
    render_strokes,
)
from chequefields.synthesis.faults.forms import BlankForm
from chequefields.synthesis.faults.ink import InkLibrary, get_aspect_ratio
from chequefields.synthesis.rendering.canvas import interpolate_spline
from chequefields.synthesis.rng import RandomGenerator

_CROSSINGS = ["A/c Payee", "A/C PAYEE ONLY", "A/c Payee Only", "ACCOUNT PAYEE", "& Co", "Not Negotiable"]
_STAMP_WORDS = [
    "CLEARING", "RECEIVED", "TRANSFER", "CASH", "VERIFIED", "CTS CLEARING", "A/C PAYEE", "SCANNED", "ENTERED",
    "PAYEE'S ACCOUNT ONLY", "NOT OVER Rs 50000", "CREDITED", "MULTI CITY", "CBS", "CURRENT A/C", "PREFERRED",
]  # fmt: skip
_OVERPRINTS = ["SPECIMEN", "SPECIMEN ONLY", "SAMPLE", "Sample", "Specimen", "SAMPLE CHEQUE", "COPY"]
_PLACEHOLDERS = ["Sample", "SPECIMEN", "Sd/-", "XXXXXX", "Signature", "SIGN HERE", "Authorised Signatory"]


class ChequeWriter:
    """One cheque in progress.

    Attributes:
        content: The box of the ink in each slot that is filled in.
    """

    def __init__(self, form: BlankForm, library: InkLibrary, rng: RandomGenerator) -> None:
        self.form, self.library, self.rng = form, library, rng
        self.canvas = FaultCanvas(form.image)
        self.content: dict[str, Box] = {}
        self.opacity, self.pen_width = rng.uniform(0.55, 1), rng.uniform(0.22, 0.55)

    def sample_line_stroke(self, start: ArrayLike, end: ArrayLike) -> FloatArray:
        """Return a ruled, bowed or shaky line from `start` to `end`."""
        points = np.linspace(np.asarray(start), np.asarray(end), self.rng.choice([3, 3, 5, 9]))
        deviation = self.rng.choice([0, 0.1, 0.2, 0.4])
        return interpolate_spline(points + self.rng.numpy_rng.normal(0, deviation, points.shape), 2)

    def draw_strokes(self, strokes: list[FloatArray], layer: Layer | None = None) -> Patch:
        """Draw `strokes` with the drawer's pen or with another."""
        width, opacity = self.pen_width, self.opacity
        if self.rng.sample_bernoulli(0.5):
            width, opacity = self.rng.uniform(0.2, self.rng.choice([0.5, 0.9])), self.rng.uniform(0.5, 1)
        patch = render_strokes(strokes, width, self.rng)
        self.canvas.darken(patch, opacity, layer)
        return patch

    def draw_mask(
        self, mask: ImageArray, center: Point, height: float, angle: float = 0, max_width: float = 190
    ) -> Patch:
        """Draw `mask` at `height` millimetres, stretched at random and narrowed to `max_width`."""
        width = min(height * get_aspect_ratio(mask) * self.rng.uniform(0.8, 1.3), max_width)
        patch = place_mask(mask, center, (width, height), angle)
        self.canvas.darken(patch, float(np.clip(self.opacity * self.rng.uniform(0.8, 1.4), 0.45, 1.2)))
        return patch

    def fill_fields(self) -> None:
        rng, is_typed = self.rng, self.rng.sample_bernoulli(0.15)
        keeps_own_ink = bool(self.form.ink) and rng.sample_bernoulli(0.6)
        for key in ("date", "name", "first_row", "second_row", "amount"):
            if self.form.ink and key == "date":
                self.content[key] = self.form.slots[key]
            elif keeps_own_ink:
                if patch := self.form.ink.get(key):
                    self.canvas.darken(patch, rng.uniform(0.85, 1.15))
                    self.content[key] = patch.box
            elif rng.sample_bernoulli(0.5 if key == "second_row" else 0.96):
                self.content[key] = (
                    self._write_date(is_typed) if key == "date" else self._write(key, is_typed)
                )
            if key not in ("date", "amount"):
                self._draw_filler(key)

    def sign(self) -> None:
        rng, (left, _, right, bottom) = self.rng, self.form.slots["sign"]
        if "sign" in self.form.ink and rng.sample_bernoulli(0.45):
            patches = [self.form.ink["sign"]]
            self.canvas.darken(patches[0], rng.uniform(0.7, 1.15))
        else:
            x, patches = rng.uniform(left + 8, right - 6), []
            for index in range(rng.choices([1, 2], [9, 1])[0]):
                mask = self.library.sample_signature(rng)
                height = min(rng.uniform(5, 16), rng.uniform(25, 50) / get_aspect_ratio(mask))
                center = x - index * rng.uniform(25, 40), bottom - rng.sample_jittered(11, 4.5)
                patches.append(self.draw_mask(mask, center, max(height, 3.5), rng.gauss(8, 13), 52))
        for patch in patches:
            self.canvas.add_label(patch, Layer.SIGNATURE)
        self.content["sign"] = merge_boxes(*(patch.box for patch in patches))

    def add_signature_block_mark(self) -> None:
        """Draw a stamp, a cross, a tick, a stray stroke or a printed word: none is a signature."""
        rng, (left, _, right, bottom) = self.rng, self.form.slots["sign"]
        center = rng.uniform(left + 6, right - 6), bottom - rng.uniform(4, 17)
        kind = rng.choices(["firm", "round", "stamp", "word", "pen"], [3, 2, 1, 1, 6])[0]
        if kind == "firm":
            lines = f"For {text_corpus.sample_firm(rng).upper()}", rng.choice(text_corpus.SIGNATORY)
            for line, offset in zip(lines, (-rng.uniform(3, 8), rng.uniform(3, 7)), strict=True):
                mask = self.library.render_printed(line, rng)
                self.draw_mask(
                    mask, (center[0], center[1] + offset), rng.uniform(2.4, 4), rng.gauss(0, 2), 62
                )
        elif kind == "round":
            self.draw_mask(
                self.library.render_round_stamp(rng), center, rng.uniform(13, 30), rng.gauss(0, 25)
            )
        elif kind == "stamp":
            self._draw_office_stamp(center)
        elif kind == "word":
            mask = self.library.render_printed(rng.choice(_PLACEHOLDERS), rng)
            self.draw_mask(mask, center, rng.uniform(2.5, 6), rng.choice([0, rng.gauss(0, 10)]), 45)
        else:
            self.draw_pen_mark(center, rng.uniform(1.5, 7))

    def draw_pen_mark(self, center: Point, radius: float) -> None:
        """Draw a cross, a tick, a circled cross, an arrow, a dot or a stray stroke."""
        rng = self.rng
        cross = [[(-1, -1), (1, 1)], [(1, -1), (-1, 1)]]
        angles = np.linspace(0, 6.4, 24)
        circle = 1.4 * np.stack([np.cos(angles), np.sin(angles)], 1)
        stray = np.stack([np.linspace(-1, 1, 4) * rng.uniform(1, 3.5), rng.numpy_rng.normal(0, 0.3, 4)], 1)
        stray[:, 1] += np.linspace(-1, 1, 4) * rng.gauss(0, 0.7)
        tick = [[(-0.8, 0.1), (-0.3, 0.8), (rng.uniform(0.8, 2.2), -rng.uniform(0.6, 1.3))]]
        arrow = [np.array([(-2, 0), (1, 0)]), np.array([(0.3, -0.5), (1, 0), (0.3, 0.5)])]
        shapes: list[Sequence[ArrayLike]] = [
            cross,
            tick,
            [*cross, circle],
            arrow,
            [circle / 15],
            [interpolate_spline(stray)],
            [stray[::3]],
        ]
        shape = rng.choices(shapes, [5, 4, 1, 1, 1, 4, 2])[0]
        scale = np.array([rng.uniform(0.8, 1.3), 1]) * radius
        strokes = [np.asarray(stroke, float) for stroke in shape]
        strokes = [s + rng.numpy_rng.normal(0, 0.1 if len(s) < 4 else 0.005, s.shape) for s in strokes]
        self.draw_strokes([stroke * scale + center for stroke in strokes])

    def draw_parallel_lines(self, center: Point, length: float, gap: float, angle: float) -> Patch:
        direction = np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
        strokes = []
        for side in (-0.5, 0.5):
            middle = center + np.array([-direction[1], direction[0]]) * side * gap
            start, end = (
                middle + direction * length * self.rng.uniform(0.4, 0.55) * sign for sign in (-1, 1)
            )
            strokes.append(self.sample_line_stroke(start, end))
        return self.draw_strokes(strokes)

    def add_ordinary_marks(self) -> None:
        """Add crossings, a struck "or Bearer", stamps, notes, ticks, overprints, holes and creases."""
        rng, library = self.rng, self.library
        if rng.sample_bernoulli(0.35):
            self._draw_crossing()
        if rng.sample_bernoulli(0.25):
            right, y = self.form.slots["name"][2:]
            left = min(right + rng.uniform(0, 14), 178)
            ys = [y - rng.uniform(0.8, 3.2) for _ in range(rng.randint(1, 3))]
            self.draw_strokes([self.sample_line_stroke((left, y), (195, y + rng.gauss(0, 0.6))) for y in ys])
        if rng.sample_bernoulli(0.25):
            self._draw_office_stamp((rng.uniform(25, 165), rng.uniform(8, 72)))
        if rng.sample_bernoulli(0.08):
            center = rng.uniform(20, 150), rng.uniform(15, 70)
            self.draw_mask(library.render_round_stamp(rng), center, rng.uniform(16, 30), rng.uniform(0, 360))
        if rng.sample_bernoulli(0.2):
            center = rng.uniform(40, 118), rng.choice([rng.uniform(60, 74), rng.uniform(3, 14)])
            mask = library.sample_line(rng.choice(["name", "amount"]), rng)
            self.draw_mask(mask, center, rng.uniform(3, 6), rng.gauss(0, 8), 45)
        if rng.sample_bernoulli(0.15):
            self.draw_pen_mark(
                (rng.uniform(5, 195), rng.choice([rng.uniform(58, 75), 12])), rng.uniform(1, 4)
            )
        if rng.sample_bernoulli(0.07):
            mask = library.render_printed(rng.choice(_OVERPRINTS), rng)
            height, center = rng.uniform(5, 18), (rng.uniform(70, 130), rng.uniform(30, 65))
            size = min(height * get_aspect_ratio(mask), 160), height
            self.canvas.darken(place_mask(mask, center, size, rng.choice([0, 15, 25])), rng.uniform(0.1, 0.8))
        if rng.sample_bernoulli(0.12):  # A spike hole.
            x, y, radius = rng.uniform(3, 13), rng.uniform(6, 30), rng.uniform(0.6, 2.3)
            angles = np.linspace(0, 2 * np.pi, 12)
            hole = render_polygon(np.stack([np.cos(angles), np.sin(angles)], 1) * radius + (x, y))
            self.canvas.cover(hole, rng.choice([20, 120, 250]))
        if rng.sample_bernoulli(0.1):  # Writing on the back shows through.
            mask = np.ascontiguousarray(library.sample_line("name", rng)[:, ::-1])
            center, size = (rng.uniform(30, 170), rng.uniform(15, 75)), (rng.uniform(30, 80), 7)
            self.canvas.darken(place_mask(mask, center, size), rng.uniform(0.05, 0.2))
        for _ in range(rng.choice([0, 0, 0, 0, 1, 2, 3])):
            self._draw_crease()

    def _write(self, key: str, is_typed: bool) -> Box:
        rng, (left, top, right, bottom) = self.rng, self.form.slots[key]
        source = key.replace("second", "first")
        if is_typed:
            stars = rng.choice(["", "", "**", "***"])
            mask = self.library.render_printed(
                stars + self.library.sample_text(source, rng, True) + stars, rng
            )
            height = rng.uniform(2.4, 4.2)
        else:
            mask, height = (
                self.library.sample_line(source, rng),
                rng.uniform(4, 7.5 if key == "amount" else 9),
            )
        available = max(right - left, 12)
        width = min(height * get_aspect_ratio(mask) * rng.uniform(0.85, 1.35), available)
        x = left + rng.uniform(0, min(available - width, rng.choice([6, 45]))) + width / 2
        if key == "amount":
            y = (top + bottom) / 2 + rng.sample_jittered(0, 1.2)
        else:
            # One line in eight lies across its rule, which is no strike-through.
            y = bottom - height * (
                rng.uniform(-0.2, 0.25) if rng.sample_bernoulli(0.125) else rng.uniform(0.25, 0.6)
            )
        patch = place_mask(mask, (x, y), (width, height), 0 if is_typed else rng.gauss(0, min(2, 30 / width)))
        self.canvas.darken(patch, self.opacity * rng.uniform(1, 1.25))
        if rng.sample_bernoulli(0.06):
            underline_y = y + height / 2 + rng.uniform(0, 1)
            self.draw_strokes(
                [self.sample_line_stroke((x - width / 2, underline_y), (x + width / 2, underline_y))]
            )
        return patch.box

    def _write_date(self, is_typed: bool) -> Box:
        rng, (left, top, right, bottom) = self.rng, self.form.slots["date"]
        render = self.library.render_printed if is_typed else self.library.render_handwritten
        height, y = rng.uniform(2.4, 3.2 if is_typed else 5), (top + bottom) / 2 + rng.sample_jittered(0, 0.8)
        if is_typed and rng.sample_bernoulli(0.4):  # A printer's output is often shifted onto the frame.
            y += rng.uniform(-5, 3)
        if not self.form.has_date_cells or rng.sample_bernoulli(0.12):
            text = rng.choice("/-.").join(rng.sample_digits(count) for count in (2, 2, rng.choice([2, 4])))
            return self.draw_mask(render(text, rng), ((left + right) / 2, y), height, 0, right - left).box
        pitch, style_seed = (right - left) / 8, rng.getrandbits(32)
        digits = {digit: render(digit, RandomGenerator(style_seed)) for digit in "012" + rng.sample_digits(2)}
        boxes = [
            self.draw_mask(mask, (left + (index + rng.gauss(0.5, 0.07)) * pitch, y), height, 0, pitch).box
            for index, mask in enumerate(rng.choices(list(digits.values()), k=8))
        ]
        return merge_boxes(*boxes)

    def _draw_filler(self, key: str) -> None:
        """Draw strokes that close the unused part of a row."""
        rng, (left, _, right, rule_y) = self.rng, self.form.slots[key]
        ink = self.content.get(key, (left, 0, left, 0))
        for start, end, probability in ((ink[2] + rng.uniform(0.5, 4), right, 0.4), (left, ink[0] - 1, 0.15)):
            if end - start < 8 or not rng.sample_bernoulli(probability):
                continue
            end, y = rng.uniform(start + 6, end), rule_y - rng.uniform(0.5, 4)
            if rng.sample_bernoulli(0.3):
                count = max(4, int((end - start) / rng.uniform(1.5, 7)))
                ys = y + np.resize([1, -1], count) * rng.uniform(0.3, 1.6)
                self.draw_strokes([interpolate_spline(np.stack([np.linspace(start, end, count), ys], 1))])
                continue
            ys = [y, y + rng.uniform(0.6, 1.5)][: rng.choice([1, 1, 1, 2])]
            strokes = [self.sample_line_stroke((start, y), (end, y + rng.gauss(0, 0.7))) for y in ys]
            for _ in range(rng.choice([0, 0, 0, 1, 2])):
                x, radius = rng.uniform(start + 2, end), rng.uniform(1, 2.2)
                strokes += [
                    np.array([(x - radius, y - dy), (x + radius, y + dy)]) for dy in (radius, -radius)
                ]
            self.draw_strokes(strokes)

    def _draw_crossing(self) -> None:
        rng, is_in_corner = self.rng, self.rng.sample_bernoulli(0.8)
        center = (rng.uniform(7, 24), rng.uniform(6, 16))
        angle, length, height = rng.uniform(20, 55), rng.uniform(20, 48), rng.uniform(2.2, 4.5)
        if not is_in_corner:
            center, angle = (rng.uniform(80, 125), rng.choice([rng.uniform(50, 64), 8])), rng.gauss(0, 8)
        if not is_in_corner or rng.sample_bernoulli(0.7):
            render = rng.choice([self.library.render_printed, self.library.render_handwritten])
            self.draw_mask(render(rng.choice(_CROSSINGS), rng), center, height, angle, length)
        self.draw_parallel_lines(center, length, height + rng.uniform(0, 3), angle)

    def _draw_office_stamp(self, center: Point) -> None:
        rng = self.rng
        lines = [
            text_corpus.sample_bank(rng).upper(),
            rng.choice(_STAMP_WORDS),
            f"{rng.randint(1, 28)} JAN 2026",
        ]
        lines = rng.choice(
            [lines, lines, lines[:2], lines[1:2], lines[1:2], [text_corpus.sample_word(rng).upper()]]
        )
        mask = self.library.render_stamp(lines, rng)
        capital_height = rng.uniform(2, 3.4 if len(lines) > 1 else 5)
        self.draw_mask(mask, center, capital_height * mask.shape[0] / 32, rng.gauss(0, 12), 70)

    def _draw_crease(self) -> None:
        """Draw a fold that hides nothing: a thin line, and shading on one side."""
        rng, x = self.rng, self.rng.uniform(20, 180)
        start, end = np.array([x, -1.0]), np.array([x + rng.gauss(0, 3), 93])
        offset = np.array([rng.uniform(3, 25) * rng.choice([-1, 1]), 0])
        if rng.sample_bernoulli(0.15):
            start, end, offset = (
                np.array([0, x / 2.2]),
                np.array([202, x / 2.2 + rng.gauss(0, 2)]),
                offset[::-1],
            )
        shading = render_polygon([start, end, end + offset, start + offset], rng.choice([0, 0.5, 2]))
        self.canvas.darken(shading, rng.uniform(0.01, 0.14))
        line = render_strokes([self.sample_line_stroke(start, end)], rng.uniform(0.15, 0.5), rng)
        self.canvas.darken(line, rng.uniform(0, 0.3))
