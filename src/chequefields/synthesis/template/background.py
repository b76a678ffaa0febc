"""Security paper: tints, patterns, watermarks and logos."""

import colorsys

import cv2
import numpy as np

from chequefields.geometry import Box, ImageArray
from chequefields.synthesis.rendering.canvas import (
    PIXELS_PER_MM,
    Canvas,
    Color,
    draw_polylines,
    interpolate_spline,
)
from chequefields.synthesis.rendering.fonts import Font, render_text
from chequefields.synthesis.rng import RandomGenerator


def convert_hsv_to_rgb(hue: float, saturation: float, brightness: float = 1) -> Color:
    red, green, blue = (
        round(255 * channel) for channel in colorsys.hsv_to_rgb(hue % 1, saturation, brightness)
    )
    return red, green, blue


def sample_white(rng: RandomGenerator) -> Color:
    return convert_hsv_to_rgb(rng.random(), rng.uniform(0, 0.05), rng.uniform(0.93, 1))


def draw_logo(
    canvas: Canvas, x: float, y: float, radius: float, color: Color, paper: Color, rng: RandomGenerator
) -> None:
    """Draw a random emblem of nested stars, discs or polygons."""
    for size, ink in ((radius, color), (radius * rng.uniform(0.3, 0.75), paper), (radius * 0.25, color)):
        count = rng.choice([3, 4, 4, 6, 10, 16, 40])
        angles = np.arange(count) * 2 * np.pi / count + rng.choice([np.pi / 4, -np.pi / 2])
        radii = np.resize([size, size * rng.choice([1, 1, 0.45])], count)
        canvas.draw_polygon(np.stack([x + radii * np.cos(angles), y + radii * np.sin(angles)], 1), ink)


def _draw_outline_emblem(canvas: Canvas, color: Color, rng: RandomGenerator) -> None:
    """Draw a large outlined watermark, a hard negative for cancellation lines."""
    center, radius = (rng.uniform(80, 125), rng.uniform(36, 52)), rng.uniform(12, 30)
    count, thickness = rng.choice([3, 4, 6, 8, 10, 10, 12, 16, 40]), rng.choice([1, 2, 3])
    angles = np.arange(count + 1) * 2 * np.pi / count + rng.choice([np.pi / 4, -np.pi / 2, -np.pi / 2])
    radii = np.resize([1, 1 if count % 2 else rng.choice([1, 0.5, 0.35, 0.22])], count + 1) * radius
    corners = np.stack([np.cos(angles) * rng.uniform(0.8, 1.3), np.sin(angles)], 1) * radii[:, None]
    outlines = [corners * size + center for size in (1, 0.88, 0.4)[: rng.randint(1, 3)]]
    has_spokes = rng.sample_bernoulli(0.5)
    spokes = [np.stack([corner * 0.2, corner]) + center for corner in corners[::2]] if has_spokes else []
    canvas.draw_strokes([*outlines, *spokes], color, thickness)


