"""Pens, stamps and ink extraction for `faulty_cheques`. Lengths are in millimetres.

Nothing here may come from `chequefields.synthesis`, which draws the faults that the models are trained on.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from chequefields.datasets import Sample
from chequefields.datasets.images import load_page_image
from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, AMOUNT_WORDS, DATE, PAYEE, SIGNATURE
from chequefields.geometry import CHEQUE_WIDTH, Box, FloatArray, compute_bounding_box

PEN_COLORS = ((25, 25, 35), (30, 45, 150), (45, 70, 190), (20, 30, 95), (55, 55, 70), (185, 35, 40))
STAMP_COLORS = ((95, 60, 170), (50, 70, 175), (195, 45, 55), (50, 45, 70))

# Strokes are separated by ";" and points by spaces. A point is an x digit and a y digit, with y downwards.
_GLYPH_STROKES = {
    "A": "09 24 40 54 79;16 75",
    "C": "71 50 21 04 17 39 78",
    "D": "10 19;00 41 74 58 09",
    "E": "10 19;10 70;15 54;19 78",
    "I": "30 39;10 50;19 59",
    "L": "10 19;19 78",
    "N": "09 10;10 69;69 70",
    "O": "40 11 05 29 58 74 61 30",
    "V": "00 39;39 70",
    "a": "54 24 07 19 46 54 58 79",
    "c": "54 34 16 18 39 68",
    "d": "55 25 07 19 46 50 57 79",
    "e": "08 36 54 34 16 29 68",
    "l": "08 34 40 21 16 29 58",
    "n": "04 19;17 34 55 58 79",
    "0": "30 11 05 29 57 63 40 20",
    "1": "12 30;30 29",
    "2": "02 20 51 35 09;09 68",
    "3": "01 30 52 24;24 56 49 08",
    "4": "30 06;06 65;52 49",
    "5": "60 10;10 04;04 43 66 39 08",
    "6": "50 13 07 29 57 45 16",
    "7": "00 60;60 29",
    "8": "51 20 12 46 48 19 06 52",
    "9": "51 20 02 24 52 50 49",
}
# The part of each labelled box that holds the writing, in fractions: it leaves out the printed captions.
_WRITING_WINDOWS = {
    PAYEE.key: (0.09, 0.0, 0.77, 0.85),
    AMOUNT_WORDS.key: (0.14, 0.1, 0.88, 0.48),
    AMOUNT_DIGITS.key: (0.26, 0.2, 0.93, 0.82),
    DATE.key: (0.17, 0.2, 0.96, 0.62),
    ACCOUNT_NUMBER.key: (0.22, 0.2, 0.98, 0.85),
    SIGNATURE.key: (0.0, 0.0, 1.0, 0.75),
}


class EditedScan:
    """A copy of a labelled scan that one cheque fills, and the random generator that edits it."""

    def __init__(self, sample: Sample, rng: np.random.Generator) -> None:
        self.sample, self.rng = sample, rng
        self.pixels = np.array(load_page_image(sample).decode_rgb())
        self.pixels_per_mm = self.pixels.shape[1] / CHEQUE_WIDTH
        self.height = self.pixels.shape[0] / self.pixels_per_mm
        self.pen_color = self.choose(PEN_COLORS)
        self.pen_width = rng.uniform(0.25, 0.6)

    def choose[T](self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def get_field_box(self, key: str) -> Box:
        field = self.sample.cheques[0].fields[key]
        if not field:
            raise LookupError(f"{self.sample.path} has no box for {key}")
        return compute_bounding_box(np.multiply(field.quad, CHEQUE_WIDTH / self.sample.width))

    def get_slices(self, box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (max(0, round(edge * self.pixels_per_mm)) for edge in box)
        return slice(top, bottom), slice(left, right)

    def extract_ink(self, box: Box) -> FloatArray:
        """Return [height, width] the darkness in `box` relative to the paper, without ruled lines."""
        gray = cv2.GaussianBlur(self.pixels[self.get_slices(box)].min(axis=2), (0, 0), 1)
        paper = cv2.medianBlur(gray, int(4 * self.pixels_per_mm) | 1)
        darkness = np.clip(1 - gray / np.maximum(paper, 1).astype(np.float32), 0, 1)
        rules = cv2.morphologyEx(darkness, cv2.MORPH_OPEN, np.ones((1, int(9 * self.pixels_per_mm))))
        return np.asarray(darkness - rules)

    def find_glyphs(self, key: str) -> FloatArray:
        """Return [N, 4] the boxes of the connected components written in a field, from left to right."""
        left, top, right, bottom = self.get_field_box(key)
        window = np.array(_WRITING_WINDOWS[key]) * ([right - left, bottom - top] * 2) + [left, top] * 2
        ink = self.extract_ink(compute_bounding_box(window.reshape(2, 2))) > 0.3
        x, y, width, height = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:, :4].T
        boxes = np.stack([x, y, x + width, y + height], axis=1) / self.pixels_per_mm + np.tile(window[:2], 2)
        is_frame = (height >= 0.95 * ink.shape[0]) & (width < self.pixels_per_mm)
        boxes = boxes[(height > 1.6 * self.pixels_per_mm) & ~is_frame]
        if not len(boxes):
            raise LookupError(f"{self.sample.path} has no writing in {key}")
        return np.asarray(boxes[boxes[:, 0].argsort()])

    def find_writing(self, key: str) -> Box:
        glyphs = self.find_glyphs(key)
        return glyphs[0, 0], np.median(glyphs[:, 1]), glyphs[:, 2].max(), np.median(glyphs[:, 3])

    def blend(self, opacity: FloatArray, color: ArrayLike, is_ink: bool = True) -> None:
        """Blend `color` by `opacity` [height, width]. Ink multiplies the paper; other material covers it."""
        x, y, width, height = cv2.boundingRect((opacity > 0.004).astype(np.uint8))
        region = np.s_[y : y + height, x : x + width]
        alpha, paper = opacity[region][..., None].clip(0, 1), self.pixels[region]
        colors = np.broadcast_to(np.asarray(color, np.float32), self.pixels.shape)[region]
        self.pixels[region] = (
            paper * (1 - alpha) + alpha * (colors * paper / 255 if is_ink else colors)
        ).clip(0, 255)

    def sample_noise(self, wavelength: float) -> FloatArray:
        """Return [height, width] smooth noise with a standard deviation of about 1."""
        shape = round(self.height / wavelength) + 2, round(CHEQUE_WIDTH / wavelength) + 2
        coarse = self.rng.standard_normal(shape, np.float32)
        return np.asarray(cv2.resize(coarse, self.pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC))

    def rasterize_strokes(self, strokes: Iterable[ArrayLike], width: float, blur: float = 0.06) -> FloatArray:
        """Return [height, width] the coverage of polylines [N, 2]."""
        mask = np.zeros(self.pixels.shape[:2], np.uint8)
        lines = [np.round(np.multiply(stroke, 8 * self.pixels_per_mm)).astype(np.int32) for stroke in strokes]
        cv2.polylines(mask, lines, False, 255, max(1, round(width * self.pixels_per_mm) - 1), cv2.LINE_AA, 3)
        return np.asarray(cv2.GaussianBlur(mask, (0, 0), blur * self.pixels_per_mm) / np.float32(255))

    def draw_strokes(self, strokes: Iterable[ArrayLike]) -> None:
        """Draw curves near the control points of `strokes`, with a ballpoint's uneven pressure."""
        coverage = self.rasterize_strokes(map(smooth_stroke, strokes), self.pen_width)
        pressure = 0.9 + 0.12 * self.sample_noise(5) + 0.1 * self.sample_noise(0.25)
        self.blend(coverage * pressure, self.pen_color)

    def sample_line(self, start: ArrayLike, end: ArrayLike) -> FloatArray:
        """Return the control points of a freehand line."""
        return np.asarray(np.linspace(start, end, 6) + self.rng.normal(0, 0.25, (6, 2)))

    def write_text(self, text: str, center: ArrayLike, height: float, degrees: float = 0) -> None:
        slant, aspect = self.rng.uniform(-0.05, 0.35), self.rng.uniform(0.75, 1.15)
        strokes, x = [], 0.0
        for character in text:
            scale, baseline = self.rng.normal(1, 0.06), self.rng.normal(0, 0.3)
            for stroke in _GLYPH_STROKES[character].split(";"):
                points = np.array([tuple(map(float, point)) for point in stroke.split()])
                points = (points + self.rng.normal(0, 0.25, points.shape) - (0, 9)) * scale
                strokes.append(points @ [[aspect, 0], [-slant, 1]] + (x, baseline))
            x += aspect * (6.3 if character.islower() else 8.5) * scale
        origin = np.array([x / 2, -4.5])
        self.draw_strokes(
            rotate_points((stroke - origin) * height / 9, degrees) + center for stroke in strokes
        )

    def press_stamp(self, design: Image.Image, center: ArrayLike, width: float, degrees: float) -> None:
        """Print `design`, whose white pixels are raised, as an unevenly inked rubber stamp."""
        scale = width * self.pixels_per_mm / design.width
        matrix = cv2.getRotationMatrix2D((design.width / 2, design.height / 2), degrees, scale)
        matrix[:, 2] += np.multiply(center, self.pixels_per_mm) - np.divide(design.size, 2)
        coverage = cv2.warpAffine(np.asarray(design), matrix, self.pixels.shape[1::-1]) / np.float32(255)
        inking = self.rng.uniform(0.6, 0.9) + 0.15 * self.sample_noise(12) + 0.16 * self.sample_noise(0.3)
        self.blend(coverage * inking, self.choose(STAMP_COLORS))


