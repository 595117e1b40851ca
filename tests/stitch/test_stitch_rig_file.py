# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rig file of cudastitch: what it means, when it is written, and what is refused."""

import os
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from pipeline import DATA, read_picture, try_launch
from rigs import (
    HARD_SEAMS,
    RIG,
    Camera,
    SavedRig,
    Wall,
    feed,
    feed_all,
    get_warnings,
    stitch,
    turn,
)

SAMPLE = DATA / "three-cameras.rig"
TEXT = SAMPLE.read_text()
CAMERAS = [
    Camera(size=(160, 120)),
    Camera(size=(120, 120), aspect=4 / 3),
    Camera(size=(160, 120), lens="fisheye", focal=110),
]


def draw_positions(size, scale=1):
    """A frame whose blue is its x and whose green is its y. Red marks what the camera shows."""
    x, y = (np.arange(side * scale) // scale for side in size)
    return np.uint8(np.dstack([*np.meshgrid(x, y), np.full((len(y), len(x)), 255)]))


def show_positions(index, path=SAMPLE, scale=1, size=None, properties=""):
    camera = CAMERAS[index]
    branch = feed(index, [draw_positions(camera.size, scale)], replace(camera, lens=None))
    return stitch([branch], f"location={path} {HARD_SEAMS} {properties}", size)[0][0]


def measure_offset(index, shown, to_canvas=lambda points: points):
    """The mean offset, in pixels, between the output and the geometry in the sample file."""
    inside = cv2.erode(shown[..., 2], np.ones((7, 7)), borderValue=0) == 255
    assert inside.mean() > 0.05
    expected = SavedRig(CAMERAS, SAMPLE).to_output(index, np.float64(shown[inside][:, :2]))
    residuals = expected - to_canvas(np.argwhere(inside)[:, ::-1])
    assert np.abs(residuals).max() < 1.3
    return np.abs(residuals.mean(axis=0)).max()


@pytest.fixture(scope="module")
def shapes():
    return Wall(read_picture(DATA / "shapes.png", cv2.IMREAD_COLOR), 500)


def film_two(shapes, yaws=(-9, 9)):
    return feed_all(shapes, [Camera(turn(yaw), 500, (320, 240)) for yaw in yaws])


@pytest.mark.parametrize("index", range(len(CAMERAS)))
def test_the_sample_keeps_its_geometry(index):
    shown = show_positions(index)
    assert shown.shape[:2] == (150, 420)
    assert measure_offset(index, shown) < 0.05


def test_a_camera_of_another_size_keeps_its_place():
    for index in 0, 2:
        assert measure_offset(index, show_positions(index, scale=2)) < 0.05


def test_the_canvas_is_fitted_into_another_size():
    shown = show_positions(0, size=(840, 400))
    assert measure_offset(0, shown, lambda points: (points - [0.5, 50.5]) / 2) < 0.05


def test_another_projection_makes_a_new_canvas():
    assert show_positions(0, properties="projection=cylindrical").shape[:2] == (150, 420)
    assert show_positions(0, properties="projection=perspective").shape[1] > 600


def test_a_camera_of_another_shape_is_warned_of():
    _, log = stitch([feed(0, [draw_positions((160, 90))])], f"location={SAMPLE}")
    (warning,) = get_warnings(log)
    assert all(part in warning for part in ["sink_0", "160x120", "160x90"])


def test_a_second_run_gives_the_same_pixels_without_features(shapes, monkeypatch):
    monkeypatch.setenv("GST_DEBUG", "cudastitch:5")
    monkeypatch.setenv("GST_DEBUG_NO_COLOR", "1")
    first, first_log = stitch(film_two(shapes), f"location={RIG}")
    written = Path(RIG).stat()
    second, second_log = stitch(film_two(shapes), f"location={RIG}")

    assert first.shape[2] > 450
    assert np.array_equal(first, second)
    assert " features" in first_log
    assert " features" not in second_log
    assert (Path(RIG).stat().st_ino, Path(RIG).stat().st_mtime_ns) == (
        written.st_ino,
        written.st_mtime_ns,
    )
    assert [path.name for path in Path().glob("rig*")] == [RIG]


def test_a_pad_that_the_file_lacks_is_placed_and_saved(shapes):
    two, _ = stitch(film_two(shapes, (-14, 0)), f"location={RIG}")
    branches = film_two(shapes, (-14, 0, 14))

    left_out, log = stitch(branches, f"location={RIG} calibrate=off")
    (warning,) = get_warnings(log)
    assert "sink_2 has no place" in warning
    assert np.array_equal(left_out, two)

    Path(RIG).write_text(Path(RIG).read_text().replace("[sink_1]", "[sink_1]\nserial=17"))
    three, log = stitch(branches, f"location={RIG}")
    assert (three.shape[2] > two.shape[2] + 100, get_warnings(log)) == (True, [])
    assert "serial=17" in Path(RIG).read_text()
    assert np.array_equal(stitch(branches, f"location={RIG} calibrate=off")[0], three)


def test_files_as_people_save_them():
    edited = "# A note\n" + TEXT.replace("[sink_1]", "[notes]\nby=me\n\n[sink_1]\nserial=17")
    variants = [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "  \r\n").replace("=", " = ").rstrip().encode(),
        (edited + "# Gr\xfc\xdfe\n").encode("latin-1"),
    ]
    expected = show_positions(1)
    for variant in variants:
        Path(RIG).write_bytes(variant)
        assert np.array_equal(show_positions(1, RIG), expected)


