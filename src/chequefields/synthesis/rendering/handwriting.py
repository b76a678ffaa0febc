"""Synthetic handwriting."""

import re
from typing import Literal

import cv2
import numpy as np

from chequefields.geometry import FloatArray, ImageArray
from chequefields.synthesis.rendering import glyph_strokes
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.canvas import Color, draw_polylines, interpolate_spline
from chequefields.synthesis.rendering.fonts import (
    BASELINE,
    CAP_HEIGHT,
    MARGIN,
    MASK_HEIGHT,
    Glyph,
    join_glyphs,
    render_text,
)
from chequefields.synthesis.rng import RandomGenerator

DigitSource = Literal["real", "drawn", "scanned", "font"]
"""Recorded pen strokes, procedural strokes, scanned ink, or a handwriting font."""


def sample_pen_color(rng: RandomGenerator) -> Color:
    red, green, blue = rng.choice([(25, 25, 140), (30, 45, 165), (45, 35, 120), (20, 20, 28), (35, 35, 45)])
    fade = rng.randint(0, 55) if rng.sample_bernoulli(0.3) else 0
    return red + fade, green + fade, blue + fade


class HandwritingStyle:
    """One random writer: pen, size, slant, spacing, and the sources of letters and digits."""

    def __init__(self, assets: Assets, rng: RandomGenerator, digit_source: DigitSource | None = None) -> None:
        self._assets, self._rng = assets, rng
        self.color = sample_pen_color(rng)
        self.size = rng.uniform(2.9, 6)
        # The pen's width is constant on paper, so it is larger relative to small writing.
        self.thickness = rng.choices([1, 2, 3], [10, 76, 14] if self.size < 4.2 else [35, 62, 3])[0]
        self.x_scale = rng.uniform(0.8, 1.35)
        self._font = rng.choice(assets.handwriting_fonts)
        self._slant = rng.gauss(0.08, 0.17)
        self._x_height = rng.uniform(0.42, 0.75)
        self._word_gap = rng.choice([0.8, 1.3, 2.4])
        self._gap = rng.uniform(0, 0.22)
        self._digit_gap = rng.choice([0.06, 0.06, 0.2, 0.35])
        self._ligature_probability = rng.choice([0, 0.3, 0.7, 0.95])
        self._joined_zeros_probability = rng.choice([0, 0, 0.6, 1])
        self._tremor = rng.uniform(0.4, 1.6)
        self._exit_stroke_probability = rng.choice([0, 0, 0.4, 0.8])
        self._variant_seed = rng.getrandbits(24)
        characters = assets.handwriting.characters
        self._writer = characters.by_writer[rng.choice(characters.writers)] if characters else {}
        self._letter_source = rng.choices(["real", "drawn", "font"], [45 * bool(characters), 38, 17])[0]
        self._whole_word_probability = rng.choice([0, 0.6, 1]) if self._letter_source != "font" else 0
        scans = assets.handwriting.scanned_digits
        weights = [32, 30, 33, 5] if scans else [40, 42, 12, 6]
        self._digit_source = digit_source or rng.choices(["real", "drawn", "scanned", "font"], weights)[0]
        self._scans, self._scans_by_label = None, {}
        if scans and self._digit_source == "scanned":
            self._scans = rng.choices(scans, [len(dataset.indices) ** 0.6 for dataset in scans])[0]
            self._scans_by_label = rng.choice(self._scans.writers)

    def render_text(self, text: str, whole_words: bool = False) -> ImageArray:
        """Render `text` as a text mask. `whole_words` prefers whole words from the stroke dataset."""
        glyphs: list[Glyph] = []
        for word in text.split(" "):
            glyphs += self._render_word(word, 1 if whole_words else self._whole_word_probability)
            glyphs.append(
                (np.zeros((MASK_HEIGHT, 1), np.uint8), CAP_HEIGHT * self._rng.uniform(0.25, self._word_gap))
            )
        return self._apply_distortion(join_glyphs(glyphs))

    def _render_word(self, word: str, whole_word_probability: float) -> list[Glyph]:
        rng, words = self._rng, self._assets.handwriting.words
        if not word.isascii():
            fonts = self._assets.devanagari_fonts
            line = render_text(word, self._font, rng.choice(fonts) if fonts else None)
            return [(line, line.shape[1] - 2 * MARGIN)]
        if (
            words
            and word.isalpha()
            and word in words.by_label
            and rng.sample_bernoulli(whole_word_probability)
        ):
            return [self._render_strokes(words.sample(rng.choice(words.by_label[word]), self._x_height))]
        glyphs: list[Glyph] = []
        run: list[FloatArray] = []
        right, previous = 0.0, ""
        for character in re.findall(
            "0{2,4}|." if rng.sample_bernoulli(self._joined_zeros_probability) else ".", word
        ):
            strokes = (
                [glyph_strokes.sample_joined_zeros(len(character), rng)]
                if character[1:]
                else self._sample_strokes(character)
            )
            if strokes is None:
                glyphs += [self._render_strokes(run)] if run else []
                glyphs.append(self._render_bitmap_glyph(character))
                run, right = [], 0
                continue
            points = np.concatenate(strokes)
            gap = self._gap + rng.gauss(0.03, 0.05) + self._digit_gap * character.isdigit()
            gap += rng.uniform(-0.35, 0.3) * ("/" in (previous, character))
            gap += rng.choice([0, 0, -0.3, 0.7]) * (previous + character == "/-")
            gap += rng.uniform(-0.1, 0.3) * (previous == ",")
            gap -= rng.uniform(0, 0.25) * self._exit_stroke_probability * (previous in ("2", "5"))
            shift = np.array([right + gap * bool(run) - points[:, 0].min(), rng.gauss(0, 0.035)])
            strokes = [stroke + shift for stroke in strokes]
            if run and rng.sample_bernoulli(self._ligature_probability):
                run = [*self._sample_ligature(previous + character, run[-1], strokes[0]), *run]
            run += strokes
            right, previous = points[:, 0].max() + shift[0], character
        return [*glyphs, self._render_strokes(run)] if run else glyphs

    def _sample_ligature(self, pair: str, before: FloatArray, after: FloatArray) -> list[FloatArray]:
        if pair == "00":
            start, end = before[before[:, 1].argmin()], after[after[:, 1].argmin()]
            return [interpolate_spline([start, (start + end) / 2 + [0, 0.1], end], 2)]
        if pair.isalpha() and pair.islower() and before[-1, 1] > -0.7:
            start, end = (
                before[-1],
                after[after[:, 0].argmin()] if self._rng.sample_bernoulli(0.4) else after[0],
            )
            return [interpolate_spline([start, (start + end) / 2 + [0.04, 0.1], end], 2)]
        return []

    def _sample_strokes(self, character: str) -> list[FloatArray] | None:
        rng, corpus = self._rng, self._assets.handwriting.characters
        source = (
            self._digit_source
            if character.isdigit()
            else self._letter_source
            if character.isalpha()
            else "drawn"
        )
        if (
            source == "drawn"
            and character.isalnum()
            and (not glyph_strokes.has_shape(character) or rng.sample_bernoulli(0.1))
        ):
            source = "real" if corpus else source
        if corpus and source == "real" and character in corpus.by_label:
            samples = self._writer.get(character) or corpus.by_label[character]
            strokes = corpus.sample(rng.choice(samples), self._x_height)
        elif source in ("real", "drawn") and glyph_strokes.has_shape(character):
            strokes = glyph_strokes.sample_shape(character, self._variant_seed, self._x_height, rng)
        else:
            return None
        if character in "25" and rng.sample_bernoulli(self._exit_stroke_probability):
            strokes = glyph_strokes.add_exit_stroke(strokes, character == "5", rng)
        shrinkage = rng.uniform(0.6, 1) if character == "0" and self._variant_seed % 2 else 1
        scale = np.array([rng.uniform(0.8, 1.15), rng.uniform(0.85, 1.15)]) * shrinkage
        return [stroke * scale for stroke in strokes]

    def _render_strokes(self, strokes: list[FloatArray]) -> Glyph:
        xs = np.concatenate(strokes)[:, 0] * CAP_HEIGHT
        width = float(np.ptp(xs))
        mask = np.zeros((MASK_HEIGHT, int(width) + 2 * MARGIN), np.uint8)
        origin = np.array([MARGIN - xs.min(), BASELINE + self._rng.gauss(0, 1.5)])
        draw_polylines(
            mask, [stroke * CAP_HEIGHT + origin for stroke in strokes], (255, 255, 255), self.thickness
        )
        return mask, width + (self._gap + 0.08) * CAP_HEIGHT

    def _render_bitmap_glyph(self, character: str) -> Glyph:
        """Render a scanned digit, or a font's glyph with a small random rotation and scale."""
        rng = self._rng
        if self._scans and (indices := self._scans_by_label.get(character)):
            mask, width = self._scans.render_sample(rng.choice(indices), rng)
            return mask, width + CAP_HEIGHT * (self._gap + self._digit_gap + rng.gauss(-0.03, 0.06))
        mask, advance = self._font.get_glyph(character)
        matrix = cv2.getRotationMatrix2D(
            (MARGIN + advance / 2, BASELINE), rng.gauss(0, 3), rng.gauss(1, 0.06)
        )
        matrix[1, 2] += rng.gauss(0, 1)
        warped = np.asarray(cv2.warpAffine(mask, matrix, mask.shape[::-1]), np.uint8)
        return warped, advance + self._gap * CAP_HEIGHT * (1 - self._ligature_probability) * 0.6

    def _apply_distortion(self, line: ImageArray) -> ImageArray:
        """Apply slant, tremor, baseline drift and uneven pressure."""
        rng, width = self._rng, line.shape[1]
        size, cells = (width, MASK_HEIGHT), (width // 22 + 2, 4)
        xs, ys = np.arange(width, dtype=np.float32), np.arange(MASK_HEIGHT, dtype=np.float32)[:, None]
        map_x = rng.sample_smooth_noise(size, cells) * self._tremor + xs + (ys - BASELINE + 12) * self._slant
        map_y = (
            rng.sample_smooth_noise(size, cells) * self._tremor
            + ys
            + rng.sample_smooth_noise((width, 1), (width // 200 + 2, 1)) * 2
        )
        warped = cv2.remap(line, map_x, map_y, cv2.INTER_LINEAR)
        pressure = rng.numpy_rng.integers(rng.randint(165, 250), 256, (8, width // 10 + 2), np.uint8)
        return np.asarray(cv2.multiply(warped, cv2.resize(pressure, size), scale=1.1 / 255))
