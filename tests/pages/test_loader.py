import hashlib
import io
import os
import random
from contextlib import suppress

import numpy as np
import pytest
from image_files import (
    assert_page_matches,
    create_deep_image,
    create_image,
    create_transparent_image,
    decode_pages,
    encode,
    encode_zip,
)
from PIL import Image

from chequefields import InputError, Limits
from chequefields.pages import open_pages, pixels

FILES = {
    "jpeg": lambda: encode(create_image(), "JPEG"),
    "gray jpeg": lambda: encode(create_image().convert("L"), "JPEG"),
    "cmyk jpeg": lambda: encode(create_image().convert("CMYK"), "JPEG"),
    "progressive jpeg": lambda: encode(create_image(), "JPEG", progressive=True),
    "jpeg with stray bytes": lambda: encode(create_image(), "JPEG").replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "jpeg with absurd dpi": lambda: encode(create_image(), "JPEG", dpi=(1, 60000)),
    "jpeg with broken exif": lambda: encode(create_image(), "JPEG", exif=b"Exif\0\0junk"),
    "1-bit png": lambda: encode(create_image().convert("1"), "PNG"),
    "palette png": lambda: encode(create_image().convert("P"), "PNG"),
    "16-bit png": lambda: encode(create_deep_image(16), "PNG"),
    "12-bit png": lambda: encode(create_deep_image(12), "PNG"),
    "transparent png": lambda: encode(create_transparent_image(), "PNG"),
    "transparent palette png": lambda: encode(create_transparent_image().quantize(), "PNG"),
    "group 4 tiff": lambda: encode(create_image().convert("1"), "TIFF", compression="group4"),
    "16-bit tiff": lambda: encode(create_deep_image(16), "TIFF"),
    "cmyk tiff": lambda: encode(create_image().convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "lab tiff": lambda: encode(create_image().convert("LAB"), "TIFF"),
    "bigtiff": lambda: encode(create_image(), "TIFF", big_tiff=True),
    "tiff with zero dpi": lambda: encode(create_image(), "TIFF", dpi=(0, 0)),
    "webp": lambda: encode(create_image(), "WEBP"),
    "bmp": lambda: encode(create_image(), "BMP"),
    "gif": lambda: encode(create_image(), "GIF"),
    "avif": lambda: encode(create_image(), "AVIF", speed=10),
    "jpeg 2000": lambda: encode(create_image(), "JPEG2000"),
    "jpeg 2000 codestream": lambda: encode(create_image(), "JPEG2000", no_jp2=True),
    "pnm": lambda: encode(create_image(), "PPM"),
    "pdf": lambda: encode(create_image(), "PDF", resolution=300),
    "zip": lambda: encode_zip({"a.png": encode(create_image(), "PNG")}),
}
FILES_WITH_EXTRA_DATA = {
    "jpeg with a trailer": lambda: FILES["jpeg"]() + b"%PDF-1.4 and a phone's notes",
    "jpeg with a preview": lambda: encode(
        create_image(), "MPO", save_all=True, append_images=[create_image().rotate(9)]
    ),
    "jpeg with thumbnails": lambda: encode(
        create_image(), "JPEG", comment=encode(create_image().resize((48, 24)), "JPEG") * 2
    ),
    "tiff with a trailer": lambda: FILES["group 4 tiff"]() + b"notes II*\0\x08\0\0\0 and more",
    "pdf with a trailer": lambda: FILES["pdf"]() + b"<html>" + b"<p>a download page</p>" * 1000,
}
ALL_FILES = FILES | FILES_WITH_EXTRA_DATA


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ALL_FILES)
def test_open_pages_decodes_each_encoding_to_the_same_image(name):
    (page_image,) = open_pages(ALL_FILES[name]())
    assert_page_matches(page_image, create_image())


@pytest.mark.parametrize("name", ["12-bit png", "transparent png", "palette png", "lab tiff"])
def test_open_pages_converts_in_bands_without_a_difference(name, monkeypatch):
    expected = next(open_pages(FILES[name]())).decode_rgb()
    monkeypatch.setattr(pixels, "_BAND_PIXELS", 480 * 7)
    assert np.array_equal(next(open_pages(FILES[name]())).decode_rgb(), expected)


