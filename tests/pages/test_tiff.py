import struct

import numpy as np
import pytest
from image_files import assert_page_matches, create_deep_image, create_image, encode, encode_tiff
from PIL import ExifTags, Image

from chequefields import InputError
from chequefields.pages import open_pages

Tag = ExifTags.Base
SHORT, LONG = 3, 4


def pack_entry(tag, field_type, value):
    return struct.pack("<HHLL", tag, field_type, 1, value)


def test_pages_may_mix_compressions_and_be_decoded_in_any_order():
    images = [create_image().convert("L"), create_image().convert("1").resize((960, 480)), create_image()]
    options = [{"compression": name} for name in ("jpeg", "group4", "raw")]
    page_images = list(open_pages(encode_tiff(*zip(images, options, strict=True))))
    assert [page_image.number for page_image in page_images] == [1, 2, 3]
    for index in (2, 0, 1, 0):
        assert_page_matches(page_images[index], images[index])


@pytest.mark.parametrize("bad_index", range(3))
@pytest.mark.parametrize(
    ("entry", "new_value", "message"),
    [
        ((Tag.Compression, SHORT, 32773), 34712, r"compression \(JPEG 2000\) is not supported"),
        ((Tag.ImageWidth, SHORT, 481), 60000, "megapixels"),
        ((Tag.BitsPerSample, SHORT, 8), 7, "unknown pixel mode"),
    ],
)
def test_unsupported_page_costs_no_other(bad_index, entry, new_value, message):
    pages = [(create_image(), {})] * 3
    pages[bad_index] = Image.new("L", (481, 2400)), {"compression": "packbits"}
    data = encode_tiff(*pages).replace(pack_entry(*entry), pack_entry(*entry[:2], new_value))
    page_images = list(open_pages(data))
    with pytest.raises(InputError, match=message):
        page_images.pop(bad_index).decode_gray()
    assert len(page_images) == 2
    for page_image in page_images:
        assert_page_matches(page_image, create_image())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("compression", ["raw", "packbits"])  # The header precedes or follows the data.
def test_truncated_last_page_is_reported_and_costs_no_other(is_joined, compression):
    page = create_image(), {"compression": compression}
    data = encode_tiff(page) * 2 if is_joined else encode_tiff(page, page)
    complete_page, truncated_page = open_pages(data[:-3000])
    assert_page_matches(complete_page, create_image())
    with pytest.raises(InputError, match="truncated"):
        truncated_page.decode_gray()


@pytest.mark.parametrize(("size", "page_count"), [((120, 60), 1), ((480, 240), 2)])
def test_reduced_page_is_skipped_only_if_it_is_smaller(size, page_count):
    thumbnail = create_image().resize(size), {"tiffinfo": {Tag.NewSubfileType: 1}}
    page_images = list(open_pages(encode_tiff(thumbnail, (create_image(), {}))))
    assert len(page_images) == page_count
    assert_page_matches(page_images[0], create_image())


def test_16_bit_white_is_zero_is_inverted():
    data = encode(Image.fromarray(np.invert(create_deep_image(16))), "TIFF")
    tag = Tag.PhotometricInterpretation
    (page_image,) = open_pages(data.replace(pack_entry(tag, SHORT, 1), pack_entry(tag, SHORT, 0)))
    assert_page_matches(page_image, create_image())


def test_old_style_jpeg_without_strips_is_decoded():
    jpeg = encode(create_image(), "JPEG")
    tags = {Tag.ImageWidth: 480, Tag.ImageLength: 240, Tag.Compression: 6}
    tags |= {Tag.JpegIFOffset: 8, Tag.JpegIFByteCount: len(jpeg)}
    entries = b"".join(pack_entry(tag, LONG, value) for tag, value in tags.items())
    data = b"II*\0" + struct.pack("<L", 8 + len(jpeg)) + jpeg + struct.pack("<H", len(tags)) + entries
    assert_page_matches(next(open_pages(data + bytes(4))), create_image())
