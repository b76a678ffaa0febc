import io

import fakes
import numpy as np
import pytest
from fakes import NO_ACCOUNT_NUMBER, NO_CHEQUE, write_fake_scan
from PIL import Image

from chequefields import InputError
from chequefields.export.images import DrawingRenderer, RedactionRenderer, encode_image


@pytest.mark.parametrize("shape", [(1, 1, 3), (40, 1, 3), (90, 200, 3)])
@pytest.mark.parametrize("is_flat", [False, True])
def test_encode_png_is_lossless(shape, is_flat):
    pixels = np.random.default_rng(0).integers(0, 256, (1, 1, 3) if is_flat else shape, np.uint8)
    pixels = np.broadcast_to(pixels, shape).copy()
    assert np.array_equal(Image.open(io.BytesIO(encode_image(Image.fromarray(pixels), ".png"))), pixels)


def test_encode_png_compresses_a_flat_image():
    assert len(encode_image(Image.new("RGB", (1000, 400), "white"), ".png")) < 10_000


def test_render_pages_names_each_pages_file(tmp_path):
    located_pages = fakes.Models().located(write_fake_scan(tmp_path / "a", "184", NO_CHEQUE))
    rendered_pages = DrawingRenderer().render_pages(located_pages)
    assert [list(rendered.files) for rendered in rendered_pages] == [["p1.jpg"], ["p2.jpg"]]


@pytest.mark.parametrize(
    ("pages", "code"), [([NO_CHEQUE], "no_cheque"), (["184", NO_ACCOUNT_NUMBER], "invalid_input")]
)
def test_render_pages_withholds_an_incomplete_redaction(tmp_path, pages, code):
    located_pages = fakes.Models().located(write_fake_scan(tmp_path / "a", *pages))
    with pytest.raises(InputError) as raised:
        RedactionRenderer(hide=["acno"], margin=1).render_pages(located_pages)
    assert raised.value.code == code
