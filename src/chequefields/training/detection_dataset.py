"""Training examples for the detector's three networks."""

from dataclasses import dataclass

import cv2
import numpy as np

from chequefields.detection import config
from chequefields.geometry import (
    CHEQUE_BOX,
    CHEQUE_HEIGHT,
    CHEQUE_WIDTH,
    FloatArray,
    ImageArray,
    box_to_quad,
    cheque_to_image,
    compute_homography,
    measure_sides,
    transform_points,
)
from chequefields.inference.preprocessing import standardize_image
from chequefields.synthesis import augmentation, scenes
from chequefields.synthesis.rng import RandomGenerator
from chequefields.training.image_pool import TrainingImage, apply_photometric_noise

_CHEQUE_QUAD = np.array(box_to_quad(CHEQUE_BOX))


@dataclass(frozen=True)
class Example:
    """A network's input and its targets. NaN marks a target that is absent or not known."""

    view: FloatArray
    points: FloatArray
    flags: FloatArray


def scene_example(sources: list[TrainingImage], negative: TrainingImage, rng: RandomGenerator) -> Example:
    """Return a whole image. Each cell's targets are its cheque's corner offsets and its centerness."""
    framing = rng.choices(scenes.FRAMINGS, [45, 18, 37])[0]
    count = 0
    if not rng.sample_bernoulli(0.1):
        count = 1 if framing == "close" else rng.choices([1, 2, 3], [70, 22, 8])[0]
    training_images = sources[:count] or [negative]
    aspects = [
        rng.sample_jittered(2.2, 0.12) if training_image.cheque else np.divide(*training_image.pyramid.size)
        for training_image in training_images
    ]
    shape, quads = scenes.arrange_scene(framing, aspects, rng)
    size = config.compute_scene_size(*shape)
    quads = [quad * config.SCENE_SIDE for quad in quads]
    if framing == "close" and rng.sample_bernoulli(0.25):  # A scan, which is the paper and nothing else.
        quads = [np.roll(box_to_quad((0, 0, *size)), int(quads[0].sum(1).argmin()), 0)]
    scene = (
        np.full(size[::-1], 250, np.uint8)
        if framing == "page"
        else augmentation.render_surface(size[::-1], rng)
    )
    if rng.sample_bernoulli(0.2):
        background_quad = (
            box_to_quad((0, 0, *size))
            if framing == "page"
            else quads[0] * 1.3 + rng.numpy_rng.normal(-30, 50, 2)
        )
        augmentation.composite_image(scene, _crop_to_scene_size(negative), background_quad)
    if (
        count and framing != "page" and rng.sample_bernoulli(0.15)
    ):  # The cheque book's other leaves are visible beneath.
        augmentation.composite_image(
            scene, _crop_to_scene_size(sources[-1]), quads[0] + rng.numpy_rng.normal(0, 5, 2)
        )
    for training_image, quad in zip(training_images, quads, strict=False):
        augmentation.composite_image(scene, _crop_to_scene_size(training_image), quad)
    _add_random_finger(scene, quads[0], rng)
    if rng.sample_bernoulli(0.3):
        scene = np.asarray(cv2.GaussianBlur(scene, (3, 3), rng.uniform(0.4, 0.8)))
    return Example(
        config.build_scene_input(apply_photometric_noise(scene, rng)), *_build_scene_targets(quads[:count])
    )


def _crop_to_scene_size(training_image: TrainingImage) -> ImageArray:
    width, height = measure_sides(training_image.corners)
    return training_image.pyramid.crop(training_image.corners, config.compute_scene_size(width, height))


def _build_scene_targets(quads: list[FloatArray]) -> tuple[FloatArray, FloatArray]:
    side = config.SCENE_SIDE // config.SCENE_STRIDE
    cells = (np.stack(np.meshgrid(np.arange(side), np.arange(side)), -1) + 0.5) * config.SCENE_STRIDE
    corners, centerness = np.full((side, side, 4, 2), np.nan), np.zeros((side, side))
    for quad in quads:
        normalized = transform_points(compute_homography(quad, box_to_quad((-1, -1, 1, 1))), cells)
        heatmap = np.exp(-((normalized / [0.4, 0.65]) ** 2).sum(-1))
        heatmap /= heatmap.max() + 1e-9
        is_assigned = (heatmap > centerness) & (heatmap > 0.1)
        centerness[is_assigned], corners[is_assigned] = heatmap[is_assigned], quad
    return (corners - cells[:, :, None]) / config.SCENE_STRIDE, centerness


def _add_random_finger(image: ImageArray, quad: FloatArray, rng: RandomGenerator) -> None:
    if rng.sample_bernoulli(0.08):
        side = rng.randrange(4)
        x, y = quad[side] + (quad[side - 1] - quad[side]) * rng.random()
        augmentation.draw_finger(image, x, y, measure_sides(quad)[0] * rng.uniform(0.025, 0.045), rng)


def _sample_proposal_corners(rng: RandomGenerator) -> FloatArray:
    """Return corners [4, 2] with a proposal's errors, in millimetres on the true cheque."""
    error = rng.choice([0.15, 0.3, 0.6, 1, 1.4])
    center = _CHEQUE_QUAD.mean(0)
    angle = np.radians(rng.gauss(0, 1.6 * error))
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    stretched = (_CHEQUE_QUAD - center) * rng.numpy_rng.normal(1, [0.025 * error, 0.04 * error])
    translation = (
        center + rng.numpy_rng.normal(0, 2 * error, 2) + rng.numpy_rng.normal(0, 1.6 * error, (4, 2))
    )
    return np.asarray(stretched @ rotation + translation)


