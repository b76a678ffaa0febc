"""Real handwriting for the generator: pen strokes (UNIPEN) and scanned ink (GNHK, MNIST and others)."""

import re
import string
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from chequefields.geometry import FloatArray, ImageArray
from chequefields.synthesis.rendering.fonts import (
    BASELINE,
    CAP_HEIGHT,
    MARGIN,
    MASK_HEIGHT,
    Glyph,
    join_glyphs,
)
from chequefields.synthesis.rng import RandomGenerator

DATASET_NAMES = ("unipen", "mnist", "swiss", "gnhk", "fir")
_NEIGHBOR_COUNT, _MAX_REFERENCE_COUNT, _MAX_DISSENT = 12, 2500, 0.7
_DOT = np.array([[0, 0], [0.03, 0.02]])
_ASCENDERS, _DESCENDERS = frozenset("bdfhkl"), frozenset("gjpqy")
_MIN_SHARP_HEIGHT = 40
"""Scans with fewer rows have strokes that are too thick for their size."""


def _is_in_split(writer: int, held_out: bool) -> bool:
    """One in eight writers is held out for evaluation."""
    return (writer % 8 == 0) == held_out


def _find_mislabelled_digits(labels: Sequence[str], render: Callable[[int], ImageArray]) -> set[int]:
    """Return the indices of the digits that look like another digit, by a nearest-neighbor vote.

    `render(index)` returns the sample as a 16 x 16 mask.
    """
    indices = np.flatnonzero(np.isin(labels, list(string.digits)))
    if len(indices) < 20 * _NEIGHBOR_COUNT:
        return set()
    one_hot = np.eye(10)[np.array(labels)[indices].astype(int)]
    shapes = np.array(
        [cv2.GaussianBlur(render(index), (5, 5), 0.9).ravel() for index in indices.tolist()], "f"
    )
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-6
    references = np.random.default_rng(0).permutation(len(indices))[:_MAX_REFERENCE_COUNT]
    votes = []
    for block in np.array_split(shapes, 64):
        nearest = (block @ -shapes[references].T).argpartition(_NEIGHBOR_COUNT)[:, :_NEIGHBOR_COUNT]
        votes.append(one_hot[references[nearest]].mean(1))
    return set(indices[(np.concatenate(votes) * (1 - one_hot)).max(1) > _MAX_DISSENT].tolist())


class StrokeDataset:
    """One UNIPEN archive, indexed by label and by writer."""

    def __init__(self, path: Path, held_out: bool) -> None:
        with np.load(path) as archive:
            self._points = np.cumsum(archive["dxy"], 0).astype(np.float32)
            self._point_starts = np.concatenate([[0], np.cumsum(archive["n_points"])]).astype(int)
            self._stroke_starts = np.concatenate([[0], np.cumsum(archive["n_strokes"])]).astype(int)
            self.labels: list[str] = archive["labels"].tolist()
            writers: list[int] = archive["writer"].tolist()
        mislabelled = _find_mislabelled_digits(self.labels, self._render_thumbnail)
        self.by_label: dict[str, list[int]] = defaultdict(list)
        self.by_writer: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, (label, writer) in enumerate(zip(self.labels, writers, strict=True)):
            if (
                _is_in_split(writer, held_out)
                and label.isalnum()
                and label.isascii()
                and index not in mislabelled
            ):
                self.by_label[label].append(index)
                self.by_writer[writer][label].append(index)
        self.writers = sorted(self.by_writer)

    def sample(self, index: int, x_height: float) -> list[FloatArray]:
        """Return the strokes of sample `index` in capital heights from its estimated baseline."""
        starts = self._point_starts[self._stroke_starts[index] : self._stroke_starts[index + 1] + 1]
        points = self._points[starts[0] : starts[-1]]
        label = self.labels[index]
        tall = label.lower() != label or not label.isalpha() or _ASCENDERS & set(label)
        top = 1 if tall else 0.85 if set("tij") & set(label) else x_height
        bottom = 0.45 if _DESCENDERS & set(label) else 0.2 if "f" in label else 0
        low, (width, height) = points.min(0), np.ptp(points, axis=0) + 1e-3
        scale = (top + bottom) / height
        x_scale = float(np.clip(scale, 0.36 * (len(label) - 1) / width, 0.95 * len(label) / width))
        strokes = np.split((points - low) * [x_scale, scale] - [0, top], starts[1:-1] - starts[0])
        return [stroke if len(stroke) > 1 else stroke + _DOT for stroke in strokes]

    def _render_thumbnail(self, index: int) -> ImageArray:
        strokes = self.sample(index, 1)
        center, mask = np.array([np.concatenate(strokes)[:, 0].max() / 2, -0.5]), np.zeros((32, 32), np.uint8)
        cv2.polylines(mask, [((s - center) * 26 + 16).astype(np.int32) for s in strokes], False, (255,), 2)
        return np.asarray(cv2.resize(mask, (16, 16)))


