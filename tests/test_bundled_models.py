"""The whole path, with the real models."""

import numpy as np
import pytest
from PIL import Image

import chequefields
from chequefields.synthesis import generate


@pytest.fixture(scope="module")
def scan():
    return Image.fromarray(generate(3).image)


def places(page):
    (cheque,) = page.cheques
    quads = [cheque.fields[name].quad for name in ("date", "amount", "name", "words", "micr")]
    return np.divide(quads, (page.width, page.height))


def turned(scan, path):
    (exif := Image.Exif())[0x0112] = 6
    scan.rotate(90, expand=True).save(path, "JPEG", exif=exif)


def faxed(scan, path):
    scan.convert("L").resize((1622, 355), Image.Resampling.BOX).save(path, "TIFF", dpi=(204, 98))


def wrapped(scan, path):
    scan.save(path, "PDF")


@pytest.mark.parametrize("save", [turned, faxed, wrapped])
def test_an_awkward_file_gives_the_clean_files_fields(scan, save, tmp_path):
    save(scan, path := tmp_path / "cheque")
    (clean,), (awkward,) = chequefields.locate(scan), chequefields.locate(path)
    assert places(awkward) == pytest.approx(places(clean), abs=0.03)


def test_workers_read_what_the_api_reads(scan, command):
    for name in ("a.png", "b.jpg"):
        scan.save(name)
    run = command("read", "a.png", "b.jpg", "--on", "2026-03-10", "--purpose", "kyc")
    models = chequefields.ChequeFields(threads=1)
    assert run.lines == [models.read(name, "2026-03-10", "kyc")[0].to_dict() for name in ("a.png", "b.jpg")]
