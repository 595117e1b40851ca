# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures with known motion, and measures of what the plugin makes of them."""

from itertools import pairwise

import cv2
import numpy as np
from pipeline import DETECTOR, launch, read_frames, read_log, source

LOG = "cudavisionlog keypoints=false location=motion.jsonl"


def corners_of(picture):
    height, width = picture.shape[:2]
    return np.float32([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])


def apply(matrix, points):
    return cv2.perspectiveTransform(np.float64([points]), np.reshape(matrix, (3, 3)))[0]


def warp(picture, matrix, border=cv2.BORDER_CONSTANT):
    return cv2.warpPerspective(picture, matrix, picture.shape[1::-1], borderMode=border)


def read_results():
    return [entry["homography"] for entry in read_log("motion.jsonl")]


def read_result_of_each(frames):
    results = read_results()
    assert len(results) == len(frames)
    return results


def register(frames, properties="", detection="", pixel_shape="1/1", detector=DETECTOR):
    """If `detector` is None, cudahomography gets the properties in `detection` too."""
    elements = (
        f"{detector} {detection} ! cudahomography" if detector else f"cudahomography {detection}"
    )
    launch(
        f"{source(frames)} pixel-aspect-ratio={pixel_shape} ! cudavisionupload"
        f" ! {elements} {properties} ! {LOG} ! fakesink"
    )
    return read_result_of_each(frames)


def find(reference, frames, properties="", **options):
    """Registers the frames to a picture."""
    cv2.imwrite("reference.png", reference)
    return register(frames, f"reference-location=reference.png {properties}", **options)


def register_streams(references, frames, properties="", detector=DETECTOR):
    """Registers each frame to the picture that the pad `reference` gets at the same time."""
    launch(
        f"{source(frames)} ! cudavisionupload ! {detector} ! cudahomography name=h {properties}"
        f" ! {LOG} ! fakesink {source(references, 'references.raw')} ! h.reference"
    )
    return read_result_of_each(frames)


def count_keypoints(frames):
    launch(
        f"{source(frames)} ! cudavisionupload ! {DETECTOR} descriptors=false"
        " ! cudavisionlog location=features.jsonl ! fakesink"
    )
    return [len(entry["keypoints"]) for entry in read_log("features.jsonl")]


def valid_frames(results):
    return [index for index, result in enumerate(results) if result["valid"]]


def locate(result, reference):
    """Where the result puts the reference's corners in the frame."""
    assert result["valid"], result
    return apply(np.linalg.inv(np.reshape(result["matrix"], (3, 3))), corners_of(reference))


def corner_error(result, reference, truth):
    """The mean, in the frame's pixels. `truth` maps the reference to the frame."""
    errors = locate(result, reference) - apply(truth, corners_of(reference))
    return np.linalg.norm(errors, axis=1).mean()


def corner_errors(results, reference, truths, summary=np.mean):
    """For each result, the summary of its four corners' errors, or infinity if it is not valid."""
    errors = np.full(len(results), np.inf)
    for index, (result, truth) in enumerate(zip(results, truths, strict=True)):
        if result["valid"]:
            offsets = locate(result, reference) - apply(truth, corners_of(reference))
            errors[index] = summary(np.linalg.norm(offsets, axis=1))
    return errors


def assert_found(results, reference, truths, tolerance):
    __tracebackhide__ = True
    errors = corner_errors(results, reference, truths)
    assert errors.max() <= tolerance, f"over {tolerance} px, or lost (inf): {errors.round(2)}"


def assert_right_or_lost(results, reference, truths, tolerance):
    """No corner of a valid result is further off than the tolerance."""
    __tracebackhide__ = True
    errors = corner_errors(results, reference, truths, np.max)
    wrong = {i: round(errors[i], 1) for i in valid_frames(results) if not errors[i] <= tolerance}
    assert not wrong, f"valid frames that are over {tolerance} px off: {wrong}"


def shake(frames, seed=1):
    """White noise of 7 px RMS, and of 0.2 degrees."""
    rng = np.random.default_rng(seed)
    shaken = []
    for frame in frames:
        centre = tuple(corners_of(frame).mean(axis=0).tolist())
        matrix = np.vstack([cv2.getRotationMatrix2D(centre, rng.normal(0, 0.2), 1), [0, 0, 1]])
        matrix[:2, 2] += rng.normal(0, 7 / np.sqrt(2), 2)
        shaken.append(warp(frame, matrix, cv2.BORDER_REFLECT))
    return shaken


def measure_motion(frames):
    """The RMS of the background's motion from frame to frame, by OpenCV's optical flow."""
    mask = np.zeros(frames[0].shape, np.uint8)
    mask[50:-50, 50:-50] = 1
    squares = []
    for before, after in pairwise(frames):
        points = cv2.goodFeaturesToTrack(before, 300, 0.01, 15, mask=mask)
        moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None)
        matrix, _ = cv2.estimateAffinePartial2D(points, moved, ransacReprojThreshold=0.5)
        squares.append(np.square(cv2.transform(points, matrix) - points).sum(axis=2).mean())
    return np.sqrt(np.mean(squares))


def measure_accelerations(frames):
    """For each inner frame, the median acceleration away from the rim, by OpenCV's flow."""

    def track(frame, other, points):
        moved, found, _ = cv2.calcOpticalFlowPyrLK(frame, other, points, None, maxLevel=4)
        return np.where(found, moved[:, 0], np.nan)

    medians = []
    rim = np.array(frames[0].shape[::-1]) // 12
    for before, frame, after in zip(frames, frames[1:], frames[2:], strict=False):
        inner = frame[rim[1] : -rim[1], rim[0] : -rim[0]]
        points = cv2.goodFeaturesToTrack(inner, 200, 0.005, frame.shape[1] / 40) + np.float32(rim)
        changes = track(frame, before, points) + track(frame, after, points) - 2 * points[:, 0]
        medians.append(np.nanmedian(np.hypot(*changes.T)))
    return np.array(medians)


def measure_jitter(frames):
    return np.sqrt(np.mean(measure_accelerations(frames) ** 2))


def deshake(frames, options=""):
    launch(f"{source(frames)} ! cudadeshake {options} ! filesink location=out.raw")
    shown = read_frames("out.raw", np.shape(frames[0]))
    assert len(shown) == len(frames)
    return shown


def stabilize_each(options):
    """Branches that stabilise and warp with each of the named options, and share the measuring."""
    return "tee name=t " + " ".join(
        f"t. ! queue ! cudastabilize {text} ! cudavisionlog keypoints=false location={name}.jsonl"
        " ! cudawarpperspective use-meta=true ! cudavisiondownload"
        f" ! filesink async=false location={name}.raw"
        for name, text in options.items()
    )


def read_stabilized(name, shape):
    """The frames of one such branch, and their corrections."""
    matrices = [entry["homography"]["matrix"] for entry in read_log(f"{name}.jsonl")]
    return read_frames(f"{name}.raw", shape), np.reshape(matrices, (-1, 3, 3))
