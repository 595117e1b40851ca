# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real rigs: cameras that start late or in the dark, trade places, or are knocked."""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from pipeline import launch
from rigs import (
    RIG,
    Camera,
    SavedRig,
    Sphere,
    feed,
    feed_all,
    film,
    get_warnings,
    stitch,
    turn,
)

SAVE = f"location={RIG}"
ROW = [Camera(turn(yaw), 270, (320, 240)) for yaw in (0, 42, 84)]
SECOND = 1000000000


@pytest.fixture(scope="module")
def sphere(photos):
    return Sphere(photos)


def play(clips, properties=""):
    return stitch([feed(i, clip) for i, clip in enumerate(clips)], properties)


def get_sizes(log):
    return set(re.findall(r"out\..*width=\(int\)(\d+), height=\(int\)(\d+)", log))


def measure_error(cameras):
    return np.concatenate(SavedRig(cameras).measure_overlaps(cameras)).max()


@pytest.mark.parametrize(
    "placement", ["", "sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,200,0,1,0"]
)
def test_a_camera_that_starts_later_costs_no_frames(sphere, placement):
    clips = [[film(sphere, camera)] * 6 for camera in ROW[:2]]
    together, _ = play(clips, placement)
    frames, log = play(clips, f"{placement} sink_1::offset={SECOND}")
    assert (len(frames), get_warnings(log)) == (8, [])
    assert frames.shape[1:] == together.shape[1:]
    assert frames[0, :, :100].any()
    assert not frames[0, :, -100:].any()
    assert cv2.absdiff(frames[4], together[4]).mean() < 1


@pytest.mark.parametrize("dark_frames", [(2, 2, 2), (0, 0, 9)], ids=["all", "one, for seconds"])
def test_the_size_never_changes_after_dark_frames(sphere, dark_frames):
    pictures = [film(sphere, camera) for camera in ROW]
    clips = [[0 * p] * n + [p] * (14 - n) for p, n in zip(pictures, dark_frames, strict=True)]
    (at_once,), _ = play([[picture] for picture in pictures])
    frames, log = play(clips)
    assert (len(frames), len(get_sizes(log))) == (14, 1)
    assert frames[-1].any(axis=2).sum() >= 0.95 * at_once.any(axis=2).sum()


@pytest.mark.parametrize("order", [(1, 0), (2, 1, 0), (0, 2, 1)], ids=str)
def test_stale_rig_is_placed_anew(sphere, order):
    stitch(feed_all(sphere, ROW[: len(order)]), SAVE)
    Path(RIG).write_text("# The roof\n" + Path(RIG).read_text())
    swapped = [ROW[i] for i in order]

    _, log = stitch(feed_all(sphere, swapped), SAVE)
    (warning,) = get_warnings(log)
    assert "not where the rig file has them" in warning
    assert measure_error(swapped) < 1
    assert Path(RIG).read_text().startswith("# The roof\n")


def test_stale_rig_is_noticed_once_there_is_light(sphere):
    stitch(feed_all(sphere, ROW[:2]), SAVE)
    swapped = ROW[1::-1]
    _, log = play(
        [[0 * film(sphere, camera)] * 2 + [film(sphere, camera)] for camera in swapped], SAVE
    )
    assert (len(get_warnings(log)), len(get_sizes(log))) == (1, 1)
    assert measure_error(swapped) < 1


@pytest.mark.parametrize("dark", [[0, 1, 2], [1]], ids=["night", "one is covered"])
def test_darkness_leaves_a_saved_rig_alone(sphere, dark):
    stitch(feed_all(sphere, ROW), SAVE)
    text, rng = Path(RIG).read_text(), np.random.default_rng(1)
    pictures = [film(sphere, camera) for camera in ROW]
    for i in dark:
        pictures[i] = rng.integers(0, 12, pictures[i].shape, np.uint8)
    _, log = play([[picture] * 3 for picture in pictures], SAVE)
    assert (get_warnings(log), Path(RIG).read_text()) == ([], text)


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_card_on_all_cameras_does_not_decide_their_places(sphere, is_saved):
    if is_saved:
        stitch(feed_all(sphere, ROW), SAVE)
    card = film(sphere, replace(ROW[0], rotation=turn(200)))
    _, log = play([[card] + [film(sphere, camera)] * 3 for camera in ROW], SAVE)
    assert get_warnings(log) == []
    assert measure_error(ROW) < 1


