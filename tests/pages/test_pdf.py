import hashlib
import io
import re
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from image_files import assert_page_matches, build_pdf, build_pdf_stream, create_image, decode_pages, encode
from PIL import Image

import chequefields
from chequefields import InputError, Limits
from chequefields.pages import open_page, open_pages

PASSWORD_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
"""A constant of the PDF standard's security handler."""
IMAGE_STREAMS = {
    "DCTDecode": lambda: encode(create_image(), "JPEG"),
    "FlateDecode": lambda: zlib.compress(create_image().tobytes()),
    "ASCIIHexDecode": lambda: create_image().tobytes().hex().encode(),
    "JPXDecode": lambda: encode(create_image(), "JPEG2000"),
}


def build_scan_pdf(filter_name, content):
    entries = b"/Subtype/Image/Width 480/Height 240/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/"
    return build_pdf(
        b"/MediaBox[0 0 115.2 57.6]/Resources<</XObject<</I 5 0 R>>>>/Contents 4 0 R",
        build_pdf_stream(b"115.2 0 0 57.6 0 0 cm /I Do"),
        build_pdf_stream(content, entries + filter_name.encode()),
    )


def apply_rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    output, j = bytearray(), 0
    for i, byte in enumerate(data, 1):
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        output.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(output)


def build_encrypted_pdf(password):
    """Return a blank page under revision 2 of the standard security handler."""
    owner_entry, file_id, permissions = b"o" * 32, b"a", (-4).to_bytes(4, "little", signed=True)
    key = hashlib.md5((password + PASSWORD_PADDING)[:32] + owner_entry + permissions + file_id).digest()[:5]
    user_entry = apply_rc4(key, PASSWORD_PADDING).hex().encode()
    entries = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U<%s>>>/ID[(a)(a)]" % (owner_entry, user_entry)
    return build_pdf(b"/MediaBox[0 0 96.96 44.16]", trailer_entries=entries)


def test_rotated_page_is_upright_and_outlives_the_iteration():
    data = encode(create_image(), "PDF", resolution=300, save_all=True, append_images=[create_image()])
    document, buffer = pdfium.PdfDocument(data), io.BytesIO()
    document[1].set_rotation(90)
    document.save(buffer)
    first, second = open_pages(buffer.getvalue())
    assert_page_matches(first, create_image())
    assert_page_matches(second, create_image().rotate(-90, expand=True))


@pytest.mark.parametrize(("resolution", "width"), [(4, 4961), (150, 960), (1200, 480)])
def test_page_size_follows_300_dpi_within_the_scans_detail(resolution, width):
    (page_image,) = open_pages(encode(create_image(), "PDF", resolution=resolution))
    assert page_image.width == width
    assert page_image.decode_gray(300).shape == (150, 300)


def test_filled_form_fields_are_drawn():
    data = build_pdf(
        b"/MediaBox[0 0 72 36]/Annots[4 0 R]",
        b"<</Type/Annot/Subtype/Widget/FT/Tx/T(amount)/V(1)/Rect[0 0 72 36]/AP<</N 5 0 R>>>>",
        build_pdf_stream(b"0 0 1 rg 0 0 36 36 re f", b"/Subtype/Form/BBox[0 0 72 36]"),
        catalog_entries=b"/AcroForm<</Fields[4 0 R]>>",
    )
    expected = Image.new("RGB", (300, 150), "white")
    expected.paste("blue", (0, 0, 150, 150))
    assert_page_matches(next(open_pages(data)), expected)


def test_pdfs_can_be_opened_from_many_threads():
    with ThreadPoolExecutor(4) as pool:
        pages = list(pool.map(decode_pages, [encode(create_image(), "PDF", resolution=300)] * 24))
    assert all(np.array_equal(page, pages[0]) for page in pages)


