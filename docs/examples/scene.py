# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws the demo's default scene: a poster on a table, seen at an angle."""

import random
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIZE = (1280, 960)
POSTER_SIZE = (800, 600)
# The poster's corners in the photograph: top left, top right, bottom right, bottom left.
QUAD = [(400, 130), (1110, 250), (1150, 880), (70, 640)]

INK, RED, BLUE = "#1d2433", "#c43d26", "#2b5fa3"
COLORS = [INK, RED, BLUE, "#f3ead8", "#f0b429", "#e9a79a"]
OVERSAMPLING = 2


def font(size: int) -> Any:
    try:
        return ImageFont.truetype("DejaVuSans-Bold.ttf", size)
    except OSError:
        return ImageFont.load_default()


def draw_tile(side: int, rng: random.Random) -> Any:
    # The keypoints are drawn in green, which shows best on dark backgrounds.
    background = rng.choice([INK, INK, BLUE, RED])
    figure, accent = rng.sample([color for color in COLORS if color != background], 2)
    tile = Image.new("RGB", (side, side), background)
    draw = ImageDraw.Draw(tile)

    def disc(x: float, y: float, radius: float, color: str) -> None:
        box = [x - radius, y - radius, x + radius, y + radius]
        draw.ellipse([side * edge for edge in box], color)

    motif = rng.randrange(5)
    if motif == 0:
        disc(0.5, 0.5, 0.42, figure)
        disc(0.5, 0.5, rng.uniform(0.08, 0.2), accent)
    elif motif == 1:
        disc(0, 0, 1, figure)
        disc(0.38, 0.38, rng.uniform(0.07, 0.16), accent)
    elif motif == 2:
        draw.polygon([(0, 0), (side, 0), (0, side)], figure)
        disc(0.7, 0.7, 0.11, accent)
    elif motif == 3:
        for x, y in (0.28, 0.28), (0.72, 0.28), (0.28, 0.72), (0.72, 0.72):
            disc(x, y, rng.uniform(0.06, 0.13), figure)
    else:
        disc(0.5, 0, 0.5, figure)
        disc(0.5, 1, 0.5, accent)
    return tile.rotate(90 * rng.randrange(4))


def draw_poster() -> Any:
    rng = random.Random(7)
    margin, side = 80, 180
    poster = Image.new("RGB", (2 * POSTER_SIZE[0], 2 * POSTER_SIZE[1]), INK)
    for row in range(4):
        for column in range(8):
            poster.paste(draw_tile(side, rng), (margin + column * side, margin + row * side))
    draw = ImageDraw.Draw(poster)
    draw.text((margin - 8, 810), "cudavision", "#5a6f9e", font(238))
    draw.rectangle([margin, 1090, poster.width - margin, 1110], RED)
    return poster


def draw_table(width: int, height: int) -> Any:
    rng = random.Random(1)
    grain = Image.frombytes("L", (10, 500), rng.randbytes(5000))
    grain = grain.resize((2 * width, 2 * height), Image.BICUBIC).rotate(-14, Image.BICUBIC)
    grain = grain.crop((width // 2, height // 2, width * 3 // 2, height * 3 // 2))
    dark, light = (Image.new("RGB", (width, height), color) for color in ("#b98d5f", "#d9b584"))
    return Image.composite(dark, light, grain)


def perspective_coefficients(quad: list[tuple[int, int]], width: int, height: int) -> list[float]:
    """Returns Pillow's coefficients for the map from the quad to a rectangle."""

    def cross(a: list[float], b: list[float]) -> list[float]:
        return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]

    def scaled(line: list[float], value: float, at: list[float], w: list[float]) -> list[float]:
        """Scales a row of the matrix so that it maps the point `at` to `value`."""

        def dot(row: list[float]) -> float:
            return sum(a * b for a, b in zip(row, at, strict=True))

        return [term * value * dot(w) / dot(line) for term in line]

    corners: list[list[float]] = [[x, y, 1] for x, y in quad]
    left, top, right, bottom = (cross(corners[i - 1], corners[i]) for i in range(4))
    # Each row of the matrix is the line on which one output coordinate is 0: the left side for x,
    # the top side for y, and the line through the vanishing points for w.
    horizon = cross(cross(left, right), cross(top, bottom))
    rows = scaled(left, width, corners[2], horizon) + scaled(top, height, corners[2], horizon)
    return [term / horizon[2] for term in rows + horizon[:2]]


def save_photograph(path: Path) -> None:
    size = (SIZE[0] * OVERSAMPLING, SIZE[1] * OVERSAMPLING)
    quad = [(x * OVERSAMPLING + 1, y * OVERSAMPLING + 1) for x, y in QUAD]
    poster = draw_poster().convert("RGBA")
    poster = poster.transform(
        size, Image.PERSPECTIVE, perspective_coefficients(quad, *poster.size), Image.BILINEAR
    )
    table = draw_table(*size)
    table.paste("#5c4228", (10, 22), poster.getchannel("A").filter(ImageFilter.GaussianBlur(18)))
    table.paste(poster, mask=poster)
    table.reduce(OVERSAMPLING).save(path, compress_level=1)


def save_side_by_side(before: Path, after: Path, detector: str, path: Path) -> None:
    width, height = POSTER_SIZE
    gap, caption = 16, 48
    sheet = Image.new("RGB", (2 * width + 3 * gap, height + gap + caption), "white")
    panels = {
        "Input": Image.open(before).resize(POSTER_SIZE, Image.LANCZOS),
        f"cudawarpperspective ! {detector} ! cudavisionoverlay": Image.open(after),
    }
    for index, (title, panel) in enumerate(panels.items()):
        left = gap + index * (width + gap)
        sheet.paste(panel, (left, caption))
        ImageDraw.Draw(sheet).text((left, 11), title, INK, font(22))
    sheet.save(path)
