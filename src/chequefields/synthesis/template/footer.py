"""The print below the amount: notices, signatory block and MICR line."""

from chequefields.fields.specs import ACCOUNT_NUMBER, AMOUNT_DIGITS, HOLDER, MICR, SIGNATURE
from chequefields.geometry import CHEQUE_HEIGHT, Box, expand_box, merge_boxes
from chequefields.recognition.charset import filter_to_charset
from chequefields.synthesis.content import text_corpus, values
from chequefields.synthesis.rendering import e13b
from chequefields.synthesis.rendering.canvas import Align
from chequefields.synthesis.template import background, header
from chequefields.synthesis.template.account import draw_distractor_frame
from chequefields.synthesis.template.state import ChequeState, FormLayout


def draw_notices(cheque: ChequeState, account: Box, with_ifsc: bool) -> None:
    """Draw everything between the account frame and the MICR line, left of the signatory block."""
    rng, canvas = cheque.rng, cheque.canvas
    left, top, max_y = account[0], account[3] + 1, rng.sample_jittered(74.3, 0.8)
    x = max(account[2], cheque.annotations.boxes[ACCOUNT_NUMBER.key][2] - 2) + rng.uniform(1.5, 9)
    if rng.sample_bernoulli(0.14 if cheque.annotations.cts else 0.45) and x < 100:
        draw_distractor_frame(cheque, (x, account[1], x + rng.uniform(25, 40), account[3]))
    elif rng.sample_bernoulli(0.5):
        _draw_notice(cheque, x, rng.uniform(account[1] + 2, account[3]), 135)
    if with_ifsc or not cheque.annotations.cts:
        if rng.sample_bernoulli(0.7) and max_y - top > 12:
            top = header.draw_masthead(cheque, left, top + 0.5, rng.uniform(4, 7))[3] + 0.5
        ifsc_on_own_line = with_ifsc and rng.sample_bernoulli(0.35)
        header.draw_address(
            cheque,
            (left, min(top, max_y - 4), 105, max_y - 3 if ifsc_on_own_line else max_y),
            with_ifsc and not ifsc_on_own_line,
        )
        if ifsc_on_own_line:
            header.draw_ifsc(
                cheque, cheque.details_style, rng.uniform(left, 90), max_y, rng.uniform(1.5, 2.3), 125
            )
        return
    panel_top = min(top + rng.uniform(0.5, 5), 62)
    panel_bottom = min(panel_top + rng.uniform(7, 15), max_y - 3)
    panel = (left + rng.sample_jittered(0, 3), panel_top, left + rng.uniform(35, 54), panel_bottom)
    if rng.sample_bernoulli(0.8):
        background.draw_void_panel(canvas, panel, cheque.hue, cheque.form_style.font, rng)
    if rng.sample_bernoulli(0.25):
        _draw_notice(cheque, left + rng.uniform(0, 25), top + 2, 100)
    x, y = panel[2] + rng.uniform(2, 14), top + rng.uniform(2, 7)
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        _draw_notice(cheque, x, y, 130)
        y += rng.uniform(3, 4.2)
    if rng.sample_bernoulli(0.8):
        _draw_notice(cheque, rng.choice([left, rng.uniform(left, 75)]), max_y, 135)
    if rng.sample_bernoulli(0.08):
        x, y, side = rng.uniform(100, 125), rng.uniform(50, 58), rng.uniform(9, 15)
        background.draw_barcode(canvas, (x, y, x + side, y + side), (25, 25), rng)
    if rng.sample_bernoulli(0.05):
        canvas.fill_box((x, max_y - 8, x + 36, max_y - 3.5), (25, 25, 25))
        cheque.sample_text_style((250, 250, 250)).draw_text(
            cheque.annotations.texts[ACCOUNT_NUMBER.key], x + 1, max_y - 4.6, 2.3, max_width=34
        )


def _draw_notice(cheque: ChequeState, x: float, y: float, limit: float) -> None:
    rng = cheque.rng
    text = (
        text_corpus.sample_hard_negative(rng)
        if rng.sample_bernoulli(0.35)
        else rng.choice(text_corpus.NOTICES)
    )
    style = rng.choice([cheque.form_style, cheque.details_style])
    cheque.annotate_small_print(
        style.draw_text(text, x, y, rng.uniform(1.5, 2.6), max_width=max(limit - x, 15))
    )


