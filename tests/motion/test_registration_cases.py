# SPDX-License-Identifier: LGPL-2.1-or-later
"""Input on which matching descriptors alone gives a wrong result, or none."""

import re

import cv2
import numpy as np
import pytest
from motion import (
    assert_found,
    assert_right_or_lost,
    count_keypoints,
    find,
    locate,
    register,
    valid_frames,
)
from pipeline import launch, read_frames, source
from scenes import (
    SIZE,
    add_noise,
    between,
    blur,
    fade,
    flat,
    pose,
    render,
    shaken_poses,
    shift,
    stretch,
    with_captions,
    with_clock,
)

pytestmark = pytest.mark.usefixtures("_surf")


def test_matches_are_one_to_one(gray):
    """Each keypoint of the reference has six copies in the frame."""
    tile = np.pad(gray("graf1.png", (96, 96)), 32, constant_values=128)
    frames = [np.pad(tile, ((0, 160), (0, 320)), constant_values=128), np.tile(tile, (2, 3))]
    in_reference = count_keypoints(frames)[0]

    assert in_reference / 2 < register(frames)[1]["matches"] <= in_reference


@pytest.mark.heavy
def test_large_reference_seen_small(gray):
    reference = cv2.resize(gray("starry_night.jpg"), (1880, 1500), interpolation=cv2.INTER_CUBIC)
    truths = [
        pose(reference, zoom=width / 1880, roll=roll)
        for width in (240, 160, 120)
        for roll in (0, 20)
    ]
    results = find(reference, [render(reference, truth) for truth in truths], "track=false")

    assert_found(results, reference, truths, 2)


def test_small_reference_seen_large(gray):
    original, reference = gray("starry_night.jpg"), gray("starry_night.jpg", (120, 96))
    size = (560, 448)
    truths = [
        pose(reference, size, zoom=zoom, roll=roll) for zoom, roll in [(2, 20), (3, -10), (4.5, 0)]
    ]
    shrink = stretch(120 / original.shape[1], 96 / original.shape[0])
    frames = [render(original, truth @ shrink, flat(size)) for truth in truths]

    assert_found(find(reference, frames, "track=false"), reference, truths, 2)


@pytest.mark.parametrize("shape", ["row", "column", "diagonal", "spot"])
def test_texture_that_does_not_fix_a_homography(gray, shape):
    """All texture is in a band 6 px wide, or in one small spot."""
    y, x = np.mgrid[-140:140, -180:180] + 0.5
    textured = {
        "row": abs(y) < 3,
        "column": abs(x) < 3,
        "diagonal": abs(0.6 * x - 0.8 * y) < 3,
        "spot": np.hypot(x + 60, y + 40) < 20,
    }[shape]
    scene = np.where(textured, cv2.equalizeHist(gray("board.jpg", (360, 280))), np.uint8(128))
    poses = shaken_poses(scene, 12)
    frames = add_noise([render(scene, truth) for truth in poses], 1)
    assert min(count_keypoints(frames)) >= 10

    truths = [between(poses[0], truth) for truth in poses]
    assert_right_or_lost(register(frames), frames[0], truths, 3)


def test_outline_is_convex(gray):
    """Only a scrap of the reference shows, and it is bent, so the best fit to it is wild."""
    reference = gray("graf1.png", (400, 320))
    rng = np.random.default_rng(1)
    y, x = np.float32(np.mgrid[-120:120, -160:160])
    frames = [reference[40:280, 40:360]]
    for _ in range(20):
        centre, bend = rng.uniform([70, 70], [330, 250]), rng.normal(0, 0.004, 2)
        depth = np.maximum(1 + bend[0] * x + bend[1] * y, 0.1)
        columns, rows = np.float32(x / depth + centre[0]), np.float32(y / depth + centre[1])
        bent = cv2.remap(reference, columns, rows, cv2.INTER_LINEAR)
        frames.append(np.where(np.hypot(x, y) < 45, bent, np.uint8(128)))
    results = find(reference, frames)

    def is_convex(result):
        return cv2.isContourConvex(np.float32(locate(result, reference)))

    assert results[0]["valid"]
    assert [index for index in valid_frames(results) if not is_convex(results[index])] == []


