"""The state shared by the functions that render one cheque. Coordinates are in mm."""

import math
from dataclasses import dataclass, field

from chequefields.geometry import CHEQUE_HEIGHT, CHEQUE_WIDTH, Box, Point
from chequefields.synthesis.content import text_corpus
from chequefields.synthesis.rendering.assets import Assets
from chequefields.synthesis.rendering.canvas import Align, Canvas, Color
from chequefields.synthesis.rendering.fonts import Font, render_text
from chequefields.synthesis.rendering.handwriting import HandwritingStyle
from chequefields.synthesis.rng import RandomGenerator
from chequefields.synthesis.template import background


@dataclass
class Annotations:
    """The ground truth of a cheque.

    Attributes:
        boxes: Each field's box, padded by its labelling rule.
        values: Each field's value: "" if it is unfilled, None if it has none.
        texts: Each field's transcription; a newline separates the two rows of the amount in words.
        ink_boxes: The bounding box of the ink of the holder, the MICR line and each filled-in line.
        stamp_boxes: The clearing stamps, which can make what is under them illegible.
        small_print: Points in text that resembles the IFSC.
        ends: The centers of the first and last characters of each number.
        heights: The digit height of each number.
        cts: Whether the layout is CTS-2010.
    """

    boxes: dict[str, Box] = field(default_factory=dict)
    values: dict[str, str | None] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)
    ink_boxes: dict[str, Box] = field(default_factory=dict)
    stamp_boxes: list[Box] = field(default_factory=list)
    small_print: list[Point] = field(default_factory=list)

    ends: dict[str, list[Point]] = field(default_factory=dict)

    heights: dict[str, float] = field(default_factory=dict)

    signed: bool = False
    cancelled: bool = False
    cts: bool = True


@dataclass(frozen=True)
class TextStyle:
    """A font, color and horizontal scale for printing on `canvas`."""

    canvas: Canvas
    font: Font
    indic_font: Font | None
    color: Color
    x_scale: float

    @classmethod
    def sample(
        cls, canvas: Canvas, assets: Assets, rng: RandomGenerator, color: Color | None = None
    ) -> TextStyle:
        indic_font = rng.choice(assets.devanagari_fonts) if assets.devanagari_fonts else None
        gray = rng.randint(10, 75)
        return cls(
            canvas,
            rng.choice(assets.print_fonts),
            indic_font,
            color or (gray, gray, gray),
            rng.uniform(0.8, 1.08),
        )

    def draw_text(
        self,
        text: str,
        x: float,
        y: float,
        size: float,
        align: Align = "left",
        max_width: float = math.inf,
        angle: float = 0,
        tracking: float = 0,
    ) -> Box:
        line = render_text(text, self.font, self.indic_font, tracking)
        return self.canvas.draw_text_mask(
            line, x, y, size, self.color, x_scale=self.x_scale, align=align, max_width=max_width, angle=angle
        )


@dataclass(frozen=True)
class Row:
    """A horizontal rule to write on."""

    left: float
    right: float
    y: float


@dataclass(frozen=True)
class FormLayout:
    """The regions that the drawer fills in."""

    left: float
    date: Box
    date_cells: bool
    payee: Row
    bearer: Box
    words: tuple[Row, Row]
    amount_digits: Box


class ChequeState:
    """A cheque being rendered.

    Attributes:
        form_style: The style of the preprinted form.
        details_style: The style of the branch and customer details.
        layout: Set once the form is drawn.
        handwriting: The drawer's style, once the fields are filled in by hand.
    """

    layout: FormLayout
    handwriting: HandwritingStyle | None = None

    def __init__(self, assets: Assets, rng: RandomGenerator) -> None:
        self.assets, self.rng = assets, rng
        self.annotations = Annotations(cts=rng.sample_bernoulli(0.78))
        self.bank, self.hue = text_corpus.sample_bank(rng), rng.random()
        size = CHEQUE_WIDTH, CHEQUE_HEIGHT
        self.canvas = background.render_security_paper(
            size, self.hue, self.bank, rng.choice(assets.print_fonts), rng
        )
        self.brand_color = background.convert_hsv_to_rgb(
            self.hue + rng.choice([0, 0, 0.5]), rng.uniform(0.6, 1), rng.uniform(0.35, 0.75)
        )
        self.form_style = TextStyle.sample(
            self.canvas, assets, rng, self.brand_color if rng.sample_bernoulli(0.22) else None
        )
        self.details_style = TextStyle.sample(self.canvas, assets, rng)
        self.rule_color = (
            background.convert_hsv_to_rgb(self.hue, 0.1, rng.uniform(0.45, 0.72))
            if rng.sample_bernoulli(0.15)
            else self.form_style.color
        )
        self.rule_thickness = rng.choice([1, 1, 1, 2])
        self.caption_size = rng.uniform(1.9, 2.8)

    def sample_text_style(self, color: Color | None = None) -> TextStyle:
        return TextStyle.sample(self.canvas, self.assets, self.rng, color)

    def annotate_number(self, name: str, digits: Box, count: int, angle: float = 0) -> None:
        """Record that `count` characters fill `digits`, rotated counterclockwise by `angle` degrees."""
        left, top, right, bottom = digits
        half, y = (right - left) / count / 2, (top + bottom) / 2
        rise = ((right - left) / 2 - half) * math.tan(math.radians(angle))
        self.annotations.ends[name] = [(left + half, y + rise), (right - half, y - rise)]
        self.annotations.heights[name] = bottom - top

    def annotate_small_print(self, box: Box) -> None:
        self.annotations.small_print.append((self.rng.uniform(box[0], box[2]), (box[1] + box[3]) / 2))
