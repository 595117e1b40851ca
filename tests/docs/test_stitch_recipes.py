# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes of docs/stitching.md."""

import re
from pathlib import Path

import cv2
import numpy as np
from fisheyes import film_360, measure_sphere
from pipeline import DATA, ROOT, read_picture
from recipes import read_recipes, run_recipe
from rigs import RIG, Camera, SavedRig, Sphere, Wall, feed, film, stitch, turn

RECIPES = read_recipes("stitching.md")
WALL = Wall(read_picture(DATA / "shapes.png", cv2.IMREAD_COLOR), 500)


def play(frames):
    for index, frame in enumerate(frames):
        cv2.imwrite(f"in-{index}.png", frame)
    return [f"filesrc location=in-{index}.png ! pngdec" for index in range(len(frames))]


def test_every_recipe_is_run():
    assert set(RECIPES) == {
        "A panorama from live cameras",
        "A 360 camera",
        "Wide lenses, and a saved rig",
        "A surround view, placed by hand",
    }


def test_panorama():
    frames = [film(WALL, Camera(turn(yaw), 500, (320, 240))) for yaw in (15, -15, 0)]
    shown = run_recipe(RECIPES["A panorama from live cameras"], *play(frames))
    whole = film(WALL, Camera(focal=500, size=shown.shape[1::-1]))
    assert shown.shape[1] > 600
    assert cv2.absdiff(shown, whole)[30:-30, 10:-10].mean() < 2


def test_360_camera(photos):
    sphere = Sphere(photos)
    shown = run_recipe(RECIPES["A 360 camera"], *play([np.hstack(film_360(sphere))]))
    assert measure_sphere(shown, sphere) > 0.9


def test_wide_lenses():
    cameras = [Camera(turn(yaw), 400, (320, 240), lens="fisheye") for yaw in (-10, 10)]
    for name in "left.yaml", "right.yaml":
        Path(name).write_text(
            "image_width: 320\nimage_height: 240\ndistortion_model: equidistant\n"
            "camera_matrix: {rows: 3, cols: 3, data: [400, 0, 159.5, 0, 400, 119.5, 0, 0, 1]}\n"
            "distortion_coefficients: {rows: 1, cols: 4, data: [0, 0, 0, 0]}\n"
        )
    frames = [film(WALL, camera) for camera in cameras]
    run_recipe(RECIPES["Wide lenses, and a saved rig"], *play(frames))
    assert SavedRig(cameras, "roof.rig").measure_overlaps(cameras)[0].max() < 0.3


def test_surround_view():
    ground = cv2.GaussianBlur(cv2.resize(WALL.picture, (400, 600)), (0, 0), 2)
    line = RECIPES["A surround view, placed by hand"]
    quads = [np.float32(re.split("[ ,]", q)).reshape(4, 2) for q in re.findall('"(.*?)"', line)]
    frames = [
        cv2.warpPerspective(ground, cv2.getPerspectiveTransform(dst, src), (320, 240))
        for src, dst in (quads[:2], quads[2:])
    ]
    shown = run_recipe(line, *play(frames))
    for rows in np.s_[60:160], np.s_[440:540]:
        assert cv2.absdiff(shown, ground)[rows, 140:260].mean() < 2


def test_the_example_of_a_file_shows_its_camera_unchanged():
    page = (ROOT / "docs" / "stitching.md").read_text()
    Path(RIG).write_text(re.search(r"```ini\n(.*?)```", page, flags=re.S)[1])
    frame = WALL.picture[:, :640]
    assert cv2.absdiff(stitch([feed(0, [frame])], f"location={RIG}")[0][0], frame).max() <= 1
