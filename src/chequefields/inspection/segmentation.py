"""Runs the fault segmentation network, and summarizes its masks by region."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import ArrayLike

from chequefields.geometry import Box, FloatArray, box_to_quad, cheque_to_image, transform_points
from chequefields.inference.model_config import load_model_config, resolve_model_directory
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid, standardize_image
from chequefields.inference.probability import sigmoid
from chequefields.inspection.config import (
    INPUT_AREA,
    INPUT_SIZE,
    MASK_STRIDE,
    MODEL_CONSTANTS,
    PEAK_CELL_COUNT,
    Layer,
)

_CELLS_PER_MM = INPUT_SIZE[0] / MASK_STRIDE / (INPUT_AREA[2] - INPUT_AREA[0])


@dataclass(frozen=True)
class LayerMasks:
    """The network's output for one cheque.

    Attributes:
        logits: [len(Layer), rows, columns], covering `INPUT_AREA`.
        calibration: The Platt slope and bias of each layer, by lower-case name.
    """

    logits: FloatArray
    calibration: Mapping[str, Sequence[float]]

    def get_peak_logit(self, layer: Layer, box: Box) -> float:
        """Return the mean of the highest logits in `box` (millimetres); for blur, of all its logits."""
        left, right = (max(0, round((x - INPUT_AREA[0]) * _CELLS_PER_MM)) for x in box[::2])
        top, bottom = (max(0, round((y - INPUT_AREA[1]) * _CELLS_PER_MM)) for y in box[1::2])
        cells = self.logits[layer, top:bottom, left:right]
        if not cells.size:
            return -math.inf
        if layer is Layer.BLUR:
            return float(cells.mean())
        return fmean(np.sort(cells, None)[-PEAK_CELL_COUNT:].tolist())

    def get_probability(self, layer: Layer, box: Box) -> float:
        """Return the calibrated probability that `layer` is present in `box` (millimetres)."""
        slope, bias = self.calibration[layer.name.lower()]
        return sigmoid(slope * self.get_peak_logit(layer, box) + bias)


class FaultModel:
    """The bundled network, or the one in a directory made by `chequefields train`. Thread-safe."""

    def __init__(self, model_directory: Path | None = None, threads: int | None = None) -> None:
        directory = resolve_model_directory("inspector", model_directory)
        config = load_model_config(directory, "inspector", MODEL_CONSTANTS)
        self.version: str = config["version"]
        self._calibration: dict[str, list[float]] = config["calibration"]
        self._network = OnnxModel(directory / "faults.onnx", threads)

    def predict_masks(self, pyramid: ImagePyramid, corners: ArrayLike) -> LayerMasks:
        """Segment the cheque at `corners` [4, 2]."""
        area = transform_points(cheque_to_image(corners), box_to_quad(INPUT_AREA))
        (logits,) = self._network(standardize_image(pyramid.crop(area, INPUT_SIZE)))
        return LayerMasks(logits[0], self._calibration)