@pytest.mark.parametrize("filter_name", IMAGE_STREAMS)
def test_embedded_image_is_rendered_only_if_complete(filter_name):
    content = IMAGE_STREAMS[filter_name]()
    assert_page_matches(next(open_pages(build_scan_pdf(filter_name, content))), create_image())
    for damaged_content in (content[: len(content) * 3 // 5], bytes(len(content)), b""):
        with pytest.raises(InputError, match="an image on the PDF page"):
            decode_pages(build_scan_pdf(filter_name, damaged_content))


@pytest.mark.parametrize("mode", ["1", "L", "P", "CMYK", "RGBA"])
def test_embedded_image_of_any_mode_passes_verification(mode):
    (page_image,) = open_pages(encode(create_image().convert(mode), "PDF", resolution=300))
    paper, ink = page_image.decode_gray()[[10, 64], 64]
    assert ink < 64 < 240 < paper


def test_embedded_image_of_4_bits_passes_verification():
    samples = (np.asarray(create_image()) >> 4).reshape(-1, 2)
    content = zlib.compress((samples[:, 0] << 4 | samples[:, 1]).tobytes())
    data = build_scan_pdf("FlateDecode", content).replace(b"BitsPerComponent 8", b"BitsPerComponent 4")
    assert_page_matches(next(open_pages(data)), create_image())


def test_embedded_jpeg_without_its_end_marker_passes_verification():
    data = build_scan_pdf("DCTDecode", IMAGE_STREAMS["DCTDecode"]()[:-2])
    assert_page_matches(next(open_pages(data)), create_image())


@pytest.mark.parametrize(
    "inline_image",
    [
        b"/IM true ID \x3f",
        b"/CS/Named/BPC 2 ID \x30",
        b"/CS/G/BPC 16/F/AHx ID 0000ffff>",
        b"/CS/G/BPC 8/F[/AHx/Fl]/DP[null<</Predictor 15/Columns 2>>] ID %s>"
        % zlib.compress(b"\0\0\xff").hex().encode(),
    ],
    ids=["stencil", "indexed", "16-bit", "predictor"],
)
def test_inline_image_passes_verification(inline_image):
    data = build_pdf(
        b"/MediaBox[0 0 24 24]/Contents 4 0 R"
        b"/Resources<</ColorSpace<</Named[/Indexed/DeviceGray 3<005599ff>]>>>>",
        build_pdf_stream(b"24 0 0 24 0 0 cm BI/W 2/H 1%s EI" % inline_image),
    )
    assert decode_pages(data)[0][0, 0] == 0


def test_truncated_update_is_rejected():
    with pytest.raises(InputError, match="truncated"):
        decode_pages(encode(create_image(), "PDF") + b"\n9 0 obj<</Type/Page")


def test_page_that_cannot_be_loaded_costs_no_other():
    data = encode(create_image(), "PDF", save_all=True, append_images=[create_image()] * 2)
    second, third = re.search(rb"/Kids \[ \d+ 0 R (\d+) 0 R (\d+) 0 R", data).groups()
    data = data.replace(b"%s 0 R %s 0 R" % (second, third), b"0 0 R %s 0 R" % third)
    page_images = list(open_pages(data))
    with pytest.raises(InputError, match="damaged"):
        page_images[1].decode_gray()
    assert np.array_equal(open_page(data, 3).decode_gray(), page_images[0].decode_gray())


def test_image_over_the_limit_on_a_small_page_is_rejected():
    with pytest.raises(InputError, match="megapixels"):
        decode_pages(encode(create_image(), "PDF", resolution=3000), Limits(megapixels=0.1))


@pytest.mark.parametrize(("password", "code"), [(None, "password_required"), ("गलत", "wrong_password")])
def test_encrypted_pdf_is_rejected_without_its_password(password, code):
    with pytest.raises(InputError, match="encrypted") as raised:
        decode_pages(build_encrypted_pdf(b"secret"), password=password)
    assert raised.value.code == code


def test_pdf_with_an_empty_user_password_ignores_the_given_one():
    assert len(decode_pages(build_encrypted_pdf(b""), password="for another file")) == 1


@pytest.mark.usefixtures("fake_models")
def test_password_reaches_every_function_and_command(command, monkeypatch):
    Path("a.pdf").write_bytes(build_encrypted_pdf(b"secret"))
    (page,) = chequefields.read("a.pdf", password="secret")
    assert chequefields.locate("a.pdf", password="secret")[0].status == page.status == "ok"
    assert chequefields.draw("a.pdf", page, password="secret").size == (404, 184)
    assert len(chequefields.crop("a.pdf", page, password="secret")) == 1
    assert [command("read", "a.pdf", *options).status for options in ([], ["--password", "secret"])] == [1, 0]
    monkeypatch.setenv("CHEQUEFIELDS_PASSWORD", "secret")
    assert [command(name, "a.pdf").status for name in ("locate", "draw", "crop")] == [0, 0, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")
@pytest.mark.usefixtures("fake_models")
def test_nested_forms_stop_at_the_workers_memory_limit(command, monkeypatch):
    monkeypatch.setattr("chequefields.pages.pdf._BASE_MEMORY", 50_000_000)
    resources = b"/Resources<</XObject<</X %d 0 R>>>>"
    forms = [
        build_pdf_stream(b"/X Do " * 10, b"/Subtype/Form/BBox[0 0 9 9]" + resources % (number + 1))
        for number in range(5, 13)
    ]
    page_entries = b"/MediaBox[0 0 9 9]/Contents 4 0 R" + resources % 5
    Path("a.pdf").write_bytes(build_pdf(page_entries, build_pdf_stream(b"/X Do"), *forms))
    (line,) = command("locate", "a.pdf", "--timeout", 20).lines
    assert "out of memory" in line["error"]
