"""Labelled test data. A pytest plugin, loaded by pyproject.toml."""

import random
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from chequefields.datasets import LabelledCheque, LabelledField, Sample
from chequefields.datasets.formats import jsonl
from chequefields.geometry import box_to_quad
from chequefields.results import Cheque, Field, Page

FIELD_BOXES = {
    "date": (150, 4, 196, 18),
    "amount": (140, 34, 196, 46),
    "ifsc": (50, 8, 80, 14),
    "acno": (8, 52, 80, 62),
    "sign": (150, 56, 190, 76),
    "name": (6, 20, 196, 30),
    "words": (6, 34, 136, 46),
    "micr": (50, 80, 150, 88),
}


@pytest.fixture
def samples(tmp_path):
    """Twelve tiny labelled images of two banks in `cheques/`. Each field is a block of its own color."""
    directory, rng, samples = tmp_path / "cheques", random.Random(1), []
    (directory / "images").mkdir(parents=True)
    for number, split in enumerate(["train"] * 8 + ["val"] * 2 + ["test"] * 2):
        image, fields = Image.new("RGB", (202, 92), "white"), {}
        for index, (name, box) in enumerate(FIELD_BOXES.items()):
            x, y = rng.randint(-1, 1) + 3 * (number % 2), rng.randint(-1, 1)
            box = box[0] + x, box[1] + y, box[2] + x, box[3] + y
            ImageDraw.Draw(image).rectangle(box, (30 * index, 15 * number, 0))
            fields[name] = LabelledField(box_to_quad(box))
        fields["acno"] = replace(fields["acno"], value=f"00123456{number:02}")
        image.save(path := directory / "images" / f"cheque{number:02}.png")
        cheque = LabelledCheque(box_to_quad((0, 0, 202, 92)), fields, signed=True)
        samples.append(Sample(path, 202, 92, (cheque,), split, ("north", "south")[number % 2]))
    jsonl.write_labels(samples, directory)
    return samples


@pytest.fixture
def build_perfect_page():
    """Return a function that builds a sample's exact result, except for the fields passed to it."""

    def build_page(sample, **changed):
        cheques = tuple(
            Cheque(c.corners, 1.0, {name: f and Field(f.quad, 1.0) for name, f in c.fields.items()} | changed)
            for c in sample.cheques
        )
        return Page(str(sample.path), 1, sample.width, sample.height, "ok", cheques=cheques)

    return build_page


@pytest.fixture
def shared_directory():
    directory = Path(__file__).parents[2] / "shared"
    if not (directory / "score.py").exists():
        pytest.skip("needs ../shared")
    return directory
