"""The systems that chequefields is timed against, each with its library's default thread count."""

from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from benchmarks.export_yolo import YOLO_FILE, YOLO_HEIGHT, YOLO_WIDTH
from benchmarks.measuring import Work
from chequefields.pages import open_page, open_pages


def build_decoder(path: Path) -> Work:
    """Decode every page in color at full size."""
    return lambda: sum(image.decode_rgb().size for image in open_pages(path))


def build_yolo(path: Path) -> Work:
    """Decoding, resizing and the network. Non-maximum suppression is omitted, which favors YOLO."""
    if not YOLO_FILE.exists():
        raise SystemExit(
            f"{YOLO_FILE} is missing: run benchmarks/export_yolo.py, as docs/benchmarks.md shows"
        )
    session = onnxruntime.InferenceSession(YOLO_FILE, providers=["CPUExecutionProvider"])

    def detect() -> object:
        small = cv2.resize(open_page(path, 1).decode_rgb(), (YOLO_WIDTH, YOLO_HEIGHT))
        return session.run(
            None, {"images": small.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255}
        )

    return detect


def build_resnet_baseline(path: Path) -> Work:
    from chequefields.baseline import ChequeConfig, ChequeFieldRegressor
    from chequefields.baseline.detector import BaselineDetector

    detector = BaselineDetector(ChequeFieldRegressor(ChequeConfig()).train(False), "untrained")
    return lambda: detector.locate(open_page(path, 1))


def build_rapidocr(path: Path) -> Work:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})
    return lambda: engine(path)
