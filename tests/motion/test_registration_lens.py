# SPDX-License-Identifier: LGPL-2.1-or-later
"""Registering and stabilising behind cudalens. A fisheye and an ideal camera see the same wall."""

import cv2
import numpy as np
import pytest
from motion import (
    LOG,
    apply,
    assert_found,
    corners_of,
    read_results,
    read_stabilized,
    stabilize_each,
    warp,
)
from pipeline import launch, read_frames, read_log, source
from scenes import SIZE, add_noise, flat, pose, render

pytestmark = pytest.mark.usefixtures("_surf")

CAMERA = np.array([[150, 0, 159.5], [0, 150, 119.5], [0, 0, 1]])
DISTORTION = np.array([-0.03, 0.005, 0, 0])
LENS = "cudalens model=fisheye camera-matrix=150,150,159.5,119.5 distortion=-0.03,0.005,0,0"


def through_fisheye(picture, truth):
    """The fisheye's frame. `truth` maps the picture to the ideal camera's."""
    pixels = np.float64(np.mgrid[: SIZE[1], : SIZE[0]][::-1].reshape(2, -1).T)
    ideal = cv2.fisheye.undistortPoints(pixels[None], CAMERA, DISTORTION, P=CAMERA)[0]
    places = np.float32(apply(np.linalg.inv(truth), ideal)).reshape(*SIZE[::-1], 2)
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderValue=128)


def turn_camera(radians):
    return CAMERA @ cv2.Rodrigues(np.float64(radians))[0] @ np.linalg.inv(CAMERA)


@pytest.fixture(scope="module")
def wall(gray):
    return gray("building.jpg", (520, 360))


def measure_jitter(views):
    """The RMS acceleration of the scene at the frame's corners."""
    points = apply(np.linalg.inv(views[0]), corners_of(flat()))
    path = np.array([apply(view, points) for view in views])
    return np.sqrt(np.mean(np.sum(np.diff(path, 2, axis=0) ** 2, axis=2)))


def test_fisheye_is_as_steady_as_an_ideal_camera(wall, optional_detector):
    rng = np.random.default_rng(1)
    truths = np.array([turn_camera(rng.normal(0, 0.008, 3)) @ pose(wall) for _ in range(24)])
    ideal = [render(wall, truth) for truth in truths]
    fisheye = [through_fisheye(wall, truth) for truth in truths]
    jitter = {}

    for name, frames, lens in ("ideal", ideal, "identity"), ("fisheye", fisheye, LENS):
        launch(
            f"{source(add_noise(frames, 1))} ! cudavisionupload ! {lens}"
            f" ! {optional_detector or 'identity'} ! cudahomography mode=previous"
            f" ! {stabilize_each({name: 'look-ahead=0.5 max-zoom=1.15'})}"
        )
        shown, corrections = read_stabilized(name, ideal[0].shape)
        jitter[name] = measure_jitter(corrections @ truths)

        # The output is the ideal camera's up to its edges, so it has no border.
        for frame, correction, out in zip(ideal, corrections, shown, strict=True):
            expected = warp(frame, correction, cv2.BORDER_REPLICATE)
            assert cv2.blur(cv2.absdiff(expected, out), (15, 15)).max() < 25

    print(f"jitter of {measure_jitter(truths):.3f} px becomes {jitter}")
    assert jitter["fisheye"] <= 1.2 * jitter["ideal"]
    assert jitter["fisheye"] < 0.05 * measure_jitter(truths)


@pytest.mark.parametrize(("refine", "tolerance"), [("true", 0.3), ("false", 1.5)])
def test_picture_is_found_in_the_ideal_picture(gray, refine, tolerance):
    poster = gray("graf1.png", (250, 200))
    truths = [pose(poster, zoom=0.9, roll=20 * n, offset=(15 * n, 0)) for n in range(3)]
    frames = [through_fisheye(poster, truth) for truth in truths]
    cv2.imwrite("poster.png", poster)
    launch(
        f"{source(frames)} ! cudavisionupload ! {LENS} ! cudasurf"
        " ! cudavisionlog location=before.jsonl"
        f" ! cudahomography reference-location=poster.png refine={refine} ! {LOG}"
        " ! cudavisionlog location=after.jsonl ! fakesink"
    )

    assert_found(read_results(), poster, truths, tolerance)
    for before, after in zip(read_log("before.jsonl"), read_log("after.jsonl"), strict=True):
        assert before["keypoints"] == after["keypoints"]


