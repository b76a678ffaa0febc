import io
import stat
import sys
from pathlib import Path

import pytest
from fakes import CRASH, NO_ACCOUNT_NUMBER, NO_CHEQUE, write_fake_scan
from PIL import ExifTags, Image

from chequefields import FIELDS

pytestmark = pytest.mark.usefixtures("fake_models")


def test_draw_mirrors_the_directories_without_collisions(command):
    for name in ("in/a.jpg", "in/a.png", "in/deep/a.jpg"):
        write_fake_scan(name)
    run = command("draw", "in", "--workers", 1)
    assert run.out.split() == ["drawn/a_jpg_p1.jpg", "drawn/a_png_p1.jpg", "drawn/deep/a_jpg_p1.jpg"]
    assert [command("draw", "in/a.jpg", *options).status for options in ([], ["--overwrite"])] == [1, 0]
    assert command("draw", "in", "--output", "one.png").status == 2


def test_draw_to_one_file_numbers_later_pages_and_skips_a_failed_one(command):
    run = command("draw", write_fake_scan("a.tif", "184", CRASH, NO_CHEQUE), "--output", "out.png")
    assert (run.status, run.out.split()) == (1, ["out.png", "out_2.png"])
    assert "a.tif: page 2: the worker died" in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_crop_writes_each_field_for_its_owner_alone(command):
    assert command("crop", write_fake_scan("a.jpg")).status == 0
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in Path("crops").iterdir()}
    assert modes == {f"a_jpg_p1_c1_{key}.png": 0o600 for key in FIELDS}


@pytest.mark.parametrize("name", ["draw", "crop", "redact"])
def test_path_outside_the_consoles_encoding_is_escaped(command, monkeypatch, name):
    buffer = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(buffer, "cp1252"))
    assert command(name, write_fake_scan("चेक.tif")).status == 0
    assert rb"\u091a\u0947\u0915_tif_p1" in buffer.getvalue()


@pytest.mark.parametrize("name", ["out.png", "out.jpg", "out.tif", "out.pdf"])
def test_redact_drops_the_originals_metadata(command, name):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "SECRET"
    Image.new("RGB", (404, 184), "white").save("SECRET.jpg", exif=exif, comment="SECRET", xmp=b"SECRET")
    assert command("redact", "SECRET.jpg", "--output", name).status == 0
    assert b"SECRET" not in Path(name).read_bytes().replace(b"\0", b"")


def test_redact_writes_all_cheques_of_a_file_or_none(command):
    assert command("redact", write_fake_scan("a.tif", NO_CHEQUE, "184")).out == "redacted/a_tif_p2_c1.png\n"
    for pages, cause in [
        ([NO_CHEQUE], "no cheque was found"),
        (["184", NO_ACCOUNT_NUMBER], "not found: acno"),
    ]:
        run = command("redact", write_fake_scan("b.tif", *pages), "--output", "none")
        assert (run.status, Path("none").exists()) == (1, False)
        assert f"{cause}; nothing was written" in run.err
    assert command("redact", "b.tif", "--hide", "sign,name").status == 0
    assert command("redact", "b.tif", "--hide", "all").status == 2
