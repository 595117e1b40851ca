# SPDX-License-Identifier: LGPL-2.1-or-later
"""Stabilising shaken photographs despite unusable frames, overlays and moving subjects."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from motion import apply, corners_of, measure_motion, read_stabilized, stabilize_each, warp
from pipeline import launch, read_log, source
from scenes import add_noise, blur, fade, flat, pose, render, shaken_poses, with_captions

OPTIONS = {"plain": "max-zoom=0", "ahead": "look-ahead=0.5"}


@pytest.fixture(scope="module")
def street(gray):
    """Shaken frames, and the true pose of each."""
    picture = gray("building.jpg", (434, 300))
    poses = shaken_poses(picture, 24)
    return add_noise([render(picture, truth) for truth in poses], 1), poses


@pytest.fixture
def line(optional_detector):
    def make(frames, between="identity", first=""):
        """`first` are properties of the first element that measures."""
        measure = (
            f"{optional_detector} {first} ! cudahomography"
            if optional_detector
            else f"cudahomography {first}"
        )
        return (
            f"{source(frames)} ! cudavisionupload ! {measure} mode=previous"
            f" ! {between} ! {stabilize_each(OPTIONS)}"
        )

    return make


def measure_jumps(truths):
    """How far the scene moves from each frame to the next, at the frame's worst corner."""
    corners = corners_of(flat())
    moves = [apply(b @ np.linalg.inv(a), corners) - corners for a, b in pairwise(truths)]
    return np.linalg.norm(moves, axis=2).max(axis=1)


def assert_steady(frames, poses, *, share=0.2, jump=np.inf, unseen=()):
    """Bounds the share of the shake that is left and the worst jump, for each of OPTIONS.

    Both come from the logged corrections, which must match the output's pixels.
    """
    for name in OPTIONS:
        shown, corrections = read_stabilized(name, frames[0].shape)
        for frame, correction, out in zip(frames, corrections, shown, strict=True):
            assert cv2.absdiff(warp(frame, correction), out)[30:-30, 30:-30].mean() < 1

        views = corrections @ np.array(poses)
        before, after = (measure_jumps(np.delete(t, list(unseen), axis=0)) for t in (poses, views))
        left = np.linalg.norm(after) / np.linalg.norm(before)
        print(
            f"{name}: the worst jump is {after.max():.2f} px, and {left:.1%} of the shake is left"
        )
        assert after.max() <= jump
        assert left < share


def test_white_frames(line, street):
    frames, poses = street
    white = range(9, len(frames), 10)
    frames = [flat(level=255) if n in white else frame for n, frame in enumerate(frames)]
    launch(line(frames))
    assert_steady(frames, poses, jump=1, unseen=white)


def test_dark_frames(line, street):
    frames, poses = street
    frames = [np.uint8(f * 0.08 + 0.5) if n % 8 in (4, 5) else f for n, f in enumerate(frames)]
    launch(line(frames))
    assert_steady(frames, poses, jump=1)


def test_blurred_frames(line, street):
    frames, poses = street
    frames = [blur(frame, 4) if n % 8 == 5 else frame for n, frame in enumerate(frames)]
    launch(line(frames))
    assert_steady(frames, poses, jump=1)


def test_frame_dropped_by_qos(line, street):
    """An element learns that a frame will be late. It drops it, and marks the next as DISCONT."""
    from embedded import Gst  # Only this test needs PyGObject.

    late, period = 17, Gst.SECOND // 25
    frames, poses = street
    pipeline = Gst.parse_launch(line(frames, "identity name=watch", "qos=true"))

    def report_lateness(watch, buffer):
        if buffer.pts == (late - 1) * period:
            event = Gst.Event.new_qos(Gst.QOSType.UNDERFLOW, 1, 0, late * period + period // 2)
            watch.get_static_pad("sink").push_event(event)

    pipeline.get_by_name("watch").connect("handoff", report_lateness)
    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    message = pipeline.get_bus().timed_pop_filtered(300 * Gst.SECOND, ends)
    pipeline.set_state(Gst.State.NULL)
    assert message.type == Gst.MessageType.EOS, message.parse_error()

    kept = [n for n in range(len(frames)) if n != late]
    for name in OPTIONS:
        assert [entry["pts"] for entry in read_log(f"{name}.jsonl")] == [n * period for n in kept]
    assert_steady([frames[n] for n in kept], [poses[n] for n in kept], jump=1)


def test_overlay_does_not_hold_the_view(line, gray):
    apple = gray("apple.jpg")
    poses = shaken_poses(apple, 32)
    frames = [with_captions(view) for view in add_noise([render(apple, t) for t in poses], 1)]
    launch(line(frames))
    assert_steady(frames, poses)


def test_subject_does_not_take_the_view(line, gray):
    background = fade(blur(gray("leuvenA.jpg", (360, 280)), 1.5), 0.6)
    subject = cv2.equalizeHist(gray("board.jpg", (160, 120)))
    poses = shaken_poses(background, 32)
    frames = []
    for n, truth in enumerate(poses):
        sway = pose(subject, background.shape[::-1], offset=(25 * np.sin(n / 3), 8 * np.cos(n / 2)))
        frames.append(render(subject, truth @ sway, render(background, truth)))
    frames = add_noise(frames, 1)
    launch(line(frames))
    assert_steady(frames, poses, share=0.25)


def test_frames_repeated_after_measuring(line, street):
    frames, _ = street
    output = launch(line(frames, "videorate ! video/x-raw(ANY),framerate=40/1"))

    assert "WARNING" not in output
    for name in OPTIONS:
        shown, _ = read_stabilized(name, frames[0].shape)
        assert len(shown) > 1.5 * len(frames)
        assert measure_motion(shown) < 0.1 * measure_motion(frames)


def test_frames_lost_after_measuring(line, street):
    output = launch(line(street[0][:12], "videorate ! video/x-raw(ANY),framerate=15/1"))
    warnings = [text for text in output.splitlines() if text.startswith("WARNING")]

    assert len(warnings) == len(OPTIONS)
    assert all("dropped" in text and "videorate" in text for text in warnings)
