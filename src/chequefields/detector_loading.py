"""The detectors that `--model` can name. Each implementation is imported only when it is chosen."""

import re
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from chequefields.detection import ChequeDetector
from chequefields.detection.config import LAYOUT_SIZE
from chequefields.detection.layout import Layout
from chequefields.errors import InputError
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.pages import PageImage
from chequefields.results import Cheque

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_COMPONENT_FILE_NAMES = ("locator.json", "reader.json", "inspector.json")


class Detector(Protocol):
    """Finds cheques and their field boxes."""

    @property
    def version(self) -> str: ...

    def locate(self, page_image: PageImage, /) -> list[Cheque]: ...


class LayoutDetector(Detector, Protocol):
    """A detector that also gives each cheque's layout, from which reading takes the holder and `cts`."""

    def detect_with_layout(self, page_image: PageImage, /) -> list[tuple[Cheque, Layout]]: ...


class LayoutAdapter:
    """Adds the bundled network's layouts to a detector that predicts only boxes."""

    def __init__(self, detector: Detector, threads: int | None) -> None:
        self.version, self.locate = detector.version, detector.locate
        self._threads = threads

    def detect_with_layout(self, page_image: PageImage) -> list[tuple[Cheque, Layout]]:
        pyramid = ImagePyramid.decode_for_cheque(page_image, 2 * LAYOUT_SIZE[0])
        return [
            (cheque, self._bundled_detector.predict_layout(pyramid, np.array(cheque.corners)))
            for cheque in self.locate(page_image)
        ]

    @cached_property
    def _bundled_detector(self) -> ChequeDetector:
        return ChequeDetector(None, self._threads)


def load_detector(
    model: str | Path | None, threads: int | None, trust_remote_code: bool = False
) -> LayoutDetector:
    """Load a detector.

    Args:
        model: None for the bundled one, a directory from `train`, a prior's JSON file, or a baseline's
            directory or hub name.
        threads: The number of threads that one call may use.
        trust_remote_code: Whether a hub name may be downloaded, and a directory's own code run.

    Raises:
        InputError: `model` is none of these.
    """
    path = None if model is None else Path(model)
    if path is None or any((path / name).is_file() for name in _COMPONENT_FILE_NAMES):
        return ChequeDetector(path, threads)
    if path.is_file() and path.suffix == ".json":
        from chequefields.prior import Prior

        return LayoutAdapter(Prior.load(path), threads)
    is_hub_name = not path.exists() and _HUB_NAME.fullmatch(str(model))
    if is_hub_name and not trust_remote_code:
        raise InputError(f"there is no directory {model}; to run it from the hub, pass --trust-remote-code")
    if not (is_hub_name or (path / "config.json").is_file()):
        raise InputError(
            f"{model} is not a model: expected a directory with locator.json or config.json, or a prior"
        )
    from chequefields.baseline.detector import BaselineDetector

    return LayoutAdapter(BaselineDetector.load(str(model), threads, trust_remote_code), threads)
