"""Masks of writing, signatures and stamps, cropped to their ink."""

from collections import defaultdict, deque
from collections.abc import Sequence

import cv2
import numpy as np

from chequefields.geometry import ImageArray
from chequefields.synthesis.content import text_corpus, values
from chequefields.synthesis.faults.canvas import render_strokes
from chequefields.synthesis.faults.forms import BlankForm
from chequefields.synthesis.rendering import glyph_strokes
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.fonts import Font, render_text
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.artifacts import apply_stamp_wear

_CACHE_SIZE = 300
_REUSE_PROBABILITY = 0.75
"""Rendering a line of handwriting costs more than drawing all faults, so most lines are reused."""


def crop_to_ink(mask: ImageArray) -> ImageArray:
    left, top, width, height = cv2.boundingRect((mask > 40).astype(np.uint8))
    return mask[top : top + height, left : left + width] if width else mask


def get_aspect_ratio(mask: ImageArray) -> float:
    return float(mask.shape[1] / mask.shape[0])


def _stack_centered(masks: Sequence[ImageArray]) -> ImageArray:
    """Return `masks` one below the other, horizontally centered and 14 pixels apart."""
    width = max(mask.shape[1] for mask in masks)
    paddings = [width - mask.shape[1] for mask in masks]
    return np.vstack(
        [
            np.pad(mask, ((7, 7), (pad // 2, pad - pad // 2)))
            for mask, pad in zip(masks, paddings, strict=True)
        ]
    )


class InkLibrary:
    """Samples ink from the generator's writers, photographed words and real cheques. Not thread-safe."""

    def __init__(self, assets: Assets, real_forms: Sequence[BlankForm]) -> None:
        self.assets, self._words = assets, assets.handwriting.scanned_words
        self._real: dict[str, list[ImageArray]] = defaultdict(list)
        self._cache: dict[str, deque[ImageArray]] = defaultdict(lambda: deque(maxlen=_CACHE_SIZE))
        for form in real_forms:
            for key, patch in form.ink.items():
                self._real[key.replace("second", "first")].append(patch.alpha)

    def render_handwritten(self, text: str, rng: RandomGenerator) -> ImageArray:
        if rng.sample_bernoulli(0.2):
            return crop_to_ink(
                render_text(text, rng.choice(self.assets.handwriting_fonts), self._sample_indic_font(rng))
            )
        return crop_to_ink(HandwritingStyle(self.assets, rng).render_text(text))

    def render_printed(self, text: str, rng: RandomGenerator) -> ImageArray:
        font, tracking = rng.choice(self.assets.print_fonts), rng.choice([0, 0, 0, 2, 6])
        return crop_to_ink(render_text(text, font, self._sample_indic_font(rng), tracking))

    def render_stamp(self, lines: Sequence[str], rng: RandomGenerator) -> ImageArray:
        """Return centered `lines`, 32 pixels to a capital, in a frame more often than not."""
        font, indic_font = rng.choice(self.assets.print_fonts), self._sample_indic_font(rng)
        text = _stack_centered([crop_to_ink(render_text(line, font, indic_font)) for line in lines])
        mask = np.pad(text, ((rng.randint(3, 16),), (rng.randint(10, 28),)))
        if rng.sample_bernoulli(0.6):
            for inset in rng.choice([(2,), (2,), (1, 7)]):
                corner = mask.shape[1] - inset - 1, mask.shape[0] - inset - 1
                cv2.rectangle(mask, (inset, inset), corner, (255,), rng.randint(1, 4))
        return apply_stamp_wear(mask, rng) if rng.sample_bernoulli(0.7) else mask

    def render_round_stamp(self, rng: RandomGenerator) -> ImageArray:
        radius, ring_width = 100, rng.randint(20, 34)
        polar = np.zeros((420, radius), np.uint8)
        if rng.sample_bernoulli(0.7):
            text = self.render_printed(f"* {text_corpus.sample_firm(rng).upper()} *", rng)
            ring = cv2.resize(text, (rng.randint(260, 420), ring_width - 10), interpolation=cv2.INTER_AREA)
            polar[: ring.shape[1], radius - ring_width + 3 : radius - 7] = ring.T[:, ::-1]
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        mask = np.asarray(cv2.warpPolar(polar, (2 * radius,) * 2, (radius, radius), radius, flags), np.uint8)
        for inset in rng.choice([(3,), (3, ring_width), (3, ring_width), (3, 9, ring_width)]):
            cv2.circle(mask, (radius, radius), radius - inset, (255,), rng.randint(1, 5), cv2.LINE_AA)
        for top in rng.choice([(), (88,), (88,), (70, 104), (58, 88, 118)]):
            size = rng.randint(60, 124), rng.randint(14, 24)
            text = self.render_printed(text_corpus.sample_word(rng).upper(), rng)
            left = radius - size[0] // 2
            mask[top : top + size[1], left : left + size[0]] = cv2.resize(
                text, size, interpolation=cv2.INTER_AREA
            )
        return apply_stamp_wear(mask, rng) if rng.sample_bernoulli(0.6) else mask

    def sample_line(self, key: str, rng: RandomGenerator) -> ImageArray:
        """Return handwriting for the slot `key`: "name", "first_row" or "amount"."""
        if self._real[key] and rng.sample_bernoulli(0.2):
            return rng.choice(self._real[key])
        if self._words and key != "amount" and rng.sample_bernoulli(0.35):
            return self._sample_photographed_words(rng.randint(1, 3 if key == "name" else 6), rng)
        cache = self._cache[key]
        if len(cache) < 10 or not rng.sample_bernoulli(_REUSE_PROBABILITY):
            cache.append(self.render_handwritten(self.sample_text(key, rng), rng))
        return rng.choice(cache)

    def sample_text(self, key: str, rng: RandomGenerator, is_typed: bool = False) -> str:
        if key == "amount":
            return values.format_amount_digits(values.sample_amount(rng), rng, is_typed).written
        if self.assets.devanagari_fonts and rng.sample_bernoulli(0.08):
            return text_corpus.sample_hindi(rng, rng.randint(2, 4))
        if key == "name":
            text = rng.choice(
                [text_corpus.sample_person, text_corpus.sample_person, text_corpus.sample_firm]
            )(rng)
        else:
            text = " ".join(
                values.format_amount_words(values.sample_amount(rng), rng).written.split()[
                    -rng.randint(2, 7) :
                ]
            )
        return text.upper() if rng.sample_bernoulli(0.2) else text

    def sample_signature(self, rng: RandomGenerator) -> ImageArray:
        """Return a real signature, or a name or a scrawl with an optional underline or loop."""
        if self._real["sign"] and rng.sample_bernoulli(0.25):
            return rng.choice(self._real["sign"])
        kind = rng.choices(["words", "name", "scrawl"], [3 * bool(self._words), 3, 4])[0]
        if kind == "scrawl" or self.assets.handwriting_fonts is self.assets.print_fonts:
            scrawl = glyph_strokes.sample_flourish(rng, rng.randint(3, 9))
            scale = rng.uniform(10, 30) / max(float(np.ptp(scrawl[:, 0])), 1e-3), rng.uniform(5, 12)
            mask = render_strokes([scrawl * scale], rng.uniform(0.25, 0.5), rng).alpha
        elif kind == "words":
            mask = self._sample_photographed_words(rng.choice([1, 1, 2]), rng)
        else:
            name = rng.choice([text_corpus.sample_word, text_corpus.sample_person])(rng)
            if self.assets.devanagari_fonts and rng.sample_bernoulli(0.1):
                name = text_corpus.sample_hindi(rng, 2)
            mask = self.render_handwritten(name, rng)
        height, width = mask.shape
        mask = np.ascontiguousarray(np.pad(mask, ((height // 2,), (width // 5,))))
        if rng.sample_bernoulli(0.5):  # An underline, which often cuts through the letters.
            xs, ys = rng.numpy_rng.uniform((0, width), (width * 0.5, width * 1.4)), np.ones(2) * height
            ys *= rng.numpy_rng.uniform(1.2, 1.85, 2)
            cv2.line(mask, (int(xs[0]), int(ys[0])), (int(xs[1]), int(ys[1])), (230,), 2, cv2.LINE_AA)
        if rng.sample_bernoulli(0.3):
            axes = int(min(width, height * 2) * rng.uniform(0.2, 0.6)), int(height * rng.uniform(0.4, 0.9))
            center = int(width * rng.uniform(0.3, 0.7)), height
            cv2.ellipse(
                mask, center, axes, rng.gauss(0, 25), 0, rng.uniform(220, 360), (230,), 2, cv2.LINE_AA
            )
        return crop_to_ink(mask)

    def thin_strokes(self, mask: ImageArray) -> ImageArray:
        """Return `mask` at twice the size with thinner strokes, as a pen writes large letters."""
        enlarged = cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.erode(enlarged, np.ones((3, 3), np.uint8)))

    def _sample_photographed_words(self, count: int, rng: RandomGenerator) -> ImageArray:
        assert self._words
        return crop_to_ink(self._words.render_words(5 * count - 2, rng)[0])

    def _sample_indic_font(self, rng: RandomGenerator) -> Font | None:
        return rng.choice(self.assets.devanagari_fonts) if self.assets.devanagari_fonts else None
