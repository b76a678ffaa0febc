"""The detection cascade: propose cheques, confirm each with the layout network, then refine its IFSC."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chequefields.detection import proposals
from chequefields.detection.config import MODEL_CONSTANTS
from chequefields.detection.ifsc_refiner import find_ifsc
from chequefields.detection.layout import PRESENCE_THRESHOLD, Detection, Layout, predict_layout
from chequefields.fields.specs import FIELDS, IFSC
from chequefields.geometry import (
    CHEQUE_BOX,
    Box,
    FloatArray,
    as_quad,
    box_to_quad,
    compute_area,
    compute_intersection_area,
    image_to_cheque,
    is_mostly_inside,
    measure_sides,
    transform_points,
)
from chequefields.inference.model_config import load_model_config, resolve_model_directory
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inference.probability import apply_platt_scaling
from chequefields.pages import PageImage
from chequefields.results import Cheque, Field

_CHEQUE_PIXELS, _MIN_IFSC_PIXELS = 1000, 850
"""Decoded pixels along a cheque: the target, and the least at which the IFSC is refined."""
_MIN_CHEQUE_PIXELS, _MIN_LEGIBLE_PIXELS = 100, 500
_SCAN_ASPECT_RATIOS = 2.05, 2.35
_MIN_SCAN_SCORE = 0.99
_CROPPED_ASPECT_RATIOS = 1.5, 3.2
"""An image of such a shape is itself tried as a cheque if no proposal is confirmed."""
_CONVERGENCE_MM = 3.5
"""If a layout pass moves a corner further than this, the cheque is rectified again."""
_MAX_LAYOUT_PASSES = 3
_PROPOSAL_SNAP_TOLERANCE, _RESULT_SNAP_TOLERANCE = 0.05, 0.012
_MAX_DUPLICATE_OVERLAP = 0.5
_CROWDED_COUNT = 4
_MIN_PROPOSAL_FRACTION = 0.3
"""The fraction of an image's length below which the proposal network misses cheques."""
_MAX_OCCUPIED_FRACTION = 0.75
"""If the cheques cover more of the image, it has no room for another."""


