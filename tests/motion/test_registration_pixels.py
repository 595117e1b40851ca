# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the pixels add to the features, what they leave as it was, and the stated uncertainty."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from motion import LOG, assert_found, corner_errors, find, read_results, register, valid_frames
from pipeline import launch, source
from scenes import (
    SIZE,
    add_noise,
    between,
    blur,
    fade,
    flat,
    paste,
    pose,
    render,
    shaken_poses,
    with_clock,
)

pytestmark = pytest.mark.usefixtures("_surf")


@pytest.fixture(scope="module")
def poster(gray):
    return gray("graf1.png", SIZE)


def truths_for(mode, poses):
    """The truths of all frames but the first, from the frame that the mode makes the reference."""
    return [between(poses[0] if mode == "first" else a, b) for a, b in pairwise(poses)]


@pytest.mark.parametrize("mode", ["first", "previous"])
def test_soft_background_wins_over_a_sharp_subject(gray, mode, optional_detector):
    """The subject covers a fifth of the frame and has most of the keypoints."""
    background = fade(blur(gray("leuvenA.jpg", (360, 280)), 1.5), 0.6)
    subject = cv2.equalizeHist(gray("board.jpg", (140, 110)))
    poses = shaken_poses(background, 6)
    sways = [pose(subject, offset=(9 * step - 20, 10 - 4 * step)) for step in range(6)]
    layers = zip(sways, poses, strict=True)
    frames = add_noise([render(subject, sway, render(background, t)) for sway, t in layers], 1)

    by_features = register(frames, f"mode={mode} refine=false")[1:]
    assert_found(by_features, frames[0], truths_for(mode, sways), 6)
    assert_found(
        register(frames, f"mode={mode}", detector=optional_detector)[1:],
        frames[0],
        truths_for(mode, poses),
        1,
    )


def test_moving_view_wins_over_a_clock(gray, optional_detector):
    scene = fade(blur(gray("fruits.jpg", (400, 320)), 1.5), 0.4)
    poses = [pose(scene, offset=(7 * step, -4 * step)) for step in range(5)]
    views = add_noise([render(scene, truth) for truth in poses], 1)
    frames = [with_clock(view, second) for second, view in enumerate(views)]

    assert_found(
        register(frames, detector=optional_detector)[1:], frames[0], truths_for("first", poses), 2
    )


@pytest.mark.parametrize("blurred", ["frame", "reference"])
def test_heavy_blur_stands_on_its_features(gray, blurred):
    scene, size = gray("graf1.png", (600, 480)), (480, 360)
    poses = [pose(scene, size), pose(scene, size, roll=8, offset=(10, -5))]
    first, second = (render(scene, truth, flat(size)) for truth in poses)
    frames = [first, blur(second, 5)] if blurred == "frame" else [blur(first, 5), second]

    for properties in "refine=false", "":
        assert_found(register(frames, properties)[1:], first, [between(*poses)], 3)


def test_features_alone_decide_without_refine_and_after_the_download(poster):
    truths = [pose(poster, zoom=0.9, roll=roll, tilt=20) for roll in (0, 3, 60)]
    frames = add_noise([render(poster, truth) for truth in truths] + [flat()], 2)
    unrefined = find(poster, frames, "refine=false")
    launch(
        f"{source(frames)} ! cudavisionupload ! cudasurf ! cudavisiondownload ! video/x-raw"
        f" ! cudahomography reference-location=reference.png ! {LOG} ! fakesink"
    )

    assert_found(unrefined[:3], poster, truths, 1)
    assert not unrefined[3]["valid"]
    assert read_results() == unrefined


def test_refining_is_more_exact(poster):
    truths = [pose(poster, zoom=0.9, roll=50 * step, tilt=40, axis=30 * step) for step in range(6)]
    frames = add_noise([render(poster, truth) for truth in truths], 4)
    refined, unrefined = (
        corner_errors(find(poster, frames, f"refine={refine}"), poster, truths).mean()
        for refine in ("true", "false")
    )

    print(f"{refined:.3f} px with refine, and {unrefined:.3f} without")
    assert refined < unrefined < 2