def assert_refused(path, cause):
    result = try_launch(f"cudastitch location={path} ! fakesink")
    assert result.returncode != 0
    assert f'"{path}"' in result.stdout
    assert cause in result.stdout


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version=1", "version=2", "version 2"),
        ("version=1", "", "version in [rig]: it is missing"),
        ("[rig]", "%s%n <rig>", "damaged"),
        ("sink_", "camera_", "no camera"),
        ("focal-length=151.5", "focal-length=nan", "focal-length in [sink_1]"),
        ("focal-length=151.5", "focal-length=1e300", "too large"),
        ("focal-length=151.5", "focal-length=-151.5", "must be positive"),
        ("focal-length=151.5", "focal-length=151,5", "focal-length in [sink_1]"),
        ("bend=-0.125", "bend=-2", "bend in [sink_1]"),
        ("size=120 120", "size=120 0", "size in [sink_1]"),
        ("rotation=0.707", "rotation=0.807", "not a rotation"),
        (" 0 1 0 -0.707", " 0 -1 0 -0.707", "not a rotation"),
        ("lens=fisheye", "lens=zoom", "expected none, pinhole, fisheye, unified"),
        ("camera-matrix=110", "camera-matrix=0", "camera-matrix in [sink_2]"),
        ("lens=fisheye", "lens=fisheye\nrim=80 60 0", "rim in [sink_2]"),
        ("[sink_1]", "[sink_0 back]", "[sink_0 back] needs [sink_0], and no other camera"),
        ("cylindrical\n", "cylind", "projection in [canvas]"),
    ],
)
def test_damaged_files_are_refused(old, new, cause):
    assert old in TEXT
    Path(RIG).write_text(TEXT.replace(old, new))
    assert_refused(RIG, cause)


def test_other_files_are_refused():
    Path("folder").mkdir()
    Path("empty").touch()
    Path("huge").write_bytes(b"#" * (2 << 20))
    os.mkfifo("pipe")
    assert_refused("folder", "a directory")
    assert_refused("empty", "empty")
    assert_refused("huge", "larger than 1 MiB")
    assert_refused("pipe", "not a regular file")
    assert_refused(DATA / "shapes.png", "not a text file")


def test_a_folder_that_cannot_be_written_is_reported_at_the_start():
    Path("file").touch()
    assert_refused("missing/rig.ini", "its folder does not exist")
    assert_refused("file/rig.ini", "Not a directory")
