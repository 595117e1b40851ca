# SPDX-License-Identifier: LGPL-2.1-or-later
"""The stitcher samples as the warp does: colours are weighed by alpha, and nothing aliases."""

import cv2
import numpy as np
import pytest
from pipeline import FORMATS, launch, read_frames, source


def stitch(picture, matrix, shape):
    caps = f"format={FORMATS[np.atleast_3d(picture).shape[2]].upper()}"
    launch(
        f"cudastitch name=s sink_0::matrix={matrix} ! cudavisiondownload"
        f" ! video/x-raw,{caps},width={shape[1]},height={shape[0]} ! filesink location=out.raw"
        f" {source([picture])} ! cudavisionupload ! s.sink_0"
    )
    return read_frames("out.raw", shape)[0]


def test_transparent_black_does_not_darken_white():
    picture = np.zeros((64, 128, 4), np.uint8)
    picture[:, :64] = 255
    result = stitch(picture, "1,0,0.5,0,1,0,0,0,1", picture.shape)
    assert np.abs(result[:, 64] - np.float32([255, 255, 255, 127.5])).max() <= 0.5


@pytest.mark.parametrize("factor", [1.75, 2.5, 3, 4.25, 16, 40])
def test_shrunk_noise_is_averaged(factor):
    noise = np.random.default_rng(1).integers(
        0, 256, np.int32([32 * factor, 48 * factor]), np.uint8
    )
    scale, shift = 1 / factor, (1 / factor - 1) / 2
    result = stitch(noise, f"{scale},0,{shift},0,{scale},{shift},0,0,1", (32, 48))
    expected = cv2.resize(noise, (48, 32), interpolation=cv2.INTER_AREA)
    assert 0.6 * expected.std() <= result.std() <= 1.05 * expected.std()
    if factor in (3, 16):  # Other factors are interpolated from a smaller copy.
        assert cv2.absdiff(result, expected).max() <= 1


@pytest.mark.parametrize(
    "form",
    [
        "I420_10LE",
        "I422_12LE",
        "Y444_16LE",
        "P012_LE",
        "GBR_10LE",
        "NV24",
        "xRGB",
        "VUYA",
        "A420",
        "A444_10LE",
        "RGBA64_LE",
    ],
)
@pytest.mark.parametrize("target", ["RGBA", None])
def test_the_formats_of_decoders(form, target):
    launch(
        "videotestsrc num-buffers=1 pattern=solid-color foreground-color=0xffc86432"
        f" ! video/x-raw,format={form},width=32,height=16 ! cudavisionupload"
        " ! cudastitch sink_0::matrix=1,0,0,0,1,0 ! cudavisiondownload"
        f" ! video/x-raw,format={target or form} ! videoconvert dither=none"
        " ! video/x-raw,format=RGBA ! filesink location=out.raw"
    )
    assert np.abs(read_frames("out.raw", (16, 32, 4)) - np.int16([200, 100, 50, 255])).max() <= 3
