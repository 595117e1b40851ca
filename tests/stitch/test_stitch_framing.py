# SPDX-License-Identifier: LGPL-2.1-or-later
"""What cudastitch shows of the panorama: `fit`, and the virtual camera."""

import cv2
import numpy as np
import pytest
from lenses import Gst
from rigs import RIG, Camera, Sphere, feed, feed_all, film, make_row, stitch, turn

SMALL = {"size": (320, 240), "focal": 228}
RING = [Camera(turn(yaw), **SMALL) for yaw in range(0, 360, 60)]
SAVE = f"location={RIG}"


@pytest.fixture(scope="module")
def sphere(photos):
    sphere = Sphere(photos)
    sphere.picture = np.maximum(sphere.picture, 40)
    return sphere


def find_largest_area(is_filled):
    """Of a rectangle, to within a few pixels on each side."""
    sums, best = cv2.integral(np.uint8(~is_filled))[::4], 0
    for top in range(len(sums)):
        for bottom in range(top + 1, len(sums)):
            gaps = np.flatnonzero(np.r_[1, np.diff(sums[bottom] - sums[top]), 1])
            best = max(best, (np.diff(gaps).max() - 1) * 4 * (bottom - top))
    return best


@pytest.mark.parametrize("cameras", [make_row(2, 35, **SMALL), make_row(3, 55, **SMALL), RING])
def test_cover_is_the_largest_rectangle_without_a_border(sphere, cameras):
    branches = feed_all(sphere, cameras)
    (whole,), _ = stitch(branches, SAVE)
    (covered,), _ = stitch(branches, f"{SAVE} fit=cover")
    assert covered.any(axis=2).all()
    assert covered[..., 0].size > 0.97 * find_largest_area(whole.any(axis=2))
    assert cameras is not RING or covered.shape[1] == whole.shape[1]

    for size in (200, 200), (900, 100):
        assert stitch(branches, f"{SAVE} fit=cover", size)[0].any(axis=3).all()


def test_cover_counts_only_the_cameras_that_are_linked(sphere):
    stitch(feed_all(sphere, RING), SAVE)
    assert stitch(feed_all(sphere, RING[:2]), f"{SAVE} fit=cover")[0].any(axis=3).all()


def test_cover_follows_a_displaced_camera(sphere):
    still, before, after = (film(sphere, Camera(turn(*to), **SMALL)) for to in [[0], [42], [40, 3]])
    branches = [feed(0, [still] * 5), feed(1, [before] + [after] * 4)]
    frames, _ = stitch(branches, "fit=cover calibrate=continuous")
    assert frames.any(axis=3).all()


def compare(shown, expected):
    inside = cv2.erode(np.uint8(shown.any(axis=2)), np.ones((9, 9))) > 0
    assert inside.mean() > 0.4
    a, b = (cv2.GaussianBlur(picture, (0, 0), 1.5) for picture in (shown, expected))
    return cv2.absdiff(a, b)[inside].mean()


@pytest.mark.parametrize(
    ("yaw", "pitch", "roll", "fov"), [(30, 0, 0, 60), (-175, 8, 20, 40), (95, -5, 0, 120)]
)
def test_the_virtual_camera_sees_what_a_real_one_would(sphere, yaw, pitch, roll, fov):
    view = f"yaw={yaw} pitch={pitch} roll={roll} fov={fov}"
    (shown,), _ = stitch(feed_all(sphere, RING), view)
    real = Camera(turn(yaw, pitch, roll), 160 / np.tan(np.radians(fov / 2)), (320, 240))
    assert shown.shape == (240, 320, 3)
    assert compare(shown, film(sphere, real)) < 2


def test_yaw_alone_turns_the_whole_ring(sphere):
    branches = feed_all(sphere, RING)
    (whole,), _ = stitch(branches, SAVE)
    columns = 200
    (turned,), _ = stitch(branches, f"{SAVE} yaw={360 * columns / whole.shape[1]}")
    assert compare(turned, np.roll(whole, -columns, axis=1)) < 0.5


def test_a_view_into_cameras_that_are_placed_by_hand(sphere):
    picture = sphere.picture[300:600, :500]
    halves = [feed(0, [picture[:, :300]]), feed(1, [picture[:, 200:]])]
    placement = "sink_0::matrix=1,0,0,0,1,0 sink_1::matrix=1,0,200,0,1,0"
    fov = np.degrees(2 * np.arctan(0.25))
    (shown,), _ = stitch(halves, f"{placement} fov={fov}")
    assert compare(shown, cv2.resize(picture[25:275, 125:375], (300, 300))) < 1


def test_the_view_follows_its_properties_at_one_size(sphere):
    branches = [feed(i, [film(sphere, camera)] * 4) for i, camera in enumerate(RING)]
    pipeline = Gst.parse_launch(
        "cudastitch name=s fov=50 ! cudavisiondownload ! video/x-raw,format=BGRx"
        f" ! filesink location=out.raw {' '.join(branches)}"
    )
    views, stitcher = [(0, 50), (25, 50), (50, 30), (0, 110)], pipeline.get_by_name("s")
    later = iter(views[1:] + views[:1])

    def steer(pad, info):
        stitcher.props.yaw, stitcher.props.fov = next(later)
        return Gst.PadProbeReturn.OK

    stitcher.get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, steer)
    pipeline.set_state(Gst.State.PLAYING)
    ending = Gst.MessageType.EOS | Gst.MessageType.ERROR
    assert (
        pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ending).type
        == Gst.MessageType.EOS
    )
    pipeline.set_state(Gst.State.NULL)

    frames = np.fromfile("out.raw", np.uint8).reshape(len(views), 240, 320, 4)[..., :3]
    for frame, (yaw, fov) in zip(frames, views, strict=True):
        real = Camera(turn(yaw), 160 / np.tan(np.radians(fov / 2)), (320, 240))
        assert compare(frame, film(sphere, real)) < 2
