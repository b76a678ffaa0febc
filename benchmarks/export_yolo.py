"""Write an untrained YOLO11n for eight classes as ONNX: weights do not change the time that it takes.

    python benchmarks/export_yolo.py

Needs ultralytics, which is AGPL: run this in a separate environment.
"""

import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

YOLO_WIDTH, YOLO_HEIGHT = 640, 320
YOLO_FILE = Path.home() / ".cache" / "chequefields" / f"yolo11n-{YOLO_WIDTH}x{YOLO_HEIGHT}.onnx"


def export_model(output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=directory)
        from ultralytics import YOLO
        from ultralytics.nn.tasks import yaml_model_load
        from ultralytics.utils import YAML

        YAML.save("yolo11n-cheques.yaml", yaml_model_load("yolo11n.yaml") | {"nc": 8})
        model = YOLO("yolo11n-cheques.yaml")
        shutil.move(model.export(format="onnx", imgsz=(YOLO_HEIGHT, YOLO_WIDTH), simplify=False), output)


if __name__ == "__main__":
    export_model(YOLO_FILE)
