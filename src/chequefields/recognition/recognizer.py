"""Recognition of the fields of one located cheque."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from chequefields.fields.specs import ACCOUNT_NUMBER, HOLDER, IFSC, MICR
from chequefields.geometry import CHEQUE_WIDTH
from chequefields.inference.model_config import compute_digest, load_model_config, resolve_model_directory
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import crops
from chequefields.recognition.charset import CHARSET
from chequefields.recognition.config import DECODER
from chequefields.recognition.decisions import (
    DecisionConfig,
    apply_thresholds,
    mark_unsure,
    reconcile_amounts,
)
from chequefields.recognition.line_model import LineModel
from chequefields.recognition.name_search import search_holder
from chequefields.recognition.prediction import FieldPrediction, FieldPredictor
from chequefields.recognition.refinement import REFINEMENT_SPECS
from chequefields.results import Cheque, Field

CHEQUE_PIXELS = 1400
"""Decoded pixels along a cheque: enough to tell a 6 from an 8 in the smallest IFSC."""
MIN_PIXELS_PER_MM = 2.2
"""The resolution below which no value is accepted."""
_MIN_LEGIBLE_CONFIDENCE = 0.3

MODEL_CONSTANTS = {
    "charset": CHARSET,
    "line_types": crops.LINE_TYPES,
    "line_height": crops.HEIGHT,
    "output_stride": crops.OUTPUT_STRIDE,
    "crop_specs": {line_type: asdict(spec) for line_type, spec in crops.CROP_SPECS.items()},
    "refinement_specs": {line_type: asdict(spec) for line_type, spec in REFINEMENT_SPECS.items()},
    "decoder": asdict(DECODER),
}
"""What the weights and their calibration depend on. `reader.json` stores them, and loading verifies them."""


class ChequeRecognizer:
    """The bundled recognizer, or the one in a directory made by `chequefields train`. Thread-safe."""

    def __init__(self, model_directory: Path | None = None, threads: int | None = None) -> None:
        directory = resolve_model_directory("reader", model_directory)
        config = load_model_config(directory, "reader", MODEL_CONSTANTS)
        self.thresholds: Mapping[str, float] = config["sure"]
        self.version = f"{config['version']}-{compute_digest(self.thresholds)}"
        self._decision_config = DecisionConfig(config["calibration"], self.thresholds)
        self._recrop_threshold: float = config["recrop_threshold"]
        self._model = LineModel(directory / "lines.onnx", threads)

    def predict(self, pyramid: ImagePyramid, cheque: Cheque) -> dict[str, FieldPrediction]:
        """Return the uncalibrated prediction for each located field that holds a value."""
        predictor = FieldPredictor(self._model, pyramid, cheque.corners, self._recrop_threshold)
        return predictor.predict({key: field.quad for key, field in cheque.iter_fields()})

    def read(self, pyramid: ImagePyramid, cheque: Cheque) -> Cheque:
        """Return `cheque` with a state and a value for each located field, and with `legible` set."""
        predictions = self.predict(pyramid, cheque)
        predictor = FieldPredictor(self._model, pyramid, cheque.corners, self._recrop_threshold)
        if found := search_holder(pyramid, cheque, predictions.get(HOLDER.key), predictor):
            holder, predictions[HOLDER.key] = found
            cheque = replace(cheque, holder=holder)
        fields = {}
        for key, located in cheque.iter_fields():
            if prediction := predictions.get(key):
                field = apply_thresholds(key, located, prediction, self._decision_config)
                fields[key] = mark_unsure(field) if prediction.is_truncated else field
        if pyramid.measure_resolution(cheque.corners)[0] / CHEQUE_WIDTH < MIN_PIXELS_PER_MM:
            fields = {key: mark_unsure(field) for key, field in fields.items()}
            return replace(cheque.replace_fields(fields), legible=False)
        fields |= reconcile_amounts(fields, predictions, self._decision_config)
        return replace(cheque.replace_fields(fields), legible=_is_legible(fields))


def _is_legible(fields: Mapping[str, Field]) -> bool | None:
    """Judge the image by its printed numbers: True if one was read, False if all have low confidence."""
    numbers = (fields.get(spec.key) for spec in (MICR, ACCOUNT_NUMBER, IFSC))
    printed = [field for field in numbers if field and field.state != "empty"]
    if any(field.state == "read" for field in printed):
        return True
    is_illegible = printed and all((field.confidence or 0) < _MIN_LEGIBLE_CONFIDENCE for field in printed)
    return False if is_illegible else None
