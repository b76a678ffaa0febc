"""The fields that the drawer fills in, by hand or by printer: date, payee and amount."""

from decimal import Decimal

import numpy as np

from chequefields.fields.specs import AMOUNT_DIGITS, AMOUNT_WORDS, DATE, PAYEE
from chequefields.geometry import Box, ImageArray, merge_boxes
from chequefields.recognition.charset import ILLEGIBLE, filter_to_charset
from chequefields.synthesis.content import text_corpus, values
from chequefields.synthesis.content.values import SampledValue
from chequefields.synthesis.rendering.canvas import Align, interpolate_spline, measure_text_width
from chequefields.synthesis.rendering.fonts import CAP_HEIGHT, Glyph, join_glyphs, render_text
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.template import artifacts
from chequefields.synthesis.template.state import ChequeState, FormLayout, Row


class FieldFiller:
    """Fills in one cheque and annotates it. With `hand`, it is always written in that style."""

    def __init__(self, cheque: ChequeState, layout: FormLayout, hand: HandwritingStyle | None = None) -> None:
        rng = self._rng = cheque.rng
        self._cheque, self._layout, self._datasets = cheque, layout, cheque.assets.handwriting
        self._hand = hand or HandwritingStyle(cheque.assets, rng)
        self._is_typed = not hand and rng.sample_bernoulli(0.22)
        self._text_style = cheque.sample_text_style()
        self._offset = 0.0, 0.0
        if self._is_typed:
            self._size, self._x_scale, self._digit_x_scale = (
                rng.uniform(2.2, 3.4),
                self._text_style.x_scale,
                1.0,
            )
            if rng.sample_bernoulli(0.45):  # The printer is misregistered.
                self._offset = float(np.clip(rng.gauss(0, 3), -7, 4)), rng.gauss(-0.6, 1.8)
        else:
            self._size, self._x_scale, self._digit_x_scale = (
                self._hand.size,
                self._hand.x_scale,
                rng.uniform(0.95, 1.35),
            )
            cheque.handwriting = self._hand

    def fill_fields(self) -> None:
        """Fill in each field with high probability. The words sometimes differ from the digits."""
        rng, numbers = self._rng, self._datasets.scanned_numbers
        amount, scanned_amount = values.sample_amount(rng, 0.4 if self._is_typed else 0.08), None
        if numbers and not self._is_typed and rng.sample_bernoulli(0.05):
            index = rng.choice(numbers.indices)
            amount, scanned_amount = Decimal(numbers.labels[index]), numbers.render_sample(index, rng)
        if rng.sample_bernoulli(0.95):
            self.fill_date()
        if rng.sample_bernoulli(0.95):
            self._fill_payee()
        elif rng.sample_bernoulli(0.7):
            row = self._layout.payee
            self._draw_filler(row.left + rng.uniform(0, 30), row.right, row.y - rng.uniform(1, 4))
        if scanned_amount:
            self.fill_scanned_amount(scanned_amount, str(amount))
        elif rng.sample_bernoulli(0.96):
            self.fill_amount_digits(amount)
        if rng.sample_bernoulli(0.96):
            self._fill_amount_words(
                values.perturb_amount(amount, rng) if rng.sample_bernoulli(0.08) else amount
            )

    def fill_date(self) -> None:
        rng, (left, top, right, bottom) = self._rng, self._layout.date
        is_separated = not self._layout.date_cells or rng.sample_bernoulli(0.08)
        date = values.sample_date(rng, is_separated)
        size = min(self._size, rng.uniform(2.3, 4.6))
        y = max((top + bottom + size) / 2 + rng.sample_jittered(0, 0.6) + self._offset[1], size + 0.8)
        if is_separated or rng.sample_bernoulli(0.04):
            x = left + rng.uniform(0, 6) + self._offset[0]
            self._draw_number(
                DATE.key, date, self._render_text(date.written), x, y, size, min(right + 1, 201) - x
            )
        else:
            self._fill_date_cells(date, y, size)

    def fill_amount_digits(self, amount: Decimal) -> None:
        if self._is_typed and self._rng.sample_bernoulli(0.06):
            sampled = values.format_accounting_digits(amount, self._rng)
        else:
            sampled = values.format_amount_digits(amount, self._rng, self._is_typed)
        self._draw_amount_digits(sampled, self._render_text(sampled.written))

    def fill_scanned_amount(self, scan: Glyph, digits: str) -> None:
        """Fill in the amount with a scan of `digits`, and usually a synthetic terminator."""
        suffix = self._rng.choices(["/-", "/=", "/", "", "=00"], [55, 10, 4, 25, 6])[0]
        advance = scan[1] + CAP_HEIGHT * self._rng.uniform(0, 0.4)
        mask = join_glyphs([(scan[0], advance), (self._hand.render_text(suffix), 0)])
        text = f"{digits}.00" if suffix == "=00" else digits
        self._draw_amount_digits(SampledValue(digits + suffix, text, digits), mask)

    def fill_scanned_payee(self, mask: ImageArray, text: str) -> None:
        self._draw_on_row(PAYEE.key, mask, self._layout.payee)
        self._annotate(PAYEE.key, text, text)

    def _fill_date_cells(self, date: SampledValue, y: float, size: float) -> None:
        rng, (left, _, right, _) = self._rng, self._layout.date
        pitch = (right - left) / 8 * (rng.sample_jittered(1, 0.025) if self._is_typed else 1)
        left = min(left + rng.sample_jittered(0, 0.5) + self._offset[0], 202 - 8 * pitch)
        max_width, unsteadiness = pitch * rng.uniform(0.9, 1.4), 0 if self._is_typed else 1
        overwritten_index = rng.randrange(8) if not self._is_typed and rng.sample_bernoulli(0.04) else None
        text, boxes = list(date.text), []
        for index, digit in enumerate(date.written):
            x = left + (index + 0.5) * pitch + rng.gauss(0, 0.45 * unsteadiness)
            mask, baseline = self._render_text(digit), y + rng.gauss(0, 0.25 * unsteadiness)
            boxes.append(
                self._draw_mask(mask, x, baseline, size, max_width, "center", self._digit_x_scale)[0]
            )
            if index == overwritten_index:
                mask = self._hand.render_text(rng.choice("2345689".replace(digit, "")))
                self._draw_mask(
                    np.maximum(mask, np.roll(mask, (2, 2), (0, 1))), x, y, size * 1.1, pitch, "center"
                )
                text[index] = ILLEGIBLE
        self._cheque.annotations.ink_boxes[DATE.key] = merge_boxes(*boxes)
        self._cheque.annotate_number(DATE.key, (left, y - size, left + 8 * pitch, y), 8)
        self._annotate(DATE.key, "".join(text), date.value if overwritten_index is None else None)

    def _draw_amount_digits(self, amount: SampledValue, mask: ImageArray) -> None:
        rng, (left, top, right, bottom) = self._rng, self._layout.amount_digits
        size = min(self._size * (1 if self._is_typed else rng.uniform(0.7, 1.1)), 6)
        slack = right - left - measure_text_width(mask, size) * self._x_scale * self._digit_x_scale
        x = left + rng.uniform(-0.6, max(1.5, min(slack, 12))) + self._offset[0]
        y = (top + bottom + size) / 2 + rng.sample_jittered(0, 1.1) + self._offset[1]
        max_width = min(right + rng.uniform(-1, 4), 201) - x
        box = self._draw_number(AMOUNT_DIGITS.key, amount, mask, x, y, size, max_width, self._digit_x_scale)
        if not self._is_typed and rng.sample_bernoulli(0.03):
            artifacts.draw_scribble(
                self._cheque, (box[0], y - size, (box[0] + box[2]) / 2, y), self._hand.color
            )
            self._annotate(AMOUNT_DIGITS.key, ILLEGIBLE, None)

    def _fill_payee(self) -> None:
        rng, datasets, row = self._rng, self._datasets, self._layout.payee
        if datasets.scanned_words and not self._is_typed and rng.sample_bernoulli(0.33):
            self.fill_scanned_payee(*datasets.scanned_words.render_words(rng.randint(4, 24), rng))
        elif self._cheque.assets.devanagari_fonts and rng.sample_bernoulli(0.03):
            self._draw_on_row(PAYEE.key, self._render_row(text_corpus.sample_hindi(rng, 2)), row)
            self._annotate(PAYEE.key, f"{ILLEGIBLE} {ILLEGIBLE}", None)
        else:
            name = text_corpus.sample_payee(rng)
            if datasets.vocabulary and rng.sample_bernoulli(0.12):
                name = " ".join(rng.choices(datasets.vocabulary, k=rng.randint(2, 3)))
            name = name.upper() if rng.sample_bernoulli(0.5 if self._is_typed else 0.15) else name
            self._draw_on_row(PAYEE.key, self._render_row(name), row)
            self._annotate(PAYEE.key, filter_to_charset(name), name)

    def _fill_amount_words(self, amount: Decimal) -> None:
        rng, (first_row, second_row) = self._rng, self._layout.words
        if self._datasets.scanned_words and not self._is_typed and rng.sample_bernoulli(0.1):
            mask, text = self._datasets.scanned_words.render_words(rng.randint(8, 26), rng)
            self._draw_on_row("first_row", mask, first_row)
            self._annotate(AMOUNT_WORDS.key, f"{text}\n", None)
            return
        is_accounting = rng.sample_bernoulli(0.5 if self._is_typed else 0.04)
        sampled = (values.format_accounting_words if is_accounting else values.format_amount_words)(
            amount, rng
        )
        tokens = sampled.written.split()
        is_hindi = bool(self._cheque.assets.devanagari_fonts) and rng.sample_bernoulli(0.04)
        if is_hindi:
            tokens = rng.choices(text_corpus.HINDI_NUMBERS, k=len(tokens))
        capacity = (
            (first_row.right - first_row.left) * rng.uniform(0.7, 1) / (self._size * self._x_scale * 0.8)
        )
        fitting_count = int(np.searchsorted(np.cumsum([len(token) + 1 for token in tokens]), capacity))
        break_index = max(1, fitting_count, len(tokens) * 3 // 5)
        first, second = tokens[:break_index], tokens[break_index:]
        self._draw_on_row("first_row", self._render_row(" ".join(first), not second), first_row, not second)
        if second:
            self._draw_on_row("second_row", self._render_row(" ".join(second)), second_row)
        text = "\n".join(
            " ".join(ILLEGIBLE if is_hindi else token for token in row) for row in (first, second)
        )
        self._annotate(AMOUNT_WORDS.key, text, None if is_hindi else sampled.value)

    def _render_text(self, text: str) -> ImageArray:
        if self._is_typed:
            return render_text(text, self._text_style.font, self._text_style.indic_font)
        return self._hand.render_text(text)

    def _render_row(self, text: str, is_last: bool = True) -> ImageArray:
        stars = self._rng.choice(["", "", "**", "***"]) if self._is_typed else ""
        return self._render_text(stars + text + (stars if is_last else ""))

    def _draw_mask(
        self,
        mask: ImageArray,
        x: float,
        y: float,
        size: float,
        max_width: float,
        align: Align = "left",
        x_scale: float = 1,
    ) -> tuple[Box, float]:
        """Draw `mask` in the drawer's ink; return its bounding box and its angle in degrees."""
        color, angle = self._text_style.color, 0.0
        if not self._is_typed:
            color, angle = (
                self._hand.color,
                self._rng.gauss(0, min(2, 35 / max(measure_text_width(mask, size), 1))),
            )
        x_scale *= self._x_scale
        box = self._cheque.canvas.draw_text_mask(
            mask, x, y, size, color, x_scale=x_scale, max_width=max_width, angle=angle, align=align
        )
        return box, angle

    def _draw_number(
        self,
        key: str,
        number: SampledValue,
        mask: ImageArray,
        x: float,
        y: float,
        size: float,
        max_width: float,
        x_scale: float = 1,
    ) -> Box:
        box, angle = self._draw_mask(mask, x, y, size, max_width, x_scale=x_scale)
        self._cheque.annotations.ink_boxes[key] = box
        self._cheque.annotate_number(key, (box[0], y - size, box[2], y), len(number.written), angle)
        self._annotate(key, number.text, number.value)
        return box

    def _draw_on_row(self, line_type: str, mask: ImageArray, row: Row, is_last: bool = True) -> None:
        rng, size = self._rng, self._size * self._rng.uniform(0.9, 1.05)
        slack = row.right - row.left - measure_text_width(mask, size) * self._x_scale
        x = row.left + rng.uniform(0, max(1, min(slack, rng.choice([8, 30, 55])))) + self._offset[0]
        y = row.y - (rng.sample_jittered(1.6, 1.3) if self._is_typed else rng.sample_jittered(0.9, 0.8))
        box, _ = self._draw_mask(mask, x, y + min(max(self._offset[1], -2), 1), size, row.right - x + 2)
        self._cheque.annotations.ink_boxes[line_type] = box
        if is_last and not self._is_typed and box[2] < row.right - 12 and rng.sample_bernoulli(0.3):
            self._draw_filler(box[2] + 2, row.right, y - 1.5)

    def _draw_filler(self, left: float, right: float, y: float) -> None:
        """Fill the rest of a row against additions: with a line, a wave, or dashes and crosses."""
        rng, canvas = self._rng, self._cheque.canvas
        if right - left > 18 and rng.sample_bernoulli(0.3):
            while True:
                end, size = left + rng.uniform(5, 14), rng.uniform(0.8, 1.6)
                cross = [[(end, y - sign * size), (end + 2 * size, y + sign * size)] for sign in (1, -1)]
                canvas.draw_strokes([[(left, y), (end, y + rng.gauss(0, 0.3))], *cross], self._hand.color)
                left = end + rng.uniform(3, 9)
                if left > right - 14 or rng.sample_bernoulli(0.2):
                    return
        length = rng.uniform(6, right - left)
        if rng.sample_bernoulli(0.45):
            count = max(5, int(length / rng.uniform(1.5, 7)))
            offsets = np.resize([1, -1], count) * rng.uniform(0.3, 1.8) + rng.numpy_rng.normal(0, 0.2, count)
        else:
            offsets = rng.numpy_rng.normal(0, 0.5, 5)
        stroke = interpolate_spline(
            np.stack([np.linspace(left, left + length, len(offsets)), y + offsets], 1)
        )
        canvas.draw_strokes([stroke], self._hand.color, min(self._hand.thickness, 2))

    def _annotate(self, key: str, text: str, value: str | None) -> None:
        self._cheque.annotations.texts[key], self._cheque.annotations.values[key] = text, value
