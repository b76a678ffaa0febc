import re
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from fakes import BOXES, DAY
from PIL import Image

import chequefields
from chequefields import FIELDS, Cheque, Field, InputError, Page
from chequefields.geometry import as_quad, box_to_quad, cheque_to_image, transform_points
from chequefields.synthesis import generate

pytestmark = pytest.mark.usefixtures("fake_models")
UPSIDE_DOWN = ((950, 560), (60, 520), (110, 90), (900, 40))


def labelled_page(image, corners, quads):
    cheque = Cheque(corners, 1, {name: Field(quad, 1) for name, quad in quads.items()})
    return Page("-", 1, image.shape[1], image.shape[0], "ok", cheques=(cheque,))


@pytest.fixture
def photo():
    """A white cheque in perspective on red. Ink overflows the top left of `date`; `acno` is blue."""
    image = np.full((600, 1000, 3), (255, 0, 0), np.uint8)

    def project_box(box):
        return transform_points(cheque_to_image(UPSIDE_DOWN), box_to_quad(box))

    for box, color in [
        ((0, 0, 202, 92), (255,) * 3),
        ((143, 2, 150, 9), (0, 255, 0)),
        (BOXES["acno"], (0, 0, 255)),
    ]:
        cv2.fillConvexPoly(image, project_box(box).round().astype(np.int32), color)
    return image, labelled_page(
        image, UPSIDE_DOWN, {name: as_quad(project_box(box)) for name, box in BOXES.items()}
    )


def test_crop_is_upright_and_keeps_overflowing_ink(photo):
    (crops,) = chequefields.crop(*photo)
    assert crops.keys() == set(FIELDS)
    date = crops["date"]
    pixels_per_mm = date.width / 58
    assert date.height / pixels_per_mm == pytest.approx(20, abs=0.3)
    assert pixels_per_mm >= 840 / 202
    assert date.getpixel((int(2 * pixels_per_mm),) * 2) == (0, 255, 0)
    assert date.getpixel((date.width - 9, date.height - 9)) == (255, 255, 255)


def test_redact_default_shows_only_kept_fields(photo):
    (redacted,) = chequefields.redact(*photo)

    def get_pixel(x, y):
        return redacted.getpixel((int(x * redacted.width / 202), int(y * redacted.height / 92)))

    assert {get_pixel(170, 10), get_pixel(170, 38), get_pixel(30, 12), get_pixel(90, 36)} == {(255, 255, 255)}
    assert {
        get_pixel(90, 24),
        get_pixel(100, 85),
        get_pixel(170, 66),
        get_pixel(100, 60),
        get_pixel(100, 8),
        get_pixel(72, 44),
    } == {(0, 0, 0)}
    assert not (np.asarray(redacted) == (0, 0, 255)).all(-1).any()


@pytest.mark.parametrize(("hidden", "repeat"), [("acno", "micr"), ("amount", "words")])
def test_redact_hidden_field_hides_its_repetition(photo, hidden, repeat):
    assert chequefields.redact(*photo, hide=[hidden]) == chequefields.redact(*photo, hide=[hidden, repeat])


def test_redact_unknown_field_or_no_cheque_raises(photo):
    with pytest.raises(ValueError, match="must be among"):
        chequefields.redact(*photo, hide=["account"])
    with pytest.raises(InputError, match="no cheque"):
        chequefields.redact(photo[0], Page("-", 1, 1000, 600, "no_cheque"))


def test_redact_output_has_no_hidden_digits_for_independent_ocr():
    rapidocr = find_spec("rapidocr") or pytest.skip("needs rapidocr, for its recogniser's weights")
    import onnxruntime

    weights = next(Path(rapidocr.origin).parent.glob("models/*rec*.onnx"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(weights, options)
    alphabet = ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def read_digits(strip):
        strip = np.asarray(strip.resize((48 * strip.width // strip.height, 48)), np.float32) / 127.5 - 1
        best = session.run(None, {"x": strip.transpose(2, 0, 1)[None]})[0][0].argmax(1)
        return re.sub(r"\D", "", "".join(alphabet[n] for n in best[np.diff(best, prepend=0) != 0]))

    def read_page_digits(redacted):
        """Read the lower half in overlapping strips 9 mm high."""
        mm = redacted.height / 92
        return " ".join(
            read_digits(redacted.crop((0, y * mm, redacted.width * 0.75, (y + 9) * mm)))
            for y in range(38, 84, 3)
        )

    generated = generate(3)
    (label,) = generated.cheques
    page = labelled_page(
        generated.image, label.corners, {name: f.quad for name, f in label.fields.items() if f}
    )
    secrets = label.fields["acno"].value[-6:], label.fields["micr"].value.split()[1][:6]
    assert any(secret in read_page_digits(Image.fromarray(generated.image)) for secret in secrets)
    shown = read_page_digits(chequefields.redact(generated.image, page)[0])
    assert not any(secret[start : start + 4] in shown for secret in secrets for start in range(3))


def test_draw_does_not_modify_the_source():
    source = Image.new("RGB", (1010, 460), "white")
    drawn = chequefields.draw(source, chequefields.read(source, DAY)[0])
    assert drawn.getpixel((400, 445)) != (255, 255, 255)
    assert source.getcolors() == [(1010 * 460, (255, 255, 255))]


@pytest.mark.parametrize("render", [chequefields.crop, chequefields.draw, chequefields.redact])
def test_results_for_an_image_of_another_size_are_rejected(photo, render):
    image, page = photo
    with pytest.raises(InputError, match="1500 x 900, but the results are for 1000 x 600"):
        render(cv2.resize(image, None, fx=1.5, fy=1.5), page)
