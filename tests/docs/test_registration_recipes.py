# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes of docs/registration.md. With CUDAVISION_FIGURES set, they also make its pictures."""

import re
from itertools import pairwise

import cv2
import numpy as np
import pytest
from motion import apply, corner_error, read_results
from pipeline import ROOT, matrix_onto_frame, read_picture, source
from recipes import camera, read_recipes, run_recipe, save_figure
from scenes import add_noise, between, flat, pose, render, to_thermal

RECIPES = read_recipes("registration.md")
THERMAL = "Lay a thermal camera onto a visible one"
COMPENSATE = "Compensate a tracker for the camera's motion"
SIZE = (640, 480)
PAGE_SIZE = (400, 300)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The photograph, the poster in it, and the map from the poster to the photograph."""
    pytest.importorskip("PIL")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs" / "examples")
        drawing = pytest.importorskip("scene")
    path = tmp_path_factory.mktemp("scene") / "photo.png"
    drawing.save_photograph(path)
    photo = cv2.resize(read_picture(path), SIZE, interpolation=cv2.INTER_AREA)
    page = cv2.resize(np.array(drawing.draw_poster()), PAGE_SIZE, interpolation=cv2.INTER_AREA)
    quad = apply([0.5, 0, -0.25, 0, 0.5, -0.25, 0, 0, 1], drawing.QUAD)
    return photo, page[:, :, ::-1].copy(), np.linalg.inv(matrix_onto_frame(quad, *PAGE_SIZE))


def test_every_recipe_is_run():
    assert set(RECIPES) == {"Rectify a page", "Track a flat object", THERMAL, COMPENSATE}


def test_rectify(scene):
    photo, page, _ = scene
    cv2.imwrite("page.png", page)
    cv2.imwrite("photo.jpg", photo)
    run_recipe(RECIPES["Rectify a page"], "filesrc location=photo.jpg", needs=["jpegdec"])

    flat = read_picture("flat.png", cv2.IMREAD_COLOR)
    assert flat.shape == page.shape
    assert cv2.absdiff(flat, page).mean() < 10
    save_figure("rectify.jpg", photo, flat)


def test_track(scene):
    photo, page, truth = scene
    turn = np.vstack([cv2.getRotationMatrix2D((320, 240), 50, 0.8), [0, 0, 1]])
    turned = cv2.warpPerspective(photo, turn, SIZE, borderValue=photo[0, 0].tolist())
    cv2.imwrite("poster.png", page)
    first = run_recipe(RECIPES["Track a flat object"], camera([photo, turned]))
    shown = [first, read_picture("shown-1.png")]

    for result, matrix, frame in zip(read_results(), [truth, turn @ truth], shown, strict=True):
        assert corner_error(result, page, matrix) < 3
        x, y = np.int32(apply(matrix, [[200, 0]])[0])
        assert (frame[y - 3 : y + 4, x - 3 : x + 4] == (255, 0, 255)).all(axis=2).any()
    save_figure("track.jpg", *shown)


def test_thermal(gray):
    visible = gray("building.jpg", SIZE)
    heat = to_thermal(visible)
    thermal = render(
        heat, pose(heat, (320, 256), zoom=0.65, roll=3, offset=(8, -5)), flat((320, 256))
    )
    cameras = source([visible] * 4, "visible.raw"), source([thermal] * 4, "thermal.raw")
    run_recipe(RECIPES[THERMAL], *cameras, needs=["compositor"])

    middle = np.s_[120:-120, 140:-140]
    shown = read_picture("shown-3.png", cv2.IMREAD_GRAYSCALE)
    # The levels are not compared, since videoconvert 1.20 takes gray for limited range.
    likeness = np.corrcoef(shown[middle].ravel(), (visible / 2 + heat / 2)[middle].ravel())[0, 1]
    print(f"a correlation of {likeness:.3f}")
    assert likeness > 0.95


def estimate_by_sparse_flow(before, after):
    """BoT-SORT's default: corners, Lucas-Kanade and a similarity, on frames of half the size."""
    before, after = (cv2.resize(frame, None, fx=0.5, fy=0.5) for frame in (before, after))
    points = cv2.goodFeaturesToTrack(before, 1000, 0.01, 1)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None)
    matrix, _ = cv2.estimateAffinePartial2D(points[found == 1], moved[found == 1])
    to_half = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    return np.linalg.inv(to_half) @ np.vstack([matrix, [0, 0, 1]]) @ to_half


def test_compensate(photos):
    """People walk past a fixed camera. The added motion is one that both methods can describe."""
    video, rng = cv2.VideoCapture(str(photos / "vtest.avi")), np.random.default_rng(1)
    if not video.isOpened():
        pytest.skip("this OpenCV cannot read vtest.avi")
    scenes = [cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2GRAY) for _ in range(30)]
    poses = [pose(s, SIZE, roll=rng.normal(0, 0.5), offset=rng.uniform(-12, 12, 2)) for s in scenes]
    frames = add_noise([render(*pair, flat(SIZE)) for pair in zip(scenes, poses, strict=True)], 2)
    run_recipe(RECIPES[COMPENSATE], source(frames))
    example = {}
    exec(
        re.search(r"```python(.*?)```", (ROOT / "docs/registration.md").read_text(), re.S)[1],
        example,
    )

    tracks = rng.uniform(0, SIZE, (100, 2))
    true = [apply(between(*pair), tracks) for pair in pairwise(poses)]
    ours = [example["compensate"](tracks, motion) for motion in read_results()[1:]]
    flow = [apply(estimate_by_sparse_flow(*pair), tracks) for pair in pairwise(frames)]
    errors = [np.linalg.norm(np.subtract(moved, true), axis=2).mean() for moved in (ours, flow)]

    print("mean error: {:.3f} px, and {:.3f} px by sparse optical flow".format(*errors))
    assert errors[0] < min(0.05, errors[1] / 2)
