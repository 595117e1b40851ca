# SPDX-License-Identifier: LGPL-2.1-or-later
"""How well cudastitch places cameras from their video. The figures are printed."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from patterns import WALLS
from pipeline import launch, read_picture, require_decoder
from rigs import (
    HARD_SEAMS,
    RIG,
    Camera,
    SavedRig,
    Sphere,
    Wall,
    feed,
    feed_all,
    film,
    get_warnings,
    make_row,
    stitch,
    turn,
)
from scenes import add_noise, with_captions

SAVE = f"location={RIG}"
SMALL = {"size": (320, 240), "focal": 270}
FISHEYE = {"lens": "fisheye", "size": (400, 400), "focal": 115}

# The cameras, and the projection that suits them. A row's overlaps are 15 to 20% of a frame.
RIGS = {
    "row of 3": (make_row(3, 52), "cylindrical"),
    "row of 4 with lenses": (make_row(4, 55, lens="pinhole", k1=-0.15), "cylindrical"),
    "ring of 5": (make_row(5, 72, seed=2, size=(640, 480), focal=335), "cylindrical"),
    "ring of 6": (make_row(6, 60, seed=3, size=(320, 240), focal=228), "cylindrical"),
    "ring of 6 with lenses": (make_row(6, 60, lens="pinhole", k1=-0.1, focal=350), "cylindrical"),
    "ring of 2 fisheyes": (make_row(2, 180, **FISHEYE), "equirectangular"),
    "unlike cameras": (
        [
            Camera(turn(48, -3), 380, (360, 360), aspect=4 / 3),
            Camera(turn(-45, 2), gain=1.3),
            Camera(turn(100, 1), 300, lens="fisheye"),
            Camera(turn(0, 0, 2), 480, (640, 360), gain=0.4),
        ],
        "cylindrical",
    ),
}

# Each camera's yaw, pitch and roll, for rigs that straightening could leave tilted or upside down.
LEVEL_RIGS = {
    "two": [(0, 0, 0), (40, 0, 0)],
    "stack": [(0, 35, 0), (0, -35, 0), (0, 0, 0)],
    "grid": [(-20, 15, 0), (20, -15, 0), (20, 15, 0), (-20, -15, 0)],
    "row that looks down": [(-45, -25, 0), (45, -25, 0), (0, -25, 0)],
    "one upside down": [(0, 0, 0), (40, 0, 180), (80, 0, 0)],
    "ring on its side": [(yaw, 0, 90) for yaw in range(0, 360, 36)],
}


@pytest.fixture(scope="module")
def sphere(photos):
    return Sphere(photos)


@pytest.fixture
def _log_decisions(monkeypatch):
    monkeypatch.setenv("GST_DEBUG", "cudastitch:5")
    monkeypatch.setenv("GST_DEBUG_NO_COLOR", "1")


def assert_aligned(name, cameras):
    rig = SavedRig(cameras)
    errors = np.concatenate(rig.measure_overlaps(cameras))
    print(f"{name}: {np.percentile(errors, 95):.3f} px at 95%, {errors.max():.3f} px at most")
    assert np.percentile(errors, 95) < 0.3
    assert errors.max() < 1
    return rig


def measure_brightness_spread(picture, scene, rig, cameras):
    """How much the ratio of output to scene brightness varies among the cameras' centres."""
    ratios = []
    for index, camera in enumerate(cameras):
        middle = np.s_[camera.size[1] // 4 : -camera.size[1] // 4, 60:-60]
        x, y = np.float32(rig.to_output(index, camera.get_pixels()[middle])).transpose(2, 0, 1)
        shown = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        ratios.append(shown.mean() / film(scene, replace(camera, gain=1))[middle].mean())
    return max(ratios) / min(ratios) - 1


@pytest.mark.parametrize("name", RIGS)
def test_cameras_inside_a_sphere(sphere, name):
    cameras, projection = RIGS[name]
    frames, log = stitch(feed_all(sphere, cameras), SAVE)
    assert get_warnings(log) == []
    rig = assert_aligned(name, cameras)
    assert (rig.projection, rig.size) == (projection, frames[0].shape[1::-1])

    spread = measure_brightness_spread(frames[0], sphere, rig, cameras)
    print(f"{name}: brightness within {spread:.1%}")
    assert spread < 0.03
    if name.startswith("ring"):
        assert rig.size[0] == pytest.approx(2 * np.pi * rig.get("canvas", "focal-length")[0])
        assert frames[0].any(axis=(0, 2)).all()


@pytest.mark.parametrize("photo", ["building.jpg", "leuvenA.jpg", "graf1.png"])
def test_noisy_frames_of_a_flat_photograph(photos, photo):
    wall = Wall(cv2.resize(read_picture(photos / photo, cv2.IMREAD_COLOR), (1700, 1200)), 900)
    cameras = make_row(3, 27, size=(640, 480), focal=1100)
    frames = add_noise([film(wall, camera) for camera in cameras], sigma=3)
    stitch([feed(i, [frame]) for i, frame in enumerate(frames)], f"{SAVE} {HARD_SEAMS}")
    rig = assert_aligned(photo, cameras)
    assert rig.projection == "perspective"
    assert [camera.bend for camera in rig.cameras] == [0, 0, 0]


@pytest.mark.parametrize(("count", "k1"), [(2, 0.05), (3, -0.08), (6, -0.12)])
def test_distortion_without_a_lens_meta(sphere, count, k1):
    cameras = make_row(count, 60 if count == 6 else 50, focal=360, k1=k1)
    stitch(feed_all(sphere, cameras), f"{SAVE} {HARD_SEAMS}")
    errors = np.concatenate(SavedRig(cameras).measure_overlaps(cameras))
    print(f"{count} cameras with k1 = {k1}: {np.percentile(errors, 95):.3f} px at 95%")
    assert np.percentile(errors, 95) < 1


def test_parts_of_a_photograph_become_the_whole(photos):
    photo = read_picture(photos / "graf1.png", cv2.IMREAD_COLOR)[100:400]
    parts = [feed(i, [photo[:, left : left + 320]]) for i, left in enumerate([480, 0, 240])]
    frames, _ = stitch(parts, HARD_SEAMS)
    assert frames[0].shape == photo.shape
    assert cv2.absdiff(frames[0], photo).mean() < 0.3


@pytest.mark.parametrize("name", LEVEL_RIGS)
def test_the_horizon_is_level(sphere, name):
    cameras = [Camera(turn(*pose), **SMALL) for pose in LEVEL_RIGS[name]]
    stitch(feed_all(sphere, cameras), f"{SAVE} {HARD_SEAMS}")
    tilt = assert_aligned(name, cameras).measure_tilt(cameras)
    print(f"{name}: tilted by {tilt:.2f} degrees")
    # Nothing tells which side of a camera on its side is up.
    assert (min(tilt, 180 - tilt) if name == "ring on its side" else tilt) < 0.5


def test_the_same_video_gives_the_same_rig(sphere):
    branches = feed_all(sphere, make_row(3, 45, **SMALL))
    for name in "first.ini", "second.ini":
        stitch(branches, f"location={name} {HARD_SEAMS}")
    assert Path("first.ini").read_bytes() == Path("second.ini").read_bytes()


def test_a_repeated_poster_does_not_join_cameras(sphere, photos):
    cameras = [Camera(turn(yaw)) for yaw in (0, 50, 100)]
    frames = [film(sphere, camera) for camera in cameras]
    poster = cv2.resize(read_picture(photos / "butterfly.jpg", cv2.IMREAD_COLOR), (150, 150))
    frames[0][100:250, 40:190] = frames[2][90:240, 290:440] = poster
    stitch([feed(i, [frame]) for i, frame in enumerate(frames)], f"{SAVE} {HARD_SEAMS}")
    assert_aligned("repeated poster", cameras)


@pytest.mark.parametrize("kind", WALLS)
def test_a_repeating_wall_is_joined_rightly_or_not_at_all(kind):
    """The third camera sees another wall of the same make."""
    cameras = [Camera(turn(yaw, pitch)) for yaw, pitch in [(-16, 1), (16, -2), (0, 0)]]
    frames = []
    for camera, content in zip(cameras, [2, 2, 3], strict=True):
        picture = WALLS[kind]((2400, 1400), *map(np.random.default_rng, [1, content]))
        small = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        frames.append(film(Wall(cv2.cvtColor(small, cv2.COLOR_GRAY2BGR), 400), camera))

    def is_joined(other):
        _, log = stitch([feed(0, [frames[0]] * 4), feed(1, [frames[other]] * 4)], SAVE)
        return get_warnings(log) == []

    assert not is_joined(2)
    if is_joined(1):
        assert_aligned(kind, cameras[:2])


def test_unrelated_cameras_with_one_caption_show_the_first(gray):
    names = ["apple.jpg", "stuff.jpg", "building.jpg", "sudoku.png"]
    frames = [cv2.cvtColor(with_captions(gray(n, (320, 240))), cv2.COLOR_GRAY2BGR) for n in names]
    shown, log = stitch([feed(i, [frame]) for i, frame in enumerate(frames)], SAVE, (320, 240))
    assert [re.search(r"sink_\d does not overlap", w)[0][:6] for w in get_warnings(log)] == [
        "sink_1",
        "sink_2",
        "sink_3",
    ]
    assert cv2.absdiff(shown[0], frames[0]).max() <= 1
    assert not Path(RIG).exists()


def test_a_dark_camera_is_warned_of_once_and_joins_later(sphere):
    cameras = [Camera(turn(yaw), **SMALL) for yaw in (0, 45, 90)]
    clips = [[film(sphere, camera)] * 8 for camera in cameras]
    stitch([feed(i, clips[i][:1]) for i in range(2)], "location=two.ini")
    clips[2][:4] = [clips[2][0] * 0] * 4
    _, log = stitch([feed(i, clip) for i, clip in enumerate(clips)], SAVE, (400, 120))

    (warning,) = get_warnings(log)
    assert "sink_2 shows nothing" in warning
    rig, before = assert_aligned("late camera", cameras), SavedRig(cameras[:2], "two.ini")
    assert all(dict(rig.file[pad]) == dict(before.file[pad]) for pad in ["sink_0", "sink_1"])


def test_a_late_camera_closes_the_ring(sphere):
    # The element is not told of this pixel shape, so the open ring comes out too long or short.
    cameras = make_row(6, 60, size=(320, 240), focal=215, aspect=1.01)
    clips = [[film(sphere, camera)] * 4 for camera in cameras]
    clips[5][0] = clips[5][0] * 0
    stitch([feed(i, clip) for i, clip in enumerate(clips)], f"{SAVE} {HARD_SEAMS}", (400, 80))
    rig = SavedRig([replace(camera, aspect=1) for camera in cameras])
    assert max(np.median(errors) for errors in rig.measure_overlaps(cameras)) < 1


def test_a_camera_continues_one_that_is_placed_by_hand(photos):
    wall = Wall(read_picture(photos / "graf1.png", cv2.IMREAD_COLOR), 600)
    cameras = [Camera(turn(yaw), 600, (320, 240), gain=4 / 3) for yaw in (18, 0)]
    frames, _ = stitch(feed_all(wall, cameras), f"sink_1::matrix=1,0,0,0,1,40 {HARD_SEAMS}")
    assert frames[0].shape[1] == pytest.approx(160 + 600 * np.tan(np.radians(18 + 14.93)), abs=2)
    assert cv2.absdiff(frames[0, 45:275, :540], wall.picture[205:435, 240:780]).mean() < 2.5


@pytest.mark.usefixtures("_log_decisions")
@pytest.mark.parametrize(("count", "displaced", "k1"), [(2, 0, 0), (3, 1, -0.06)])
def test_continuous_follows_a_displaced_camera(sphere, count, displaced, k1):
    cameras = [Camera(turn(42 * i), k1=k1, **SMALL) for i in range(count)]
    after = list(cameras)
    after[displaced] = replace(cameras[displaced], rotation=turn(42 * displaced + 2, -1.5, 1))
    clips = [[film(sphere, a)] + [film(sphere, b)] * 4 for a, b in zip(cameras, after, strict=True)]
    stitch([feed(i, clip) for i, clip in enumerate(clips)], "location=once.ini")
    _, log = stitch([feed(i, clip) for i, clip in enumerate(clips)], f"{SAVE} calibrate=continuous")

    assert re.findall(r"(sink_\d)> was displaced", log) == [f"sink_{displaced}"]
    rig, once = assert_aligned("after a displacement", after), SavedRig(cameras, "once.ini")
    changed = [group for group in rig.file if dict(rig.file[group]) != dict(once.file[group])]
    assert changed == [f"sink_{displaced}"]


@pytest.mark.usefixtures("_log_decisions")
@pytest.mark.parametrize("pan", [0, 3])
def test_continuous_ignores_noise_passers_by_and_a_rig_that_pans(sphere, photos, pan):
    walker = cv2.resize(read_picture(photos / "butterfly.jpg", cv2.IMREAD_COLOR), (100, 220))
    branches = []
    for index in range(2):
        clip = [film(sphere, Camera(turn(42 * index + pan * t), **SMALL)) for t in range(8)]
        # The walker is near, so the two cameras disagree on where it is.
        for t, frame in enumerate(clip[1:]):
            left = (190 if index == 0 else 0) + 5 * t
            frame[20:, left : left + 100] = walker
        branches.append(feed(index, add_noise(clip, sigma=4, seed=index)))
    _, log = stitch(branches, f"calibrate=continuous {HARD_SEAMS}")
    assert log.count("checked the cameras") >= 3
    assert "was displaced" not in log
    assert pan or len(re.findall(r"found \d+ features", log)) == 2


def play_file(path, before=""):
    require_decoder(path)
    return f"filesrc location={shlex.quote(str(path))} ! jpegdec ! {before} cudavisionupload"


def match_points(first, second):
    """OpenCV's SIFT matches that are inliers of a fundamental matrix, which allows parallax."""
    sift = cv2.SIFT_create(3000)
    (here, ours), (there, theirs) = (sift.detectAndCompute(p, None) for p in (first, second))
    found = cv2.BFMatcher().knnMatch(ours, theirs, k=2)
    good = [a for a, b in found if a.distance < 0.6 * b.distance]
    points = np.array([(here[m.queryIdx].pt, there[m.trainIdx].pt) for m in good])
    inliers = cv2.findFundamentalMat(points[:, 0], points[:, 1], cv2.FM_RANSAC, 1)[1]
    return points[inliers.ravel() > 0].transpose(1, 0, 2)


def calibrate_as_opencv(pictures):
    """The steps of cv2.Stitcher, which does not give Python its cameras."""
    finder = cv2.ORB_create()
    features = [cv2.detail.computeImageFeatures2(finder, picture) for picture in pictures]
    matches = cv2.detail_BestOf2NearestMatcher(False, 0.3).apply2(features)
    found = cv2.detail_HomographyBasedEstimator().apply(features, matches, None)[1]
    for camera in found:
        camera.R = np.float32(camera.R)
    found = cv2.detail_BundleAdjusterRay().apply(features, matches, found)[1]
    return [Camera(c.R, c.focal, p.shape[1::-1]) for c, p in zip(found, pictures, strict=True)]


def test_hand_held_panorama(data):
    paths = sorted((data / "panorama").glob("*.jpg"))
    _, log = stitch([f"{play_file(path)} ! s." for path in paths], SAVE)
    assert get_warnings(log) == []

    pictures = [read_picture(path) for path in paths]
    ours = SavedRig([Camera(size=picture.shape[1::-1]) for picture in pictures]).cameras
    points = [match_points(pictures[i], pictures[i + 1]) for i in range(len(paths) - 1)]
    worst = []
    for name, cameras in ("ours", ours), ("OpenCV's", calibrate_as_opencv(pictures)):
        residuals = [
            cameras[i + 1].to_pixels(cameras[i].to_rays(a)) - b for i, (a, b) in enumerate(points)
        ]
        errors = np.hypot(*np.concatenate(residuals).T)
        worst.append(np.nanpercentile(errors, 95))
        print(f"panorama, {name}: median {np.nanmedian(errors):.2f} px, {worst[-1]:.2f} px at 95%")
    assert worst[0] <= worst[1]


def test_surround_view_is_the_warp_of_each_camera(data):
    folder = data / "surround"
    rows = [shlex.split(line) for line in (folder / "quads.txt").read_text().splitlines()[1:]]
    branches, quads = [], []
    for index, (name, src, dst) in enumerate(rows):
        lens = f"cudalens model=fisheye location={shlex.quote(str(folder / name))}.yaml !"
        branches.append(play_file(folder / f"{name}.jpg", lens))
        quads.append(f"sink_{index}::src-quad='\"{src}\"' sink_{index}::dst-quad='\"{dst}\"'")
    frames, _ = stitch(
        [f"{branch} ! s.sink_{i}" for i, branch in enumerate(branches)],
        f"{' '.join(quads)} {HARD_SEAMS}",
    )
    assert frames[0].shape[:2] == (1600, 1200)

    for branch, (_, src, dst) in zip(branches, rows, strict=True):
        launch(
            f"{branch} ! cudawarpperspective interpolation=linear src-quad='\"{src}\"'"
            f" dst-quad='\"{dst}\"' ! cudavisiondownload"
            " ! video/x-raw,format=BGRx,width=1200,height=1600 ! filesink location=warp.raw"
        )
        warped = np.fromfile("warp.raw", np.uint8).reshape(1600, 1200, 4)[..., :3]
        x, y = np.int32(np.float64(re.split("[ ,]", dst)).reshape(4, 2).mean(axis=0))
        middle = np.s_[y - 40 : y + 40, x - 40 : x + 40]
        assert cv2.absdiff(frames[0][middle], warped[middle]).mean() < 1
