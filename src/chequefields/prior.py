"""The mean-box prior: a detector that ignores the image. It is the lower baseline for any model."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import convert_file_errors
from chequefields.fields.specs import FIELDS
from chequefields.geometry import Box, box_to_quad, compute_bounding_box, compute_homography, transform_points
from chequefields.inference.model_config import compute_digest
from chequefields.pages import PageImage
from chequefields.results import Cheque, Field


@dataclass(frozen=True)
class Prior:
    """Predicts each field at its mean training position. `boxes` are normalized by the cheque's size."""

    boxes: Mapping[str, Box]
    version: str = "prior"

    @classmethod
    def fit(cls, samples: Iterable[Sample]) -> Self:
        """Average each field's labelled boxes, after rectifying each cheque."""
        boxes_by_key = defaultdict(list)
        for cheque in (cheque for sample in samples for cheque in sample.cheques):
            to_unit_square = compute_homography(cheque.corners, box_to_quad((0, 0, 1, 1)))
            for name, field in cheque.fields.items():
                if field:
                    boxes_by_key[name].append(
                        compute_bounding_box(transform_points(to_unit_square, field.quad))
                    )
        return cls(
            {name: _parse_box(np.mean(boxes, axis=0).tolist()) for name, boxes in boxes_by_key.items()}
        )

    @classmethod
    def fit_per_bank(cls, samples: Iterable[Sample]) -> dict[str, Self]:
        """Fit one prior for each bank that `samples` name."""
        samples_by_bank = defaultdict(list)
        for sample in samples:
            samples_by_bank[sample.bank].append(sample)
        return {bank: cls.fit(group) for bank, group in samples_by_bank.items() if bank}

    @classmethod
    def load(cls, path: Path) -> Self:
        with convert_file_errors(path):
            boxes = json.loads(path.read_text(encoding="utf-8-sig"))["boxes"]
            return cls(
                {name: _parse_box(box) for name, box in boxes.items()}, f"prior-{compute_digest(boxes)}"
            )

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"boxes": self.boxes}) + "\n", encoding="utf-8")

    def locate(self, image: PageImage, /) -> list[Cheque]:
        return [build_full_image_cheque(self.boxes, image.width, image.height)]


def build_full_image_cheque(boxes: Mapping[str, Sequence[float]], width: int, height: int) -> Cheque:
    """Return one upright cheque that fills the image, with normalized `boxes` and scores of 0."""
    fields: dict[str, Field | None] = dict.fromkeys(FIELDS)
    for name, (left, top, right, bottom) in boxes.items():
        fields[name] = Field(box_to_quad((left * width, top * height, right * width, bottom * height)), 0.0)
    return Cheque(box_to_quad((0, 0, width, height)), 0.0, fields)


def _parse_box(numbers: Iterable[float]) -> Box:
    left, top, right, bottom = map(float, numbers)
    return left, top, right, bottom
