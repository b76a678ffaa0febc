"""Reasons to retake an image, each with an instruction for the person who holds the camera."""

import numpy as np

from chequefields.fields.specs import FIELD_SPECS, FIELDS, HOLDER, PAYEE
from chequefields.geometry import CHEQUE_BOX, CHEQUE_WIDTH, box_to_quad, cheque_to_image, transform_points
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inspection.config import Layer
from chequefields.inspection.findings import Findings
from chequefields.results import Cheque, QualityCode, QualityIssue

_MIN_PIXELS_PER_MM, _GOOD_PIXELS_PER_MM = 3.0, 5.0
"""Below the first, the resolution is always reported; below the second, if a field is unsure."""
_BLURRED_PROBABILITY, _SOFT_PROBABILITY = 0.5, 0.05
"""Above the first, blur is always reported; above the second, if a field is unsure."""
_EDGE_TOLERANCE_MM = 1.5
_MAX_CROPPED_MM = 6
"""How far a corner of the cheque may lie outside the image."""
_MESSAGES: dict[QualityCode, str] = {
    "blurred": "The image is blurred: hold the camera still, let it focus, and use more light.",
    "low_resolution": "The image has too few pixels: move closer, and send the photo at full size.",
    "glare": "Glare hides the {name}: turn off the flash, or tilt the cheque away from the light.",
    "truncated": "The {name} is cut off: include all four edges of the cheque.",
    "occluded": "Something covers the {name}: lay the cheque flat, with no finger or object on it.",
    "overlapping": "Another cheque overlaps this one: photograph each cheque by itself.",
}


def find_quality_issues(
    cheque: Cheque, findings: Findings, pyramid: ImagePyramid
) -> tuple[QualityIssue, ...]:
    """Return the defects of the image of `cheque`, whose fields have been read, the most general first."""
    # Names are often unsure in a good image.
    has_unsure_field = any(
        field.state == "unsure" and key not in (PAYEE.key, HOLDER.key) and not findings.suspected_layers[key]
        for key, field in cheque.iter_fields()
    )
    has_unsure_field = has_unsure_field and not findings.is_overlapped
    pixels_per_mm = pyramid.measure_resolution(cheque.corners)[0] / CHEQUE_WIDTH
    blur_probability = findings.masks.get_probability(Layer.BLUR, CHEQUE_BOX)
    issues: list[tuple[QualityCode, str | None]] = []
    if findings.is_overlapped:
        issues.append(("overlapping", None))
    if pixels_per_mm < (_GOOD_PIXELS_PER_MM if has_unsure_field else _MIN_PIXELS_PER_MM):
        issues.append(("low_resolution", None))
    elif blur_probability > (_SOFT_PROBABILITY if has_unsure_field else _BLURRED_PROBABILITY):
        issues.append(("blurred", None))

    pixel_length = np.linalg.norm(np.subtract(*cheque.corners[:2])) / CHEQUE_WIDTH

    def measure_overhang_mm(points: np.ndarray) -> float:
        return float(np.maximum(-points, points - pyramid.size).max() / pixel_length)

    is_missing_field = not all(cheque.fields.get(key) for key in FIELDS)
    if is_missing_field and measure_overhang_mm(np.array(cheque.corners)) > _MAX_CROPPED_MM:
        issues.append(("truncated", None))
    to_image = cheque_to_image(cheque.corners)
    for key, field in cheque.iter_fields():
        overhang = measure_overhang_mm(transform_points(to_image, box_to_quad(findings.regions[key])))
        if field.state == "unsure" and overhang > -_EDGE_TOLERANCE_MM:
            issues.append(("truncated", key))
        if Layer.GLARE in findings.suspected_layers[key]:
            issues.append(("glare", key))
        elif Layer.OCCLUDER in findings.suspected_layers[key]:
            issues.append(("occluded", key))
    return tuple(
        QualityIssue(code, key, _MESSAGES[code].format(name=FIELD_SPECS[key].label if key else "cheque"))
        for code, key in issues
    )
