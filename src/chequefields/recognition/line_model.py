"""Runs the CTC network on line crops."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from chequefields.errors import InputError
from chequefields.geometry import FloatArray, ImageArray
from chequefields.inference.onnx_model import OnnxModel
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.recognition import crops, ctc
from chequefields.recognition.charset import CHARSET
from chequefields.recognition.crops import OUTPUT_STRIDE, LineCrop

_INK_ROWS = slice(10, 28)
"""The pixel rows of a text row's crop that any writing crosses, and its rule does not."""
_MIN_INK_CONTRAST = 0.1
"""As a fraction of the paper's gray level."""
_INK_MARGIN_STEPS = 6
_MIN_LOG_PROBABILITY = -30
"""Smaller values would become denormal floats, which are slow."""


@dataclass(frozen=True)
class LineOutput:
    """The network's output for one crop.

    Attributes:
        crop: Where the line lies in the image.
        probabilities: [time steps, classes].
        text_geometry: [time steps, 2]; see `refinement.encode_text_geometry`.
    """

    crop: LineCrop
    probabilities: FloatArray
    text_geometry: FloatArray

    @cached_property
    def text(self) -> str:
        return ctc.decode_greedy(self.probabilities).strip()


class LineModel:
    """The recognition network in the ONNX file at `path`. Thread-safe."""

    def __init__(self, path: Path, threads: int | None) -> None:
        self._network = OnnxModel(path, threads)
        if self._network.output_count != 2:
            raise InputError(f"{path} has no text geometry output: fine-tune again from the bundled reader")

    def run(
        self, pyramid: ImagePyramid, line_crops: Sequence[LineCrop], trim: bool = False
    ) -> list[LineOutput]:
        """Return the output for each of `line_crops`.

        With `trim`, long runs of blank paper in text rows are skipped, and reported as CTC blanks.
        """
        if not line_crops:
            return []
        images = [pyramid.crop(crop.quad, crop.size) for crop in line_crops]
        masks = [
            select_time_steps(image, trim and crop.line_type in crops.TEXT_ROWS)
            for image, crop in zip(images, line_crops, strict=True)
        ]
        images = [image[:, mask.repeat(OUTPUT_STRIDE)] for image, mask in zip(images, masks, strict=True)]
        packed, line_types, spans = crops.pack_lines(images, [crop.line_type for crop in line_crops])
        log_probabilities, text_geometry = self._network(packed, line_types)
        probabilities = np.exp(log_probabilities.clip(min=_MIN_LOG_PROBABILITY))
        outputs = []
        for crop, mask, span in zip(line_crops, masks, spans, strict=True):
            output = LineOutput(
                crop, np.zeros((len(mask), len(CHARSET)), np.float32), np.zeros((len(mask), 2))
            )
            output.probabilities[:, 0] = 1
            output.probabilities[mask], output.text_geometry[mask] = probabilities[span], text_geometry[span]
            outputs.append(output)
        return outputs


def select_time_steps(image: ImageArray, trim: bool) -> NDArray[np.bool_]:
    """Return a mask of the time steps to run: all, or with `trim` only those near ink."""
    step_count = image.shape[1] // OUTPUT_STRIDE
    if not trim:
        return np.ones(step_count, np.bool_)
    band = image[_INK_ROWS].reshape(-1, step_count, OUTPUT_STRIDE)
    darkest = band.min((0, 2))
    paper = cv2.dilate(band.mean((0, 2))[None], np.ones((1, 4 * _INK_MARGIN_STEPS + 1), np.uint8))[0]
    has_ink = darkest < paper * (1 - _MIN_INK_CONTRAST)
    has_ink[[0, -1]] = True
    return np.convolve(has_ink, np.ones(2 * _INK_MARGIN_STEPS + 1))[_INK_MARGIN_STEPS:-_INK_MARGIN_STEPS] > 0
