"""The preprinted form: date cells, the payee and amount rows, and the amount frame."""

import numpy as np

from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE, PAYEE
from chequefields.geometry import Box, expand_box, merge_boxes
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.canvas import interpolate_spline
from chequefields.synthesis.rendering.fonts import render_text
from chequefields.synthesis.template import background
from chequefields.synthesis.template.state import ChequeState, FormLayout, Row


def draw_form(cheque: ChequeState) -> FormLayout:
    """Draw the form, annotate its fields' boxes, and return the regions to fill in."""
    rng, boxes, cts = cheque.rng, cheque.annotations.boxes, cheque.annotations.cts
    left = rng.sample_jittered(9.5, 3) if cts or rng.sample_bernoulli(0.6) else rng.uniform(1, 28)
    right = min(rng.sample_jittered(194.5, 2.5) if cts else rng.sample_jittered(193, 6), 199.5)
    payee_y = rng.sample_jittered(25.2, 1.3) if cts else rng.uniform(16, 35)
    pitch = rng.sample_jittered(8.6, 0.5) if cts else rng.uniform(7, 11)
    first_y = payee_y + pitch * (2 if not cts and payee_y < 26 and rng.sample_bernoulli(0.6) else 1)
    second_y = first_y + rng.sample_jittered(pitch, 0.4)
    rule_style = rng.choices(["solid", "dotted", "micro"], [6, 1, 3] if cts else [4, 5, 1])[0]
    rules_after_captions = rng.sample_bernoulli(
        0.35 if cts else 0.85
    )  # The rules start after their captions, not beneath them.
    lift = rng.uniform(0, 0.6) if rules_after_captions else rng.uniform(0.8, 2.6)

    pay = _draw_caption(cheque, rng.choice(text_corpus.PAY), left, payee_y - lift)
    bearer_y = payee_y + pitch if first_y > payee_y + pitch * 1.5 else payee_y
    bearer_x = right - (rng.uniform(0, 9) if rng.sample_bernoulli(0.3) else 0)
    bearer = cheque.form_style.draw_text(
        rng.choice(text_corpus.BEARER), bearer_x, bearer_y - lift, cheque.caption_size, "right"
    )
    if rng.sample_bernoulli(0.15):
        cheque.form_style.draw_text("या धारक को", bearer_x, bearer_y + 3.3, cheque.caption_size, "right")
    rupees = _draw_caption(cheque, rng.choice(text_corpus.RUPEES), left, first_y - lift)
    if bearer_y != payee_y:
        _draw_rule(cheque, rule_style, left, right, payee_y)
        _draw_rule(cheque, rule_style, left, bearer[0] - 1, bearer_y)
    else:
        _draw_rule(
            cheque,
            rule_style,
            pay[2] + 0.7 if rules_after_captions else left,
            bearer[0] - 1 if rules_after_captions else right,
            payee_y,
        )

    top = first_y + (rng.choice([0, 0, 0.4, rng.uniform(-0.5, 1.5)]) if cts else rng.uniform(-4, 5))
    bottom = second_y + rng.sample_jittered(0.2, 0.5) if cts else top + rng.uniform(8, 13)
    frame = (
        right - rng.sample_jittered(50.5, 4 if cts else 6),
        top,
        right + rng.sample_jittered(0, 0.4),
        bottom,
    )
    first_right = frame[0] - 2 if top < first_y - 0.5 or rng.sample_bernoulli(0.3) else right
    _draw_rule(cheque, rule_style, rupees[2] + 0.7 if rules_after_captions else left, first_right, first_y)
    second_right = frame[0] - rng.choice([0, 1, 1])
    if rng.sample_bernoulli(0.85):
        caption = cheque.form_style.draw_text(
            "अदा करें", frame[0] - rng.uniform(0.3, 3), second_y - lift, cheque.caption_size, "right"
        )
        second_right = caption[0] - 0.7 if rules_after_captions else second_right
    _draw_rule(
        cheque, rule_style, left + rng.choice([0, 0, 0, 10]) * rules_after_captions, second_right, second_y
    )

    boxes[PAYEE.key] = (pay[0] - 2, payee_y - 7, bearer[2] + 2, payee_y + 3)
    boxes[AMOUNT_DIGITS.key] = expand_box(frame, 2, 2)
    boxes[AMOUNT_WORDS.key] = (rupees[0] - 2, first_y - 7, frame[2] + 2, second_y + 3)
    date = (
        _draw_date_cells(cheque, right, payee_y)
        if cts
        else _draw_date_rule(cheque, rule_style, right, payee_y)
    )
    return FormLayout(
        left,
        date,
        cts,
        Row(pay[2] + 2, bearer[0] - 2, payee_y),
        bearer,
        (Row(rupees[2] + 2, right if cts else first_right, first_y), Row(left + 2, frame[0] - 14, second_y)),
        _draw_amount_frame(cheque, frame),
    )