@pytest.mark.parametrize(
    ("order", "mode", "reason"), [((2, 1, 0), 0o444, "read-only"), ((1, 0), 0o644, "left as it is")]
)
def test_a_file_stays_if_it_is_read_only_or_would_lose_a_camera(sphere, order, mode, reason):
    stitch(feed_all(sphere, ROW), SAVE)
    text = Path(RIG).read_text()
    Path(RIG).chmod(mode)
    _, log = stitch(feed_all(sphere, [ROW[i] for i in order]), SAVE)
    assert reason in get_warnings(log)[-1]
    assert Path(RIG).read_text() == text


def test_the_cameras_that_have_a_place_are_saved(sphere):
    pictures = [film(sphere, camera) for camera in ROW]
    play([[pictures[0]], [pictures[1]], [0 * pictures[2]]], SAVE)
    assert "sink_2" not in Path(RIG).read_text()
    assert measure_error(ROW[:2]) < 1


def test_a_knock_is_saved_into_a_file_that_exists(sphere):
    stitch(feed_all(sphere, ROW), SAVE)
    knocked = [*ROW[:2], replace(ROW[2], rotation=turn(86, -1.5, 1))]
    clips = [
        [film(sphere, a)] * 2 + [film(sphere, b)] * 3 for a, b in zip(ROW, knocked, strict=True)
    ]
    play(clips, f"{SAVE} calibrate=continuous")
    assert measure_error(knocked) < 1


def test_evidence_adds_up_over_frames(sphere):
    """No frame shows more than one of the three overlaps."""
    cameras = [Camera(turn(42 * i), 270, (320, 240)) for i in range(4)]
    clips = [[film(sphere, camera) for _ in range(3)] for camera in cameras]
    for frame, first in enumerate([0, 2, 1]):
        for i, clip in enumerate(clips):
            clip[frame][:, :160] *= i == first + 1
            clip[frame][:, 160:] *= i == first
    play(clips, SAVE)
    assert measure_error(cameras) < 2


@pytest.mark.parametrize("element", ["cudastitch sink_0::", "cudawarpperspective "])
def test_the_border_is_black_if_the_range_is_left_open(element):
    launch(
        "videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=64,height=64"
        " ! capssetter caps=video/x-raw,colorimetry=0:4:0:0 ! cudavisionupload"
        f" ! {element}matrix=1,0,32,0,1,32 ! cudavisiondownload ! video/x-raw,format=NV12"
        " ! videoconvert ! video/x-raw,format=RGB ! filesink location=out.raw"
    )
    assert not np.fromfile("out.raw", np.uint8, 48).any()


def darken_corners(picture, share):
    camera = Camera(size=picture.shape[1::-1])
    radius2 = ((camera.get_pixels() - camera.centre) ** 2).sum(axis=-1) / (camera.centre**2).sum()
    return np.uint8(picture * (1 - share * radius2)[..., None] + 0.5)


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("share", [0, 0.35])
def test_vignetting_is_evened_out(sphere, by_hand, share):
    picture = np.uint8(sphere.picture[150:450, :1000] * 0.7 + 40)
    tiles = [darken_corners(picture[:, left : left + 400], share) for left in (0, 300, 600)]
    placement = " ".join(f"sink_{i}::matrix=1,0,{300 * i},0,1,0" for i in range(3) if by_hand)
    (shown,), _ = stitch([feed(i, [tile]) for i, tile in enumerate(tiles)], placement, (1000, 300))
    ratios = cv2.resize(np.float32(shown[4:-4, 4:-4]), (20, 6), interpolation=cv2.INTER_AREA)
    ratios /= cv2.resize(np.float32(picture[4:-4, 4:-4]), (20, 6), interpolation=cv2.INTER_AREA)
    print(f"brightness from {ratios.min():.3f} to {ratios.max():.3f}")
    assert np.abs(ratios - 1).max() < (0.03 if share else 0.005)
