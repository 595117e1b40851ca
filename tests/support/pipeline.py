# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drives gst-launch-1.0 with raw files in the current folder."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GST_PLUGIN_PATH_1_0", ROOT / "build" / "gst")).resolve().parent
DATA = ROOT / "tests" / "data"
SUPPORT = ROOT / "tests" / "support"
# For a Python in another process: the built module, and whatever this one can import.
PYTHONPATH = os.pathsep.join([str(BUILD / "python"), *sys.path])
FORMATS = {1: "gray8", 3: "bgr", 4: "bgra"}


def has_element(name):
    command = ["gst-inspect-1.0", "--exists", "--atleast-version=0.0", name]
    return subprocess.run(command, check=False).returncode == 0


# For tests that need features of any kind.
DETECTOR = "cudasurf" if has_element("cudasurf") else "cudasift"
DESCRIPTOR_SIZE = 64 if DETECTOR == "cudasurf" else 128


def require_decoder(path):
    """Skips the test for a JPEG file if GStreamer was built without libjpeg."""
    if Path(path).read_bytes().startswith(b"\xff\xd8") and not has_element("jpegdec"):
        pytest.skip("there is no jpegdec element")


def try_launch(line, **options):
    command = ["gst-launch-1.0", *shlex.split(line)]
    with subprocess.Popen(
        command,
        env={**os.environ, "LC_ALL": "C"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    ) as process:
        has_failed = False
        while True:
            try:
                output, _ = process.communicate(timeout=5)
                return subprocess.CompletedProcess(command, process.returncode, output)
            except subprocess.TimeoutExpired as waiting:
                # gst-launch-1.0 hangs if any element fails before its main loop runs. An interrupt
                # ends that, and leaves the error's exit status. It would kill one that is already
                # ending, so that gets another round first.
                if has_failed:
                    process.send_signal(signal.SIGINT)
                has_failed = b"ERROR: from element" in (waiting.output or b"")


def launch(line):
    result = try_launch(line)
    assert result.returncode == 0, f"{line}\n{result.stdout}"
    return result.stdout


def source(frames, name="in.raw"):
    """Writes the frames to a file, and returns the elements that read it."""
    height, width, channels = np.atleast_3d(frames[0]).shape
    rows = np.reshape(frames, (-1, width * channels))
    np.pad(rows, ((0, 0), (0, -width * channels % 4))).tofile(name)
    return (
        f"filesrc location={name} blocksize=1048576 ! rawvideoparse format={FORMATS[channels]}"
        f" width={width} height={height} framerate=25/1"
    )


def read_frames(name, shape):
    """Reads what a filesink wrote. GStreamer pads rows to 4 bytes."""
    row_bytes = int(np.prod(shape[1:]))
    rows = np.fromfile(name, np.uint8).reshape(-1, row_bytes + -row_bytes % 4)
    return rows[:, :row_bytes].reshape(-1, *shape)


def read_picture(path, flags=cv2.IMREAD_UNCHANGED):
    picture = cv2.imread(str(path), flags)
    assert picture is not None, f"cannot read {path}"
    return picture


def read_log(name):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    text = Path(name).read_text()
    assert text.endswith("\n")
    return [json.loads(line, parse_constant=refuse) for line in text.splitlines()]


def matrix_onto_frame(quad, width, height):
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]]) - np.float32(0.5)
    return cv2.getPerspectiveTransform(np.float32(quad), corners)


def numbers(array):
    """As a user would paste them from NumPy."""
    return shlex.quote(np.array2string(np.asarray(array), precision=17).replace("\n", ""))


def assert_warp_like_opencv(ours, picture, matrix, interpolation, border):
    """Each sample may differ by 1 for rounding, plus a share of the contrast around it.

    OpenCV rounds positions to 1/32 pixel. That is 1/64 on each axis, so 1/32 of the contrast for
    linear, and up to 0.06 for the steeper cubic. Its cubic also has a = -0.75 where Catmull-Rom has
    -0.5, which moves the weights by 0.33 in all, or 0.17 of the contrast.
    """
    size = ours.shape[1::-1]
    theirs = cv2.warpPerspective(picture, matrix, size, flags=interpolation, borderMode=border)
    error = cv2.absdiff(ours, theirs)
    if interpolation == cv2.INTER_NEAREST:
        assert np.mean(error > 0) < 0.001, "only near-ties may pick another pixel"
        return

    padded = cv2.copyMakeBorder(picture, 2, 2, 2, 2, border)
    contrast = cv2.morphologyEx(padded, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))[2:-2, 2:-2]
    beyond = cv2.BORDER_REPLICATE if border == cv2.BORDER_CONSTANT else border
    contrast = cv2.warpPerspective(
        contrast, matrix, size, flags=cv2.INTER_NEAREST, borderMode=beyond
    )
    share = 1 / 32 if interpolation == cv2.INTER_LINEAR else 0.23
    assert np.all(error <= 1 + np.ceil(share * contrast)), f"off by up to {error.max()}"
    assert error.mean() < 0.1 + share / 8 * contrast.mean(), "typical errors are far from the worst"
