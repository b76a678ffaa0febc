"""Render cheques, simulate their capture, and label the result."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from chequefields.datasets.samples import LabelledCheque, LabelledField
from chequefields.fields.specs import (
    FIELDS,
    HOLDER,
)
from chequefields.geometry import (
    FloatArray,
    ImageArray,
    as_quad,
    box_to_quad,
    cheque_to_image,
    is_mostly_inside,
    transform_points,
)
from chequefields.synthesis import augmentation, scenes
from chequefields.synthesis.negatives import render_negative
from chequefields.synthesis.rendering.assets import Assets, load_assets
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.cheque import render_cheque
from chequefields.synthesis.template.state import Annotations

Capture = Literal["leaf", "scan", "clearing", "page", "photo"]
"""`leaf` is the undegraded rendering, to which training applies its own augmentation."""


@dataclass(frozen=True)
class GeneratedImage:
    """An RGB uint8 image [H, W, 3], with the labels of each cheque in it."""

    image: ImageArray

    cheques: tuple[LabelledCheque, ...]


def generate(
    seed: int, capture: Capture = "scan", assets: Assets | None = None, cheque: bool = True
) -> GeneratedImage:
    """Generate one image, deterministically from the arguments.

    Args:
        seed: Seeds every random choice.
        capture: How the document is imaged.
        assets: Fonts and handwriting; by default one built-in font and procedural strokes.
        cheque: If False, the image shows some other document and has no labels.
    """
    rng, assets = RandomGenerator(seed), assets or load_assets()
    count = (
        2 if capture in ("page", "photo") and rng.sample_bernoulli(0.25 if capture == "page" else 0.05) else 1
    )
    states = [render_cheque(assets, rng) for _ in range(count * cheque)]
    documents = [state.canvas.image for state in states] or [render_negative(assets, rng)]
    if capture in ("page", "photo"):
        image, quads = compose_scene(documents, capture == "page", rng)
    else:
        image = documents[0] if capture == "leaf" else simulate_scan(documents[0], capture == "clearing", rng)
        quads = [np.array(box_to_quad((0, 0, image.shape[1], image.shape[0])))]
    size = image.shape[1], image.shape[0]
    return GeneratedImage(
        image,
        tuple(build_label(state.annotations, quad, size) for state, quad in zip(states, quads, strict=False)),
    )


def simulate_scan(document: ImageArray, clearing: bool, rng: RandomGenerator) -> ImageArray:
    """Simulate a flatbed scan or, with `clearing`, a 200 dpi bitonal or 100 dpi gray clearing image."""
    if not clearing:
        return augmentation.add_noise(augmentation.apply_tone_curve(document, rng), rng)
    gray = np.asarray(cv2.cvtColor(document, cv2.COLOR_RGB2GRAY))
    if rng.sample_bernoulli(0.5):
        gray = augmentation.binarize_image(
            np.asarray(cv2.resize(gray, None, fx=1.125, fy=1.125)), rng
        )  # 200 dpi
    else:
        small = cv2.resize(gray, None, fx=0.5625, fy=0.5625, interpolation=cv2.INTER_AREA)  # 100 dpi
        gray = augmentation.apply_jpeg_compression(np.asarray(small), rng.randint(50, 85))
    return np.asarray(cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB))


def compose_scene(
    documents: list[ImageArray], on_page: bool, rng: RandomGenerator
) -> tuple[ImageArray, list[FloatArray]]:
    """Composite `documents` onto a scanned page or into a photo; return the image and their corners."""
    scene_type: scenes.Framing = (
        "page" if on_page else "close" if len(documents) == 1 and rng.sample_bernoulli(0.65) else "table"
    )
    size, quads = scenes.arrange_scene(
        scene_type, [document.shape[1] / document.shape[0] for document in documents], rng
    )
    long_side = rng.uniform(800, 1700) if scene_type == "close" else rng.uniform(1700, 2400)
    shape = round(size[1] * long_side), round(size[0] * long_side), 3
    quads = [quad * long_side for quad in quads]
    image = (
        np.full(shape, rng.randint(240, 255), np.uint8)
        if on_page
        else augmentation.render_surface(shape, rng)
    )
    for document, quad in zip(documents, quads, strict=False):
        augmentation.composite_image(image, document, quad)
    if on_page:
        return augmentation.apply_tone_curve(image, rng), quads
    if rng.sample_bernoulli(0.12):
        x, y = quads[0][rng.choice([0, 3])]
        augmentation.draw_finger(image, x, y, long_side * 0.03, rng)
    image = augmentation.reduce_resolution(augmentation.apply_lighting(image, rng), rng.uniform(0.6, 1), rng)
    return augmentation.add_noise(image, rng), quads


def build_label(annotations: Annotations, corners: FloatArray, size: tuple[int, int]) -> LabelledCheque:
    """Project `annotations` from mm to an image of `size` in which the cheque has `corners`."""
    to_image = cheque_to_image(corners)
    labelled = {}
    for name, box in annotations.boxes.items():
        quad = as_quad(transform_points(to_image, box_to_quad(box)).round(1))
        if is_mostly_inside(quad, size):
            labelled[name] = LabelledField(quad, annotations.values.get(name), annotations.texts.get(name))
    extra = {
        "cts": annotations.cts,
        "ends": {
            name: transform_points(to_image, ends).round().tolist() for name, ends in annotations.ends.items()
        },
        "heights": {name: round(height, 1) for name, height in annotations.heights.items()},
        "small_print": transform_points(to_image, np.reshape(annotations.small_print, (-1, 2)))
        .round()
        .tolist(),
    }
    holder = labelled.get(HOLDER.key)
    extra[HOLDER.key] = holder and {"quad": holder.quad, "value": holder.value, "text": holder.text}
    fields = {name: labelled.get(name) for name in FIELDS}
    return LabelledCheque(as_quad(corners.round(1)), fields, annotations.signed, annotations.cancelled, extra)