def draw_signatory_block(cheque: ChequeState) -> Box:
    """Draw the signatory block with the holder's name, and return its bounding box."""
    rng, annotations = cheque.rng, cheque.annotations
    right, bottom = rng.uniform(180, 196), rng.sample_jittered(73.3, 1.8)
    align: Align = rng.choice(["right", "right", "center"])
    holder_type = rng.choices(["bare", "person", "firm"], [28, 42, 30] if annotations.cts else [60, 20, 20])[
        0
    ]
    holder = {"bare": "", "person": text_corpus.sample_person(rng), "firm": text_corpus.sample_firm(rng)}[
        holder_type
    ]
    if holder_type == "person" and rng.sample_bernoulli(0.22):
        holder += rng.choice([" / ", "/", " & ", " AND ", " and ", " OR "]) + text_corpus.sample_person(rng)
    holder = holder.upper() if rng.sample_bernoulli(0.75) else holder
    max_width = 2 * (199 - right + 14) if align == "center" else 112
    x, size = right - 14 if align == "center" else right, rng.uniform(1.7, 2.6)
    parts, y = [], bottom
    if annotations.cts and rng.sample_bernoulli(0.96):
        parts.append(
            cheque.form_style.draw_text(
                rng.choice(text_corpus.SIGN_HERE), x, y, rng.uniform(1.3, 2), align, max_width
            )
        )
        if rng.sample_bernoulli(0.08):
            cheque.canvas.draw_strokes(
                [[(parts[0][0], y - 2.5), (parts[0][2], y - 2.5)]], cheque.form_style.color
            )
        elif rng.sample_bernoulli(0.1):
            y -= 2.8
            parts.append(cheque.form_style.draw_text("कृपया ऊपर हस्ताक्षर करें", x, y, 1.7, align, max_width))
        y -= rng.uniform(2.8, 4.5) if rng.sample_bernoulli(0.7) else rng.uniform(4.5, 9)
    if holder_type == "firm" or (
        not parts and not holder and (annotations.cts or rng.sample_bernoulli(0.25))
    ):
        parts.append(
            cheque.details_style.draw_text(
                rng.choice(text_corpus.SIGNATORY), x, y, size * 0.9, align, max_width
            )
        )
    if holder:
        above = holder_type == "firm" or rng.sample_bernoulli(0.2)
        prefix = rng.choice(["For ", "FOR ", "for "]) if above and rng.sample_bernoulli(0.85) else ""
        y = max(bottom - rng.uniform(14, 24), annotations.boxes[AMOUNT_DIGITS.key][3] + 2.5) if above else y
        parts.append(cheque.details_style.draw_text(prefix + holder, x, y, size, align, max_width))
        annotations.boxes[HOLDER.key] = expand_box(parts[-1], 1, 1)
        annotations.ink_boxes[HOLDER.key] = parts[-1]
        annotations.values[HOLDER.key] = holder
        annotations.texts[HOLDER.key] = filter_to_charset(prefix + holder)
        if above and rng.sample_bernoulli(0.12):
            second = (
                text_corpus.sample_hard_negative(rng)
                if rng.sample_bernoulli(0.3)
                else text_corpus.sample_firm(rng).upper()
            )
            parts.append(
                cheque.details_style.draw_text(second, x, y + size * 1.6, size * 0.9, align, max_width)
            )
    if not parts:
        return right - 25, bottom - 2, right, bottom
    annotations.boxes[SIGNATURE.key] = merge_boxes(*parts)
    return annotations.boxes[SIGNATURE.key]


def draw_micr_line(cheque: ChequeState) -> None:
    rng, sampled = cheque.rng, values.sample_micr_line(cheque.rng)
    gray = rng.randint(5, 60)
    x, y = rng.sample_jittered(49, 4.5), CHEQUE_HEIGHT - rng.sample_jittered(6.4, 1.1)
    line = e13b.render_micr_line(sampled.written, rng)
    box = cheque.canvas.draw_text_mask(
        line, x, y, e13b.HEIGHT * rng.sample_jittered(1, 0.03), (gray, gray, gray)
    )
    cheque.annotations.ink_boxes[MICR.key] = box
    cheque.annotations.boxes[MICR.key] = expand_box(box, 2, 2)
    cheque.annotations.values[MICR.key], cheque.annotations.texts[MICR.key] = sampled.value, sampled.text


def draw_margins(cheque: ChequeState, layout: FormLayout) -> None:
    rng = cheque.rng
    if rng.sample_bernoulli(0.85):
        text = (
            f"{text_corpus.sample_firm(rng).upper()} / CTS-2010"
            if cheque.annotations.cts
            else text_corpus.sample_firm(rng)
        )
        x = max(1.5, layout.left - rng.uniform(3, 6))
        cheque.form_style.draw_text(text, x, rng.uniform(35, 55), rng.uniform(1, 1.6), "center", angle=90)
    if rng.sample_bernoulli(0.12):
        x = max(rng.uniform(193, 197), layout.amount_digits[2] - 0.5)
        background.draw_barcode(cheque.canvas, (x, rng.uniform(8, 32), x + 4.5, 69), (1, 110), rng)
