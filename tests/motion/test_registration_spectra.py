# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames of another spectrum, a second stream as the reference, and `rigid`."""

import numpy as np
import pytest
from motion import assert_found, corner_errors, find, register_streams, valid_frames
from scenes import SIZE, flat, pose, render, to_thermal

PHOTOS = ["building.jpg", "home.jpg", "leuvenA.jpg", "messi5.jpg"]


@pytest.fixture(scope="module")
def views(gray):
    return [gray(name, SIZE) for name in PHOTOS]


def film(views, truths):
    pairs = enumerate(zip(views, truths, strict=True))
    return [to_thermal(render(view, truth), seed) for seed, (view, truth) in pairs]


@pytest.mark.parametrize(("index", "zoom", "roll"), [(0, 1.5, 4), (1, 0.7, -9), (2, 1.1, 0)])
def test_no_option_is_needed(views, index, zoom, roll):
    truth = pose(views[index], zoom=zoom, roll=roll, offset=(14, -9))
    frames = film([views[index], views[index + 1]], [truth, truth])
    results = find(views[index], frames, "max-tilt=0")

    assert valid_frames(results) == [0], "the second frame is of another scene"
    assert_found(results[:1], views[index], [truth], 2 * zoom)
    assert find(views[index], frames[:1], "refine=false")[0]["valid"] is False


def test_two_cameras_that_move_against_each_other(views):
    truths = [pose(views[0], zoom=1.2, offset=(9 * i, -4 * i)) for i in range(len(views))]
    assert_found(register_streams(views, film(views, truths)), views[0], truths, 2)


def test_a_rigid_motion_is_held_exactly(views):
    """It also outlasts frames that show nothing."""
    truth, scenes = pose(views[0], zoom=1.2, roll=2), views * 9
    frames = film(scenes, [truth] * len(scenes))
    frames[12:22] = [flat()] * 10
    results = register_streams(scenes, frames, "rigid=true")

    assert_found(results[2:], views[0], [truth] * (len(scenes) - 2), 1)
    assert len({tuple(result["matrix"]) for result in results[2:]}) == 1


@pytest.mark.parametrize("knock", [(2.5, 0), (30, 12)])
def test_a_rigid_motion_is_sought_anew_after_a_knock(views, knock):
    scenes = views * 14
    truths = [pose(views[0], zoom=1.2, offset=knock if i > 4 else (0, 0)) for i in range(56)]
    results = register_streams(scenes, film(scenes, truths), "rigid=true")
    errors = corner_errors(results, views[0], truths)

    assert np.all(errors[[2, 3, 4]] < 1)
    assert np.all(errors[24:] < 1), errors.round(1)


@pytest.mark.parametrize("refine", ["true", "false"])
def test_a_rigid_motion_is_dropped_in_another_scene(views, refine):
    results = find(views[0], [views[0]] * 4 + [views[3]] * 24, f"rigid=true {refine=!s} max-tilt=0")
    found = valid_frames(results)

    assert found == list(range(len(found)))
    assert 4 <= len(found) <= 4 + 22
