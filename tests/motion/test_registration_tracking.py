# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames that plain matching loses: steep views, and those that only the last result leads to."""

from itertools import pairwise

import numpy as np
import pytest
from motion import assert_found, assert_right_or_lost, count_keypoints, find, register, valid_frames
from scenes import SIZE, add_noise, between, blur, fade, flat, pose, render, shaken_poses

pytestmark = pytest.mark.usefixtures("_surf")


@pytest.fixture(scope="module")
def poster(gray):
    return gray("graf1.png", (240, 192))


@pytest.fixture(scope="module")
def wall(gray):
    return fade(gray("leuvenA.jpg", SIZE), 0.5)


def steep_views(gray, name):
    """A reference, and the frames and truths of its views at 75 to 83 degrees."""
    reference, size = gray(name, (480, 384)), (560, 420)
    background = fade(gray("home.jpg", size), 0.5)
    truths = [
        pose(reference, size, tilt=tilt, axis=axis, roll=axis + roll)
        for tilt, axis, roll in [(75, 25, 10), (78, 100, -25), (80, 140, 20), (83, 0, -15)]
    ]
    return reference, [render(reference, truth, background) for truth in truths], truths


@pytest.mark.parametrize(
    "name", ["graf1.png", pytest.param("starry_night.jpg", marks=pytest.mark.heavy)]
)
def test_steep_views_are_found(gray, name):
    reference, frames, truths = steep_views(gray, name)

    assert_found(find(reference, frames), reference, truths, 3)


def test_max_tilt_0_seeks_no_steep_view(gray):
    reference, frames, _ = steep_views(gray, "graf1.png")

    assert valid_frames(find(reference, frames, "max-tilt=0")) == []


def test_view_is_followed_as_it_grows_steep(poster, wall):
    tilts = [*range(40, 70, 3), *range(70, 79)]
    truths = [pose(poster, zoom=1.1, tilt=tilt, axis=20) for tilt in tilts]
    frames = add_noise([render(poster, truth, wall) for truth in truths], 1)

    assert not find(poster, frames[-1:], "max-tilt=0")[0]["valid"]
    assert_found(find(poster, frames, "max-tilt=0"), poster, truths, 2)


def in_fog(poster, wall, offsets):
    """Frames and truths of a moving poster, which blurs and fades over the first four frames."""
    truths = [pose(poster, roll=offset[0] / 8, offset=offset) for offset in offsets]
    frames = [render(poster, truth, wall) for truth in truths]
    for index, frame in enumerate(frames):
        thickness = min(index / 3, 1)
        frames[index] = fade(blur(frame, 3 * thickness), 0.09**thickness)
    return frames, truths


def test_soft_view_is_followed_without_drift(poster, wall):
    """The path is a circle, gone round three times. Each round must give the same results."""
    angles = np.arange(3 + 3 * 12) * 2 * np.pi / 12
    frames, truths = in_fog(poster, wall, 6 * np.c_[np.cos(angles), np.sin(angles)])
    assert max(count_keypoints(frames)[3:]) < 10
    results = find(poster, frames)

    assert_found(results, poster, truths, 2.5)
    first_round = [np.linalg.inv(np.reshape(r["matrix"], (3, 3))) for r in results[3:15]]
    assert_found(results[-12:], poster, first_round, 0.5)


def test_track_false_judges_each_frame_alone(poster, wall):
    """The reference is on its side, where the search across spectra does not look."""
    frames, _ = in_fog(poster, wall, [(step, 0) for step in range(6)])
    results = find(np.rot90(poster), frames, "track=false")

    assert len(valid_frames(find(np.rot90(poster), frames))) == len(frames)
    assert results[0]["valid"]
    assert valid_frames(results[3:]) == []


def test_view_is_lost_when_it_slides_out(poster, wall):
    """The poster speeds up, and from an offset of 280 px no part of it is in the frame."""
    offsets = [step**2 for step in range(20)]
    truths = [pose(poster, offset=(offset, 0)) for offset in offsets]
    results = find(poster, add_noise([render(poster, truth, wall) for truth in truths], 1))
    found = [offsets[index] for index in valid_frames(results)]

    assert found[:13] == offsets[:13]
    assert max(found) < 280
    assert_right_or_lost(results, poster, truths, 5)


@pytest.mark.parametrize("successor", ["wall", "other poster", "mirror image", "black"])
def test_view_is_lost_at_once_and_found_again(gray, poster, wall, successor):
    here, there = pose(poster, roll=5), pose(poster, roll=-40, zoom=0.8, offset=(20, 10))
    gone = {
        "wall": wall,
        "other poster": render(gray("baboon.jpg", poster.shape[::-1]), here, wall),
        "mirror image": render(np.fliplr(poster).copy(), here, wall),
        "black": flat(level=0),
    }[successor]
    frames = [render(poster, here, wall)] * 2 + [gone] * 2 + [render(poster, there, wall)]
    results = find(poster, add_noise(frames, 1))

    assert valid_frames(results) == [0, 1, 4]
    assert_right_or_lost(results, poster, [here] * 4 + [there], 1)


@pytest.mark.parametrize("weak", [[3], [2, 3, 4, 5], range(8)], ids=["one", "several", "all"])
def test_patches_carry_frames_with_too_few_features(gray, weak, optional_detector):
    """Each matrix leads to the frame just before, whether or not that one had features."""
    scene = gray("building.jpg", (360, 280))
    poses = shaken_poses(scene, 8)
    frames = [render(scene, truth) for truth in poses]
    frames = add_noise([fade(f, 0.05) if i in weak else f for i, f in enumerate(frames)], 0.5)
    assert [i for i, count in enumerate(count_keypoints(frames)) if count < 10] == list(weak)
    results = register(frames, "mode=previous", detector=optional_detector)

    assert_found(results[1:], frames[0], [between(*pair) for pair in pairwise(poses)], 0.5)


def test_patches_do_not_carry_sensor_noise(optional_detector):
    assert (
        valid_frames(
            register(add_noise([flat()] * 6, 2), "mode=previous", detector=optional_detector)
        )
        == []
    )
