# SPDX-License-Identifier: LGPL-2.1-or-later
"""The launch lines in the README's table. Each has to do its job on a few small frames."""

from pathlib import Path

import cv2
import numpy as np
from pipeline import DATA, matrix_onto_frame, read_picture
from recipes import camera, read_table, run_recipe, stills

JOBS = read_table("README.md", "Launch lines")
WIDTH, HEIGHT = 320, 240
SCENE = cv2.GaussianBlur(read_picture(DATA / "shapes.png", cv2.IMREAD_COLOR), (0, 0), 1)


def view(left=200, top=100):
    return SCENE[top : top + HEIGHT, left : left + WIDTH]


def difference(a, b):
    return cv2.absdiff(a, b)[10:-10, 10:-10].mean()


def test_every_job_is_run():
    assert {f"test_{job.lower().replace(' ', '_')}" for job in JOBS} <= set(globals())


def test_rectify():
    quad = np.array([[0.2, 0.1], [0.8, 0.1], [1, 0.9], [0, 0.9]]) * (WIDTH, HEIGHT) - 0.5
    flat = cv2.warpPerspective(view(), matrix_onto_frame(quad, WIDTH, HEIGHT), (WIDTH, HEIGHT))
    assert difference(run_recipe(JOBS["Rectify"], camera([view()])), flat) < 1


def test_undistort():
    matrix, distortion = [300, 0, 160, 0, 300, 120, 0, 0, 1], [-0.3, 0.1, 0, 0, 0]
    Path("camera.yaml").write_text(f"camera_matrix: {matrix}\ndist_coeffs: {distortion}\n")
    ideal = cv2.undistort(view(), np.float64(matrix).reshape(3, 3), np.float64(distortion))
    assert difference(run_recipe(JOBS["Undistort"], camera([view()])), ideal) < 1


def test_stabilise():
    frames = [view(left=200 + 6 * (index % 2)) for index in range(8)]
    run_recipe(JOBS["Stabilise"], camera(frames))
    shown = [read_picture(f"shown-{index}.png") for index in (6, 7)]
    assert difference(*shown) < difference(*frames[6:]) / 2


def test_track():
    cv2.imwrite("poster.png", view()[40:200, 50:270])
    shown = run_recipe(JOBS["Track"], camera([view()]))
    assert (shown[[40, 199], 60:260] == (255, 0, 255)).all(axis=2).mean() > 0.9


def test_find_features():
    shown = run_recipe(JOBS["Find features"], camera([view()]))
    assert (shown == (0, 255, 0)).all(axis=2).sum() > 500


def test_feed_a_network():
    run_recipe(JOBS["Feed a network"], camera([view()]))
    tensor = np.fromfile("tensors.f32", np.float32).reshape(3, 640, 640)
    assert abs(tensor[:, 80:560].mean() - view().mean() / 255) < 0.01


def test_batch_cameras():
    frames = view(left=100), view(left=280)
    run_recipe(JOBS["Batch cameras"], *stills(frames))
    tensor = np.fromfile("batches.f32", np.float32).reshape(2, 3, 640, 640)
    levels = tensor[:, :, 80:560] * 255
    assert np.allclose(levels.mean((1, 2, 3)), np.mean(frames, (1, 2, 3)), atol=1)


def test_crop_regions():
    run_recipe(JOBS["Crop regions"], camera([view()]))
    tensor = np.fromfile("crops.f32", np.float32).reshape(2, 3, 224, 224)
    halves = np.hsplit(view(), 2)
    assert np.allclose(tensor.mean((1, 2, 3)) * 255, np.mean(halves, (1, 2, 3)), atol=1)


def test_redact():
    shown = run_recipe(JOBS["Redact"], camera([view()]))
    assert len(np.unique(shown[60:180, 80:240].reshape(-1, 3), axis=0)) <= 6 * 4
    assert (shown[:60] == view()[:60]).all()


def test_stitch():
    sources = stills([view(left=100), view(left=280)])
    assert abs(run_recipe(JOBS["Stitch"], *sources).shape[1] - (WIDTH + 180)) < 10