class ScanDataset:
    """One archive of scanned words, numbers or digits, indexed by writer and label.

    Args:
        path: An archive of `labels` with either `images`, or a `strip` that is cut by `widths`.
        label_pattern: Samples whose label does not match are omitted.
        held_out: Whether to keep the `test` split instead of the rest; without splits, the held-out writers;
            and without writers, every eighth sample. None keeps everything.
    """

    def __init__(self, path: Path, label_pattern: str, held_out: bool | None) -> None:
        with np.load(path) as archive:
            arrays = dict(archive)
        self.labels: list[str] = arrays["labels"].astype(str).tolist()
        if "images" in arrays:
            self._images = list(255 - arrays["images"])
        else:
            self._images = np.split(255 - arrays["strip"], np.cumsum(arrays["widths"])[:-1], axis=1)
        writers = arrays.get("writers", np.arange(len(self.labels))).tolist()
        if "split" in arrays:
            in_split = ((arrays["split"] == "test") == held_out).tolist()
        else:
            in_split = [_is_in_split(zlib.crc32(str(writer).encode()), bool(held_out)) for writer in writers]
        is_kept = [
            (held_out is None or is_in_split) and re.fullmatch(label_pattern, label)
            for label, is_in_split in zip(self.labels, in_split, strict=True)
        ]
        kept_labels = [label if keep else "" for label, keep in zip(self.labels, is_kept, strict=True)]
        mislabelled = _find_mislabelled_digits(kept_labels, self._render_thumbnail)
        self.indices = [index for index, keep in enumerate(is_kept) if keep and index not in mislabelled]
        by_writer: dict[object, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index in self.indices:
            by_writer[writers[index] if "writers" in arrays else None][self.labels[index]].append(index)
        self.writers = list(by_writer.values())
        """For each writer, the indices of the samples of each label."""

    def render_sample(self, index: int, rng: RandomGenerator) -> Glyph:
        """Return sample `index` as a text mask and its width, scaled to the extent that its label implies."""
        label, ink = self.labels[index], self._crop_to_ink(index)
        ascent = 1 if re.search("[A-Z0-9bdfhklt]", label) else 0.6
        descent = 0.45 if _DESCENDERS & set(label) else 0
        height = round(CAP_HEIGHT * (ascent + descent) * rng.uniform(1, 1.08 if len(label) == 1 else 1.2))
        width = max(2, round(ink.shape[1] * height / ink.shape[0]))
        interpolation = cv2.INTER_CUBIC if height > ink.shape[0] else cv2.INTER_AREA
        scaled = cv2.resize(ink, (width, height), interpolation=interpolation)
        if len(self._images[index]) < _MIN_SHARP_HEIGHT:
            blurred = cv2.GaussianBlur(np.pad(scaled, 3), (0, 0), 1.2)[3:-3, 3:-3]
            scaled = np.clip((blurred / max(blurred.max(), 1) - 0.4) * 1000, 0, 255).astype(np.uint8)
        mask = np.zeros((MASK_HEIGHT, width + 2 * MARGIN), np.uint8)
        bottom = BASELINE + round(descent * CAP_HEIGHT) + 1
        mask[bottom - height : bottom, MARGIN:-MARGIN] = scaled * (255 / max(scaled.max(), 1))
        return mask, width

    def render_words(self, character_count: int, rng: RandomGenerator) -> tuple[ImageArray, str]:
        """Return a text mask and the text of random words by one writer, with at least `character_count`."""
        samples = rng.choices(self.writers, [len(samples) for samples in self.writers])[0]
        labels, glyphs = list(samples), []
        words: list[str] = []
        while not words or sum(map(len, words)) < character_count:
            words.append(rng.choice(labels))
            mask, width = self.render_sample(rng.choice(samples[words[-1]]), rng)
            glyphs.append((mask, width + CAP_HEIGHT * rng.uniform(0.5, 2)))
        return join_glyphs(glyphs), " ".join(words)

    def _crop_to_ink(self, index: int) -> ImageArray:
        ink = self._images[index]
        left, top, width, height = cv2.boundingRect((ink > ink.max() * 0.35).view(np.uint8))
        return np.asarray(ink[top : top + max(height, 1), left : left + max(width, 1)])

    def _render_thumbnail(self, index: int) -> ImageArray:
        ink = self._crop_to_ink(index)
        half_width = min(max(round(7 * ink.shape[1] / ink.shape[0]), 1), 8)
        mask = np.zeros((16, 16), np.uint8)
        mask[1:15, 8 - half_width : 8 + half_width] = cv2.resize(
            ink, (2 * half_width, 14), interpolation=cv2.INTER_AREA
        )
        return mask


class HandwritingDatasets:
    """The archives that `directory` holds; `docs/training.md` gives their formats.

    Attributes:
        characters, words: Pen strokes.
        vocabulary: The labels of `words` that can pass for names.
        scanned_digits, scanned_words, scanned_numbers: Scanned ink.
        validation_numbers: Numbers by Indian writers, loaded only with `held_out`.
    """

    def __init__(self, directory: Path | None, held_out: bool) -> None:
        def load_scans(name: str, label_pattern: str, split: bool | None = held_out) -> ScanDataset | None:
            if not directory or not (directory / name).is_file():
                return None
            dataset = ScanDataset(directory / name, label_pattern, split)
            return dataset if dataset.indices else None

        self.characters = self.words = None
        self.vocabulary: list[str] = []
        if directory and (directory / "unipen").is_dir():
            self.characters = StrokeDataset(directory / "unipen/chars.npz", held_out)
            self.words = StrokeDataset(directory / "unipen/words.npz", held_out)
            self.vocabulary = [word for word in self.words.by_label if word.isalpha() and 1 < len(word) < 11]
        mnist = load_scans("mnist/train.npz", r"\d") or load_scans("mnist/digits.npz", r"\d")
        self.scanned_digits = [
            dataset for dataset in (mnist, load_scans("swiss/digits.npz", r"\d")) if dataset
        ]
        self.scanned_words = load_scans("gnhk/words.npz", r"[A-Za-z]{2,}\.?|&|[A-Z]")
        self.scanned_numbers = load_scans("gnhk/numbers.npz", r"[1-9]\d{1,9}")
        self.validation_numbers = load_scans("fir/numbers.npz", r"[1-9]\d+", None) if held_out else None
