# SPDX-License-Identifier: LGPL-2.1-or-later
"""The mesh of cudadeshake: where it helps, where it keeps still, and how points pass through it."""

import cv2
import numpy as np
import pytest
from motion import deshake, measure_jitter
from pipeline import DETECTOR, launch, read_frames, read_log, source
from scenes import add_noise, flat, pose, render, shaken_poses

SIZE = (480, 270)
COUNT = 40
COLUMNS, ROWS = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in SIZE))
LINES = (120, 240, 360)


@pytest.fixture(scope="module")
def wall(gray):
    """A photograph with white upright lines, which the frame shows at the columns LINES."""
    picture = np.minimum(gray("graf1.png", (SIZE[0] + 80, SIZE[1] + 80)), 170)
    for x in LINES:
        picture[:, x + 39 : x + 42] = 255
    return picture


def film_with_rolling_shutter(picture):
    """A sway of 1.3 Hz, and a vibration of 57 Hz during a readout of 30 ms."""
    frames = []
    for n in range(COUNT):
        time = n / 25 + 0.03 * ROWS / SIZE[1]
        sway, vibration = (np.exp(2j * np.pi * rate * time) for rate in (1.3, 57))
        offset = 3 * sway + 1.8 * vibration
        x, y = np.float32(COLUMNS + 40 + offset.real), np.float32(ROWS + 40 + offset.imag)
        frames.append(cv2.remap(picture, x, y, cv2.INTER_CUBIC))
    return add_noise(frames, 1)


def measure_bend(frame):
    """How far the middle line strays from a straight one, at most."""
    part = np.maximum(np.float64(frame[10:-10, LINES[1] - 25 : LINES[1] + 25]) - 185, 0)
    middles = part @ np.arange(part.shape[1]) / part.sum(axis=1)
    middles = np.convolve(middles, np.ones(15) / 15, "valid")
    rows = np.arange(len(middles))
    return np.abs(middles - np.polyval(np.polyfit(rows, middles, 1), rows)).max()


@pytest.mark.parametrize(("options", "share"), [("", 0.2), ("look-ahead=0", 0.3)])
def test_jello_is_taken_out(wall, options, share):
    frames = film_with_rolling_shutter(wall)
    shown = deshake(np.maximum(frames, 30), options)
    bend_before, bend = (np.mean([measure_bend(f) for f in clip[25:]]) for clip in (frames, shown))
    print(f"a jitter of {measure_jitter(frames):.2f} px becomes {measure_jitter(shown):.2f}")
    print(f"a bend of {bend_before:.2f} px becomes {bend:.2f}")

    assert measure_jitter(shown) < share * measure_jitter(frames)
    assert bend < 0.5 * bend_before
    assert shown.min() > 15, "there is a border"


def test_chain_with_a_detector_takes_out_jello(wall):
    frames = film_with_rolling_shutter(wall)
    launch(
        f"{source(frames)} ! cudavisionupload ! {DETECTOR} max-features=300"
        " ! cudahomography mode=previous ! cudastabilize look-ahead=0.5"
        " ! cudawarpperspective use-meta=true ! cudavisionlog keypoints=false location=log.jsonl"
        " ! cudavisiondownload ! filesink location=out.raw"
    )

    assert measure_jitter(read_frames("out.raw", frames[0].shape)) < 0.25 * measure_jitter(frames)
    assert read_log("log.jsonl")[10]["warp"]["mesh"]


@pytest.mark.parametrize("options", ["", "look-ahead=0"])
@pytest.mark.parametrize("subject", ["none", "swaying", "crossing"])
def test_lines_stay_straight(gray, wall, subject, options):
    """A subject moves beside the line. The crossing one spans a third of the rows."""
    picture = np.minimum(gray("board.jpg", (150, 90)), 170)
    frames = []
    for n, truth in enumerate(shaken_poses(wall, COUNT, SIZE)):
        frame = render(wall, truth, flat(SIZE))
        offset = {
            "none": (1000, 0),
            "swaying": (-120 + 6 * np.sin(n / 2), 5 * np.cos(n / 3)),
            "crossing": (-330 + 5.5 * n, 40),
        }[subject]
        frames.append(
            render(picture, truth @ pose(picture, wall.shape[::-1], offset=offset), frame)
        )
    shown = deshake(add_noise(frames, 1), options)

    assert max(measure_bend(frame) for frame in shown) < 0.3


def test_parallax_is_steadied(gray, wall):
    """The camera sways sideways before a scene whose depth varies smoothly."""
    nearness = np.cos(COLUMNS / SIZE[0] * 2 * np.pi) * np.sin(ROWS / SIZE[1] * np.pi)
    frames = []
    for n in range(COUNT):
        x = np.float32(COLUMNS + 40 + np.sin(1.1 * n) * (4 + 0.5 * nearness))
        frames.append(cv2.remap(wall, x, ROWS + 40, cv2.INTER_CUBIC))
    frames = add_noise(frames, 1)
    launch(
        f"{source(frames)} ! cudavisionupload ! cudahomography mode=previous"
        " ! cudastabilize look-ahead=0.5 ! cudavisionlog location=log.jsonl ! fakesink"
    )
    matrices = [
        np.reshape(entry["homography"]["matrix"], (3, 3)) for entry in read_log("log.jsonl")
    ]
    by_matrix = [cv2.warpPerspective(*pair, SIZE) for pair in zip(frames, matrices, strict=True)]

    assert measure_jitter(deshake(frames)) < 0.6 * measure_jitter(by_matrix)


def test_points_and_boxes_pass_through_the_mesh(wall):
    from embedded import Gst, Rig, gstcudavision, to_numpy  # Only this test needs PyGObject.

    frames = film_with_rolling_shutter(wall)[:12]
    with Rig("cudadeshake look-ahead=0", "GRAY8", SIZE) as rig:
        for frame in frames[:3]:
            rig.pipeline.get_by_name("src").emit(
                "push-buffer", Gst.Buffer.new_wrapped(bytes(frame))
            )
        samples = [rig.process(frame) for frame in frames[3:]]
        warp = gstcudavision.get_warp(samples[-1])
        shown = to_numpy(gstcudavision.get_frame(samples[-1])).reshape(frames[0].shape).copy()
        frame = frames[len(samples) - 1]
        del samples

    pixels = np.dstack([COLUMNS, ROWS])
    places = warp.points_to_input(pixels.reshape(-1, 2))
    by_matrix = cv2.perspectiveTransform(places[None], np.float64(warp.matrix))[0]
    expected = cv2.remap(frame, np.float32(places).reshape(pixels.shape), None, cv2.INTER_LINEAR)
    assert np.abs(by_matrix - pixels.reshape(-1, 2)).max() > 1, "the frame has no mesh"
    assert cv2.absdiff(shown, expected).mean() < 0.3
    assert np.abs(warp.points_to_output(places) - pixels.reshape(-1, 2)).max() < 0.02

    box = warp.boxes_to_input([[100, 30, 200, 230]])[0]
    covered = places.reshape(pixels.shape)[30:230, 100:200].reshape(-1, 2) + 0.5
    assert box == pytest.approx([*covered.min(axis=0), *covered.max(axis=0)], abs=0.8)
