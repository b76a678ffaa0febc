import json
from collections import Counter
from pathlib import Path

import pytest

from chequefields.datasets import load
from chequefields.datasets.images import ImageResolver

IDRBT_LABELS = Path(__file__).parents[2] / "datasets/idrbt/labels.jsonl"


@pytest.mark.parametrize(
    "file_name",
    [
        "images/a.png",
        r"images\a.png",
        r".\images\a.png",
        r"C:\scans\a.png",
        r"\\host\share\a.png",
        "/old/a.png",
    ],
)
def test_resolve_path_any_path_style_finds_image(tmp_path, file_name):
    (tmp_path / "images").mkdir()
    (tmp_path / "images/a.png").touch()
    assert ImageResolver(tmp_path).resolve_path(file_name) == tmp_path / "images/a.png"


def test_resolve_path_missing_relative_path_takes_no_namesake(tmp_path):
    (tmp_path / "a.png").touch()
    assert ImageResolver(tmp_path).resolve_path("batch2/a.png") == tmp_path / "batch2/a.png"


def test_resolve_path_similar_name_matches_only_if_unique(tmp_path):
    (tmp_path / "cheque01.jpg").touch()
    assert ImageResolver(Path(), tmp_path).resolve_path("Cheque 01.tif") == tmp_path / "cheque01.jpg"
    (tmp_path / "cheque01.png").touch()
    assert not ImageResolver(Path(), tmp_path).resolve_path("Cheque 01.tif").exists()


def test_idrbt_labels_have_boxes_and_splits_but_no_values():
    assert Counter(sample.split for sample in load(IDRBT_LABELS)) == {"train": 66, "val": 10, "test": 16}
    for record in map(json.loads, IDRBT_LABELS.read_text().splitlines()):
        assert all(field.keys() == {"quad"} for field in record["cheques"][0]["fields"].values() if field)


def test_idrbt_labels_match_renamed_copies(shared_directory):
    samples = load(IDRBT_LABELS, images=shared_directory / "data/idrbt/images")
    assert all(sample.path.is_file() for sample in samples)
