"""The inputs and the output channels of the detector's three networks, shared by training and inference."""

import numpy as np
from numpy.typing import ArrayLike

from chequefields.fields.specs import FIELD_SPECS, IFSC
from chequefields.geometry import (
    CHEQUE_BOX,
    Box,
    FloatArray,
    ImageArray,
    box_to_quad,
    cheque_to_image,
    expand_box,
    transform_points,
)
from chequefields.inference.preprocessing import standardize_image

# The proposal network's input is the whole image, in the top left of a square.
SCENE_SIDE, SCENE_STRIDE = 224, 16
CORNER_GAIN = 2
"""Output cells for each unit of a predicted corner offset."""

# The layout network's input is one rectified cheque, with a margin for the proposal's error.
LAYOUT_SIZE = 512, 256
LAYOUT_AREA = expand_box(CHEQUE_BOX, 12, 10)
KEYPOINT_STRIDE = 8
CHEQUE_CLASS = "cheque"
BOX_CLASSES = (CHEQUE_CLASS, *(key for key in FIELD_SPECS if key != IFSC.key))
"""The layout network predicts four corner keypoints for each, and then the center of the IFSC."""
ATTRIBUTES = (*BOX_CLASSES, "signed", "cancelled", "cts")
"""Its classification outputs: the presence of each box on an upright cheque, then three attributes."""

# The IFSC refiner's input is a region of interest around one candidate, at 5 pixels a millimetre.
IFSC_ROI_SIZE = 352, 64
_IFSC_ROI_HALF_SIZE_MM = 35.2, 6.4

MODEL_CONSTANTS = {
    "box_classes": BOX_CLASSES,
    "attributes": ATTRIBUTES,
    "corner_gain": CORNER_GAIN,
    "layout_area": LAYOUT_AREA,
    "ifsc_roi_half_size": _IFSC_ROI_HALF_SIZE_MM,
}
"""What the weights depend on. `locator.json` stores them, and loading verifies them."""


def compute_scene_size(width: float, height: float) -> tuple[int, int]:
    """Return the size to which an image is resized for the proposal network."""
    scale = SCENE_SIDE / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def build_scene_input(image: ImageArray) -> FloatArray:
    """Standardize `image`, of `compute_scene_size`, and pad it to [SCENE_SIDE, SCENE_SIDE]."""
    square = np.zeros((SCENE_SIDE, SCENE_SIDE), np.float32)
    square[: image.shape[0], : image.shape[1]] = standardize_image(image)
    return square


def project_box(corners: ArrayLike, box: Box) -> FloatArray:
    """Return the quad [4, 2] in the image of `box`, given in millimetres on the cheque at `corners`."""
    return transform_points(cheque_to_image(corners), box_to_quad(box))


def get_ifsc_roi(x: float, y: float) -> Box:
    """Return the refiner's region of interest around a point, both in millimetres."""
    return expand_box((x, y, x, y), *_IFSC_ROI_HALF_SIZE_MM)
