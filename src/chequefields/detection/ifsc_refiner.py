"""Second-stage detection of the IFSC, whose print is too small for the layout network to delimit."""

import numpy as np

from chequefields.detection import config, keypoints
from chequefields.detection.layout import PRESENCE_THRESHOLD, Detection, Layout
from chequefields.geometry import (
    FloatArray,
    box_to_quad,
    compute_homography,
    image_to_cheque,
    is_convex_clockwise,
    transform_points,
)
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid, standardize_image
from chequefields.inference.probability import sigmoid

_EARLY_EXIT_PRESENCE = 0.9
_MIN_RECENTER_PRESENCE = 0.2
_MAX_CENTER_OFFSET_MM = 12, 2.5
"""In x and y. A detection further from the center of its region is repeated in a recentered one."""
_CANDIDATE_PRIOR_EXPONENT = 0.2


def find_ifsc(network: OnnxModel, pyramid: ImagePyramid, layout: Layout) -> Detection | None:
    """Run the refiner `network` on the IFSC candidates of `layout`, and return the best detection."""
    to_cheque = image_to_cheque(layout.corners)
    best, best_rank = None, 0.0
    for candidate, prior in layout.ifsc_candidates:
        center = transform_points(to_cheque, candidate)
        detection, presence = _run_refiner(network, pyramid, layout.corners, center)
        detected_center = transform_points(to_cheque, detection.quad.mean(0))
        is_off_center = (np.abs(detected_center - center) > _MAX_CENTER_OFFSET_MM).any()
        if presence > _MIN_RECENTER_PRESENCE and is_off_center:
            detection, presence = _run_refiner(network, pyramid, layout.corners, detected_center)
        rank = presence * prior**_CANDIDATE_PRIOR_EXPONENT
        if presence > PRESENCE_THRESHOLD and rank > best_rank and is_convex_clockwise(detection.quad):
            best, best_rank = detection, rank
            if presence > _EARLY_EXIT_PRESENCE:
                break
    return best


def _run_refiner(
    network: OnnxModel, pyramid: ImagePyramid, corners: FloatArray, center_mm: FloatArray
) -> tuple[Detection, float]:
    """Return the detection in the region around `center_mm`, and the probability that it holds an IFSC."""
    area = config.project_box(corners, config.get_ifsc_roi(*center_mm))
    (maps,), (logits,) = network(standardize_image(pyramid.crop(area, config.IFSC_ROI_SIZE)))
    points, probabilities = keypoints.decode_keypoints(maps, keypoints.compute_heatmaps(maps))
    (quad,) = keypoints.regularize_quads(
        points[None], probabilities[None] * keypoints.UNCERTAIN_CORNER_WEIGHT
    )
    presence = sigmoid(float(logits[0]))
    to_image = compute_homography(box_to_quad((0, 0, *config.IFSC_ROI_SIZE)), area)
    return Detection(transform_points(to_image, quad), presence * float(probabilities.min())), presence
