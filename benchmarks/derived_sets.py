"""Derive harder images from labelled scans, and transform their labels to match.

python -m benchmarks.derived_sets LABELS OUTPUT --split test

`OUTPUT/turned` has each cheque at four random angles, in perspective, on a table or a white page.
`OUTPUT/clearing` has each as one TIFF: a 100 dpi grey front, and a 200 dpi bitonal front and back.
"""

import argparse
import io
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from benchmarks.inputs import compute_cheque_size
from chequefields import datasets
from chequefields.datasets import Sample
from chequefields.datasets.formats import jsonl
from chequefields.datasets.images import load_page_image
from chequefields.geometry import as_quad, compute_homography, transform_points
from chequefields.synthesis import augmentation
from chequefields.synthesis.rng import RandomGenerator

_WIDTH, _HEIGHT = 2560, 1920


def create_rotated_photo(sample: Sample, directory: Path, copy: int) -> Sample:
    rng, (cheque,) = RandomGenerator(f"{sample.path.name}/{copy}"), sample.cheques
    shape = _HEIGHT, _WIDTH, 3
    scene = augmentation.render_surface(shape, rng) if copy % 2 else np.full(shape, 252, np.uint8)
    width, aspect = rng.uniform(0.65, 0.85) * _HEIGHT, sample.width / sample.height
    corners = augmentation.sample_pose(
        (_WIDTH / 2, _HEIGHT / 2), width, aspect, rng.uniform(0, 360), 0.14, rng
    )
    augmentation.composite_image(scene, load_page_image(sample).decode_rgb(), corners)
    path = directory / f"{sample.path.stem}-{copy}.jpg"
    Image.fromarray(augmentation.apply_lighting(scene, rng) if copy % 2 else scene).save(path, quality=85)

    homography = compute_homography(cheque.corners, corners)
    fields = {
        key: field and replace(field, quad=as_quad(transform_points(homography, field.quad)))
        for key, field in cheque.fields.items()
    }
    cheque = replace(cheque, corners=as_quad(corners), fields=fields)
    return replace(sample, path=path, width=_WIDTH, height=_HEIGHT, cheques=(cheque,))


def create_clearing_item(sample: Sample, directory: Path) -> Sample:
    scan = load_page_image(sample).rgb().convert("L")
    gray = np.asarray(scan.resize(compute_cheque_size(200)))
    front = Image.fromarray(gray > 0.8 * cv2.medianBlur(gray, 31))
    back = Image.new("1", front.size, 1)
    back.paste(ImageOps.mirror(front.crop((1250, 400, 1590, 600))), (300, 200))  # An endorsement.
    views = (
        (scan.resize(compute_cheque_size(100)), "jpeg", 100),
        (front, "group4", 200),
        (back, "group4", 200),
    )
    path = directory / f"{sample.path.stem}.tif"
    with TiffImagePlugin.AppendingTiffWriter(content := io.BytesIO()) as file:
        for view, compression, dpi in views:
            view.save(file, "TIFF", compression=compression, dpi=(dpi, dpi))
            file.newFrame()
    path.write_bytes(content.getvalue())
    return replace(sample, path=path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--split", action="append")
    arguments = parser.parse_args()
    samples = datasets.load(arguments.labels, arguments.split)
    photos, items = arguments.output / "turned", arguments.output / "clearing"
    for directory in (photos, items):
        (directory / "images").mkdir(parents=True)
    jsonl.write_labels(
        (create_rotated_photo(sample, photos / "images", copy) for sample in samples for copy in range(4)),
        photos,
    )
    jsonl.write_labels((create_clearing_item(sample, items / "images") for sample in samples), items)


if __name__ == "__main__":
    main()
