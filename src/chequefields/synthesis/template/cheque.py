"""Render one complete cheque."""

from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE, HOLDER, PAYEE, SIGNATURE
from chequefields.geometry import CHEQUE_HEIGHT, CHEQUE_WIDTH, Box, expand_box
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template import account, artifacts, field_filler, footer, header, signatures
from chequefields.synthesis.template.body import draw_form
from chequefields.synthesis.template.state import ChequeState

_MIN_SIGNATURE_HEIGHT = 16


def render_blank_cheque(assets: Assets, rng: RandomGenerator) -> tuple[ChequeState, Box]:
    """Render the printed, unfilled form; return it and the bounding box of its signatory block."""
    cheque = ChequeState(assets, rng)
    annotations = cheque.annotations
    layout = cheque.layout = draw_form(cheque)
    ifsc_position = rng.choices(["header", "foot", None], [82, 9, 9] if annotations.cts else [12, 50, 38])[0]
    if annotations.cts or ifsc_position == "header" or rng.sample_bernoulli(0.25):
        header.draw_header(cheque, layout.left, ifsc_position == "header")
    elif rng.sample_bernoulli(0.5):
        header.draw_masthead(cheque, rng.uniform(4, 12), rng.uniform(2, 5), rng.uniform(6, 9))
        cheque.annotate_small_print(
            cheque.form_style.draw_text(
                rng.choice(text_corpus.NOTICES), 85, rng.uniform(5, 8), 2, max_width=90
            )
        )
    footer.draw_notices(cheque, account.draw_account(cheque, layout), ifsc_position == "foot")
    block = footer.draw_signatory_block(cheque)
    footer.draw_margins(cheque, layout)
    if rng.sample_bernoulli(0.95 if annotations.cts else 0.75):
        footer.draw_micr_line(cheque)

    for name in (DATE.key, AMOUNT_DIGITS.key, PAYEE.key, AMOUNT_WORDS.key):
        annotations.values[name] = annotations.texts[name] = ""
    return cheque, block


def render_cheque(assets: Assets, rng: RandomGenerator) -> ChequeState:
    """Render a blank, filled or cancelled cheque with its annotations."""
    cheque, block = render_blank_cheque(assets, rng)
    annotations, layout = cheque.annotations, cheque.layout
    is_filled = rng.sample_bernoulli(0.8)
    if is_filled:
        field_filler.FieldFiller(cheque, layout).fill_fields()
        artifacts.draw_crossing(cheque, layout.bearer)
    if HOLDER.key not in annotations.boxes and rng.sample_bernoulli(0.3):
        artifacts.draw_firm_stamp(cheque, block)
    if rng.sample_bernoulli(0.78 if is_filled else 0.12):
        signatures.draw_signatures(cheque, block)
    elif rng.sample_bernoulli(0.1):
        artifacts.draw_placeholder(cheque, block)
    if rng.sample_bernoulli(0.04 if is_filled else 0.6):
        artifacts.draw_cancellation(cheque)
    artifacts.draw_wear(cheque)
    if rng.sample_bernoulli(0.04):
        artifacts.redact_details(cheque)

    if SIGNATURE.key in annotations.boxes:
        left, top, right, bottom = annotations.boxes[SIGNATURE.key]
        annotations.boxes[SIGNATURE.key] = expand_box(
            (left, min(top, bottom - _MIN_SIGNATURE_HEIGHT), right, bottom), 2, 2
        )
    for name, (left, top, right, bottom) in annotations.boxes.items():
        annotations.boxes[name] = (
            max(left, 0),
            max(top, 0),
            min(right, CHEQUE_WIDTH),
            min(bottom, CHEQUE_HEIGHT),
        )
    return cheque