def _draw_caption(cheque: ChequeState, text: str, x: float, y: float) -> Box:
    if text.isascii() and cheque.rng.sample_bernoulli(0.2):
        cheque.form_style.draw_text("रुपये", x, y + 3.8, cheque.caption_size)
    return cheque.form_style.draw_text(text, x + cheque.rng.choice([0, 0, 0.7]), y, cheque.caption_size)


def _draw_rule(cheque: ChequeState, rule_style: str, left: float, right: float, y: float) -> None:
    canvas, color = cheque.canvas, cheque.rule_color
    if rule_style == "solid":
        canvas.draw_strokes([[(left, y), (right, y)]], color, cheque.rule_thickness)
    elif rule_style == "dotted":
        dots = [[(x, y), (x + 0.15, y)] for x in np.arange(left, max(right, left + 1), 0.9)]
        canvas.draw_strokes(dots, color, cheque.rule_thickness)
    else:
        microtext = render_text(cheque.bank.upper().replace(" ", ""), cheque.form_style.font)[:, 16:-16]
        canvas.draw_text_mask(
            np.tile(microtext, 8), left, y + 0.2, 0.4, color, x_scale=99, max_width=max(right - left, 1)
        )


def _draw_amount_frame(cheque: ChequeState, frame: Box) -> Box:
    """Draw the frame and its rupee sign, and return the region left for the digits."""
    rng, canvas, color = cheque.rng, cheque.canvas, cheque.form_style.color
    left, top, right, bottom = frame
    if rng.sample_bernoulli(0.2):
        canvas.fill_box(frame, background.convert_hsv_to_rgb(cheque.hue, rng.uniform(0, 0.12), 0.98))
    canvas.draw_frame(frame, cheque.rule_color, cheque.rule_thickness + rng.sample_bernoulli(0.06))
    size, x = rng.uniform(2.8, 5), left + rng.uniform(1.5, 4)
    y = (top + bottom + size) / 2
    if not cheque.annotations.cts:
        sign = cheque.form_style.draw_text(rng.choice(["Rs.", "रु. Rs.", "Rs. / रु."]), x, y, min(size, 3.2))
    elif cheque.form_style.indic_font and rng.sample_bernoulli(0.8):
        sign = cheque.form_style.draw_text("₹", x, y, size)
    else:
        bowl = interpolate_spline([(0.1, 0), (0.45, 0.15), (0.4, 0.42), (0.05, 0.52)])
        shape = [[(0, 0), (0.68, 0)], [(0, 0.22), (0.68, 0.22)], [*bowl, (0.52, 1)]]
        sign = canvas.draw_strokes(
            [np.array(s) * size + (x, y - size) for s in shape], color, rng.choice([2, 3])
        )
    start = sign[2] + 1
    if rng.sample_bernoulli(0.7 if cheque.annotations.cts else 0.2):
        start = sign[2] + x - left
        canvas.draw_strokes([[(start, top), (start, bottom)]], color, cheque.rule_thickness)
    return start, top, right, bottom


