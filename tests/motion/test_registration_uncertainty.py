# SPDX-License-Identifier: LGPL-2.1-or-later
"""`uncertainty` is true: the real error is within three times it in 99% of the valid frames."""

import cv2
import numpy as np
import pytest
from motion import apply, corners_of, find
from scenes import SIZE, add_noise, blur, fade, flat, pose, render

pytestmark = pytest.mark.heavy

PHOTOS = [
    "graf1.png",
    "building.jpg",
    "baboon.jpg",
    "aero1.jpg",
    "fruits.jpg",
    "home.jpg",
    "messi5.jpg",
    "leuvenA.jpg",
    "board.jpg",
    "starry_night.jpg",
    "butterfly.jpg",
]
FRAMES = 5


def smear(frame, rng):
    """Motion blur along a line, which is centred and so moves nothing."""
    kernel = np.zeros((21, 21), np.float32)
    angle, reach = rng.uniform(0, np.pi), rng.uniform(2, 8)
    x, y = round(reach * np.cos(angle)), round(reach * np.sin(angle))
    cv2.line(kernel, (10 - x, 10 - y), (10 + x, 10 + y), 1)
    return cv2.filter2D(frame, -1, (kernel + kernel[::-1, ::-1]) / (2 * kernel.sum()))


def defocus(frame, rng):
    disc = np.float32(np.hypot(*np.mgrid[-7:8, -7:8]) <= rng.uniform(2, 6))
    return cv2.filter2D(frame, -1, disc / disc.sum())


def compress(frame, rng):
    _, data = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(8, 40))])
    return cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)


def cover(frame, rng):
    x, y = rng.integers(0, np.array(SIZE) // 2)
    return cv2.rectangle(frame.copy(), (x, y), (x + SIZE[0] // 2, y + SIZE[1] // 2), 90, -1)


FLAWS = {
    "none": lambda frame, rng: frame,
    "blur": lambda frame, rng: blur(frame, rng.uniform(1, 4)),
    "motion blur": smear,
    "defocus": defocus,
    "low light": lambda frame, rng: add_noise([fade(frame, 0.4)], 5, rng.integers(99))[0],
    "gamma": lambda frame, rng: np.uint8(255 * (frame / 255) ** rng.uniform(0.5, 2)),
    "jpeg": compress,
    "occlusion": cover,
    "mask": lambda frame, rng: frame,
    "mask and blur": lambda frame, rng: blur(frame, rng.uniform(1, 2.5)),
}


def get_error(result, reference, truth):
    """As `uncertainty` is defined: the RMS over the corners of the overlap, in the frame."""
    outline = np.float32(apply(truth, corners_of(reference)))
    _, overlap = cv2.intersectConvexConvex(outline, corners_of(flat()))
    moved = apply(truth @ np.reshape(result["matrix"], (3, 3)), overlap[:, 0])
    return np.sqrt(np.square(moved - overlap[:, 0]).sum(axis=1).mean())


def measure(gray, flaw, seed):
    """The error and the uncertainty of each valid frame."""
    rng = np.random.default_rng([seed, list(FLAWS).index(flaw)])
    reference = gray(PHOTOS[rng.integers(len(PHOTOS))], SIZE)
    truths = [
        pose(
            reference,
            zoom=rng.uniform(0.65, 1.4),
            roll=rng.uniform(-30, 30),
            tilt=rng.uniform(0, 30),
            axis=rng.uniform(0, 180),
            offset=rng.uniform(-30, 30, 2),
        )
        for _ in range(FRAMES)
    ]
    frames = [FLAWS[flaw](render(reference, truth), rng) for truth in truths]
    x, y = rng.integers(20, 110, 2)
    roi = f"roi={x},{y},{rng.integers(100, 200)},{rng.integers(70, 130)}" if "mask" in flaw else ""
    results = find(reference, add_noise(frames, 1, seed), "track=false max-tilt=0", detection=roi)
    return [
        (get_error(result, reference, truth), result["uncertainty"])
        for result, truth in zip(results, truths, strict=True)
        if result["valid"]
    ]


def test_the_error_is_within_three_times_the_uncertainty(gray):
    pairs = [
        pair for flaw in FLAWS for seed in range(100, 106) for pair in measure(gray, flaw, seed)
    ]
    ratios = np.divide(*np.transpose(pairs))

    print(
        f"{np.mean(ratios <= 3):.1%} of {len(ratios)} within; median ratio {np.median(ratios):.2f}"
    )
    assert len(ratios) >= 0.8 * len(FLAWS) * 6 * FRAMES
    assert np.mean(ratios <= 3) >= 0.99
    assert np.median(ratios) >= 0.25, "an uncertainty that is always huge would pass too"
