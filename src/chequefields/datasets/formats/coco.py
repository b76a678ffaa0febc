"""COCO JSON. Beside the standard keys, an image keeps its split and bank, and an annotation its quad."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import BoxAnnotation, ImageAnnotations, build_annotations
from chequefields.datasets.images import ImageResolver
from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import ErrorCollector, validate_size
from chequefields.errors import InputError

FILE_NAME = "annotations.json"


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[ImageAnnotations]:
    document = jsonl.parse_json(path.read_text(encoding="utf-8-sig"))
    if not isinstance(document, dict):
        raise InputError("expected a COCO object with images, categories and annotations")
    class_names = {category["id"]: category["name"] for category in document["categories"]}
    annotations_by_image = defaultdict(list)
    for annotation in document["annotations"]:
        annotations_by_image[annotation["image_id"]].append(annotation)
    image_ids = {image["id"] for image in document["images"]}
    if len(image_ids) < len(document["images"]):
        raise InputError("two images have the same id")
    if unknown_ids := annotations_by_image.keys() - image_ids:
        raise InputError(f"an annotation belongs to image {unknown_ids.pop()!r}, which is not listed")
    images = []
    for image in document["images"]:
        location = f"{path}, {image['file_name']}"
        with errors.capture_errors(location):
            image_path = resolver.resolve_path(image["file_name"])
            boxes = [_parse_box(annotation, class_names) for annotation in annotations_by_image[image["id"]]]
            size = validate_size(image["width"], image["height"])
            images.append(
                ImageAnnotations(location, image_path, size, boxes, image.get("split"), image.get("bank"))
            )
    return images


def write_labels(samples: Sequence[Sample], output_directory: Path, class_names: Mapping[str, str]) -> None:
    category_ids = {name: category_id for category_id, name in enumerate(class_names.values(), 1)}
    images: list[jsonl.Record] = []
    annotations: list[jsonl.Record] = []
    for image_id, sample in enumerate(samples, 1):
        images.append(
            {
                "id": image_id,
                "file_name": jsonl.get_relative_path(sample.path, output_directory),
                "width": sample.width,
                "height": sample.height,
                **jsonl.omit_none(split=sample.split, bank=sample.bank),
            }
        )
        for box in build_annotations(sample, class_names):
            ids = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": category_ids[box.class_name],
            }
            annotations.append(ids | _serialize_box(box))
    categories = [{"id": category_id, "name": name} for name, category_id in category_ids.items()]
    document = {"info": {}, "categories": categories, "images": images, "annotations": annotations}
    (output_directory / FILE_NAME).write_text(json.dumps(document), encoding="utf-8")


def _parse_box(annotation: Mapping[str, Any], class_names: Mapping[int, str]) -> BoxAnnotation:
    if annotation["category_id"] not in class_names:
        raise InputError(f"category {annotation['category_id']!r} is not listed")
    left, top, width, height = map(float, annotation["bbox"])
    box = left, top, left + width, top + height
    score = 1.0 if annotation.get("score") is None else float(annotation["score"])
    return BoxAnnotation(class_names[annotation["category_id"]], box, annotation.get("quad"), score)


def _serialize_box(annotation: BoxAnnotation) -> jsonl.Record:
    left, top, right, bottom = annotation.box
    quad = jsonl.round_quad(annotation.quad) if annotation.quad else []
    return {
        "bbox": [round(number, 2) for number in (left, top, right - left, bottom - top)],
        "area": round((right - left) * (bottom - top), 2),
        "iscrowd": 0,
        "segmentation": [[coordinate for point in quad for coordinate in point]],
        "quad": quad,
    }
