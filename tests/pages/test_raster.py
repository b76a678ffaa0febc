import io
import struct
import sys
import zlib

import pytest
from image_files import assert_page_matches, create_image, decode_pages, encode
from PIL import ExifTags, Image, ImageFile, ImageOps

from chequefields import InputError
from chequefields.pages import open_document, open_pages


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_open_pages_applies_exif_orientation(image_format, orientation):
    stored = create_image()
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    data = encode(create_image(), image_format, exif=stored.getexif().tobytes(), speed=10)
    for source in (data, Image.open(io.BytesIO(data))):
        assert_page_matches(next(open_pages(source)), ImageOps.exif_transpose(stored))


def test_jpeg_is_decoded_at_the_smallest_sufficient_scale_and_cached():
    (page_image,) = open_pages(encode(create_image(), "JPEG"))
    widths = [page_image.decode_gray(long_side).shape[1] for long_side in (60, 61, 240, 241, 9999)]
    assert widths == [60, 120, 240, 480, 480]
    assert page_image.decode_gray(100) is page_image.decode_gray()


def test_jpeg_with_lost_data_and_an_end_marker_is_rejected(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(InputError, match="truncated"):
        decode_pages(encode(create_image(), "JPEG")[:-900] + b"\xff\xd9")


@pytest.mark.parametrize(("frame_header", "cause"), [(b"\x0c\0\xf0", "12-bit"), (b"\x08\0\0", "no size")])
def test_jpeg_with_an_unsupported_feature_names_it(frame_header, cause):
    data = encode(create_image(), "JPEG").replace(
        b"\xff\xc0\0\x11\x08\0\xf0", b"\xff\xc0\0\x11" + frame_header
    )
    with pytest.raises(InputError, match=cause) as raised:
        decode_pages(data)
    assert raised.value.code == "unsupported_format"


@pytest.mark.parametrize(
    ("image_format", "dpi", "stored_size"),
    [
        ("TIFF", (204, 102), (480, 120)),
        ("TIFF", (300, 100), (480, 80)),
        ("JPEG", (150, 300), (240, 240)),
        ("PNG", (600, 300), (480, 120)),
    ],
)
def test_non_square_pixels_are_squared_for_the_models_only(image_format, dpi, stored_size):
    (page_image,) = open_pages(encode(create_image().resize(stored_size), image_format, dpi=dpi))
    assert page_image.rgb().size == (page_image.width, page_image.height) == stored_size
    assert page_image.decode_gray().shape == (240, 480)


@pytest.mark.parametrize("image_format", ["WEBP", "GIF", "PNG", "AVIF"])
def test_each_frame_is_a_page_in_any_order(image_format):
    frames = [create_image(), create_image().rotate(180), ImageOps.mirror(create_image())]
    document = open_document(
        encode(frames[0], image_format, save_all=True, append_images=frames[1:], speed=10)
    )
    assert len(document) == 3
    page_images = {number: document.open_page(number) for number in (3, 1, 2)}
    for number, frame in enumerate(frames, 1):
        assert_page_matches(page_images[number], frame)


def test_heic_images_are_pages():
    pillow_heif = pytest.importorskip("pillow_heif")
    images = [create_image(), create_image().rotate(90, expand=True)]
    heif_file, buffer = pillow_heif.from_pillow(images[0]), io.BytesIO()
    heif_file.add_from_pillow(images[1])
    heif_file.save(buffer)
    for page_image, image in zip(open_pages(buffer.getvalue()), images, strict=True):
        assert_page_matches(page_image, image)


def test_heic_without_its_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match=r"chequefields\[heic\]"):
        decode_pages(b"\0\0\0\x18ftypheic" + bytes(40))


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_declared_size_over_the_limit_is_rejected_before_decoding(side):
    data = bytearray(encode(create_image().convert("1"), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(InputError, match="120 megapixels"):
        decode_pages(data)
