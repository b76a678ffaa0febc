"""Unfilled cheques to draw on: generated ones, and real scans with their handwriting separated."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from chequefields.datasets.samples import LabelledCheque
from chequefields.fields.specs import FIELDS
from chequefields.geometry import (
    CHEQUE_HEIGHT,
    CHEQUE_WIDTH,
    Box,
    ImageArray,
    compute_bounding_box,
    expand_box,
    image_to_cheque,
    transform_points,
)
from chequefields.synthesis.faults.canvas import Patch
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.canvas import PIXELS_PER_MM
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template.cheque import render_blank_cheque

SCAN_SIZE = round(CHEQUE_WIDTH * PIXELS_PER_MM), round(CHEQUE_HEIGHT * PIXELS_PER_MM)
_Features = tuple[np.ndarray, np.ndarray]
"""ORB keypoints [N, 2] and their descriptors."""
_MIN_GROUP_SIZE = 3
_MAX_TEMPLATE_SCANS = 7
_PRINT_CONTRAST = 55
_INK_CONTRAST = 28
"""Gray levels by which handwriting is darker than the unfilled template."""


@dataclass(frozen=True)
class BlankForm:
    """An unfilled cheque. Boxes are in millimetres.

    Attributes:
        image: Gray levels [height, width] of `SCAN_SIZE`.
        slots: Where the drawer writes "date", "name", "first_row", "second_row", "amount" and "sign".
            The bottom of a row is its rule.
        printed: The boxes of the printed fields that are present, by field key.
        account_digits: The box of each digit of the account number.
        has_date_cells: Whether the date slot is divided into eight cells.
        ink: For a real scan, the handwriting that was separated from each slot. The date stays in `image`.
    """

    image: ImageArray
    slots: Mapping[str, Box]
    printed: Mapping[str, Box]
    account_digits: Sequence[Box]
    has_date_cells: bool = True
    ink: Mapping[str, Patch] = field(default_factory=dict)


def generate_form(assets: Assets, rng: RandomGenerator) -> BlankForm:
    state, signatory = render_blank_cheque(assets, rng)
    annotations, layout = state.annotations, state.layout
    rows = {"name": layout.payee, "first_row": layout.words[0], "second_row": layout.words[1]}
    slots = {key: (row.left, row.y - 7, row.right, row.y) for key, row in rows.items()}
    slots |= {"date": layout.date, "amount": layout.amount_digits, "sign": _get_signature_slot(signatory)}
    digits = []
    if ends := annotations.ends.get("acno"):
        centers = np.linspace(ends[0], ends[1], len(annotations.texts["acno"]))
        half_width, half_height = (centers[1, 0] - centers[0, 0]) / 2, annotations.heights["acno"] / 2
        digits = [expand_box((x, y, x, y), half_width, half_height) for x, y in centers]
    printed = {key: box for key in ("acno", "micr", "ifsc") if (box := annotations.boxes.get(key))}
    image = np.asarray(cv2.cvtColor(state.canvas.image, cv2.COLOR_RGB2GRAY), np.uint8)
    return BlankForm(image, slots, printed, digits, layout.date_cells)


def separate_scans(scans: Sequence[tuple[ImageArray, LabelledCheque, str]]) -> list[BlankForm]:
    """Separate the handwriting of real cheques from their print, by comparing those of one layout.

    Args:
        scans: Each rectified to `SCAN_SIZE`, with its label and the name of its layout (its bank). A scan is
            skipped unless it is uncancelled, has all fields labelled and shares its layout with two others.
    """
    groups = defaultdict(list)
    for image, cheque, layout_name in scans:
        if not cheque.cancelled and all(cheque.fields.get(key) for key in FIELDS):
            groups[layout_name].append((image, _get_field_boxes(cheque)))
    forms = []
    for group in groups.values():
        if len(group) >= _MIN_GROUP_SIZE:
            features = [_compute_features(image) for image, _ in group]
            for (image, boxes), target in zip(group, features, strict=True):
                registered = [
                    _register_scan(other, source, image, target)
                    for (other, _), source in zip(group[:_MAX_TEMPLATE_SCANS], features, strict=False)
                ]
                forms.append(_separate_scan(image, boxes, registered))
    return forms


def _get_signature_slot(signatory: Box) -> Box:
    right, bottom = min(signatory[2], 196), signatory[3]
    return right - 42, bottom - 22, right, bottom


def _get_field_boxes(cheque: LabelledCheque) -> dict[str, Box]:
    to_cheque = image_to_cheque(cheque.corners)
    return {
        key: compute_bounding_box(transform_points(to_cheque, labelled.quad))
        for key, labelled in cheque.fields.items()
        if labelled
    }


def _compute_features(image: ImageArray) -> _Features:
    keypoints, descriptors = cv2.ORB.create(1000, nlevels=2).detectAndCompute(image, None)
    return np.array([keypoint.pt for keypoint in keypoints]), descriptors


def _register_scan(
    source: ImageArray, source_features: _Features, target: ImageArray, target_features: _Features
) -> ImageArray:
    """Return `source` with the alignment and the brightness of `target`."""
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(source_features[1], target_features[1])
    source_points = source_features[0][[match.queryIdx for match in matches]]
    target_points = target_features[0][[match.trainIdx for match in matches]]
    matrix = cv2.estimateAffine2D(source_points, target_points, ransacReprojThreshold=2)[0]
    warped = cv2.warpAffine(source, matrix, SCAN_SIZE, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.convertScaleAbs(warped, alpha=target[::4, ::4].mean() / warped[::4, ::4].mean()))


def _separate_scan(
    image: ImageArray, boxes: Mapping[str, Box], registered: Sequence[ImageArray]
) -> BlankForm:
    name, words, amount, date = (boxes[key] for key in ("name", "words", "amount", "date"))
    slots = {
        "date": (date[2] - 47, date[1] + 2, date[2] - 2, date[1] + 8),
        "name": (name[0] + 18, name[3] - 10, name[2] - 36, name[3] - 3),
        "first_row": (words[0] + 26, words[1], words[2] - 6, words[1] + 7),
        "second_row": (words[0] + 12, words[3] - 10, amount[0] - 14, words[3] - 3),
        "amount": (amount[0] + 13, amount[1] + 2, amount[2] - 2, amount[3] - 2),
        "sign": _get_signature_slot(expand_box(boxes["sign"], -2, -2)),
    }
    regions = {
        "amount": amount,
        "name": (name[0], name[1] - 2, name[2], name[3] - 1.5),
        "first_row": (*words[:3], words[1] + 9.5),
        "second_row": (words[0], words[1] + 9.5, amount[0], words[3] - 2),
        "sign": boxes["sign"],
    }
    # Print is dark in most scans, within the registration error; handwriting is dark in only a few.
    median, template = np.sort(registered, 0)[[len(registered) // 2, -1]]
    paper_level = cv2.dilate(median, np.ones((9, 9), np.uint8))
    is_near_print = cv2.subtract(paper_level, cv2.erode(median, np.ones((5, 5), np.uint8))) > _PRINT_CONTRAST
    is_ink = (cv2.subtract(median, image) > _INK_CONTRAST) & ~is_near_print
    _, components, statistics, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(is_ink.astype(np.uint8), np.ones((7, 7), np.uint8))
    )
    is_stroke = (statistics[:, cv2.CC_STAT_AREA] > 150) & (statistics[:, cv2.CC_STAT_HEIGHT] > 13)
    is_stroke[0] = False
    unassigned = is_stroke[np.asarray(components, np.intp)]
    opacity = 255 - cv2.divide(image, template, scale=255)
    is_darker = cv2.subtract(cv2.erode(template, np.ones((3, 3), np.uint8)), image) > _INK_CONTRAST
    is_erasable = cv2.dilate(is_darker.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    blank, ink = image.copy(), {}
    for key, region in regions.items():
        left, top, right, bottom = (max(0, round(edge * PIXELS_PER_MM)) for edge in region)
        mask = np.zeros_like(unassigned)
        mask[top:bottom, left:right] = unassigned[top:bottom, left:right]
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        if min(width, height) > 3.5 * PIXELS_PER_MM and mask.sum() > 1500:
            unassigned &= ~mask
            window = slice(top, top + height), slice(left, left + width)
            alpha = (opacity * is_erasable)[window]
            blank[window] = np.where(is_erasable, np.maximum(template, image), image)[window]
            is_erasable[window] = False
            ink[key] = Patch(alpha, left / PIXELS_PER_MM, top / PIXELS_PER_MM)
    printed = {key: boxes[key] for key in ("acno", "micr", "ifsc")}
    return BlankForm(blank, slots, printed, _find_account_digits(image, boxes["acno"]), ink=ink)


def _find_account_digits(image: ImageArray, box: Box) -> list[Box]:
    """Return the boxes of the digit-sized components to the right of the account frame's caption."""
    left, top, right, bottom = (round(edge * PIXELS_PER_MM) for edge in (box[0] + 20, *box[1:]))
    binary = cv2.threshold(image[top:bottom, left:right], 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    binary = cv2.morphologyEx(binary, cv2.MORPH_TOPHAT, np.ones((1, 40), np.uint8))
    components = cv2.connectedComponentsWithStats(binary)[2][1:, :4] + (left, top, 0, 0)
    return sorted(
        (x, y, x + width, y + height)
        for x, y, width, height in components / PIXELS_PER_MM
        if 1.6 < height < 4.8 and 0.5 < width < 4
    )