def layout_example(source: TrainingImage, negative: TrainingImage, rng: RandomGenerator) -> Example:
    """Return a roughly rectified cheque or, in 13% of calls, a negative that is no upright cheque."""
    negative_type = rng.choices([None, "other", "upside down", "part"], [87, 7, 4, 2])[0]
    training_image, proposal = negative if negative_type == "other" else source, _sample_proposal_corners(rng)
    if negative_type == "upside down":
        proposal = np.roll(proposal, 2, 0)
    elif negative_type == "part":
        proposal = (
            np.roll(proposal, rng.choice([1, 3]), 0)
            if rng.sample_bernoulli(0.4)
            else proposal + rng.choice([(0, 50), (0, -50), (105, 0), (-105, 0)])
        )
    elif (
        negative_type == "other"
        and training_image.pyramid.size[1] > training_image.pyramid.size[0] * 0.6
        and rng.sample_bernoulli(0.7)
    ):
        proposal = proposal * [1, 0.35] + [0, rng.uniform(0, 60)]
    area = config.project_box(
        transform_points(cheque_to_image(training_image.corners), proposal), config.LAYOUT_AREA
    )
    to_input = compute_homography(area, box_to_quad((0, 0, *config.LAYOUT_SIZE)))
    image = _add_surroundings(
        training_image.pyramid.crop(area, config.LAYOUT_SIZE),
        transform_points(to_input, training_image.corners),
        rng,
    )
    points = np.full((4 * len(config.BOX_CLASSES) + 1, 2), np.nan)
    attributes = dict.fromkeys(config.ATTRIBUTES, np.nan) | {config.CHEQUE_CLASS: float(not negative_type)}
    if not negative_type and source.cheque:
        points[:4] = source.corners
        for index, name in enumerate(config.BOX_CLASSES[1:], 1):
            if field := source.get_field(name):
                points[4 * index : 4 * index + 4] = field.quad
            attributes[name] = float(field is not None) if source.is_labelled(name) else np.nan
        if ifsc := source.get_field("ifsc"):
            points[-1] = np.mean(ifsc.quad, 0)
        labels = {
            "signed": source.cheque.signed,
            "cancelled": source.cheque.cancelled,
            "cts": source.cheque.extra.get("cts"),
        }
        attributes |= {name: float(label) for name, label in labels.items() if label is not None}
    points = transform_points(to_input, points)
    if rng.sample_bernoulli(0.15):
        image, column_offsets = augmentation.apply_elastic_warp(image, 1.5, 0, rng)
        points[:, 1] += np.interp(points[:, 0], np.arange(len(column_offsets)), column_offsets)
    return Example(
        standardize_image(apply_photometric_noise(image, rng)), points, np.array(list(attributes.values()))
    )


def _add_surroundings(image: ImageArray, corners: FloatArray, rng: RandomGenerator) -> ImageArray:
    """Add a surface or a white page around the cheque, and an image border near its edges."""
    if rng.sample_bernoulli(0.65):
        scene = (
            augmentation.render_surface(image.shape, rng)
            if rng.sample_bernoulli(0.75)
            else np.full_like(image, rng.randint(235, 255))
        )
        augmentation.cover_region(scene, image, corners)
        image = scene
        _add_random_finger(image, corners, rng)
    if rng.sample_bernoulli(0.55):
        inset = rng.numpy_rng.uniform(-10, rng.choice([0, 8, 22]), 4) * [1, 0.6, 1, 0.6]
        borders = np.array([*corners.min(0), *(np.array(config.LAYOUT_SIZE) - corners.max(0))]) + inset
        left, top, right, bottom = np.clip(borders, 0, 70).astype(int).tolist()
        visible = image[top : image.shape[0] - bottom, left : image.shape[1] - right]
        image = np.asarray(cv2.copyMakeBorder(visible, top, bottom, left, right, cv2.BORDER_REPLICATE))
    return image


def strip_example(source: TrainingImage, is_on_ifsc: bool, rng: RandomGenerator) -> Example:
    """Return the refiner's region of interest around the IFSC, or around other small print."""
    assert source.cheque
    to_image = cheque_to_image(source.corners)
    ifsc, hard_negatives = source.get_field("ifsc"), source.cheque.extra.get("small_print")
    if ifsc and is_on_ifsc:
        center = transform_points(np.linalg.inv(to_image), np.mean(ifsc.quad, 0)) + rng.numpy_rng.normal(
            0, [7, 1.5]
        )
    elif hard_negatives and rng.sample_bernoulli(0.85):
        nearest = min(rng.choices(hard_negatives, k=2), key=lambda point: point[1])  # Mostly in the header.
        center = transform_points(np.linalg.inv(to_image), nearest) + rng.numpy_rng.normal(0, [3, 1])
    else:
        center = rng.numpy_rng.uniform([10, 3], [CHEQUE_WIDTH * 0.7, CHEQUE_HEIGHT * 0.8])
    roi = np.array(box_to_quad(config.get_ifsc_roi(*center)))
    roi = (roi - center) * rng.numpy_rng.normal(1, 0.07, 2) + center + rng.numpy_rng.normal(0, 0.35, (4, 2))
    area = transform_points(to_image, roi)
    points, presence = np.full((4, 2), np.nan), 0.0 if source.is_labelled("ifsc") else np.nan
    if ifsc:
        quad = transform_points(
            compute_homography(area, box_to_quad((0, 0, *config.IFSC_ROI_SIZE))), ifsc.quad
        )
        outside = np.maximum(-quad.min(0), quad.max(0) - config.IFSC_ROI_SIZE)
        if (outside < 4).all():
            points, presence = quad, 1.0
        elif (outside < [30, 12]).all():
            presence = np.nan
    image = apply_photometric_noise(source.pyramid.crop(area, config.IFSC_ROI_SIZE), rng)
    return Example(standardize_image(image), points, np.array([presence]))
