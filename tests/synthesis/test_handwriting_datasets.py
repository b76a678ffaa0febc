import pickle

import cv2
import numpy as np
import pytest

from chequefields.synthesis import Assets, generate
from chequefields.synthesis.rendering.handwriting_datasets import ScanDataset, StrokeDataset


def test_stroke_dataset_omits_mislabelled_digit(tmp_path):
    shapes = {"1": [(20, 0), (22, 45), (20, 90)], "7": [(0, 0), (60, 0), (20, 90)]}
    labels = ["1", "7"] * 200
    points = np.array([shapes[label] for label in labels]) + np.random.default_rng(0).normal(
        0, 2, (400, 3, 2)
    )
    labels[0] = "7"
    np.savez(
        tmp_path / "chars.npz",
        labels=labels,
        writer=[1] * 400,
        n_strokes=[1] * 400,
        n_points=[3] * 400,
        dxy=np.diff(points.reshape(-1, 2), axis=0, prepend=0),
    )
    kept = StrokeDataset(tmp_path / "chars.npz", held_out=False).by_label
    assert sorted(kept["1"] + kept["7"]) == list(range(1, 400))


def save_scans(path, labels, drawn=None, **columns):
    images = [np.full((48, 24 * len(text) + 8), 255, np.uint8) for text in drawn or labels]
    for image, text in zip(images, drawn or labels, strict=True):
        cv2.putText(image, text, (4, 36), cv2.FONT_HERSHEY_SIMPLEX, 1.1, 0, 2)
    path.parent.mkdir(exist_ok=True)
    np.savez(
        path, strip=np.hstack(images), widths=[image.shape[1] for image in images], labels=labels, **columns
    )


def test_scan_dataset_holds_out_whole_writers(tmp_path):
    writers = np.arange(120) // 3
    save_scans(tmp_path / "words.npz", ["one", "two", "n0ne"] * 40, writers=writers)
    training, held_out = (
        ScanDataset(tmp_path / "words.npz", "[a-z]+", flag).indices for flag in (False, True)
    )
    assert held_out and not set(writers[training]) & set(writers[held_out])
    assert sorted(training + held_out) == [index for index in range(120) if index % 3 < 2]


def test_scan_dataset_follows_published_split(tmp_path):
    save_scans(tmp_path / "words.npz", ["one", "two"], writers=["a", "b"], split=["test", "train"])
    assert [ScanDataset(tmp_path / "words.npz", ".+", flag).indices for flag in (False, True)] == [[1], [0]]


def test_scan_dataset_omits_mislabelled_digit(tmp_path):
    drawn = ["1", "8"] * 150
    save_scans(tmp_path / "digits.npz", ["8", *drawn[1:]], drawn)
    assert ScanDataset(tmp_path / "digits.npz", r"\d", None).indices == list(range(1, 300))


@pytest.fixture
def handwriting_directory(tmp_path):
    save_scans(tmp_path / "gnhk/words.npz", ["seen", "unseen"], writers=[0, 1], split=["train", "test"])
    save_scans(tmp_path / "mnist/train.npz", list("0123456789") * 20, writers=np.arange(200) // 10)
    save_scans(tmp_path / "fir/numbers.npz", ["2019"], writers=[0])
    return tmp_path


def test_generate_with_scans_uses_only_training_ink(handwriting_directory):
    assets = pickle.loads(pickle.dumps(Assets(handwriting=handwriting_directory)))
    payees = [generate(seed, "leaf", assets).cheques[0].fields["name"].text for seed in range(20)]
    words = {word for payee in payees for word in payee.split()}
    assert "seen" in words and "unseen" not in words
    assert assets.handwriting.validation_numbers is None


@pytest.mark.train
def test_build_validation_sets_composites_held_out_ink(handwriting_directory):
    validation = pytest.importorskip("chequefields.training.recognition_validation")
    assets = Assets(handwriting=handwriting_directory, held_out=True)
    sets, again = (validation.build_validation_sets(assets, [], 3) for _ in range(2))
    assert sets.keys() == {"generated", "digits", "words", "numbers"}
    assert {line.text for line in sets["words"]} == {"unseen unseen"}
    assert {line.text.removesuffix(".00") for line in sets["numbers"]} == {"2019"}
    assert all(
        np.array_equal(a.image, b.image)
        for name in sets
        for a, b in zip(sets[name], again[name], strict=True)
    )