class ChequeDetector:
    """The bundled detector, or the one in a directory made by `chequefields train`. Thread-safe."""

    def __init__(self, model_directory: Path | None = None, threads: int | None = None) -> None:
        directory = resolve_model_directory("locator", model_directory)
        config = load_model_config(directory, "locator", MODEL_CONSTANTS)
        self.version: str = config["version"]
        self._calibration: dict[str, list[float]] = config["calibration"]
        self._proposal_network, self._layout_network, self._ifsc_network = (
            OnnxModel(directory / f"{name}.onnx", threads) for name in ("leaves", "layout", "ifsc")
        )

    def locate(self, page_image: PageImage) -> list[Cheque]:
        """Return the page's cheques with their field boxes, from top to bottom."""
        return [cheque for cheque, _ in self.detect_with_layout(page_image)]

    def detect_with_layout(self, page_image: PageImage) -> list[tuple[Cheque, Layout]]:
        """Return the cheques of `locate`, each with the layout that it was made from."""
        pyramid = ImagePyramid.decode_for_cheque(page_image, _CHEQUE_PIXELS)
        layouts = self._detect_full_frame(pyramid) or self._search_image(pyramid)
        layouts.sort(key=lambda layout: layout.corners[:, 1].mean())
        return [(self._build_cheque(page_image, pyramid, layout), layout) for layout in layouts]

    def predict_layout(self, pyramid: ImagePyramid, corners: FloatArray) -> Layout:
        """Run one layout pass on the cheque at `corners` [4, 2]."""
        return predict_layout(self._layout_network, pyramid, corners)

    def _detect_full_frame(self, pyramid: ImagePyramid) -> list[Layout]:
        """The fast path for a scan: an upright cheque that fills the image needs no proposal."""
        width, height = pyramid.decoded_size
        if _SCAN_ASPECT_RATIOS[0] < width / height < _SCAN_ASPECT_RATIOS[1]:
            corners = proposals.get_image_quad(pyramid.size)
            layout = self.predict_layout(pyramid, corners)
            if layout.score > _MIN_SCAN_SCORE and _has_converged(layout, corners):
                return [layout]
        return []

    def _search_image(self, pyramid: ImagePyramid) -> list[Layout]:
        layouts = self._search_tile(pyramid, (0, 0, 1, 1), [])
        aspect_ratio = max(pyramid.decoded_size) / min(pyramid.decoded_size)
        if not layouts and _CROPPED_ASPECT_RATIOS[0] < aspect_ratio < _CROPPED_ASPECT_RATIOS[1]:
            layout = self._confirm_proposal(pyramid, proposals.get_image_quad(pyramid.size))
            layouts = [layout] if layout else []
        if not _needs_tiling(layouts, max(pyramid.size)):
            count = len(layouts)
            if tile := _find_unexplained_tile(pyramid, layouts):
                layouts = self._search_tile(pyramid, tile, layouts)
            if len(layouts) == count:
                return layouts
        for tile in proposals.TILES:
            layouts = self._search_tile(pyramid, tile, layouts)
        return layouts

    def _search_tile(self, pyramid: ImagePyramid, tile: Box, known: Sequence[Layout]) -> list[Layout]:
        """Return `known`, followed by the other cheques that are confirmed in `tile`."""
        layouts = list(known)
        for proposal in proposals.propose_cheques(self._proposal_network, pyramid, tile):
            for corners in (proposal, proposals.enlarge_quad(proposal)):
                if _is_duplicate(corners, layouts):
                    continue
                snapped = proposals.snap_to_image(corners, pyramid.size, _PROPOSAL_SNAP_TOLERANCE)
                layout = self._confirm_proposal(pyramid, snapped)
                if layout and not _is_duplicate(layout.corners, layouts):
                    layouts.append(layout)
        return layouts

    def _confirm_proposal(self, pyramid: ImagePyramid, corners: FloatArray) -> Layout | None:
        """Try `corners` upright and upside down, and refine them until they converge."""
        if measure_sides(corners)[0] < _MIN_CHEQUE_PIXELS:
            return None
        layout = self.predict_layout(pyramid, corners)
        if layout.score < PRESENCE_THRESHOLD:
            corners = np.roll(corners, 2, 0)
            layout = self.predict_layout(pyramid, corners)
        for _ in range(_MAX_LAYOUT_PASSES - 1):
            if _has_converged(layout, corners):
                break
            corners = layout.corners
            layout = self.predict_layout(pyramid, corners)
        return layout if layout.score > PRESENCE_THRESHOLD else None

    def _build_cheque(self, page_image: PageImage, pyramid: ImagePyramid, layout: Layout) -> Cheque:
        finer_pyramid = pyramid.ensure_resolution(page_image, layout.corners, _MIN_IFSC_PIXELS)
        boxes = {**layout.boxes, IFSC.key: find_ifsc(self._ifsc_network, finer_pyramid, layout)}
        fields = {key: self._build_field(key, boxes.get(key), pyramid.size) for key in FIELDS}
        corners = proposals.snap_to_image(layout.corners, pyramid.size, _RESULT_SNAP_TOLERANCE)
        return Cheque(as_quad(corners), layout.score, fields)

    def _build_field(
        self, key: str, detection: Detection | None, image_size: tuple[int, int]
    ) -> Field | None:
        if detection is None or not is_mostly_inside(detection.quad, image_size):
            return None
        return Field(
            as_quad(detection.quad), apply_platt_scaling(detection.raw_score, self._calibration[key])
        )


def _needs_tiling(layouts: Sequence[Layout], long_side: int) -> bool:
    """Return whether the image is crowded, or could hold legible cheques too small for one proposal pass."""
    if not layouts:
        return _MIN_PROPOSAL_FRACTION * long_side >= _MIN_LEGIBLE_PIXELS
    shortest = min(measure_sides(layout.corners)[0] for layout in layouts)
    return len(layouts) >= _CROWDED_COUNT or shortest < _MIN_PROPOSAL_FRACTION * long_side


def _find_unexplained_tile(pyramid: ImagePyramid, layouts: Sequence[Layout]) -> Box | None:
    """Return a tile with print that lies on none of the cheques: it may be a much smaller cheque."""
    quads = [layout.corners for layout in layouts]
    if (
        not quads
        or sum(map(compute_area, quads)) > _MAX_OCCUPIED_FRACTION * pyramid.size[0] * pyramid.size[1]
    ):
        return None
    return proposals.find_text_tile(pyramid, quads)


def _has_converged(layout: Layout, corners: FloatArray) -> bool:
    displacement = transform_points(image_to_cheque(corners), layout.corners) - box_to_quad(CHEQUE_BOX)
    return bool(np.abs(displacement).max() < _CONVERGENCE_MM)


def _is_duplicate(corners: FloatArray, layouts: Sequence[Layout]) -> bool:
    return any(
        compute_intersection_area(corners, layout.corners)
        > _MAX_DUPLICATE_OVERLAP * min(compute_area(corners), compute_area(layout.corners))
        for layout in layouts
    )
