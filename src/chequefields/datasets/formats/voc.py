"""Pascal VOC: one XML file per image, and the splits as lists in ImageSets/Main."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from chequefields.datasets.formats import jsonl
from chequefields.datasets.formats.common import EDGES, BoxAnnotation, ImageAnnotations, build_annotations
from chequefields.datasets.images import ImageResolver
from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import ErrorCollector, validate_size
from chequefields.errors import InputError

ANNOTATION_DIRECTORY = "Annotations"
_SPLIT_DIRECTORY = "ImageSets/Main"


def read_labels(path: Path, resolver: ImageResolver, errors: ErrorCollector) -> list[ImageAnnotations]:
    """Read one XML file, or a directory of them."""
    directory, xml_paths = (path, sorted(path.glob("*.xml"))) if path.is_dir() else (path.parent, [path])
    splits = _read_splits(directory.parent / _SPLIT_DIRECTORY, {xml.stem for xml in xml_paths}, errors)
    images = []
    for xml_path in xml_paths:
        with errors.capture_errors(xml_path):
            root = ElementTree.parse(xml_path).getroot()
            split = splits.get(xml_path.stem)
            image_path = resolver.resolve_path(_get_text(root, "filename"), split)
            size = validate_size(_get_text(root, "size/width"), _get_text(root, "size/height"))
            boxes = [_parse_box(element) for element in root.findall("object")]
            images.append(
                ImageAnnotations(str(xml_path), image_path, size, boxes, split, root.findtext("bank"))
            )
    return images


def write_labels(samples: Sequence[Sample], output_directory: Path, class_names: Mapping[str, str]) -> None:
    (annotation_directory := output_directory / ANNOTATION_DIRECTORY).mkdir()
    for sample in samples:
        root = Element("annotation")
        _add_children(root, filename=sample.path.name, **jsonl.omit_none(bank=sample.bank))
        _add_children(SubElement(root, "size"), width=sample.width, height=sample.height, depth=3)
        for annotation in build_annotations(sample, class_names):
            element = SubElement(root, "object")
            _add_children(element, name=annotation.class_name, pose="Unspecified", truncated=0, difficult=0)
            edges = dict(zip(EDGES, map(round, annotation.box), strict=True))
            _add_children(SubElement(element, "bndbox"), **edges)
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(
            annotation_directory / f"{sample.path.stem}.xml", encoding="utf-8"
        )
    for split in {sample.split for sample in samples if sample.split}:
        (split_directory := output_directory / _SPLIT_DIRECTORY).mkdir(parents=True, exist_ok=True)
        stems = "".join(f"{sample.path.stem}\n" for sample in samples if sample.split == split)
        (split_directory / f"{Path(split).name}.txt").write_text(stems, encoding="utf-8")


def _read_splits(directory: Path, stems: set[str], errors: ErrorCollector) -> dict[str, str]:
    """Return the split of each of `stems` that a list in `directory` names."""
    splits: dict[str, str] = {}
    for path in sorted(directory.glob("*.txt")):
        if path.stem == "trainval":
            continue
        for location, line in jsonl.iter_lines(path):
            if (stem := line.strip()) in stems and splits.setdefault(stem, path.stem) != path.stem:
                errors.add_error(location, f"{stem} is also in {splits[stem]}")
    return splits


def _get_text(element: Element, tag: str) -> str:
    if text := element.findtext(tag, "").strip():
        return text
    raise InputError(f"{element.findtext('name', element.tag)} has no {tag}")


def _parse_box(element: Element) -> BoxAnnotation:
    left, top, right, bottom = (float(_get_text(element, f"bndbox/{edge}")) for edge in EDGES)
    return BoxAnnotation(_get_text(element, "name"), (left, top, right, bottom))


def _add_children(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
