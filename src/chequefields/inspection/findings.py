"""From layer masks to the state of a cheque: its attributes, and the fields that must not give a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chequefields.fields.specs import (
    ACCOUNT_NUMBER,
    AMOUNT_DIGITS,
    AMOUNT_WORDS,
    DATE,
    HOLDER,
    IFSC,
    MICR,
    PAYEE,
    SIGNATURE,
)
from chequefields.geometry import (
    CHEQUE_BOX,
    Box,
    Quad,
    compute_area,
    compute_bounding_box,
    compute_intersection_area,
    expand_box,
    image_to_cheque,
    merge_boxes,
    transform_points,
)
from chequefields.inspection.config import Layer
from chequefields.inspection.segmentation import LayerMasks
from chequefields.results import Cheque

_CONTENT_INSETS_MM = {
    DATE.key: (1, 1, 1, 2),
    AMOUNT_DIGITS.key: (4, 2, 2, 2),
    IFSC.key: (0, 0, 0, 0),
    ACCOUNT_NUMBER.key: (8, 2, -1, 2),
    SIGNATURE.key: (0, 0, 0, 0),
    PAYEE.key: (9, 0, 18, 2),
    AMOUNT_WORDS.key: (9, 1.5, 3, 2),
    MICR.key: (0, 1, 0, 1),
    HOLDER.key: (0, 0, 0, 0),
}
"""From a field's box to where its content can be: left, top, right and bottom. It omits the captions."""
_INTERIOR = expand_box(CHEQUE_BOX, -6, -3.5)
"""Omits the edges, where perforations and the cheque book's other leaves are normal."""
_SIGNATURE_AREA: Box = (100, 48, 202, 88)
_MAX_NEIGHBOR_OVERLAP = 0.05
"""The fraction of its area that a cheque may share with another detection, from the error of the corners."""
_FILLED_KEYS = (DATE.key, PAYEE.key, AMOUNT_WORDS.key, AMOUNT_DIGITS.key)
_AMOUNT_KEYS = {AMOUNT_DIGITS.key, AMOUNT_WORDS.key}
_EDIT_LAYERS = (Layer.ALTERATION, Layer.CORRECTION)
_HIDING_LAYERS = (Layer.OCCLUDER, Layer.GLARE, Layer.TEAR, Layer.OTHER_CHEQUE)


def decide_attribute(probability: float, threshold: float) -> bool | None:
    """Return True from `threshold` up, False from `1 - threshold` down, and None between them."""
    if 1 - threshold < probability < threshold:
        return None
    return probability >= threshold


@dataclass(frozen=True)
class Findings:
    """What the masks show about one located cheque. A layer is "suspected" unless it is surely absent.

    Attributes:
        cheque: The cheque, with its field boxes.
        masks: The segmentation of `cheque`.
        neighbors: The corners of the other cheques in the image.
        threshold: The probability from which a layer is surely present; see `decide_attribute`.
    """

    cheque: Cheque
    masks: LayerMasks
    neighbors: Sequence[Quad]
    threshold: float

    @cached_property
    def regions(self) -> dict[str, Box]:
        """The box of each located field's content, in millimetres."""
        to_cheque, regions = image_to_cheque(self.cheque.corners), {}
        for key, field in self.cheque.iter_fields():
            box = compute_bounding_box(transform_points(to_cheque, field.quad))
            left, top, right, bottom = (box + np.multiply(_CONTENT_INSETS_MM[key], (1, 1, -1, -1))).tolist()
            regions[key] = left, top, right, bottom
        return regions

    @cached_property
    def suspected_layers(self) -> dict[str, set[Layer]]:
        """For each located field, the layers that may have changed or hidden it."""
        return {
            key: {
                layer
                for layer in (*_EDIT_LAYERS, *_HIDING_LAYERS)
                if self._find_layer(layer, box) is not False
            }
            for key, box in self.regions.items()
        }

    @cached_property
    def is_overlapped(self) -> bool:
        """Whether another cheque may lie over or under this one, so that any field may be the other's."""
        corners = self.cheque.corners
        max_shared_area = _MAX_NEIGHBOR_OVERLAP * compute_area(corners)
        return (
            any(compute_intersection_area(corners, other) > max_shared_area for other in self.neighbors)
            or self._find_layer(Layer.OTHER_CHEQUE, _INTERIOR) is not False
            or any(Layer.OTHER_CHEQUE in layers for layers in self.suspected_layers.values())
        )

    def get_unreliable_keys(self) -> set[str]:
        """Return the keys of the fields that may be struck out, covered, or another cheque's."""
        keys = {key for key in self.regions if self.is_overlapped or self._is_unreliable(key)}
        # Each amount is accepted only by its agreement with the other.
        if keys & _AMOUNT_KEYS:
            keys |= _AMOUNT_KEYS & self.regions.keys()
        return keys - {SIGNATURE.key}

    def decide_signed(self, second_opinion: bool | None = None) -> bool | None:
        """Decide `signed`. A signature that is struck out, or an empty block that is partly hidden, is None.

        Args:
            second_opinion: The layout network's decision. It holds if the mask leans the same way.
        """
        is_signed = self._find_layer(Layer.SIGNATURE, self._signature_area, second_opinion)
        suspected = self.suspected_layers.get(SIGNATURE.key)
        if suspected is None:
            return is_signed or None
        if is_signed:
            return None if suspected & {*_EDIT_LAYERS, Layer.OTHER_CHEQUE} else True
        return None if suspected or self.is_overlapped else is_signed

    def decide_cancelled(self, second_opinion: bool | None = None) -> bool | None:
        """Decide `cancelled`. The layout network misses small marks, so only its True is a second opinion."""
        return self._find_layer(Layer.CANCELLATION, CHEQUE_BOX, second_opinion or None)

    def decide_altered(self) -> bool | None:
        """The date may lawfully be corrected, so a changed date is undecided, as is a hidden field."""
        boxes = [box for key in _FILLED_KEYS if key != DATE.key and (box := self.regions.get(key))]
        if not self.is_overlapped and any(
            self._find_layer(layer, box) for layer in _EDIT_LAYERS for box in boxes
        ):
            return True
        is_account_edited = self.suspected_layers.get(ACCOUNT_NUMBER.key, set()) & {*_EDIT_LAYERS}
        return None if is_account_edited or any(map(self.suspected_layers.get, _FILLED_KEYS)) else False

    def decide_intact(self) -> bool | None:
        is_torn = self._find_layer(Layer.TEAR, _INTERIOR)
        return None if is_torn is None or self.is_overlapped else not is_torn

    @property
    def _signature_area(self) -> Box:
        """Where people sign, and the signatory block wherever it is."""
        block = self.regions.get(SIGNATURE.key, _SIGNATURE_AREA)
        return merge_boxes(block, _SIGNATURE_AREA)

    def _is_unreliable(self, key: str) -> bool:
        """An amount that was read twice alike is kept unless its alteration is more likely than not."""
        layers, field = self.suspected_layers[key], self.cheque.fields.get(key)
        if key in _AMOUNT_KEYS and field and field.state == "read" and layers == {Layer.ALTERATION}:
            return self.masks.get_probability(Layer.ALTERATION, self.regions[key]) > 0.5
        return bool(layers)

    def _find_layer(self, layer: Layer, box: Box, second_opinion: bool | None = None) -> bool | None:
        probability = self.masks.get_probability(layer, box)
        if second_opinion is None:
            return decide_attribute(probability, self.threshold)
        return second_opinion if second_opinion is (probability > 0.5) else None
