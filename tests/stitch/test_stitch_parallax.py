# SPDX-License-Identifier: LGPL-2.1-or-later
"""Two cameras that stand apart, in a rendered room with straight lines and a figure that walks."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
import pytest
from pipeline import read_picture
from rigs import Camera, feed, get_warnings, stitch, turn
from scenes import add_noise

# In metres. The cameras are 1.2 above the floor.
WALL, FLOOR, BASELINE = 9, 1.2, 0.12
CAMERAS = [Camera(turn(yaw, -6), 420, (480, 360)) for yaw in (-17, 17)]
RED, GREEN = (0, 0, 255), (0, 230, 0)


@dataclass
class Figure:
    """A green board that stands on the floor."""

    x: float
    z: float = 3
    width: float = 0.3
    height: float = 1.5


def paint_room(camera, left, pictures):
    """The rays' slopes, where they end in x and z, and what they show there."""
    rays = camera.to_rays(camera.get_pixels(step=0.5) - 0.25)
    across, down = np.float32(rays[..., 0] / rays[..., 2]), np.float32(rays[..., 1] / rays[..., 2])
    z = FLOOR / np.maximum(down, FLOOR / WALL)
    x, y, is_wall = left + across * z, down * z, down <= FLOOR / WALL

    def read(picture, u, v):
        return cv2.remap(picture, *np.float32([u, v]), cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)

    wall = read(pictures[0], 900 + 100 * x, 700 + 100 * y)
    gray = np.where(is_wall, wall, read(pictures[1], 900 + 200 * x, 200 * z))
    return across, down, x, z, np.float32(np.dstack([gray] * 3))


@pytest.fixture(scope="module")
def room(photos):
    """The empty room from each camera. Only lines and figures have colour."""
    pictures = [
        cv2.resize(read_picture(photos / name, cv2.IMREAD_GRAYSCALE), (1800, 1000)) * 0.7 + 30
        for name in ("building.jpg", "aero1.jpg")
    ]
    return [paint_room(CAMERAS[i], (i - 0.5) * BASELINE, pictures) for i in range(2)]


def film_room(room, index, figure=None, lines=()):
    """Each line lies on the floor, and is z = a x + b."""
    across, down, x, z, empty = room[index]
    frame = empty.copy()
    for a, b in lines:
        frame[(down > FLOOR / WALL) & (abs(z - a * x - b) < 0.008 * z * z)] = RED
    if figure:
        x, y = (index - 0.5) * BASELINE + across * figure.z - figure.x, FLOOR - down * figure.z
        frame[(abs(x) < figure.width / 2) & (y > 0) & (y < figure.height)] = GREEN
    return np.uint8(cv2.resize(frame, CAMERAS[index].size, interpolation=cv2.INTER_AREA))


def stitch_room(room, figures, properties="", lines=(), noise=0):
    clips = [[film_room(room, i, figure, lines) for figure in figures] for i in range(2)]
    clips = [add_noise(clip, noise, seed=i) if noise else clip for i, clip in enumerate(clips)]
    frames, log = stitch([feed(i, clip, rate=10) for i, clip in enumerate(clips)], properties)
    assert get_warnings(log) == []
    return frames


def trace_line(frame):
    """The red line's row in each of the output's columns, less that of a straight line."""
    redness = (np.int32(frame[..., 2]) - frame[..., 1] - 40).clip(0)[:, 30:-30]
    columns = np.flatnonzero(redness.sum(axis=0) > 200)
    assert len(columns) > 0.6 * frame.shape[1]
    rows = np.arange(len(frame)) @ redness[:, columns] / redness[:, columns].sum(axis=0)
    return rows - np.polyval(np.polyfit(columns, rows, 1), columns)


