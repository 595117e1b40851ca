# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudadeshake with no options, on shaken photographs."""

import cv2
import numpy as np
import pytest
from motion import deshake, measure_motion
from pipeline import launch, read_frames, read_log, source, try_launch
from scenes import SIZE, add_noise, flat, paste, pose, render, shaken_poses


@pytest.fixture(scope="module")
def street(gray):
    """No pixel is darker than 40, so black is a border."""
    return np.maximum(gray("building.jpg", (434, 300)), 40)


@pytest.fixture(scope="module")
def shaken(street):
    return add_noise([render(street, truth) for truth in shaken_poses(street, 20)], 1)


@pytest.mark.parametrize("options", ["", "look-ahead=0", "lock=true"])
def test_steady_and_without_a_border(shaken, options):
    shown = deshake(shaken, options)

    assert measure_motion(shown) < 0.12 * measure_motion(shaken)
    assert shown.min() > 20


def test_steady_footage_is_not_changed(street):
    frames = add_noise(
        [render(street, pose(street, offset=(0.7 * n, 0.2 * n))) for n in range(20)], 1
    )

    assert np.array_equal(deshake(frames), frames)


def test_lock_does_not_follow_a_drift(street):
    frames = [render(street, pose(street, offset=(0.3 * n, 2 * (n % 2)))) for n in range(30)]
    shown = deshake(frames, "lock=true zoom=1.15")

    assert max(cv2.absdiff(frame, shown[0]).mean() for frame in shown) < 3


@pytest.mark.parametrize("change", ["cut", "roll", "turn", "size"])
def test_lock_takes_a_new_view_when_it_must(street, shaken, change):
    """The view is given up after a second, which is 25 frames."""
    turn = np.array([[1, 0, 40], [0, 1, 0], [0, 0, 1]])
    later = {
        "cut": [cv2.flip(frame, 0) for frame in shaken],
        "roll": [cv2.flip(frame, -1) for frame in shaken],
        "turn": [render(street, turn @ truth) for truth in shaken_poses(street, 20)],
        "size": [cv2.resize(frame, (240, 180)) for frame in shaken],
    }[change]
    for n, frame in enumerate(shaken[:5] + later * 2):
        cv2.imwrite(f"{n}.png", frame)
    launch(
        "multifilesrc location=%d.png caps=image/png,framerate=25/1 ! pngdec"
        " ! cudadeshake lock=true ! multifilesink location=%d.raw"
    )
    shown = [read_frames(f"{n}.raw", later[0].shape)[0] for n in range(35, 45)]

    assert measure_motion(shown) < 0.12 * measure_motion(later[10:])


def test_a_tremor_takes_little_zoom(street):
    rng = np.random.default_rng(1)
    frames = [render(street, pose(street, offset=rng.uniform(-0.5, 0.5, 2))) for _ in range(30)]
    launch(
        f"{source(frames)} ! cudadeshake ! cudavisionlog location=log.jsonl"
        " ! filesink location=out.raw"
    )

    assert max(entry["warp"]["matrix"][0] for entry in read_log("log.jsonl")) < 1.03
    assert measure_motion(read_frames("out.raw", frames[0].shape)) < 0.25 * measure_motion(frames)


@pytest.mark.parametrize("ignore", ["exclude=0,0,200,240", "mask-location=mask.png"])
def test_ignored_pixels_do_not_hold_the_view(gray, shaken, ignore):
    panel = (0, 0, 200, 240)
    cv2.imwrite("mask.png", paste(flat(level=255), flat(level=0), panel))
    frames = [paste(frame, gray("board.jpg", SIZE), panel) for frame in shaken[:10]]

    def measure_rest(frames):
        return np.mean([cv2.absdiff(frame, frames[0])[:, 240:].mean() for frame in frames])

    assert measure_rest(deshake(frames, ignore)) < 0.3 * measure_rest(frames)


@pytest.mark.parametrize("form", ["NV12", "YUY2", "RGBA"])
@pytest.mark.parametrize("picture", [(100, 0, 120, 240), (0, 40, 320, 160)], ids=["sides", "ends"])
def test_bars_stand_still(shaken, picture, form):
    """The bars are gray, so that a border would differ from them."""
    x, y, width, height = picture
    frames = [paste(flat(level=8), frame, picture) for frame in shaken]
    launch(
        f"{source(frames)} ! videoconvert ! video/x-raw,format={form} ! cudadeshake"
        " ! videoconvert ! video/x-raw,format=GRAY8 ! filesink location=out.raw"
    )
    shown = read_frames("out.raw", frames[0].shape)
    is_bar = paste(
        flat(level=1), flat(level=0), (max(x - 2, 0), max(y - 2, 0), width + 4, height + 4)
    )

    def cut_out(frames):
        return [np.pad(frame[y : y + height, x : x + width], 40, "edge") for frame in frames]

    assert np.ptp(shown[:, is_bar > 0]) <= 1
    assert shown[:, y : y + height, x : x + width].min() > shown[0, 0, 0] + 10
    assert measure_motion(cut_out(shown)) < 0.1 * measure_motion(cut_out(frames))


def test_plain_background_is_no_bar(street):
    """A disc in the middle is zoomed as a whole, and not cut to the rectangle that it took."""
    disc = cv2.circle(flat(street.shape[::-1], 0), (217, 150), 90, 1, -1) * street
    frames = [
        render(disc, pose(disc, offset=(0.4 * (-1) ** n, 0)), flat(level=0)) for n in range(8)
    ]
    shown = deshake(frames, "zoom=1.15")[-1] > 20

    assert shown.any(axis=0).sum() == pytest.approx(1.15 * 181, abs=3)
    assert shown.any(axis=1).sum() == pytest.approx(1.15 * 181, abs=3)


@pytest.mark.parametrize("size", [(1, 1), (17, 9), (65, 63)])
def test_tiny_frames_come_out(size):
    frames = add_noise([flat(size)] * 6, 20)

    assert deshake(frames).shape == np.shape(frames)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("max-zoom=0.5", "at least 1"),
        ("exclude=1,2,3", "exclude"),
        ("mask-location=gone.png", "gone.png"),
    ],
)
def test_bad_setting_is_named(options, cause):
    result = try_launch(f"videotestsrc num-buffers=1 ! cudadeshake {options} ! fakesink")

    assert result.returncode != 0
    assert cause in result.stdout
