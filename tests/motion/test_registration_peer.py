# SPDX-License-Identifier: LGPL-2.1-or-later
"""cudahomography against OpenCV's ratio test and MAGSAC, on damaged photographs.

Builds of OpenCV lack SURF, so both get cudasurf's features, whose keypoints are OpenCV's.
"""

import cv2
import numpy as np
import pytest
from motion import corner_error, corners_of, warp
from pipeline import launch, read_log, read_picture, source

pytestmark = pytest.mark.usefixtures("_surf")

PHOTOGRAPHS = "starry_night.jpg", "board.jpg", "aero3.jpg"
SIZE = (512, 384)
DRAWS = 3

# The rotation in degrees, the zoom, and what then happens to the picture.
DAMAGE = {
    "zoom in": (5, 1.6, lambda frame, _: frame),
    "zoom out": (5, 0.6, lambda frame, _: frame),
    "rotation": (125, 1, lambda frame, _: frame),
    "blur": (0, 1, lambda frame, _: cv2.GaussianBlur(frame, (0, 0), 2.5)),
    "low light": (0, 1, lambda frame, rng: np.uint8(np.clip(rng.normal(frame / 4, 3), 0, 255))),
    "JPEG": (0, 1, lambda frame, _: cv2.imdecode(cv2.imencode(".jpg", frame, [1, 8])[1], 0)),
}


def estimate_with_opencv(frame, reference):
    descriptors = [np.float32(entry["descriptors"]) for entry in (frame, reference)]
    pairs = [
        (frame["keypoints"][best.queryIdx][:2], reference["keypoints"][best.trainIdx][:2])
        for best, second in cv2.BFMatcher().knnMatch(*descriptors, k=2)
        if best.distance < 0.8 * second.distance
    ]
    matrix, _ = cv2.findHomography(*np.float32(pairs).swapaxes(0, 1), cv2.USAC_MAGSAC, 3)
    return {"valid": matrix is not None, "matrix": matrix}


def test_more_accurate_than_magsac(photos):
    rng = np.random.default_rng(1)
    errors = {kind: [] for kind in DAMAGE}
    for name in PHOTOGRAPHS:
        picture = read_picture(photos / name, cv2.IMREAD_GRAYSCALE)
        picture = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)
        corners = corners_of(picture)
        cases = []
        for kind, (degrees, zoom, damage) in [*DAMAGE.items()] * DRAWS:
            turn = cv2.getRotationMatrix2D(corners.mean(axis=0).tolist(), degrees, zoom)
            moved = corners + np.float32(rng.uniform(-0.04, 0.04, (4, 2)) * SIZE)
            truth = np.vstack([turn, [0, 0, 1]]) @ cv2.getPerspectiveTransform(corners, moved)
            cases.append((kind, truth, damage(warp(picture, truth), rng)))

        launch(
            f"{source([picture, *(frame for _, _, frame in cases)])} ! cudavisionupload ! cudasurf"
            " ! cudahomography ! cudavisionlog descriptors=true location=log.jsonl ! fakesink"
        )
        reference, *entries = read_log("log.jsonl")
        for (kind, truth, _), entry in zip(cases, entries, strict=True):
            results = entry["homography"], estimate_with_opencv(entry, reference)
            errors[kind].append([corner_error(result, picture, truth) for result in results])

    means = {kind: np.mean(pairs, axis=0) for kind, pairs in errors.items()}
    for kind, (ours, theirs) in means.items():
        print(f"{kind}: {ours:.2f} px, MAGSAC {theirs:.2f} px")
    assert all(ours < theirs for ours, theirs in means.values())
