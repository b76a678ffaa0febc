"""Directories of generated images with their labels."""

import json
import multiprocessing
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import cv2
from PIL import Image

from chequefields.datasets import Sample
from chequefields.datasets.formats import jsonl
from chequefields.errors import InputError
from chequefields.run_config import verify_run_config
from chequefields.synthesis.generator import Capture, GeneratedImage, generate
from chequefields.synthesis.rendering.assets import load_assets
from chequefields.synthesis.rng import RandomGenerator
from chequefields.system import get_cpu_count

_CONFIG_FILE_NAME = "generation.json"


@dataclass(frozen=True)
class GenerationConfig:
    """What to generate. An image depends only on these settings and on its index.

    Attributes:
        captures: Each image's capture type is drawn uniformly from these.
        no_cheque: The fraction of images that show some other document.
        fonts: A directory filled by `chequefields fonts`.
        handwriting: A directory of handwriting datasets.
        held_out: Whether to use only the fonts and writers that training never sees.
    """

    seed: int = 0
    captures: tuple[Capture, ...] = ("scan", "photo", "photo", "photo", "clearing", "page")
    no_cheque: float = 0.0
    fonts: Path | None = None
    handwriting: Path | None = None
    held_out: bool = False


def save_generated_image(generated: GeneratedImage, path: Path, split: str, capture: Capture) -> Sample:
    """Write the image to `path` as a JPEG, and return its labelled sample."""
    image = Image.fromarray(generated.image)
    image.save(path, quality=85)
    return Sample(path, *image.size, generated.cheques, split, extra={"capture": capture})


def generate_dataset(
    directory: Path, count: int, config: GenerationConfig, worker_count: int | None = None
) -> Iterator[int]:
    """Add images to `directory` until it holds `count`, yielding the total after each one.

    Raises:
        InputError: If `directory` holds labels that were not generated with `config`.
    """
    labels_path, config_path = directory / jsonl.FILE_NAME, directory / _CONFIG_FILE_NAME
    if labels_path.exists() and not config_path.exists():
        raise InputError(f"{directory} holds labels but no {_CONFIG_FILE_NAME}; choose another directory")
    load_assets(config.fonts, config.handwriting, config.held_out)  # Validate them before workers start.
    verify_run_config(config_path, asdict(config))
    (directory / "images").mkdir(exist_ok=True)
    with labels_path.open("a+b") as file:
        file.seek(0)
        line_lengths = [len(line) for line in file if line.endswith(b"\n")]
        file.truncate(sum(line_lengths))
        if len(line_lengths) >= count:
            return
        with multiprocessing.get_context("spawn").Pool(worker_count or get_cpu_count()) as pool:
            indices = range(len(line_lengths), count)
            lines = pool.imap(partial(_write_sample, config, directory), indices, chunksize=4)
            for index, line in zip(indices, lines, strict=True):
                file.write(line.encode())
                file.flush()
                yield index + 1


def _write_sample(config: GenerationConfig, directory: Path, index: int) -> str:
    """Write image `index`, and return its line of the labels file."""
    cv2.setNumThreads(1)
    rng = RandomGenerator(f"{config.seed}/{index}")
    capture, is_cheque = rng.choice(config.captures), not rng.sample_bernoulli(config.no_cheque)
    assets = load_assets(config.fonts, config.handwriting, config.held_out)
    generated = generate(rng.getrandbits(63), capture, assets, is_cheque)
    path = directory / "images" / f"{config.seed}-{index:06}.jpg"
    sample = save_generated_image(generated, path, "test" if config.held_out else "train", capture)
    return json.dumps(jsonl.to_record(sample, directory), ensure_ascii=False) + "\n"