def test_open_pages_accepts_every_source_type(tmp_path):
    data = FILES["jpeg"]()
    path = tmp_path / "चेक.PDF"
    path.write_bytes(data)
    for source in (path, str(path), data, bytearray(data), io.BytesIO(data)):
        (page_image,) = open_pages(source)
        assert_page_matches(page_image, create_image())
        assert page_image.file_digest == hashlib.sha256(data).hexdigest()
    for source in (create_image(), np.asarray(create_image())):
        assert_page_matches(next(open_pages(source)), create_image())


@pytest.mark.parametrize(
    ("source", "message", "code"),
    [
        (b"", "empty", "empty_file"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a supported kind", "unsupported_format"),
        (b"\xff\x0a\xfa\x7f", "JPEG XL is not a supported format", "unsupported_format"),
        ("no such file.jpg", "No such file", "unreadable_file"),
        ("nul\0.jpg", "cannot be read", "unreadable_file"),
        (".", "directory", "unreadable_file"),
        (os.devnull, "not a regular file", "unreadable_file"),
        (io.StringIO("text"), "binary file", "invalid_input"),
        (None, "not NoneType", "invalid_input"),
        (np.zeros((9, 9, 3)), "uint8", "invalid_input"),
        (np.zeros((3, 9, 9), np.uint8), "height x width x 3", "invalid_input"),
        (Image.new("RGB", (0, 0)), "empty", "empty_file"),
    ],
)
def test_open_pages_names_the_cause_of_an_unusable_source(source, message, code):
    with pytest.raises(InputError, match=message) as raised:
        decode_pages(source)
    assert raised.value.code == code


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_open_pages_rejects_a_truncated_file(name):
    data = FILES[name]()
    for fraction in (0.3, 0.6, 0.8):
        with pytest.raises(InputError, match="truncated") as raised:
            decode_pages(data[: int(len(data) * fraction)])
        assert raised.value.code == "damaged_file"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ALL_FILES)
def test_open_pages_raises_only_input_error_on_random_damage(name):
    rng, original = random.Random(name), ALL_FILES[name]()
    for _ in range(15):
        data = bytearray(original)
        for _ in range(3):
            data[rng.randrange(rng.choice([min(200, len(data)), len(data)]))] = rng.randrange(256)
        with suppress(InputError):
            pages = decode_pages(data, Limits(megapixels=2))
            assert all(page.dtype == np.uint8 and page.ndim == 2 for page in pages)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "PDF"])
def test_open_pages_reads_files_joined_end_to_end(image_format):
    images = [create_image(), create_image().rotate(180), create_image().rotate(90, expand=True)]
    options = {"resolution": 300} if image_format == "PDF" else {}
    data = b"".join(encode(image, image_format, **options) for image in images)
    for page_image, image in zip(open_pages(data), images, strict=True):
        assert_page_matches(page_image, image)


@pytest.mark.parametrize(
    ("limits", "message", "code"),
    [
        (Limits(megabytes=0.0001), "0.0001 MB", "file_too_large"),
        (Limits(megapixels=0.1), "0.1 megapixels", "page_too_large"),
        (Limits(pages=1), "1 pages", "too_many_pages"),
    ],
)
@pytest.mark.parametrize("image_format", ["TIFF", "PDF", "WEBP"])
def test_open_pages_names_the_exceeded_limit(limits, message, code, image_format):
    second_page = create_image().rotate(180)
    data = encode(create_image(), image_format, resolution=300, save_all=True, append_images=[second_page])
    with pytest.raises(InputError, match=message) as raised:
        decode_pages(io.BytesIO(data), limits)
    assert raised.value.code == code


def test_decode_gray_is_never_smaller_than_requested():
    rng = random.Random(0)
    for _ in range(40):
        image = Image.new("RGB", (rng.randint(1, 300), rng.randint(1, 300)))
        (page_image,) = open_pages(encode(image, rng.choice(["JPEG", "PDF"]), resolution=300))
        long_side = rng.randint(1, max(image.size))
        assert max(page_image.decode_gray(long_side).shape) >= long_side
        assert page_image.decode_gray().shape == image.size[::-1]