@pytest.mark.parametrize("line", [(0.35, 3.4), (-0.35, 3.0)])
def test_a_line_on_the_floor_is_neither_broken_nor_bent(room, line):
    def measure(parallax):
        rows = trace_line(stitch_room(room, [None], f"parallax={parallax}", [line])[0])
        return np.abs(rows[16:] - rows[:-16]).max(), np.abs(rows).max()

    (step, bend), (fixed_step, fixed_bend) = measure(True), measure(False)
    print(f"step {step:.2f}, bend {bend:.2f} px; fixed: {fixed_step:.2f}, {fixed_bend:.2f}")
    assert step < min(0.6, 0.6 * fixed_step)
    assert bend < min(0.8, fixed_bend)


def measure_figure(frame):
    """The figure's least and greatest width over its rows, and the number of its parts."""
    is_green = np.int32(frame[..., 1]) - frame[..., 2] > 60
    rows = np.flatnonzero(is_green.any(axis=1))
    widths = is_green[rows[0] + 8 : rows[-1] - 8].sum(axis=1)
    return widths.min(), widths.max(), cv2.connectedComponents(np.uint8(is_green))[0] - 1


BY_HAND = "sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,262,0,1,0"


@pytest.mark.parametrize("placement", ["", BY_HAND], ids=["calibrated", "by hand"])
@pytest.mark.parametrize("figure", [{}, {"z": 1.6, "width": 0.04}], ids=["wide", "thin and near"])
def test_a_figure_that_crosses_is_never_cut_or_doubled(room, figure, placement):
    """The thin figure is narrower than its parallax, so a seam could miss it twice."""
    depth, width = Figure(0, **figure).z, Figure(0, **figure).width
    figures = [None] + [Figure(x * depth, **figure) for x in np.linspace(-0.3, 0.3, 21)]
    expected = 420 * width / depth

    def count_damaged(parallax):
        frames = stitch_room(room, figures, f"parallax={parallax} {placement}")[1:]
        shapes = [
            measure_figure(f) if (np.int32(f[..., 1]) - f[..., 2] > 60).sum() > 200 else (0, 0, 0)
            for f in frames
        ]
        return sum(
            a < 0.92 * expected - 1.5 or b > 1.3 * expected + 2 or c != 1 for a, b, c in shapes
        )

    assert count_damaged(parallax=True) == 0
    assert count_damaged(parallax=False) > 0


def test_a_still_scene_gives_a_still_picture(room):
    frames = stitch_room(room, [Figure(0.05)] * 6)
    assert all(np.array_equal(frame, frames[0]) for frame in frames)


def test_noise_moves_neither_the_seam_nor_the_alignment(room):
    """The noise alone peaks near 5.5 levels. The figure's edge has 40 for each pixel it moves."""
    frames = stitch_room(room, [Figure(0.05)] * 12, noise=3)
    blurred = [cv2.GaussianBlur(np.float32(frame), (0, 0), 2) for frame in frames]
    assert max(np.abs(frame - blurred[0]).max() for frame in blurred) < 8


def test_the_room_stays_put_while_a_figure_crosses(room):
    figures = [None] + [Figure(x) for x in np.linspace(-0.9, 0.9, 19)]
    frames = stitch_room(room, figures)
    for before, after in pairwise(frames[1:]):
        is_green = np.any([np.int32(f[..., 1]) - f[..., 2] > 30 for f in (before, after)], axis=0)
        is_far = cv2.dilate(np.uint8(is_green), np.ones((81, 81))) == 0
        change = cv2.blur(cv2.absdiff(before, after)[..., 0], (15, 15))
        assert change[is_far].max() < 5


def test_cameras_that_are_placed_by_hand_keep_their_geometry(room):
    (frame,) = stitch_room(room, [None], f"{BY_HAND} blend=none match-exposure=false")
    left, right = (film_room(room, i) for i in range(2))
    is_left = np.pad((frame[:, :480] == left).all(axis=2), [(0, 0), (0, 262)])
    is_right = np.pad((frame[:, 262:] == right).all(axis=2), [(0, 0), (262, 0)])
    assert (is_left | is_right).all()