def _render_pattern(size: tuple[int, int], name: str, font: Font, rng: RandomGenerator) -> ImageArray:
    """Render a tiled mask of `size`: the bank's name, waves, a motif or speckle."""
    pattern_type = rng.choice(["name", "name", "waves", "motif", "speckle"])
    if pattern_type == "name":
        line = render_text(name.upper() + " ", font)[14:62, 12:-12]
        scale = rng.choice([0.15, 0.2, 0.3, 0.5, 1.1]) * rng.uniform(0.8, 1.2)
        row = cv2.resize(line, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        tile = np.vstack([row, np.roll(row, row.shape[1] // 3, 1)])
    elif pattern_type == "speckle":
        tile = np.clip(
            rng.sample_smooth_noise((192, 96), (rng.randint(30, 120), 50)) * 110 + 80, 0, 255
        ).astype(np.uint8)
    else:
        period, pitch = rng.randint(14, 160 if pattern_type == "waves" else 45), rng.randint(4, 14)
        tile = np.zeros((pitch * 4, period), np.uint8)
        xs, height = np.linspace(0, period, 24), rng.uniform(0, 2) * pitch
        signs = (1, -1) if pattern_type == "motif" or rng.sample_bernoulli(0.4) else (1,)
        wave = np.sin(xs / period * 2 * np.pi) * height
        curves = [np.stack([xs, k * pitch + s * wave], 1) for k in range(-2, 7) for s in signs]
        draw_polylines(tile, curves, (255, 255, 255), 1)
    repeats = size[1] // tile.shape[0] + 1, size[0] // tile.shape[1] + 1
    return np.tile(tile, repeats)[: size[1], : size[0]].astype(np.uint8)


def _draw_tint(
    canvas: Canvas, box: Box, hue: float, saturation: float, name: str, font: Font, rng: RandomGenerator
) -> None:
    part = canvas.get_region(box)
    size = part.shape[1], part.shape[0]
    drift, brightness = rng.choice([0, 0, 0.05, 0.3]), rng.uniform(0.86, 1)
    fade = rng.choice([0, 0, 0.3, 0.8])
    gradient = [
        [
            convert_hsv_to_rgb(hue + drift * x, saturation * (1 - fade * rng.random()), brightness)
            for x in range(3)
        ]
        for _ in range(2)
    ]
    color = cv2.resize(np.array(gradient, np.uint8), size)
    pattern = _render_pattern(size, name, font, rng)
    if rng.sample_bernoulli(0.2):
        texture = cv2.convertScaleAbs(rng.sample_smooth_noise((200, 80), (rng.randint(6, 40), 12)), alpha=120)
        pattern = np.asarray(cv2.addWeighted(pattern, 0.5, cv2.resize(texture, size), 0.7, 0))
    depth = rng.choice([0.02, 0.04, 0.06, 0.09, 0.12, 0.2, 0.28]) * rng.choice([-1, -1, 0.8])
    part[:] = cv2.addWeighted(color, 1, cv2.merge([pattern] * 3), depth, 0)


def render_security_paper(
    size: tuple[float, float], hue: float, name: str, font: Font, rng: RandomGenerator
) -> Canvas:
    """Render tinted paper of `size` in mm, usually with a clear band for the MICR line."""
    paper = sample_white(rng)
    canvas = Canvas(*size, paper)
    saturation = rng.choice([0.03, 0.08, 0.15, 0.25, 0.4]) * rng.uniform(0.7, 1.3)
    top = rng.sample_jittered(17.5, 1.5) if rng.sample_bernoulli(0.45) else 0
    bottom = size[1] - rng.sample_jittered(16, 1) if rng.sample_bernoulli(0.88) else size[1]
    _draw_tint(canvas, (0, top, size[0], bottom), hue, saturation, name, font, rng)
    shade = convert_hsv_to_rgb(hue, min(1, saturation * 1.3 + 0.05), rng.uniform(0.82, 0.97))
    if rng.sample_bernoulli(0.4):
        x, y = rng.uniform(70, 130), rng.uniform(40, 50)
        draw_logo(
            canvas, x, y, rng.uniform(10, 27), shade, convert_hsv_to_rgb(hue, saturation * 0.7, 0.98), rng
        )
    elif rng.sample_bernoulli(0.25):
        _draw_outline_emblem(
            canvas, convert_hsv_to_rgb(hue, rng.uniform(0.1, 0.7), rng.uniform(0.5, 0.9)), rng
        )
    if rng.sample_bernoulli(0.15):
        line = render_text(name, font)
        canvas.draw_text_mask(
            line, 100, rng.uniform(40, 70), rng.uniform(6, 16), shade, align="center", max_width=180
        )
    if rng.sample_bernoulli(0.2):
        xs, count = np.linspace(0, rng.uniform(60, size[0]), 7), rng.randint(8, 22)
        first, second = rng.numpy_rng.uniform(48, bottom, (2, 7))
        curves = [
            interpolate_spline(np.stack([xs, first + (second - first) * t], 1))
            for t in np.linspace(0, 1, count)
        ]
        canvas.draw_strokes(curves, convert_hsv_to_rgb(hue, 0.35, rng.uniform(0.7, 0.9)))
    if rng.sample_bernoulli(0.07):
        band = (
            (0, 0, rng.uniform(3, 8), bottom)
            if rng.sample_bernoulli(0.5)
            else (0, 0, size[0], rng.uniform(1, 4))
        )
        canvas.fill_box(band, convert_hsv_to_rgb(hue, 0.8, 0.8))
    return canvas


def draw_void_panel(canvas: Canvas, box: Box, hue: float, font: Font, rng: RandomGenerator) -> None:
    brightness = rng.uniform(0.68, 0.97)
    canvas.fill_box(
        box, convert_hsv_to_rgb(hue + rng.choice([0, 0, 0.4]), rng.uniform(0.02, 0.35), brightness)
    )
    if rng.sample_bernoulli(0.3):
        height = (box[3] - box[1]) * 0.6
        ink = convert_hsv_to_rgb(hue, 0.2, brightness * rng.uniform(0.7, 0.95))
        canvas.draw_text_mask(
            render_text("VOID", font), box[0] + 3, box[3] - 2, height, ink, max_width=box[2] - box[0] - 5
        )


def draw_barcode(canvas: Canvas, box: Box, cells: tuple[int, int], rng: RandomGenerator) -> None:
    """Draw a grid of `cells` random bits, which resembles a bar code or a QR code."""
    size = round((box[2] - box[0]) * PIXELS_PER_MM), round((box[3] - box[1]) * PIXELS_PER_MM)
    bits = rng.numpy_rng.integers(0, 2, cells[::-1], np.uint8) * np.uint8(255)
    canvas.blend_mask(
        np.asarray(cv2.resize(bits, size, interpolation=cv2.INTER_NEAREST)), *box[:2], (20, 20, 20)
    )
