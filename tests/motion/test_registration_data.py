# SPDX-License-Identifier: LGPL-2.1-or-later
"""Default settings on real pairs, a real clip and real webcams. docs/testing.md has the layout."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from motion import apply, corners_of, find, locate, register, register_streams, valid_frames
from pipeline import read_picture
from scenes import blur

pytestmark = pytest.mark.heavy


def read_gray(path):
    return read_picture(path, cv2.IMREAD_GRAYSCALE)


def matrix_of(result):
    return np.reshape(result["matrix"], (3, 3))


def read_pairs(data, pattern):
    """Yields each pair's name, its two pictures and its known points."""
    for path in sorted(data.glob(f"{pattern}.points.txt")):
        name = path.name.removesuffix(".points.txt")
        first, second = (read_gray(path.with_name(f"{name}.{side}.png")) for side in "ab")
        yield name, first, second, np.loadtxt(path)


def get_error(result, points):
    """The median over the known points, in the second picture's pixels. NaN if it is lost."""
    in_first, in_second = np.hsplit(points, 2)
    offsets = apply(np.linalg.inv(matrix_of(result)), in_first) - in_second
    return np.median(np.hypot(*offsets.T)) if result["valid"] else np.nan


def count_solved(pairs, **options):
    """None may be wrong."""
    errors = {}
    for name, first, second, points in pairs:
        errors[name] = get_error(find(first, [second], **options)[0], points)
        print(f"{name}: {errors[name]:.2f} px")
    assert [name for name, error in errors.items() if error > 20] == []
    return sum(error <= 5 for error in errors.values())


def test_pairs(data, detector):
    assert count_solved(read_pairs(data, "pairs/*"), detector=detector) >= 14


@pytest.mark.parametrize("options", [{}, {"detector": "cudasift", "detection": "normalize=true"}])
def test_pairs_across_spectra(data, options):
    assert count_solved(read_pairs(data, "thermal/*"), **options) >= 21


def test_other_scenes_across_spectra(data):
    _, firsts, seconds, _ = zip(*read_pairs(data, "thermal/rig-a*"), strict=True)
    assert valid_frames(register_streams(firsts, seconds[1:] + seconds[:1], "track=false")) == []


@pytest.mark.parametrize("rig", ["rig-a", "rig-b"])
def test_rigid_cameras(data, rig):
    _, firsts, seconds, points = zip(*read_pairs(data, f"thermal/{rig}*"), strict=True)
    results = register_streams(firsts * 10, seconds * 10, "rigid=true")[2:]
    error = get_error(results[0], np.vstack(points))

    print(f"{rig}: {error:.2f} px after three frames")
    assert error <= 1.5
    assert all(result["matrix"] == results[0]["matrix"] for result in results)


def likeness(frame, result, reference):
    """The correlation of the rectified frame with the reference, without their finest detail."""
    rectified = cv2.warpPerspective(frame, matrix_of(result), reference.shape[::-1])
    return np.corrcoef(blur(rectified, 2).ravel(), blur(reference, 2).ravel())[0, 1]


def test_hand_held_box(data, detector):
    video, frames = cv2.VideoCapture(str(data / "track" / "box.mp4")), []
    if not video.isOpened():
        pytest.skip("this OpenCV cannot read box.mp4")
    while video.grab():
        frames.append(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY))
    lid = read_gray(data / "track" / "box.png")
    Path("lid.png").symlink_to(data / "track" / "box.png")
    results = register(frames, "reference-location=lid.png", detector=detector)

    scores = np.array([likeness(frames[i], results[i], lid) for i in valid_frames(results)])
    right, wrong = np.sum(scores > 0.7), np.sum(~(scores >= 0.5))
    # Wobble is the median, over the frames, of the acceleration of the worst corner.
    outlines = [locate(r, lid) if r["valid"] else np.full((4, 2), np.nan) for r in results]
    wobble = np.nanmedian(np.linalg.norm(np.diff(outlines, n=2, axis=0), axis=2).max(axis=1))

    print(f"{right} of {len(frames)} frames are right, {wrong} wrong; wobble {wobble:.2f} px")
    assert wrong == 0
    assert right >= 225
    assert wobble <= 1.3


def worst_shift(result, frame):
    corners = corners_of(frame)
    shifts = np.linalg.norm(apply(matrix_of(result), corners) - corners, axis=1)
    return shifts.max() if result["valid"] else np.nan


def test_fixed_cameras(data, detector):
    """The cameras stood still, so a valid result that moves a corner by over 5 px is false."""
    shifts = []
    for camera in sorted(data.glob("day-night/*")):
        frames = [read_gray(path) for path in sorted(camera.glob("*.png"))]
        results = register(frames, detector=detector)
        shifts.append([worst_shift(result, frames[0]) for result in results[1:]])
    shifts = np.array(shifts)
    by_day, by_night = (np.sum(half <= 5) for half in np.hsplit(shifts, 2))
    false = np.sum(shifts > 5)

    print(f"{by_day} right by day, {by_night} by night, and {false} false")
    assert false == 0
    assert by_day == 20
    assert by_night == 20
