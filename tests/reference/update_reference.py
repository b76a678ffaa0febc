"""Rewrite the reference outputs after an intended change: `python tests/reference/update_reference.py`."""

import hashlib
import json
from pathlib import Path

import chequefields
from chequefields.synthesis import generate

DIRECTORY = Path(__file__).parent
RESULTS_PATH, HASHES_PATH = DIRECTORY / "results.jsonl", DIRECTORY / "image_hashes.json"
IMAGE_PATHS = sorted((DIRECTORY / "images").glob("*.jpg"))
CAPTURES = ("leaf", "scan", "clearing", "page", "photo")


def read_image(path):
    (page,) = chequefields.ChequeFields(threads=1).read(path.read_bytes(), on="2025-02-10")
    return page.to_dict() | {"source": path.name}


def compute_image_hashes(capture):
    images = (generate(seed, capture, cheque=seed < 3).image for seed in range(4))
    return [hashlib.sha256(image.tobytes()).hexdigest()[:16] for image in images]


if __name__ == "__main__":
    RESULTS_PATH.write_text("".join(json.dumps(read_image(path)) + "\n" for path in IMAGE_PATHS))
    hashes = {capture: compute_image_hashes(capture) for capture in CAPTURES}
    HASHES_PATH.write_text(json.dumps(hashes, indent=1) + "\n")
