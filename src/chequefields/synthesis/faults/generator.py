"""Training samples for the inspection network: a rectified cheque and its layer masks."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from chequefields.geometry import (
    CHEQUE_BOX,
    Box,
    ImageArray,
    box_to_quad,
    compute_homography,
    expand_box,
    transform_points,
)
from chequefields.inspection.config import INPUT_AREA, INPUT_SIZE, MASK_STRIDE
from chequefields.synthesis import augmentation
from chequefields.synthesis.faults import alterations, damage
from chequefields.synthesis.faults.canvas import (
    MARGIN_MM,
    FaultCanvas,
    get_center,
    render_polygon,
)
from chequefields.synthesis.faults.forms import BlankForm, generate_form
from chequefields.synthesis.faults.ink import InkLibrary
from chequefields.synthesis.faults.writing import ChequeWriter
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM
from chequefields.synthesis.rng import RandomGenerator

LABEL_STRIDE = MASK_STRIDE // 2
_NEW_FORM_PROBABILITY = 0.1
_FORM_CACHE_SIZE = 64
_MIN_ACCOUNT_DIGITS = 6
_MAX_SHARP_SIGMA_MM = 0.24
"""The standard deviation of a Gaussian blur from which small print is lost."""


class FaultGenerator:
    """Generates samples. It caches forms and lines, so a sample depends on those before it.

    Args:
        assets: Fonts and handwriting.
        real_forms: From `separate_scans`; may be empty.
        real_probability: How often a cheque is drawn on one of `real_forms`.
    """

    def __init__(
        self, assets: Assets, real_forms: Sequence[BlankForm] = (), real_probability: float = 0
    ) -> None:
        self._library = InkLibrary(assets, real_forms)
        self._real_forms, self._real_probability = real_forms, real_probability
        self._forms: deque[BlankForm] = deque(maxlen=_FORM_CACHE_SIZE)

    def generate(self, rng: RandomGenerator) -> tuple[ImageArray, ImageArray, bool]:
        """Return the image [352, 768], its label bits [88, 192], and whether it is blurred."""
        is_bitonal = rng.sample_bernoulli(0.07)
        is_photo = not is_bitonal and rng.sample_bernoulli(0.55)
        writer = self._write_cheque(self._sample_form(rng), rng)
        is_faulty = rng.sample_bernoulli(0.85)
        if is_faulty:
            _add_faults(writer, allow_paint=not is_bitonal)
        canvas, cheque_box = writer.canvas, CHEQUE_BOX
        surface = _sample_surface(canvas.image.shape, is_photo, rng)
        is_torn, is_overlapped = (is_faulty and rng.sample_bernoulli(0.2) for _ in range(2))
        if is_photo or is_torn or is_overlapped or rng.sample_bernoulli(0.3):
            damage.lay_on_surface(canvas, surface)
        if is_torn:
            damage.tear_cheque(canvas, surface, rng)
        if is_overlapped:
            other_form = writer.form if rng.sample_bernoulli(0.4) else self._sample_form(rng)
            cheque_box = damage.overlap_cheque(
                canvas, self._write_cheque(other_form, rng).canvas.get_paper(), rng
            )
        if is_photo:
            _add_scene_effects(canvas, list(writer.content.values()), rng)
        return _capture(canvas, cheque_box, is_photo, is_bitonal, rng)

    def _sample_form(self, rng: RandomGenerator) -> BlankForm:
        if self._real_forms and rng.sample_bernoulli(self._real_probability):
            return rng.choice(self._real_forms)
        if not self._forms or rng.sample_bernoulli(_NEW_FORM_PROBABILITY):
            self._forms.append(generate_form(self._library.assets, rng))
        return rng.choice(self._forms)

    def _write_cheque(self, form: BlankForm, rng: RandomGenerator) -> ChequeWriter:
        writer = ChequeWriter(form, self._library, rng)
        is_filled = rng.sample_bernoulli(0.87)
        if is_filled:
            writer.fill_fields()
        is_signed = rng.sample_bernoulli(0.57 if is_filled else 0.2)
        if rng.sample_bernoulli(0.2 if is_signed else 0.8):
            writer.add_signature_block_mark()
        if is_signed:
            writer.sign()
        if rng.sample_bernoulli(0.8):
            writer.add_ordinary_marks()
        return writer


def _add_faults(writer: ChequeWriter, allow_paint: bool) -> None:
    rng = writer.rng
    for key in list(writer.content):
        if rng.sample_bernoulli(0.35 if key == "sign" else 0.25):
            alterations.alter_field(writer, key, allow_paint)
    if len(writer.form.account_digits) >= _MIN_ACCOUNT_DIGITS:
        if rng.sample_bernoulli(0.5):
            damage.hide_account_digits(writer, allow_paint)
        elif rng.sample_bernoulli(0.55):
            alterations.alter_account_number(writer)
    if rng.sample_bernoulli(0.38 if writer.content else 0.7):
        for _ in range(rng.choice([1, 1, 1, 1, 2])):
            alterations.cancel_cheque(writer)
    targets = [*writer.content.values(), *writer.form.printed.values()]
    if targets and rng.sample_bernoulli(0.2):
        box = rng.choice(targets)
        x, y = rng.uniform(box[0], box[2]), get_center(box)[1]
        damage.occlude_box(writer.canvas, expand_box((x, y, x, y), rng.uniform(1, 3), 2.2), rng)


def _sample_surface(shape: tuple[int, ...], is_photo: bool, rng: RandomGenerator) -> ImageArray:
    if not is_photo:
        return np.full(shape, rng.choice([255, 255, rng.randint(200, 255), rng.randint(0, 200)]), np.uint8)
    small = augmentation.render_surface((shape[0] // 3, shape[1] // 3), rng)
    return np.asarray(cv2.resize(small, shape[::-1]))


def _add_scene_effects(canvas: FaultCanvas, content: Sequence[Box], rng: RandomGenerator) -> None:
    """Add a finger that holds the cheque, glare, and the shadow of a hand or a phone, which is no fault."""
    if rng.sample_bernoulli(0.15):
        tips = {
            180: (rng.uniform(2, 25), rng.uniform(10, 85)),
            0: (rng.uniform(175, 200), rng.uniform(10, 85)),
            90: (rng.uniform(10, 190), rng.uniform(70, 90)),
        }
        angle = rng.choice(list(tips))
        damage.draw_finger(canvas, tips[angle], angle + rng.gauss(0, 25), rng)
    if rng.sample_bernoulli(0.2):
        box = rng.choice([*content, CHEQUE_BOX, CHEQUE_BOX])
        damage.add_glare(canvas, (rng.uniform(box[0], box[2]), rng.uniform(box[1], box[3])), rng)
    if rng.sample_bernoulli(0.3):
        x, y = rng.uniform(0, 202), rng.uniform(20, 100)
        outline = alterations.sample_blob(
            expand_box((x, y, x, y), rng.uniform(8, 50), rng.uniform(15, 45)), rng
        )
        canvas.darken(render_polygon(outline, rng.choice([0.6, 2, 5])), rng.uniform(0.1, 0.55))


def _capture(
    canvas: FaultCanvas, cheque_box: Box, is_photo: bool, is_bitonal: bool, rng: RandomGenerator
) -> tuple[ImageArray, ImageArray, bool]:
    """Degrade the canvas as a camera or a scanner does, and rectify it with a detector's corner errors."""
    image, pixels_per_mm, sigma_mm = canvas.image, float(PIXELS_PER_MM), 0.0
    if is_bitonal:
        image = augmentation.binarize_image(image, rng)
    elif rng.sample_bernoulli(0.7 if is_photo else 0.35):
        pixels_per_mm = rng.uniform(2.5, 6)
        scale = pixels_per_mm / PIXELS_PER_MM
        image = np.asarray(
            cv2.resize(cv2.blur(image, (3, 3)) if scale < 0.6 else image, None, fx=scale, fy=scale), np.uint8
        )
        if is_photo and rng.sample_bernoulli(0.4):
            sigma_mm = rng.uniform(0.08, rng.choice([0.2, 0.45]))
            sigmas = [sigma_mm * pixels_per_mm, sigma_mm * pixels_per_mm * rng.uniform(0.5, 1)]
            rng.shuffle(sigmas)
            image = np.asarray(cv2.GaussianBlur(image, (0, 0), sigmas[0], sigmaY=sigmas[1]), np.uint8)
        elif rng.sample_bernoulli(0.2):
            image = augmentation.sharpen_image(image, rng)
        if rng.sample_bernoulli(0.6):
            image = augmentation.apply_jpeg_compression(image, rng.randint(30, 90))
    error = rng.choice([0.5, 1.5, 2.5]) if is_photo else rng.choice([0, 0.5, 1.5])
    corners = np.array(box_to_quad(cheque_box)) + rng.numpy_rng.normal(0, error, 2) * 0.7
    corners += rng.numpy_rng.normal(0, error * 0.6, (4, 2))
    area = transform_points(compute_homography(box_to_quad(CHEQUE_BOX), corners), box_to_quad(INPUT_AREA))

    def rectify(plane: ImageArray, scale: float, stride: int, interpolation: int) -> ImageArray:
        size = INPUT_SIZE[0] // stride, INPUT_SIZE[1] // stride
        target = np.array(box_to_quad((0, 0, *size))) - 0.5
        matrix = compute_homography((area + MARGIN_MM) * scale - 0.5, target)
        return np.asarray(cv2.warpPerspective(plane, matrix, size, None, interpolation, cv2.BORDER_REPLICATE))

    image = rectify(image, pixels_per_mm, 1, cv2.INTER_LINEAR)
    if is_photo:
        image = augmentation.apply_lighting(image, rng)
    elif not is_bitonal and rng.sample_bernoulli(0.4):
        image = np.asarray(
            cv2.LUT(image, (np.linspace(0, 1, 256) ** rng.uniform(0.7, 1.6) * 255).astype(np.uint8)), np.uint8
        )
    labels = rectify(canvas.labels, PIXELS_PER_MM, LABEL_STRIDE, cv2.INTER_NEAREST)
    return image, labels, sigma_mm > _MAX_SHARP_SIGMA_MM
