# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudahomography without a detector. Other programs run their streams this way too."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from motion import assert_found, assert_right_or_lost, corner_errors, register, valid_frames
from patterns import KINDS
from pipeline import source, try_launch
from scenes import SIZE, add_noise, between, blur, flat, pose, render, shaken_poses

FALLBACK = "features were used"


@pytest.fixture
def fallbacks(monkeypatch, tmp_path):
    """Counts the frames of the last run on which the flow was not enough."""
    monkeypatch.setenv("GST_DEBUG", "cudahomography:5")
    monkeypatch.setenv("GST_DEBUG_FILE", str(tmp_path / "debug.log"))
    return lambda: (tmp_path / "debug.log").read_text().count(FALLBACK)


def truths_for(mode, poses):
    return [between(poses[0] if mode == "first" else a, b) for a, b in pairwise(poses)]


@pytest.mark.parametrize("mode", ["first", "previous"])
@pytest.mark.parametrize("size", [(320, 240), (241, 427), (1921, 1079), (3840, 2160)])
def test_usual_frame_needs_no_features(gray, fallbacks, size, mode):
    scene = gray("graf1.png", (size[0] + 100, size[1] + 100))
    poses = shaken_poses(scene, 4, size)
    frames = add_noise([render(scene, truth, flat(size)) for truth in poses], 1)
    results = register(frames, f"mode={mode}", detector=None)
    errors = corner_errors(results[1:], frames[0], truths_for(mode, poses))

    assert errors.max() < 0.06 * max(size[0] / 640, 1)
    assert all(e < 3 * r["uncertainty"] for e, r in zip(errors, results[1:], strict=True))
    assert results[0]["valid"] == (mode == "first")
    assert fallbacks() == 0


@pytest.mark.parametrize("mode", ["first", "previous"])
@pytest.mark.parametrize("jump", [{"offset": (150, 40)}, {"roll": 40}, {"zoom": 1.6}], ids=str)
def test_large_jump_is_followed(gray, fallbacks, jump, mode):
    scene = gray("graf1.png")
    poses = [pose(scene), pose(scene), pose(scene, **jump), pose(scene, **jump)]
    frames = add_noise([render(scene, truth) for truth in poses], 1)
    results = register(frames, f"mode={mode}", detector=None)

    assert_found(results[1:], frames[0], truths_for(mode, poses), 1)
    assert fallbacks() == 1


def test_flash_is_bridged_and_a_cut_is_not(gray):
    scene = gray("building.jpg", (360, 280))
    poses = shaken_poses(scene, 5)
    frames = [render(scene, truth) for truth in poses] + [gray("fruits.jpg", SIZE)] * 2
    frames[2] = flat(level=255)
    results = register(frames, "mode=previous", detector=None)

    assert valid_frames(results) == [1, 3, 4, 6]
    assert_found(results[3:4], frames[0], [between(poses[1], poses[3])], 0.1)


def test_frames_of_unequal_blur(gray):
    scene = gray("building.jpg", (360, 280))
    poses = shaken_poses(scene, 6)
    frames = add_noise(
        [blur(render(scene, truth), 4 * (n % 2)) for n, truth in enumerate(poses)], 1
    )

    assert_found(
        register(frames, "mode=previous", detector=None)[1:],
        frames[0],
        truths_for("previous", poses),
        1.5,
    )


def assert_no_slip(pattern, rng, mode):
    """The shake is of the order of the pattern's period."""
    scene = cv2.resize(pattern, (480, 360), interpolation=cv2.INTER_AREA)
    poses = [pose(scene, roll=rng.normal(0, 0.3), offset=rng.normal(0, 6, 2)) for _ in range(8)]
    frames = add_noise([render(scene, truth) for truth in poses], 1)
    results = register(frames, f"mode={mode}", detector=None)[1:]

    assert_right_or_lost(results, frames[0], truths_for(mode, poses), 2)


@pytest.mark.parametrize("mode", ["first", "previous"])
@pytest.mark.parametrize("kind", KINDS)
def test_pattern_does_not_slip_by_a_period(kind, mode):
    rng = np.random.default_rng(1)
    assert_no_slip(KINDS[kind]((1200, 900), rng, rng), rng, mode)


@pytest.mark.parametrize("seed", range(3))
def test_dense_text_does_not_slip_by_a_line(seed):
    """At half the resolution, one line of it looks much like the next."""
    rng = np.random.default_rng(seed)
    letters = rng.integers(0, 2, (300, 400)) * (np.arange(300) % 12 < 5)[:, None]
    page = np.kron(np.uint8(240 - 200 * letters), np.ones((3, 3), np.uint8))
    assert_no_slip(page, rng, "previous")


@pytest.mark.parametrize("options", ["refine=false", "reference-location=reference.png"])
def test_what_needs_features_says_so(gray, options):
    cv2.imwrite("reference.png", gray("graf1.png", SIZE))
    result = try_launch(
        f"{source([flat()])} ! cudavisionupload ! cudahomography {options} ! fakesink"
    )

    assert result.returncode != 0
    assert "cudasift" in result.stdout
    assert "needs features" in result.stdout


def test_a_source_of_any_format_is_asked_for_one_that_can_be_read():
    line = "videotestsrc num-buffers=2 ! cudavisionupload ! cudahomography ! fakesink"
    result = try_launch(line)
    assert result.returncode == 0, result.stdout
