"""The input and the classes of the fault segmentation network, shared by training and inference."""

from enum import IntEnum

from chequefields.geometry import CHEQUE_BOX, expand_box

INPUT_SIZE = 768, 352
INPUT_AREA = expand_box(CHEQUE_BOX, 2, 1.2)
"""The part of the rectified cheque that the input covers, in millimetres."""
MASK_STRIDE = 8
PEAK_CELL_COUNT = 3
"""A region is scored by the mean logit of this many cells, its highest."""


class Layer(IntEnum):
    """An output channel of the network. A pixel can belong to several layers."""

    SIGNATURE = 0
    ALTERATION = 1
    """Writing that is struck out, scribbled over or overwritten, or a digit added to the account number."""
    CANCELLATION = 2
    OCCLUDER = 3
    """A finger, an object, a fold, a blot or a hole."""
    CORRECTION = 4
    """Correction fluid or tape."""
    TEAR = 5
    OTHER_CHEQUE = 6
    GLARE = 7
    BLUR = 8


MODEL_CONSTANTS = {
    "layers": [layer.name.lower() for layer in Layer],
    "input_size": INPUT_SIZE,
    "input_area": INPUT_AREA,
}
"""Stored in `inspector.json` and verified on load."""
