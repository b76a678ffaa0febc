"""Fake models, so that the layers above them are tested without any weights.

An image's width selects a behavior. Any other image is filled by one cheque whose serial number is the
image's height. Run as a script, this is the command with these models.
"""

import datetime
import os
import time
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
from PIL import Image

import chequefields
from chequefields import cli
from chequefields.geometry import CHEQUE_BOX, as_quad, box_to_quad
from chequefields.results import Cheque, Field

NO_CHEQUE = 11
CRASH = 12
RAISE_ERROR = 13
BLOCK = 14  # Blocks until a file named "go" exists.
NO_ACCOUNT_NUMBER = 15
CHEQUE_WIDTH = 404
DAY = datetime.date(2026, 3, 10)
BOXES = {
    "date": (145, 4, 197, 18),
    "amount": (142, 32, 198, 45),
    "ifsc": (20, 10, 50, 14),
    "acno": (9, 44, 68, 54),
    "sign": (150, 56, 197, 77),
    "name": (4, 19, 193, 29),
    "words": (4, 28, 198, 46),
    "micr": (48, 81, 149, 89),
}
VALUES = {
    "date": DAY,
    "amount": Decimal("125000.50"),
    "words": Decimal("125000.50"),
    "ifsc": "SBIN0001234",
    "acno": "003456789012345",
    "name": "=<b>Asha</b> Rao",
}


class Detector:
    version = "fake"

    def locate(self, page_image):
        page_image.decode_gray()
        if page_image.width == CRASH:
            os._exit(1)
        if page_image.width == RAISE_ERROR:
            raise RuntimeError(VALUES["acno"])
        while page_image.width == BLOCK and not Path("go").exists():
            time.sleep(0.05)
        if page_image.width == NO_CHEQUE:
            return []
        scale = page_image.width / CHEQUE_BOX[2], page_image.height / CHEQUE_BOX[3]
        fields = {
            name: Field(as_quad(np.multiply(box_to_quad(box), scale)), 1.0) for name, box in BOXES.items()
        }
        if page_image.width == NO_ACCOUNT_NUMBER:
            fields["acno"] = None
        return [Cheque(box_to_quad((0, 0, page_image.width, page_image.height)), 1.0, fields)]


class Pipeline:
    version = "fake"

    def read_page(self, page_image, detector):
        return [self.read(page_image, cheque) for cheque in detector.locate(page_image)]

    def read(self, page_image, cheque):
        serial = f"{page_image.height:06}"
        fields = dict(cheque.fields)
        for name, value in (VALUES | {"micr": f"{serial} 400002015 123456 10"}).items():
            parts = (
                {"serial": serial, "city": "400", "bank": "002", "branch": "015"} if name == "micr" else None
            )
            fields[name] = replace(
                fields[name], state="read", value=value, guess=value, confidence=0.999, parts=parts
            )
        return replace(
            cheque,
            fields=fields,
            signed=True,
            cancelled=False,
            cts=True,
            legible=True,
            altered=False,
            intact=True,
        )


class Models(chequefields.ChequeFields):
    detector = Detector()
    pipeline = Pipeline()


def install(set_attribute):
    for module in (chequefields, cli.option_groups):
        set_attribute(module, "ChequeFields", Models)
    set_attribute(chequefields.api, "_get_default_models", Models)


def write_fake_scan(path, *pages):
    """Write a TIFF. Each of `pages` is a behavior's width, or a cheque's serial number as a string."""
    sizes = [(CHEQUE_WIDTH, int(page)) if isinstance(page, str) else (page, 184) for page in pages or ["184"]]
    first, *rest = (Image.new("L", size, "white") for size in sizes)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    first.save(path, "TIFF", save_all=True, append_images=rest, compression="tiff_deflate")
    return path


if __name__ == "__main__":
    install(setattr)
    cli.main()
