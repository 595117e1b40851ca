# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes gray test frames whose motion is known. A `truth` maps a picture to the frame it is in."""

import cv2
import numpy as np
from motion import apply, corners_of

SIZE = (320, 240)
CLOCK = (8, 8, 200, 28)  # x, y, width and height


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def turn(degrees, zoom=1):
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, zoom), [0, 0, 1]])


def stretch(x, y):
    """The map of cv2.resize(), which keeps the outer edges and not the pixel centres."""
    return shift(-0.5, -0.5) @ np.diag([x, y, 1]) @ shift(0.5, 0.5)


def pose(picture, size=SIZE, *, zoom=1, roll=0, tilt=0, axis=0, offset=(0, 0)):
    """The truth that centres a picture in a frame. Angles are in degrees.

    The picture leans back by `tilt`, about a line through its centre at the angle `axis`. The
    camera is four of the picture's widths away.
    """
    height, width = picture.shape
    angle = np.radians(tilt)
    lean = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, -np.sin(angle) / (4 * width), 1]])
    to_frame = shift(*((np.array(size) - 1) / 2 + offset))
    from_picture = shift((1 - width) / 2, (1 - height) / 2)
    return to_frame @ turn(roll - axis, zoom) @ lean @ turn(axis) @ from_picture


def shaken_poses(picture, count, size=SIZE, seed=1):
    """Truths with 3 px and 0.3 degrees of shake."""
    rng = np.random.default_rng(seed)
    return [
        pose(picture, size, roll=rng.normal(0, 0.3), offset=rng.normal(0, 3 / np.sqrt(2), 2))
        for _ in range(count)
    ]


def between(truth_before, truth_after):
    """The truth from one frame to another of the same picture."""
    return truth_after @ np.linalg.inv(truth_before)


def flat(size=SIZE, level=128):
    return np.full(size[::-1], level, np.uint8)


def render(picture, truth, background=None):
    """Lays the picture over the background. Like a sensor, it averages where it shrinks."""
    background = flat() if background is None else background
    centre = corners_of(picture).mean(axis=0)
    steps = apply(truth, centre + np.eye(2)) - apply(truth, [centre])
    samples = int(np.clip(np.ceil(0.9 / np.linalg.svd(steps)[1].min()), 1, 8))

    fine = cv2.resize(background, None, fx=samples, fy=samples, interpolation=cv2.INTER_NEAREST)
    matrix = stretch(samples, samples) @ truth
    cv2.warpPerspective(picture, matrix, fine.shape[::-1], fine, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.resize(fine, background.shape[::-1], interpolation=cv2.INTER_AREA)


def blur(frame, sigma):
    return cv2.GaussianBlur(frame, (0, 0), sigma) if sigma else frame


def fade(frame, contrast):
    return np.uint8(np.rint(frame.mean() + contrast * (frame - frame.mean())))


def add_noise(frames, sigma, seed=1):
    rng = np.random.default_rng(seed)
    noisy = [frame + rng.normal(0, sigma, frame.shape) for frame in frames]
    return [np.uint8(np.clip(np.rint(frame), 0, 255)) for frame in noisy]


def paste(frame, other, rectangle):
    """The frame, with a rectangle of it taken from another of the same size."""
    x, y, width, height = rectangle
    result = frame.copy()
    result[y : y + height, x : x + width] = other[y : y + height, x : x + width]
    return result


def with_clock(frame, second):
    """Burns the time into the rectangle CLOCK, as a surveillance camera does."""
    label = flat(frame.shape[::-1], 0)
    text = f"2024-05-17 09:41:{second % 60:02}"
    cv2.putText(label, text, (11, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.53, 255, 2, cv2.LINE_AA)
    return paste(frame, label, CLOCK)


def with_captions(frame):
    """Burns lines of text into the top and the bottom, as many webcams do."""
    result = frame.copy()
    for y, text in (18, "Harbour Cam North, Pier 7, 2024"), (230, "12.5 C  Wind NW 4  Tide 1.80 m"):
        result[y - 18 : y + 10] = 0
        cv2.putText(result, text, (4, y), cv2.FONT_HERSHEY_SIMPLEX, 0.58, 255, 2, cv2.LINE_AA)
    return result


def to_thermal(picture, seed=1):
    """As another spectrum shows it: softer, and with a brightness that goes up and down."""
    rng = np.random.default_rng(seed)
    heat = 128 + 90 * np.cos(blur(picture, 1) / rng.uniform(45, 60) + rng.uniform(-0.5, 0.5))
    return add_noise([blur(heat, 0.8)], 2, seed)[0]
