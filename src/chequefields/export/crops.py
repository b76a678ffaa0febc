"""`crop`: each field as a separate image."""

from PIL import Image

from chequefields.export.rectification import RectifiedCheque
from chequefields.geometry import expand_box
from chequefields.pages import Source, open_result_page
from chequefields.results import Page

MARGIN = 3.0
"""The default `margin`, in millimetres."""


def crop(
    source: Source, page: Page, margin: float = MARGIN, *, password: str | None = None
) -> list[dict[str, Image.Image]]:
    """Return, for each cheque of `page`, its fields by key as rectified RGB images at full resolution.

    Args:
        source: What was passed to `locate` or `read`, or a page image from `ChequeFields.located`.
        page: One page of their results.
        margin: Millimetres to keep around each field, for ink that overflows it.
        password: Opens an encrypted PDF or ZIP.
    """
    if not page.cheques:
        return []
    pixels = open_result_page(source, page, password).decode_rgb()
    crops = []
    for cheque in page.cheques:
        rectified = RectifiedCheque(pixels, cheque)
        boxes = {key: rectified.get_field_box(field) for key, field in cheque.fields.items() if field}
        crops.append(
            {
                key: Image.fromarray(rectified.crop_box(expand_box(box, margin, margin)))
                for key, box in boxes.items()
            }
        )
    return crops
