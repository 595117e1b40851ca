#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the benchmark's gray frames: photographs from opencv-doc, side by side and unscaled.

It also writes a reference picture that none of the frames shows, a thermal view of that, and the
frames of a walk, one below the other.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

PHOTOGRAPHS = (
    "graf1.png",
    "building.jpg",
    "aloeL.jpg",
    "leuvenA.jpg",
    "baboon.jpg",
    "board.jpg",
    "starry_night.jpg",
    "aero1.jpg",
)
SIZES = ((752, 480), (1920, 1080), (3840, 2160))
STRIP = 480
REFERENCE = "../text/scenetext04.jpg"
WALK_SIZE = (640, 360)
WALK_FRAMES = 120


def compose(photographs: list[np.ndarray], width: int, height: int) -> np.ndarray:
    """Each strip goes on with the photograph after the one that the strip above cut off."""
    strips: list[np.ndarray] = []
    used = 0
    while len(strips) * STRIP < height:
        strip = np.empty((STRIP, 0), np.uint8)
        while strip.shape[1] < width:
            strip = np.hstack((strip, photographs[used % len(photographs)][:STRIP]))
            used += 1
        strips.append(strip[:, :width])
    return np.vstack(strips)[:height]


def imitate_thermal(picture: np.ndarray) -> np.ndarray:
    """A narrower, softer view in which brightness goes up and down, so that no feature matches."""
    view = cv2.getRotationMatrix2D((400, 320), 3, 0.95) - [[0, 0, 90], [0, 0, 55]]
    seen = cv2.GaussianBlur(cv2.warpAffine(picture, view, (640, 512)), (0, 0), 1.5)
    heat = cv2.GaussianBlur(128 + 100 * np.cos(seen / 50), (0, 0), 1)
    return np.asarray(heat + np.random.default_rng(1).normal(0, 3, heat.shape), np.uint8)


def simulate_walk(scene: np.ndarray) -> list[np.ndarray]:
    """A shaking camera walks ahead. The ground is nearer than the rest, so it passes faster."""
    rng = np.random.default_rng(1)
    width, height = WALK_SIZE
    y, x = np.mgrid[-height // 2 : height // 2, -width // 2 : width // 2]
    nearness = 1 + 4 * np.maximum(y / height, 0) + 2 * np.abs(x / width)
    frames = []
    for index in range(WALK_FRAMES):
        scale = 1 / (1 + 0.0008 * index * nearness)
        across, down, skew = rng.normal(0, [4, 4, 0.005])
        u = scene.shape[1] / 2 + across + scale * (x + skew * y)
        v = scene.shape[0] / 2 + down + scale * y
        frames.append(cv2.remap(scene, u.astype("f4"), v.astype("f4"), cv2.INTER_LINEAR))
    return frames


def read_walk(path: Path) -> list[np.ndarray]:
    video = cv2.VideoCapture(str(path))
    frames = [video.read()[1] for _ in range(WALK_FRAMES)]
    if frames[-1] is None:
        sys.exit(f"Cannot read {WALK_FRAMES} frames from {path}")
    return [cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), WALK_SIZE) for frame in frames]


def read(path: Path) -> np.ndarray:
    photograph = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if photograph is None:
        sys.exit(f"Cannot read {path}: is opencv-doc installed?")
    return photograph


def write(folder: Path, pixels: np.ndarray) -> None:
    height, width = pixels.shape
    header = f"P5\n{width} {height}\n255\n".encode()
    (folder / f"{width}x{height}.pgm").write_bytes(header + pixels.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default="/usr/share/doc/opencv-doc/examples/data")
    parser.add_argument("--walk", type=Path, help="a video to use in place of the simulated walk")
    args = parser.parse_args()

    photographs = [read(args.data / name) for name in PHOTOGRAPHS]
    reference = read(args.data / REFERENCE)[-640:, -800:]
    walk = read_walk(args.walk) if args.walk else simulate_walk(photographs[1])

    args.folder.mkdir(parents=True, exist_ok=True)
    for width, height in SIZES:
        write(args.folder, compose(photographs, width, height))
    write(args.folder, reference)
    write(args.folder, np.vstack(walk))
    write(args.folder, imitate_thermal(reference))


if __name__ == "__main__":
    main()
