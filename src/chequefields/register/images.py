"""The rectified image that the register keeps of each cheque."""

from dataclasses import replace

import numpy as np
import simplejpeg

from chequefields.export.rectification import RectifiedCheque
from chequefields.geometry import CHEQUE_BOX, Quad, as_quad, cheque_to_image, expand_box, transform_points
from chequefields.pages import PageImage
from chequefields.results import Cheque, Page

IMAGE_BOX = expand_box(CHEQUE_BOX, 3, 3)
"""The stored region in millimetres. Its margin shows the cheque's edges. A change needs a migration."""
_JPEG_QUALITY = 85


def attach_images(page: Page, page_image: PageImage) -> Page:
    """Return `page` with the `file_digest` and the `cheque_images` that `Register.record_page` needs."""
    pixels = page_image.decode_rgb()
    images = (RectifiedCheque(pixels, cheque).crop_box(IMAGE_BOX) for cheque in page.cheques)
    jpegs = tuple(simplejpeg.encode_jpeg(image, _JPEG_QUALITY, colorsubsampling="420") for image in images)
    return replace(page, file_digest=page_image.file_digest, cheque_images=jpegs)


def map_to_image(cheque: Cheque, quad: Quad, image_size: tuple[float, float] = (1, 1)) -> Quad:
    """Convert `quad` from page pixels to those of the stored image of `cheque`, by default as fractions."""
    millimetres = transform_points(np.linalg.inv(cheque_to_image(cheque.corners)), quad)
    origin, end = np.reshape(IMAGE_BOX, (2, 2))
    return as_quad((millimetres - origin) / (end - origin) * image_size)
