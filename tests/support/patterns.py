# SPDX-License-Identifier: LGPL-2.1-or-later
"""Seeded scenes that repeat: pages, forms, tiles, bricks, blinds and facades.

Each painter draws its pattern by `layout`, and what does not repeat by `content`. So two scenes
with one layout differ only as two pages of one book do. Scenes are drawn at twice their size.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scenes import add_noise, blur, flat, pose, render, shift

LETTERS = list("aaabcddeeeefghiiiklmnnooprrssttuvwy")


def make_word(rng):
    return "".join(rng.choice(LETTERS, rng.integers(2, 9)))


def write(picture, text, place, size, font=cv2.FONT_HERSHEY_SIMPLEX):
    thickness = max(1, round(size / 16))
    cv2.putText(picture, text, tuple(map(int, place)), font, size / 30, 30, thickness, cv2.LINE_AA)


def paint_page(size, layout, content):
    page, spacing = flat(size, 240), layout.uniform(30, 48)
    has_columns, has_heading = layout.random(2) < 0.3
    if has_heading:
        write(page, make_word(layout).upper(), (size[0] / 3, 55), 40)
    for y in np.arange(70 + spacing, size[1] - 50, spacing):
        text = " ".join(make_word(content) for _ in range(size[0] // 40))
        for index, part in enumerate(text if has_columns else [text]):
            write(page, part, (50 + 0.55 * spacing * index, y), 0.7 * spacing)
    page[:, -50:] = 240
    return page


def paint_form(size, layout, content):
    form, spacing = flat(size, 240), layout.uniform(36, 70)
    rows = np.int32(np.arange(120, size[1] - 50, spacing))
    for y in rows:
        form[y : y + 3, 50:-50] = 60
    if layout.random() < 0.6:
        for x in np.linspace(50, size[0] - 52, layout.integers(2, 8)).astype(int):
            form[rows[0] : rows[-1], x : x + 3] = 60
    write(form, f"{make_word(content)} {make_word(content)} {make_word(content)}", (60, 85), 44)
    for y in rows[1:] if layout.random() < 0.5 else []:
        write(form, make_word(content), (60, y - 8), 0.45 * spacing)
    return form


def fill_in(form, rng):
    height, width = form.shape
    for _ in range(rng.integers(8, 25)):
        place = rng.uniform([0.25 * width, 140], [0.75 * width, height - 60])
        write(form, make_word(rng), place, 34, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX)


def stain(picture, rng):
    """A few marks, as every real wall has."""
    marks = np.zeros(picture.shape, np.float32)
    for _ in range(picture.size // 60000):
        centre = rng.integers(picture.shape[::-1]).tolist()
        axes = rng.integers(6, 22, 2).tolist()
        cv2.ellipse(marks, centre, axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.25, 0.5), -1)
    return np.uint8(picture * (1 - blur(marks, 2)))


def divide(size, cell, stagger=0):
    """Each pixel's cell, as an index, and its place in that cell."""
    y, x = np.indices(size[::-1])
    row, down = np.divmod(y, cell[1])
    column, across = np.divmod(x + row % 2 * stagger, cell[0])
    return np.int32(row * 127 + column), across, down


def paint_cells(size, cell, stagger, layout, content):
    """Either the cells differ in brightness, or they are all alike but for some stains."""
    index, across, down = divide(size, cell, stagger)
    spread = layout.choice([0, 6, 14])
    shades = content.normal(150, spread, index.max() + 1)
    wall = np.where(np.minimum(across, down) < 5, layout.choice([40, 235]), shades[index])
    return np.uint8(wall) if spread else stain(wall, content)


def paint_tiles(size, layout, content):
    side = layout.uniform(30, 100)
    return paint_cells(size, (side, side * layout.choice([1, 1.6])), 0, layout, content)


def paint_bricks(size, layout, content):
    width = layout.uniform(56, 120)
    return paint_cells(size, (width, width / 2.5), width / 2, layout, content)


def paint_blinds(size, layout, content):
    period = layout.uniform(16, 50)
    _, across, down = divide(size, (layout.uniform(200, 500), period))
    return stain(np.where(across < 5, 60, 90 + 130 * down / period), content)


def paint_facade(size, layout, content):
    cell = layout.uniform([60, 70], [130, 140])
    index, across, down = divide(size, cell)
    count = index.max() + 1
    curtains = content.uniform(0.3, 0.8, count) * (content.random(count) < layout.uniform(0.1, 0.5))
    glass = np.where(down < curtains[index] * cell[1], 130, 50)
    is_window = (abs(across / cell[0] - 0.5) < 0.3) & (abs(down / cell[1] - 0.5) < 0.3)
    is_frame = abs(across - cell[0] / 2) < 2
    return np.uint8(np.where(is_window, np.where(is_frame, 220, glass), 180))


PAPERS = {"page": paint_page, "form": paint_form}
WALLS = {
    "tiles": paint_tiles,
    "bricks": paint_bricks,
    "blinds": paint_blinds,
    "facade": paint_facade,
}
KINDS = PAPERS | WALLS


@dataclass
class Case:
    reference: np.ndarray
    right: np.ndarray  # a view of the reference's scene
    wrong: np.ndarray  # the same view of another scene with that layout
    truth: np.ndarray


def make_case(kind, seed, size=(400, 300)):
    """A paper is the whole reference. A wall goes on beyond it. Half of the views are near it."""
    rng = np.random.default_rng([seed, 0])
    size = size[::-1] if kind in PAPERS else size
    margin = 0 if kind in PAPERS else size[0] // 2
    whole = (size[0] + 2 * margin, size[1] + 2 * margin)
    own, other = (
        KINDS[kind](
            (2 * whole[0], 2 * whole[1]),
            np.random.default_rng([seed, 1]),
            np.random.default_rng([seed, content]),
        )
        for content in (2, 3)
    )
    reference = cv2.resize(own, whole, interpolation=cv2.INTER_AREA)
    reference = reference[margin : margin + size[1], margin : margin + size[0]]

    if seed % 2:
        motion = {"roll": rng.uniform(-3, 3), "offset": rng.uniform(-10, 10, 2)}
    else:
        motion = {
            "zoom": rng.uniform(0.75, 1.15),
            "roll": rng.uniform(-20, 20),
            "tilt": rng.uniform(0, 30),
            "axis": rng.uniform(0, 180),
            "offset": rng.uniform(-0.12, 0.12, 2) * size,
        }
    truth = pose(reference, size, **motion)
    background, softness = flat(size, rng.choice([240, 110])), rng.choice([0, 0.6, 1.1])
    views = []
    for scene in own, other:
        if kind == "form":
            fill_in(scene, rng)
        small = cv2.resize(scene, whole, interpolation=cv2.INTER_AREA)
        views.append(blur(render(small, truth @ shift(-margin, -margin), background), softness))
    gain = rng.uniform(0.7, 1)
    frames = add_noise([gain * view + 10 for view in views], rng.uniform(1, 4), seed)
    return Case(add_noise([reference], 1, seed + 1)[0], *frames, truth)