def test_outline_bends_with_the_lens(gray):
    poster = gray("graf1.png", (250, 200)) // 2
    truth = pose(poster, roll=5)
    frame = through_fisheye(poster, truth)
    cv2.imwrite("poster.png", poster)
    launch(
        f"{source([frame])} ! cudavisionupload ! {LENS} ! cudasurf"
        " ! cudahomography reference-location=poster.png ! cudavisionoverlay inliers-only=true"
        " inlier-color=0xff000000 outline-color=0xffffffff"
        " ! cudavisiondownload ! filesink location=drawn.raw"
    )

    drawn = read_frames("drawn.raw", frame.shape)[0] > 200
    inside = np.uint8(through_fisheye(np.zeros_like(poster), truth) < 64)
    edge = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((2, 2)))
    assert drawn[edge > 0].mean() > 0.9
    assert cv2.dilate(edge, np.ones((7, 7)))[drawn].all()


def play(gst, pipeline):
    pipeline.set_state(gst.State.PLAYING)
    ends = gst.MessageType.EOS | gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(300 * gst.SECOND, ends)
    pipeline.set_state(gst.State.NULL)
    assert message.type == gst.MessageType.EOS, message.parse_error()


def test_virtual_camera_that_turns(wall):
    """The fisheye stands still. Each matrix must lead from one rendered view to the one before."""
    from embedded import Gst  # Only two tests need PyGObject.

    frame = through_fisheye(wall, pose(wall))
    pipeline = Gst.parse_launch(
        f"{source([frame] * 3)} ! identity name=watch ! cudavisionupload ! {LENS} name=lens fov=60"
        f" ! cudasurf ! cudahomography mode=previous ! {LOG} ! cudawarpperspective"
        " ! cudavisiondownload ! filesink location=views.raw"
    )
    lens, yaws = pipeline.get_by_name("lens"), iter([0, 6, 15])
    pipeline.get_by_name("watch").connect(
        "handoff", lambda *_: lens.set_property("yaw", next(yaws))
    )
    play(Gst, pipeline)

    views, results = read_frames("views.raw", frame.shape), read_results()
    for n in 1, 2:
        moved = warp(views[n], np.reshape(results[n]["matrix"], (3, 3)))
        assert cv2.absdiff(views[n], views[n - 1]).mean() > 20
        assert cv2.absdiff(moved, views[n - 1])[30:-30, 70:-70].mean() < 2


@pytest.mark.parametrize("detector", ["cudasurf", "identity"])
def test_sample_has_its_own_lens(wall, detector):
    """The sample is the same frame through another virtual camera, with or without features."""
    from embedded import Gst  # Only two tests need PyGObject.

    frame = through_fisheye(wall, pose(wall))
    start = f"{source([frame])} ! cudavisionupload ! {LENS}"
    first = Gst.parse_launch(f"{start} ! {detector} ! appsink name=sink")
    second = Gst.parse_launch(
        f"{start} new-camera-matrix=190,190,140,125 ! cudasurf ! cudahomography name=h"
        f" ! {LOG} ! fakesink"
    )

    first.set_state(Gst.State.PLAYING)
    sample = first.get_by_name("sink").emit("try-pull-sample", 300 * Gst.SECOND)
    second.get_by_name("h").emit("set-reference", sample)
    play(Gst, second)
    first.set_state(Gst.State.NULL)

    truth = np.array([[190, 0, 140], [0, 190, 125], [0, 0, 1]]) @ np.linalg.inv(CAMERA)
    assert_found(read_results(), frame, [truth], 0.2)
