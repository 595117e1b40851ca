# SPDX-License-Identifier: LGPL-2.1-or-later
"""What becomes of a calibrated camera's place when its caps change, or its pad is released."""

import threading

import cv2
import numpy as np
import pytest
from lenses import Gst
from pipeline import DATA, read_picture
from rigs import Camera, Wall, film, turn

WALL = Wall(read_picture(DATA / "shapes.png", cv2.IMREAD_COLOR), 500)
CAMERAS = {i: Camera(turn(13 * (i - 1)), 500, (240, 240)) for i in range(3)}


class Stitcher:
    def __init__(self):
        self.pipeline = Gst.parse_launch(
            "cudastitch name=s blend=none match-exposure=false parallax=false ! cudavisiondownload"
            " ! video/x-raw,format=GRAY8 ! appsink name=sink sync=false async=false"
        )
        self.element, self.branches, self.seconds = self.pipeline.get_by_name("s"), {}, 0
        self.pipeline.set_state(Gst.State.PLAYING)

    def connect(self, indices):
        for index in indices - self.branches.keys():
            branch = Gst.parse_bin_from_description(
                "appsrc name=src format=time ! cudavisionupload", True
            )
            self.pipeline.add(branch)
            branch.get_static_pad("src").link(self.element.request_pad_simple(f"sink_{index}"))
            branch.sync_state_with_parent()
            self.branches[index] = branch
        for index in self.branches.keys() - indices:
            self.element.release_request_pad(self.element.get_static_pad(f"sink_{index}"))
            self.branches[index].set_state(Gst.State.NULL)
            self.pipeline.remove(self.branches.pop(index))

    def push(self, index, camera, second):
        source = self.branches[index].get_by_name("src")
        source.props.caps = Gst.Caps.from_string(
            "video/x-raw,format=GRAY8,width={},height={},framerate=1/1".format(*camera.size)
        )
        buffer = Gst.Buffer.new_wrapped(film(WALL, camera)[..., 0].tobytes())
        buffer.pts, buffer.duration = second * Gst.SECOND, Gst.SECOND
        source.emit("push-buffer", buffer)

    def repeat_last_frame(self, index, camera):
        """Returns once the element has taken the frame, for which it has no output left to make."""
        pad, is_taken = self.element.get_static_pad(f"sink_{index}"), threading.Event()
        pad.props.emit_signals = True
        handler = pad.connect("buffer-consumed", lambda *_: is_taken.set())
        self.push(index, camera, self.seconds - 1)
        assert is_taken.wait(120)
        pad.disconnect(handler)

    def show(self, cameras):
        """Returns the output frame, with exactly these cameras connected."""
        self.connect(cameras.keys())
        for index, camera in cameras.items():
            self.push(index, camera, self.seconds)
        self.seconds += 1

        sample = self.pipeline.get_by_name("sink").emit("try-pull-sample", 120 * Gst.SECOND)
        buffer, caps = sample.get_buffer(), sample.get_caps().get_structure(0)
        pixels = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), np.uint8)
        return pixels.reshape(caps.get_int("height")[1], -1)[:, : caps.get_int("width")[1]]


@pytest.fixture
def stitcher():
    stitcher = Stitcher()
    yield stitcher
    problem = stitcher.pipeline.get_bus().pop_filtered(
        Gst.MessageType.WARNING | Gst.MessageType.ERROR
    )
    stitcher.pipeline.set_state(Gst.State.NULL)
    assert not problem


def test_another_size_keeps_the_place(stitcher):
    before = stitcher.show(CAMERAS)
    larger = stitcher.show({**CAMERAS, 1: Camera(turn(), 1000, (480, 480))})
    assert before.shape[1] > 450
    assert cv2.absdiff(larger, before).mean() < 0.5
    assert np.array_equal(stitcher.show(CAMERAS), before)


def test_another_shape_is_placed_anew(stitcher):
    before = stitcher.show(CAMERAS)
    lower = stitcher.show({**CAMERAS, 1: Camera(turn(), 500, (240, 180))})
    assert cv2.absdiff(lower, before)[50:-50].mean() < 0.5


def test_a_camera_that_returns_gets_its_old_place(stitcher):
    before = stitcher.show(CAMERAS)
    without = stitcher.show({0: CAMERAS[0], 1: CAMERAS[1]})
    assert np.array_equal(without[:, :200], before[:, :200])
    assert not without[:, -100:].any()
    assert np.array_equal(stitcher.show(CAMERAS), before)


def test_cover_widens_again_when_a_camera_returns(stitcher):
    stitcher.element.set_property("fit", "cover")
    before = stitcher.show(CAMERAS)
    without = stitcher.show({0: CAMERAS[0], 1: CAMERAS[1]})
    assert not np.array_equal(without, before)
    assert np.array_equal(stitcher.show(CAMERAS), before)


def test_another_camera_on_the_same_pad_is_calibrated_anew(stitcher):
    whole = Stitcher()
    expected = whole.show(CAMERAS)
    whole.pipeline.set_state(Gst.State.NULL)

    first = stitcher.show({1: CAMERAS[1], 2: CAMERAS[0]})
    stitcher.show({0: CAMERAS[0], 1: CAMERAS[1]})
    found = stitcher.show(CAMERAS)

    assert found.shape == first.shape
    scale = found.shape[1] / expected.shape[1]
    shift = (np.array(found.shape[::-1]) - 1 - scale * (np.array(expected.shape[::-1]) - 1)) / 2
    # Each canvas is rounded to an even size, so the two may differ by a pixel at their ends.
    guess = np.float32(np.c_[scale * np.eye(2), shift])
    _, fit = cv2.findTransformECC(expected, found, guess.copy(), cv2.MOTION_AFFINE)
    assert np.abs((fit - guess) @ [*expected.shape[::-1], 1]).max() < 2
    assert cv2.absdiff(found, cv2.warpAffine(expected, fit, found.shape[::-1])).mean() < 1


def test_cameras_that_trade_pads_between_two_frames_keep_their_places(stitcher):
    # A new pad only now and then gets the address of the old one, so they trade many times.
    cameras = CAMERAS
    before = stitcher.show(cameras)
    for _ in range(20):
        stitcher.connect({1})
        stitcher.repeat_last_frame(1, cameras[1])
        cameras = {0: cameras[2], 1: cameras[1], 2: cameras[0]}
        assert cv2.absdiff(stitcher.show(cameras), before).mean() < 0.5