@pytest.mark.parametrize("mode", ["first", "previous"])
@pytest.mark.parametrize("ignore", ["exclude=0,0,200,240", "mask-location=mask.png"])
def test_ignored_pixels_are_not_aligned(gray, ignore, mode, optional_detector):
    """A fixed panel covers most of the frame, so on the pixels it would win."""
    panel = (0, 0, 200, 240)
    cv2.imwrite("mask.png", paste(flat(level=255), flat(level=0), panel))
    scene = gray("graf1.png", (360, 280))
    poses = shaken_poses(scene, 6)
    frames = [paste(render(scene, truth), gray("board.jpg", SIZE), panel) for truth in poses]
    results = register(frames, f"mode={mode} model=similarity", ignore, detector=optional_detector)[
        1:
    ]

    assert_found(results, frames[0], truths_for(mode, poses), 0.5)
    assert min(result["coverage"] for result in results) > 0.5


def test_ignored_pixels_do_not_keep_a_view_valid(gray, poster, optional_detector):
    """Everything changes but the part that is ignored."""
    covered = paste(gray("baboon.jpg", SIZE), poster, (0, 0, 200, 240))
    results = register(
        [poster, poster, covered, covered],
        detection="exclude=0,0,200,240",
        detector=optional_detector,
    )

    assert valid_frames(results) == [0, 1]


def test_ransac_threshold_is_in_the_pixels_of_the_reference(gray):
    """At a quarter of the size, 3 is a strict limit, unlike the automatic threshold."""
    reference = gray("graf1.png")
    frames = add_noise([render(reference, pose(reference, zoom=0.25, roll=20))], 2)
    strict, loose = (
        find(reference, frames, f"ransac-threshold={threshold} max-tilt=0")[0]
        for threshold in (3, 12)
    )

    assert valid_frames([strict, loose]) == [0, 1]
    assert 0 < strict["error"] <= 3 < loose["error"] <= 12
    assert strict["inliers"] < loose["inliers"]


@pytest.mark.parametrize("properties", ["reference-location=reference.png", "mode=previous"])
def test_same_input_gives_the_same_bytes(gray, poster, properties):
    """The frames lead through matching, tracking, losing the view and seeking a steep one."""
    cv2.imwrite("reference.png", poster)
    views = [render(poster, pose(poster, zoom=0.9, roll=r, tilt=30)) for r in (0, 1, 2)]
    steep = render(poster, pose(poster, tilt=75))
    frames = add_noise([*views[:2], fade(views[2], 0.05), gray("home.jpg", SIZE), steep], 1)
    logs = set()
    for _ in range(3):
        assert register(frames, properties)[1]["valid"]
        logs.add(Path("motion.jsonl").read_bytes())

    assert len(logs) == 1


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("properties", ["", "refine=false"])
def test_uncertainty_is_of_the_order_of_the_error(poster, properties):
    truths = [pose(poster, zoom=0.65, roll=45 * step + 10, tilt=25) for step in range(8)]
    views = [render(poster, truth) for truth in truths]
    stated = []
    for frames in add_noise(views, 3), add_noise([blur(view, 1.2) for view in views], 16):
        results = find(poster, frames, properties)
        error = rms(corner_errors(results, poster, truths, rms))
        stated.append(rms([result["uncertainty"] for result in results]))

        print(f"an error of {error:.3f} px, and an uncertainty of {stated[-1]:.3f}")
        assert error / 4 <= stated[-1] <= error * 4
    assert stated[0] < stated[1]


@pytest.mark.parametrize("cover", ["card", "picture"])
def test_coverage_falls_when_half_the_view_is_covered(gray, poster, cover):
    other = flat() if cover == "card" else gray("baboon.jpg", SIZE)
    frames = add_noise([poster, poster, paste(poster, other, (160, 0, 160, 240))], 1)
    _, whole, half = register(frames)

    assert 0.8 <= whole["coverage"] <= 1
    assert half["valid"]
    assert 0.3 <= half["coverage"] <= 0.65


def test_coverage_is_a_share_of_the_overlap(gray):
    """Half of the frame lies outside the reference, and that half does not count."""
    scene = gray("graf1.png", (480, 240))
    result = register([scene[:, :320], scene[:, 160:]])[1]

    assert 0.8 <= result["coverage"] <= 1
