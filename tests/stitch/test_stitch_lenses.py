# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudastitch on lenses that nobody has calibrated: wide ones, fisheyes and 360 cameras."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from fisheyes import film_360, film_circle, measure_sphere
from pipeline import read_picture, try_launch
from rigs import RIG, Camera, Sphere, feed, film, get_warnings, make_line, stitch, turn

SAVE = f"location={RIG}"


@pytest.fixture(scope="module")
def sphere(photos):
    return Sphere(photos)


@pytest.mark.parametrize(
    ("join", "degrees", "roll"), [(np.hstack, 190, 0), (np.hstack, 210, 180), (np.vstack, 200, 90)]
)
def test_a_360_camera_gives_the_whole_sphere(sphere, join, degrees, roll):
    frames, log = stitch([feed(0, [join(film_360(sphere, degrees, roll))])])
    assert get_warnings(log) == []
    assert measure_sphere(frames[0], sphere) > 0.9


def test_circles_at_the_top_of_a_wide_frame_lie_on_their_side(sphere):
    frame = np.pad(np.hstack(film_360(sphere, front=turn(roll=90))), [(0, 50), (0, 0), (0, 0)])
    assert measure_sphere(stitch([feed(0, [frame])])[0][0], sphere) > 0.9


def test_a_360_camera_is_saved_and_may_open_in_black(sphere):
    frame = np.hstack(film_360(sphere))
    frames, _ = stitch([feed(3, [0 * frame, frame, frame])], SAVE)
    assert measure_sphere(frames[-1], sphere) > 0.9
    assert "[sink_3 back]" in Path(RIG).read_text()

    frames, log = stitch([feed(3, [cv2.resize(frame, (1200, 600))])], f"{SAVE} calibrate=off")
    assert get_warnings(log) == []
    assert measure_sphere(frames[0], sphere) > 0.9


def test_a_360_camera_of_another_shape_than_its_file_is_placed_anew(sphere):
    frame = np.hstack(film_360(sphere))
    stitch([feed(0, [frame])], SAVE)
    frames, log = stitch([feed(0, [np.pad(frame, [(25, 25), (0, 0), (0, 0)])])], SAVE)
    assert len(get_warnings(log)) == 1
    assert measure_sphere(frames[0], sphere) > 0.9
    assert "[sink_0 back]" in Path(RIG).read_text()


@pytest.mark.parametrize("quarters", [1, 2])
def test_a_360_camera_follows_its_orientation_tag(sphere, quarters):
    stored = np.hstack([np.rot90(circle, quarters) for circle in film_360(sphere)])
    tag = f"taginject tags=image-orientation=rotate-{90 * quarters} ! cudavisionupload"
    frames, _ = stitch([feed(0, [stored]).replace("cudavisionupload", tag)])
    assert measure_sphere(frames[0], sphere) > 0.9


def test_the_pads_lens_overrides_the_files(sphere):
    branches = [feed(i, [film_circle(sphere, turn(180 * i), 195)]) for i in range(2)]
    stitch(branches, SAVE)
    ordinary = "sink_0::lens=ordinary sink_1::lens=ordinary"
    assert np.array_equal(stitch(branches, f"{SAVE} {ordinary}")[0], stitch(branches, ordinary)[0])


def test_the_pad_says_what_the_picture_does_not(sphere):
    frame = np.hstack(film_360(sphere))
    assert np.array_equal(stitch([feed(0, [frame])], "sink_0::lens=ordinary")[0][0], frame)
    without_black = np.maximum(frame, 90)
    assert np.array_equal(stitch([feed(0, [without_black])])[0][0], without_black)
    frames, _ = stitch([feed(0, [without_black])], "sink_0::lens=dual-fisheye")
    assert measure_sphere(frames[0], sphere) > 0.6


def test_a_360_camera_must_be_alone(sphere):
    branches = [feed(i, [np.hstack(film_360(sphere))]) for i in range(2)]
    result = try_launch(make_line(branches, "sink_1::lens=dual-fisheye"))
    assert result.returncode != 0
    assert "sink_1: with lens=dual-fisheye it must be the only camera" in result.stdout


@pytest.mark.parametrize("name", ["orange.jpg", "fruits.jpg", "starry_night.jpg"])
def test_two_round_things_on_black_are_no_360_camera(photos, name):
    half = cv2.resize(read_picture(photos / name, cv2.IMREAD_COLOR), (200, 200))
    half = half * cv2.circle(np.zeros_like(half), (100, 100), 55, (1, 1, 1), -1)
    frame = np.hstack([half, half[::-1]])
    assert np.array_equal(stitch([feed(0, [frame])])[0][0], frame)


@pytest.mark.parametrize("has_calibration", [True, False])
def test_two_fisheyes_with_a_black_rim(sphere, has_calibration):
    known = Camera(focal=194 / np.radians(97.5), size=(400, 400), lens="fisheye")
    circles = [film_circle(sphere, turn(yaw), 195) for yaw in (0, 180)]
    frames, log = stitch([feed(i, [c], has_calibration and known) for i, c in enumerate(circles)])
    assert get_warnings(log) == []
    assert measure_sphere(frames[0], sphere) > 0.95


def test_three_fisheyes_with_a_black_rim(sphere):
    circles = [film_circle(sphere, turn(yaw), 184) for yaw in (0, 120, 240)]
    frames, log = stitch([feed(i, [circle]) for i, circle in enumerate(circles)])
    assert get_warnings(log) == []
    assert measure_sphere(frames[0], sphere) > 0.9


@pytest.mark.parametrize(("degrees", "yaw"), [(125, 80), (160, 110)])
def test_wide_cameras_without_a_rim(sphere, degrees, yaw):
    """The angles are across the frame."""
    camera = Camera(focal=480 / np.radians(degrees), size=(480, 270), lens="fisheye")
    frames = [film(sphere, replace(camera, rotation=turn(i * yaw))) for i in range(2)]
    _, log = stitch([feed(i, [frame]) for i, frame in enumerate(frames)], SAVE)
    assert get_warnings(log) == []

    focal = Path(RIG).read_text().split("camera-matrix=")[1].split()[0]
    assert float(focal) == pytest.approx(camera.focal, rel=0.04)
