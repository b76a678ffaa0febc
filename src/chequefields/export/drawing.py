"""`draw`: a page with its cheques and fields outlined and labelled."""

from PIL import Image

from chequefields.fields.specs import FIELDS
from chequefields.geometry import CHEQUE_WIDTH, Quad, measure_sides
from chequefields.pages import Source, open_result_page
from chequefields.results import Field, Page, format_value

_PALETTE = ("#c62828", "#d45f00", "#ad1fad", "#1b7f2a", "#00609c", "#2a35d6", "#00796b", "#5d4037")
_FIELD_COLORS = dict(zip(FIELDS, _PALETTE, strict=True))
_CHEQUE_COLOR = "#37474f"
_FONT_SIZE_MM = 2.6
_MIN_FONT_SIZE = 10
_LINE_WIDTH_MM = 0.35


def draw(source: Source, page: Page, *, password: str | None = None) -> Image.Image:
    """Return a new RGB image of the page with its results drawn on it. An unsure value ends in "?".

    Args:
        source: What was passed to `locate` or `read`, or a page image from `ChequeFields.located`.
        page: One page of their results.
        password: Opens an encrypted PDF or ZIP.
    """
    from PIL import ImageDraw, ImageFont

    image = open_result_page(source, page, password).rgb()
    canvas = ImageDraw.Draw(image)
    for cheque in page.cheques:
        pixels_per_mm = min(measure_sides(cheque.corners)[0], max(image.size)) / CHEQUE_WIDTH
        font = ImageFont.load_default(max(_MIN_FONT_SIZE, round(_FONT_SIZE_MM * pixels_per_mm)))
        line_width = max(1, round(_LINE_WIDTH_MM * pixels_per_mm))
        outlines: list[tuple[Quad, str, str]] = [(cheque.corners, cheque.verdict or "cheque", _CHEQUE_COLOR)]
        for key, field in cheque.fields.items():
            if field:
                outlines.append((field.quad, _format_label(key, field), _FIELD_COLORS[key]))
        for quad, _, color in outlines:
            canvas.line([*quad, *quad[:2]], color, line_width, joint="curve")
        for quad, label, color in outlines:
            text = f" {label} "
            # The descender of "y" gives every label the same height.
            _, _, width, height = canvas.textbbox((0, 0), text + "y", font)
            width -= font.getlength("y")
            x, y = max(0, min(quad[0][0], image.width - width)), max(0, quad[0][1] - height)
            canvas.rectangle((x, y, x + width, y + height), color)
            canvas.text((x, y), text, "white", font)
    return image


def _format_label(key: str, field: Field) -> str:
    if field.state == "read":
        return f"{key}: {format_value(field.value)}"
    if field.state == "unsure":
        return f"{key}: {format_value(field.guess) or ''}?"
    return f"{key}: empty" if field.state else key
