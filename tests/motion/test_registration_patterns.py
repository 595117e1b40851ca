# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scenes that repeat are found at the right period or not at all, and never in another scene."""

import os

import numpy as np
import pytest
from motion import apply, assert_found, corners_of, find, register, valid_frames
from patterns import KINDS, fill_in, make_case, paint_form
from scenes import add_noise, between, flat, paste, pose, render, shaken_poses

pytestmark = pytest.mark.heavy

SEEDS = range(*map(int, os.environ.get("CUDAVISION_PATTERNS", "100 104").split()))


def get_worst_error(result, case):
    """In the frame's pixels, over what it shows of the reference."""
    points = np.mgrid[0:1:17j, 0:1:17j].reshape(2, -1).T * corners_of(case.reference)[2]
    true = apply(case.truth, points)
    shown = ((true >= 0) & (true <= corners_of(case.right)[2])).all(axis=1)
    found = apply(np.linalg.inv(np.reshape(result["matrix"], (3, 3))), points)
    return np.linalg.norm(found - true, axis=1)[shown].max()


def test_seeded_scenes():
    """The wrong frame is also tracked: it starts from the result of the right one."""
    errors, wrongly_valid = {}, []
    for kind in KINDS:
        for seed in SEEDS:
            case = make_case(kind, seed)
            right, wrong = find(case.reference, [case.right, case.wrong])
            if right["valid"]:
                errors[kind, seed] = get_worst_error(right, case)
            if wrong["valid"]:
                wrongly_valid.append((kind, seed))
    count = len(KINDS) * len(SEEDS)

    print(f"{len(errors)} of {count} found, at most {max(errors.values()):.2f} px off")
    assert {scene: error for scene, error in errors.items() if error > 3} == {}
    assert wrongly_valid == []
    assert len(errors) >= 0.9 * count


@pytest.mark.parametrize(
    ("kind", "seed"), [("page", 232), ("facade", 206), ("bricks", 433), ("tiles", 489)]
)
def test_other_scenes_that_agree_by_chance(kind, seed):
    """The pages share strokes, the facades curtains, and the walls lines at a wrong scale."""
    case = make_case(kind, seed)
    assert valid_frames(find(case.reference, [case.right, case.wrong])) == [0]


def test_scans_of_a_ruled_form():
    """Each scan is more than half a line away from the one before."""
    rng = np.random.default_rng(1)
    form = paint_form((600, 800), np.random.default_rng(5), rng)
    offsets = [(0, 0), (6, 35), (-8, -20), (3, 30)]
    truths = [pose(form, (640, 880), roll=rng.uniform(-2, 2), offset=at) for at in offsets]
    scans = [form.copy() for _ in truths]
    for scan in scans:
        fill_in(scan, rng)
    frames = [render(*pair, flat((640, 880), 240)) for pair in zip(scans, truths, strict=True)]
    assert_found(find(form, add_noise(frames, 2)), form, truths, 1)


def test_black_bars_are_no_evidence(gray, optional_detector):
    scene, size, middle = gray("building.jpg", (540, 400)), (480, 270), (160, 0, 160, 270)
    truths = shaken_poses(scene, 8, size)
    frames = [paste(flat(size, 0), render(scene, truth, flat(size)), middle) for truth in truths]
    corners = corners_of(flat(middle[2:])) + middle[:2]

    for index, result in enumerate(
        register(frames, "mode=previous", detector=optional_detector)[1:]
    ):
        true = apply(between(truths[index + 1], truths[index]), corners)
        assert result["valid"]
        assert np.linalg.norm(apply(result["matrix"], corners) - true, axis=1).max() < 1
