import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from chequefields.geometry import box_to_quad
from chequefields.inference.model_config import resolve_model_directory
from chequefields.inference.preprocessing import ImagePyramid
from chequefields.pages import open_pages
from chequefields.recognition.line_model import LineModel
from chequefields.recognition.name_search import search_holder
from chequefields.recognition.prediction import FieldPredictor
from chequefields.results import Cheque, Field

PIXELS_PER_MM = 10


def search_block(row_text):
    """Search a signatory block that has a signature, `row_text` and the usual caption."""
    image = Image.new("RGB", (202 * PIXELS_PER_MM, 92 * PIXELS_PER_MM), "white")
    draw = ImageDraw.Draw(image)
    draw.line([(1600, 640), (1680, 580), (1720, 650), (1880, 600)], "navy", 4)
    draw.text((1900, 700), row_text, "black", ImageFont.load_default(30), anchor="rs")
    draw.text((1900, 740), "Please sign above", "black", ImageFont.load_default(24), anchor="rs")
    (page_image,) = open_pages(np.asarray(image))
    pyramid = ImagePyramid.decode_for_cheque(page_image, image.width)
    cheque = Cheque(
        box_to_quad((0, 0, *image.size)), 1, {"sign": Field(box_to_quad((1500, 560, 1920, 760)), 1)}
    )
    model = LineModel(resolve_model_directory("reader", None) / "lines.onnx", 1)
    return search_holder(pyramid, cheque, None, FieldPredictor(model, pyramid, cheque.corners, 0.9))


def test_search_holder_row_above_caption_is_found():
    field, prediction = search_block("ASHA RAO MEHTA")
    assert prediction.text == "ASHA RAO MEHTA"
    assert field.box[2:] == pytest.approx((1910, 710), abs=6)


@pytest.mark.parametrize(
    "row_text", ["", "Authorised Signatory", "For OM TRADERS", "ASHA RAO MEHTA AND VIKRAM SINGH CHAUHAN"]
)
def test_search_holder_caption_stamp_or_partial_row_is_ignored(row_text):
    assert search_block(row_text) is None