def _draw_date_cells(cheque: ChequeState, right: float, payee_y: float) -> Box:
    rng, canvas, form_style = cheque.rng, cheque.canvas, cheque.form_style
    pitch, height = rng.sample_jittered(5.2, 0.35), rng.sample_jittered(5.4, 0.5)
    right, top = right + rng.sample_jittered(0, 1), max(2.5, payee_y - rng.sample_jittered(18.2, 1.2))
    cells = (right - 8 * pitch, top, right, top + height)
    color = (
        form_style.color
        if rng.sample_bernoulli(0.75)
        else background.convert_hsv_to_rgb(cheque.hue, 0.2, rng.uniform(0.55, 0.88))
    )
    if rng.sample_bernoulli(0.3):
        canvas.fill_box(cells, background.sample_white(rng))
    gap = rng.choice([0, 0, 0, 0, 0.3])
    size, lead = rng.uniform(1.4, 2.3), rng.uniform(0.7, 1.9)
    letters = rng.choices(["below", "inside", "none"], [88, 7, 5])[0]
    parts = [cells]
    for index, letter in enumerate("DDMMYYYY"):
        x = cells[0] + index * pitch
        canvas.draw_frame((x + gap, top, x + pitch - gap, cells[3]), color, cheque.rule_thickness)
        if letters == "below":
            parts.append(form_style.draw_text(letter, x + pitch / 2, cells[3] + lead + size, size, "center"))
        elif letters == "inside":
            canvas.draw_text_mask(
                render_text(letter, form_style.font),
                x + pitch / 2,
                cells[3] - 1.5,
                2.3,
                (195, 195, 200),
                align="center",
            )
    x = cells[0] - rng.uniform(0.6, 2)
    if rng.sample_bernoulli(0.33):
        captions = rng.choice([["DATE", "दिनांक"], ["दिनांक", "Date"], ["Date"], ["दिनांक / Date"], ["Date :"]])
        for row, caption in enumerate(captions):
            y = top + (2.1 + 3.1 * row if len(captions) == 2 else height * 0.7)
            parts.append(form_style.draw_text(caption, x, y, rng.uniform(1.6, 2.1), "right"))
    elif rng.sample_bernoulli(0.4):
        other = rng.choice(["CBS", "MULTI-CITY SB", "ब बैं | SB", "चा खा | CA", "SB", "CA", "CTS-2010"])
        cheque.details_style.draw_text(other, x - rng.uniform(0, 3), top + rng.uniform(2, 5), 1.9, "right")
    if rng.sample_bernoulli(0.7):
        y = top - rng.uniform(0.6, 2) if rng.sample_bernoulli(0.85) else merge_boxes(*parts)[3] + 2.4
        validity = rng.choice(text_corpus.VALIDITY)
        cheque.annotate_small_print(
            form_style.draw_text(validity, right, y, rng.uniform(1.1, 1.9), "right", rng.uniform(42, 75))
        )
    cheque.annotations.boxes[DATE.key] = expand_box(merge_boxes(*parts), 2, 2)
    return cells


def _draw_date_rule(cheque: ChequeState, rule_style: str, right: float, payee_y: float) -> Box:
    rng = cheque.rng
    left, y = right - rng.uniform(30, 54), max(5.5, payee_y - rng.uniform(6, 20))
    text = rng.choice(["Date :", "Date", "Date / दिनांक :", "दिनांक Date", "DATE", ""])
    caption = cheque.form_style.draw_text(text, left, y - 0.3, cheque.caption_size)
    if text == "Date" and rng.sample_bernoulli(0.5):
        caption = merge_boxes(
            caption, cheque.form_style.draw_text("दिनांक", left, y + 3.8, cheque.caption_size)
        )
    if not text:
        cheque.form_style.draw_text("20", right - 10, y - 0.3, cheque.caption_size)
    if y > 9 and rng.sample_bernoulli(0.3):
        notice = rng.choice(text_corpus.VALIDITY)
        cheque.form_style.draw_text(
            notice, right - rng.uniform(0, 8), y - rng.uniform(4, 6), 1.6, "right", 55
        )
    _draw_rule(cheque, rule_style, caption[2] + 0.5, right, y)
    cheque.annotations.boxes[DATE.key] = expand_box(merge_boxes(caption, (left, y - 3, right, y + 0.2)), 2, 2)
    return caption[2] + 1, y - 5, right, y