@pytest.mark.parametrize(
    ("reference", "detector"), [("frame", "cudasurf"), ("frame", None), ("file", "cudasurf")]
)
@pytest.mark.parametrize("cover", ["cap", "hand", "poster"])
def test_clock_does_not_outvote_a_covered_lens(gray, cover, reference, detector):
    view = gray("building.jpg", SIZE)
    covered = {
        "cap": flat(level=12),
        "hand": fade(blur(gray("orange.jpg", SIZE), 12), 0.5),
        "poster": gray("fruits.jpg", SIZE),
    }[cover]
    scenes = add_noise([view] * 2 + [covered] * 4 + [view], 2)
    frames = [with_clock(scene, second) for second, scene in enumerate(scenes)]
    results = (
        find(frames[0], frames) if reference == "file" else register(frames, detector=detector)
    )

    assert valid_frames(results) == [0, 1, 6]


def test_two_captions_do_not_outvote_a_covered_lens(gray, optional_detector):
    view = gray("building.jpg", SIZE)
    covers = [flat(level=12), blur(view, 25), gray("fruits.jpg", SIZE)]
    frames = [with_captions(scene) for scene in add_noise([view, *covers, view], 2)]

    assert valid_frames(register(frames, detector=optional_detector)) == [0, 4]


@pytest.mark.parametrize(
    ("pattern", "period", "roll", "step", "noise"),
    [
        ("chessboard", 12, 0, (1, 0), 0),
        ("chessboard", 20, 10, (1, 0), 1),
        ("dots", 20, 0, (1, 1), 1),
        ("bricks", 16, 0, (1, 0), 1),
    ],
)
def test_repeating_pattern(pattern, period, roll, step, noise, optional_detector):
    """A half turn, or a shift by one period, fits the pixels as well as the true motion does."""
    (row, column), (y, x) = np.divmod(np.mgrid[:280, :360], period)
    is_light = {
        "chessboard": (row + column) % 2 == 0,
        "dots": np.hypot(x - period / 2, y - period / 2) > period / 4,
        "bricks": (y > 3) & ((x > 3) | ((row + column) % 2 == 1)),
    }[pattern]
    scene = np.where(is_light, np.uint8(255), np.uint8(0))
    poses = [pose(scene, roll=roll, offset=np.multiply(step, index)) for index in range(-5, 7)]
    frames = add_noise([render(scene, truth) for truth in poses], noise)
    results = register(frames, "mode=previous", detector=optional_detector)[1:]

    assert_right_or_lost(results, frames[0], [shift(*step)] * len(results), 3)


# Pixels of 16/11 are wide, so fewer of them span the same view.
TO_WIDE_PIXELS = stretch(11 / 16, 1)
MOTIONS = {
    "translation": {"offset": (9, -6)},
    "similarity": {"offset": (9, -6), "roll": 30, "zoom": 0.9},
    "affine": {"offset": (9, -6), "roll": 30, "zoom": 0.9},
    "homography": {"offset": (9, -6), "roll": 30, "zoom": 0.9, "tilt": 20},
}


@pytest.mark.parametrize("model", MOTIONS)
def test_wide_pixels_against_a_square_reference(gray, model):
    reference = gray("graf1.png", SIZE)
    truth = TO_WIDE_PIXELS @ pose(reference, (384, 288), **MOTIONS[model])
    frame = render(reference, truth, flat((264, 288)))
    results = find(reference, [frame], f"model={model}", pixel_shape="16/11")

    assert_found(results, reference, [truth], 1)


@pytest.mark.parametrize("mode", ["first", "previous"])
@pytest.mark.parametrize("model", MOTIONS)
def test_wide_pixels_within_a_stream(gray, model, mode, optional_detector):
    scene = gray("graf1.png", (600, 480))
    poses = [TO_WIDE_PIXELS @ pose(scene, (384, 288), **motion) for motion in ({}, MOTIONS[model])]
    frames = [render(scene, truth, flat((264, 288))) for truth in poses]
    results = register(
        frames, f"model={model} mode={mode}", pixel_shape="16/11", detector=optional_detector
    )

    assert_found(results[1:], frames[0], [between(*poses)], 1)


def test_rectified_frame_has_the_pixel_shape_of_the_reference(gray):
    reference = gray("graf1.png", SIZE)
    cv2.imwrite("reference.png", reference)
    frame = render(reference, TO_WIDE_PIXELS @ pose(reference, (384, 288)), flat((264, 288)))
    printed = launch(
        f"-v {source([frame])} pixel-aspect-ratio=16/11 ! cudavisionupload ! cudasurf"
        " ! cudahomography reference-location=reference.png ! cudawarpperspective use-meta=true"
        " ! cudavisiondownload ! filesink name=out location=out.raw"
    )

    assert "pixel-aspect-ratio=(fraction)1/1" in re.findall(r"out\.GstPad:sink.*", printed)[-1]
    (rectified,) = read_frames("out.raw", reference.shape)
    assert cv2.absdiff(blur(rectified, 1), blur(reference, 1)).mean() < 5