def smooth_stroke(points: ArrayLike) -> FloatArray:
    """Round the corners of a polyline [N, 2] by Chaikin's algorithm, keeping its ends."""
    curve = np.asarray(points, float)
    for _ in range(3):
        cuts = np.stack([0.8 * curve[:-1] + 0.2 * curve[1:], 0.2 * curve[:-1] + 0.8 * curve[1:]], axis=1)
        curve = np.concatenate([curve[:1], cuts.reshape(-1, 2), curve[-1:]])
    return curve


def rotate_points(points: ArrayLike, degrees: float) -> FloatArray:
    """Rotate `points` [N, 2] counterclockwise on the screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.asarray(np.asarray(points, float) @ [[cos, -sin], [sin, cos]])


def render_text_stamp(text: str, rng: np.random.Generator) -> Image.Image:
    font = ImageFont.load_default(90)
    design = Image.new("L", (round(font.getlength(text)) + 90, 150))
    draw = ImageDraw.Draw(design)
    draw.text((design.width / 2, 75), text, 255, font, "mm", stroke_width=int(rng.integers(1, 5)))
    if rng.random() < 0.6:
        draw.rounded_rectangle((8, 8, design.width - 8, 142), int(rng.integers(0, 30)), outline=255, width=7)
    return design.resize((design.width, round(150 * rng.uniform(0.85, 1.4))))


def render_round_stamp(rim_text: str, center_text: str) -> Image.Image:
    design, font = Image.new("L", (400, 400)), ImageFont.load_default(44)
    for index, character in enumerate(rim_text):
        layer = Image.new("L", design.size)
        ImageDraw.Draw(layer).text((200, 42), character, 255, font, "mm", stroke_width=1)
        design.paste(255, mask=layer.rotate(150 - 360 * index / len(rim_text), Image.Resampling.BILINEAR))
    draw = ImageDraw.Draw(design)
    for radius in (194, 122):
        draw.circle((200, 200), radius, outline=255, width=6)
    draw.text((200, 200), center_text, 255, font, "mm", stroke_width=1)
    return design
