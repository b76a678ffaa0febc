"""Builders of small input files, for the tests of `chequefields.pages`."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from chequefields.pages import DEFAULT_LIMITS, open_pages

SIZE = (480, 240)


def create_image():
    """Return dark blocks on white, which differ from all their rotations and mirror images."""
    image = Image.new("RGB", SIZE, "white")
    image.paste((0, 0, 0), (32, 32, 224, 96))
    image.paste((0, 0, 40), (352, 128, 416, 208))
    return image


def create_deep_image(bit_depth):
    values = np.asarray(create_image().convert("L"), float) / 255 * (2**bit_depth - 1)
    return Image.fromarray(values.astype(np.uint16))


def create_transparent_image():
    image = Image.new("RGBA", SIZE)
    image.putalpha(ImageOps.invert(create_image().convert("L")))
    return image


def encode(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def encode_tiff(*pages):
    """Encode `pages`, each an image with its own save options."""
    buffer = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(buffer) as writer:
        for image, options in pages:
            image.save(writer, "TIFF", **options)
            writer.newFrame()
        return buffer.getvalue()


def encode_zip(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_pdf(page_entries, *objects, catalog_entries=b"", trailer_entries=b""):
    """Return a PDF of one page, without a cross-reference table. `objects` are numbered from 4."""
    bodies = (
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog_entries,
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R%s>>" % page_entries,
        *objects,
    )
    content = b"".join(b"%d 0 obj%s\nendobj\n" % item for item in enumerate(bodies, 1))
    return b"%%PDF-1.4\n%strailer<</Root 1 0 R%s>>\n%%%%EOF" % (content, trailer_entries)


def build_pdf_stream(content, entries=b""):
    return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(content), content)


def decode_pages(source, limits=DEFAULT_LIMITS, password=None):
    return [page_image.decode_gray() for page_image in open_pages(source, limits, password=password)]


def assert_page_matches(page_image, expected):
    assert (page_image.width, page_image.height) == page_image.rgb().size == expected.size
    for pixels in (page_image.decode_gray(100), page_image.decode_gray(), page_image.decode_rgb()):
        actual = Image.fromarray(pixels).convert("L").resize(expected.size)
        assert np.abs(np.asarray(actual, int) - expected.convert("L")).mean() < 5
