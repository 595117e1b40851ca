#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Matches the features of two image files with OpenCV: match.py FIRST SECOND"""

import sys

import cv2
import gi
import gstcudavision

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402


def find_features(path: str) -> gstcudavision.Features:
    detector = "cudasurf" if Gst.ElementFactory.find("cudasurf") else "cudasift"
    pipeline = Gst.parse_launch(
        "filesrc name=file ! decodebin ! videoconvert ! video/x-raw,format=GRAY8"
        f" ! cudavisionupload ! {detector} ! appsink name=sink"
    )
    pipeline.get_by_name("file").set_property("location", path)
    pipeline.set_state(Gst.State.PAUSED)
    try:
        if pipeline.get_state(Gst.CLOCK_TIME_NONE)[0] == Gst.StateChangeReturn.FAILURE:
            error, _ = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR).parse_error()
            sys.exit(f"{path}: {error.message}")
        return gstcudavision.get_features(pipeline.get_by_name("sink").emit("pull-preroll"))
    finally:
        pipeline.set_state(Gst.State.NULL)


if len(sys.argv) != 3:
    sys.exit(__doc__)
Gst.init([])
first, second = find_features(sys.argv[1]), find_features(sys.argv[2])

# Lowe's ratio test keeps a match only if it is clearly better than the second best.
pairs = cv2.BFMatcher(cv2.NORM_L2).knnMatch(first.descriptors, second.descriptors, k=2)
good = [pair[0] for pair in pairs if len(pair) == 2 and pair[0].distance < 0.8 * pair[1].distance]
if len(good) < 4:
    sys.exit("The pictures have too little in common")

matrix, inliers = cv2.findHomography(
    first.points[[match.queryIdx for match in good]],
    second.points[[match.trainIdx for match in good]],
    cv2.RANSAC,
)
print(f"{inliers.sum()} of {len(good)} matches fit this homography:\n{matrix}")
