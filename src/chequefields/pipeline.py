"""The inference pipeline for one page: detection, recognition, then inspection."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chequefields.detection.layout import Layout
from chequefields.detector_loading import LayoutDetector
from chequefields.fields.specs import DATE, HOLDER, IFSC, MICR
from chequefields.geometry import Quad, as_quad
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.inspection.findings import Findings, decide_attribute
from chequefields.inspection.quality import find_quality_issues
from chequefields.inspection.segmentation import FaultModel
from chequefields.pages import PageImage
from chequefields.recognition.decisions import mark_unsure
from chequefields.recognition.recognizer import CHEQUE_PIXELS, ChequeRecognizer
from chequefields.results import Cheque, Field

_MIN_INDIAN_CONFIDENCE = 0.05
"""The confidence from which a guess at the MICR line or the IFSC shows that the cheque is Indian."""


class ReadingPipeline:
    """Every stage that follows detection. Thread-safe."""

    def __init__(self, model_directory: Path | None = None, threads: int | None = None) -> None:
        self.recognizer = ChequeRecognizer(model_directory, threads)
        self._fault_model = FaultModel(model_directory, threads)
        self.version = f"{self.recognizer.version}+{self._fault_model.version}"

    def read_page(self, page_image: PageImage, detector: LayoutDetector) -> list[Cheque]:
        """Return the page's cheques with their values and attributes, but without checks."""
        # Decoded first, so that the detector needs no coarser decode of its own.
        pyramid = ImagePyramid.decode_for_cheque(page_image, CHEQUE_PIXELS)
        detections = detector.detect_with_layout(page_image)
        return [
            self._read_cheque(
                pyramid.ensure_resolution(page_image, cheque.corners, CHEQUE_PIXELS),
                cheque,
                layout,
                neighbors=[other.corners for other, _ in detections if other is not cheque],
            )
            for cheque, layout in detections
        ]

    def _read_cheque(
        self, pyramid: ImagePyramid, cheque: Cheque, layout: Layout, neighbors: Sequence[Quad]
    ) -> Cheque:
        if holder := layout.boxes.get(HOLDER.key):
            cheque = replace(cheque, holder=Field(as_quad(holder.quad), holder.raw_score))
        cheque = self.recognizer.read(pyramid, cheque)
        threshold = self.recognizer.thresholds["mark"]
        findings = Findings(
            cheque, self._fault_model.predict_masks(pyramid, cheque.corners), neighbors, threshold
        )
        attributes = {name: decide_attribute(value, threshold) for name, value in layout.attributes.items()}
        unreliable_keys = findings.get_unreliable_keys()
        if _has_foreign_micr(cheque):
            unreliable_keys.add(DATE.key)  # Other countries may write the month first.
        cheque = cheque.replace_fields(
            {key: mark_unsure(field) for key, field in cheque.iter_fields() if key in unreliable_keys}
        )
        return replace(
            cheque,
            signed=findings.decide_signed(attributes["signed"]),
            cancelled=findings.decide_cancelled(attributes["cancelled"]),
            cts=attributes["cts"],
            altered=findings.decide_altered(),
            intact=findings.decide_intact(),
            quality_issues=find_quality_issues(cheque, findings, pyramid),
        )


def _has_foreign_micr(cheque: Cheque) -> bool:
    """Return whether `cheque` has a MICR line that fits no Indian format, and no IFSC either."""
    micr, ifsc = cheque.fields.get(MICR.key), cheque.fields.get(IFSC.key)
    return micr is not None and not any(
        field and field.guess and (field.confidence or 0) >= _MIN_INDIAN_CONFIDENCE for field in (micr, ifsc)
    )
