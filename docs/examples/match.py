#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Matches the features of two image files, and fits them with OpenCV: match.py FIRST SECOND"""

import sys

import cv2
import gstcudavision


def find_features(path: str) -> gstcudavision.Features:
    image = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    if image is None:
        sys.exit(f"{path} is not an image file")
    return gstcudavision.detect(image)


if len(sys.argv) != 3:
    sys.exit(__doc__)
first, second = map(find_features, sys.argv[1:])
pairs = gstcudavision.match(first, second)
if len(pairs) < 4:
    sys.exit("The pictures have too little in common")

points = first.points[pairs[:, 0]], second.points[pairs[:, 1]]
matrix, inliers = cv2.findHomography(*points, cv2.RANSAC)
print(f"{inliers.sum()} of {len(pairs)} matches fit this homography:\n{matrix}")
