import numpy as np
import pytest
from image_files import encode
from PIL import Image, ImageDraw

import chequefields
from chequefields.pages import open_pages
from chequefields.pages.polarity import find_cheques
from chequefields.results import Cheque
from chequefields.synthesis import generate


@pytest.fixture(scope="module")
def scan():
    return generate(3).image


def get_values(page):
    (cheque,) = page.cheques
    return {key: field.value for key, field in cheque.iter_fields() if key in ("amount", "acno", "micr")}


def test_negative_is_read_and_cropped_like_the_positive(scan):
    negative = np.invert(scan)
    (expected,), (actual,) = chequefields.read(scan), chequefields.read(negative)
    assert any(get_values(expected).values())
    assert get_values(actual) == get_values(expected)
    assert chequefields.crop(negative, actual) == chequefields.crop(scan, expected)


def test_cheque_among_light_text_on_a_dark_screen_is_not_inverted(scan):
    screen = Image.new("RGB", (1600, 2400))
    for y in range(0, 2400, 60):
        ImageDraw.Draw(screen).text((20, y), "Please deposit this cheque today " * 3, "white", font_size=36)
    screen.paste(Image.fromarray(scan).resize((1100, 500)), (200, 900))
    ((page_image, page),) = chequefields.ChequeFields().located(screen)
    assert page.status == "ok"
    assert page_image.rgb() == screen


def test_false_pixel_aspect_is_dropped_if_no_cheque_is_found():
    (page_image,) = open_pages(encode(Image.new("L", (400, 100), "white"), "TIFF", dpi=(300, 75)))
    cheque = Cheque(((0, 0), (400, 0), (400, 100), (0, 100)), 1, {})
    shapes = []

    def detect(image):
        shapes.append(image.decode_gray().shape)
        return [cheque] if shapes[-1] == (100, 400) else []

    assert find_cheques(page_image, detect) == [cheque]
    assert shapes == [(400, 400), (100, 400)]
