"""The bank's name, the branch's address and the IFSC."""

from chequefields.fields.specs import DATE, IFSC, PAYEE
from chequefields.geometry import Box, expand_box, merge_boxes
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.canvas import measure_text_width
from chequefields.synthesis.rendering.fonts import render_text
from chequefields.synthesis.template import background
from chequefields.synthesis.template.state import ChequeState, TextStyle

_IFSC_PADDING = 1.2
"""In mm: the labelling rule's 1 mm, plus the blur around small print in a real scan."""


def draw_masthead(cheque: ChequeState, x: float, top: float, height: float) -> Box:
    """Draw the logo and the bank's name in one or two scripts, and return their bounding box."""
    rng, canvas = cheque.rng, cheque.canvas
    is_reversed, width = rng.sample_bernoulli(0.2), rng.uniform(32, 62)
    light = background.sample_white(rng)
    if is_reversed:
        canvas.fill_box((x, top, x + width + height + 3, top + height), cheque.brand_color)
    ink = light if is_reversed else cheque.brand_color
    background.draw_logo(
        canvas,
        x + height / 2,
        top + height / 2,
        height * 0.48,
        ink,
        cheque.brand_color if is_reversed else light,
        rng,
    )
    title = cheque.sample_text_style(ink if is_reversed or rng.sample_bernoulli(0.7) else None)
    names = [cheque.bank.upper() if rng.sample_bernoulli(0.4) else cheque.bank]
    if height > 7 and rng.sample_bernoulli(0.6):
        names.insert(rng.choice([0, 0, 1]), text_corpus.sample_hindi(rng, rng.randint(2, 3)))
    pitch = height / len(names)
    size = min(pitch * rng.uniform(0.5, 0.7), 5)
    boxes = [
        title.draw_text(name, x + height + 1.5, top + pitch * (row + 0.5) + size / 2, size, max_width=width)
        for row, name in enumerate(names)
    ]
    return merge_boxes((x, top, x + (width + height + 3 if is_reversed else height), top + height), *boxes)


def draw_ifsc(
    cheque: ChequeState, style: TextStyle, x: float, y: float, size: float, limit: float, prefix: str = ""
) -> None:
    """Draw the IFSC from `x`, after `prefix` unless the line would then extend past `limit`."""
    rng, code = cheque.rng, text_corpus.sample_ifsc(cheque.rng)
    caption = rng.choice(text_corpus.IFSC_CAPTIONS) if rng.sample_bernoulli(0.96) else ""
    if caption and rng.sample_bernoulli(0.3):
        prefix = f"{prefix} {rng.choice(text_corpus.IFSC_LEADS)}".strip()
    text = f"{caption} " if rng.sample_bernoulli(0.8) or caption[-1:].isalpha() else caption

    def measure_width(words: str) -> float:
        return measure_text_width(render_text(words, style.font), size) * style.x_scale

    x = min(x, limit - measure_width(text + code))
    if prefix and x + measure_width(f"{prefix} {text}{code}") < limit:
        before = style.draw_text(prefix, x, y, size)
        cheque.annotate_small_print(before)
        x = before[2] + size * rng.uniform(0.3, 1.1)
    if caption and rng.sample_bernoulli(0.15):
        first = style.draw_text(caption, x, y, size)
        second = cheque.sample_text_style().draw_text(
            code, first[2] + size * 0.5, y, size * rng.uniform(1, 1.2)
        )
        box, start = merge_boxes(first, second), second[0]
    else:
        box = style.draw_text(text + code, x, y, size)
        start = box[2] - measure_width(code)
    if rng.sample_bernoulli(0.18) and box[2] + 25 < limit:
        after = rng.choice(
            ["(CBS)", f"SWIFT : {rng.sample_letters(8)}", text_corpus.sample_hard_negative(rng)]
        )
        style.draw_text(after, box[2] + rng.uniform(1, 8), y, size, max_width=limit - box[2] - 8)
    cheque.annotations.boxes[IFSC.key] = expand_box(box, _IFSC_PADDING, _IFSC_PADDING)
    cheque.annotate_number(IFSC.key, (start, y - size, box[2], y), len(code))
    cheque.annotations.values[IFSC.key] = cheque.annotations.texts[IFSC.key] = code


def draw_address(cheque: ChequeState, region: Box, with_ifsc: bool) -> None:
    """Draw as many address lines as fit in `region`. The IFSC usually ends the last one."""
    rng, style = cheque.rng, cheque.details_style
    left, top, right, bottom = region
    size = rng.uniform(1.2, 2.2)
    pitch = size * rng.uniform(1.3, 1.85)
    count = max(1, min(int((bottom - top) / pitch), rng.randint(2, 5)))
    y = top + rng.uniform(0, max(0, bottom - top - count * pitch)) + size
    ifsc_row = (count - 1 if rng.sample_bernoulli(0.85) else rng.randrange(count)) if with_ifsc else None
    capitals = rng.sample_bernoulli(0.5)
    for row in range(count):
        text = (
            text_corpus.sample_hard_negative(rng)
            if rng.sample_bernoulli(0.2)
            else text_corpus.sample_address(rng)
        )
        text = text.upper() if capitals else text
        if row == ifsc_row:
            draw_ifsc(
                cheque,
                style,
                left,
                y,
                size * rng.choice([1, 1, 1, 1.12]),
                right,
                rng.sample_optional(text, 0.45),
            )
        else:
            text = (
                text_corpus.sample_hindi(rng, rng.randint(2, 6))
                if row < 2 and rng.sample_bernoulli(0.2)
                else text
            )
            cheque.annotate_small_print(style.draw_text(text, left, y, size, max_width=right - left))
        y += pitch


def draw_header(cheque: ChequeState, left: float, with_ifsc: bool) -> None:
    rng, boxes = cheque.rng, cheque.annotations.boxes
    right, max_y = boxes[DATE.key][0] - 1, boxes[PAYEE.key][1] + rng.uniform(-0.5, 2)
    beneath = rng.sample_bernoulli(0.4)
    height = rng.uniform(5, 8.5) if beneath else rng.uniform(7, 12.5)
    masthead = draw_masthead(cheque, left + rng.uniform(-3, 6), rng.uniform(1.5, 4.5), height)
    ifsc_on_own_line = with_ifsc and rng.sample_bernoulli(0.22)
    size = rng.uniform(1.5, 2.4)
    if beneath:
        x = masthead[0] + rng.choice([0, height + 1.5])
        region = (x, masthead[3] + 0.5, 95 if ifsc_on_own_line else right, max_y)
        ifsc_position = rng.uniform(97, 115), rng.uniform(5, max_y)
        if not ifsc_on_own_line and rng.sample_bernoulli(0.3):
            low = rng.sample_bernoulli(0.5) and right - x > 105
            region = (x, region[1], right - 55 if low else right, max_y)
            validity = rng.choice(text_corpus.VALIDITY)
            cheque.annotate_small_print(
                cheque.form_style.draw_text(validity, right, max_y if low else 4, 1.7, "right", 53)
            )
    else:
        x = min(masthead[2] + rng.uniform(2, 18), right - 45)
        region = (x, rng.uniform(1.5, 5), right, max_y - 4 if ifsc_on_own_line else max_y)
        ifsc_position = (
            rng.choice([left, left + height, x + rng.uniform(0, 25)]),
            max(max_y, masthead[3] + size + 0.5),
        )
    if rng.sample_bernoulli(0.96):
        draw_address(cheque, region, with_ifsc and not ifsc_on_own_line)
    if ifsc_on_own_line:
        draw_ifsc(cheque, cheque.details_style, *ifsc_position, size, right)
